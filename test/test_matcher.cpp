// SPDX-License-Identifier: Apache-2.0
#include "test_precomp.hpp"

#include "matcher/stages.hpp"
#include "reference/matcher.hpp"
#include "support/flow_methods.hpp"
#include "support/interceptor.hpp"
#include "support/memory_meter.hpp"
#include "support/stage_harness.hpp"

#include <optional>

namespace opencv_test {
namespace {

using matcher::Goal;
using matcher::Lists;

constexpr float INF = std::numeric_limits<float>::infinity();

//! Small whole numbers: their sums are exact on every backend, and often tie.
Mat wholeNumbers(int rows, int length, RNG& rng)
{
    Mat1i values(rows, length);
    rng.fill(values, RNG::UNIFORM, -2, 3);
    return Mat1f(values);
}

//! Its first row allows nothing.
Mat randomMask(int queries, int trainRows, RNG& rng)
{
    Mat1b mask(queries, trainRows);
    rng.fill(mask, RNG::UNIFORM, 0, 3);
    mask.row(0).setTo(0);
    return mask;
}

Lists withRoots(Lists lists)
{
    for (std::vector<DMatch>& list : lists)
        for (DMatch& match : list)
            match.distance = std::sqrt(match.distance);
    return lists;
}

testing::AssertionResult sameMatches(const Lists& expected, const Lists& actual, float tolerance = 0)
{
    if (expected.size() != actual.size())
        return testing::AssertionFailure() << actual.size() << " lists, not " << expected.size();
    const auto isSame = [&](const DMatch& a, const DMatch& b) {
        return a.queryIdx == b.queryIdx && a.trainIdx == b.trainIdx && a.imgIdx == b.imgIdx &&
               std::abs(a.distance - b.distance) <= tolerance;
    };
    for (size_t i = 0; i < expected.size(); i++)
        if (!std::equal(expected[i].begin(), expected[i].end(), actual[i].begin(), actual[i].end(), isSame))
            return testing::AssertionFailure() << "list " << i << " differs; it has " << actual[i].size()
                                               << " matches for " << expected[i].size();
    return testing::AssertionSuccess();
}

template <typename Rig>
void checkSearch(Rig& rig, const Mat& query, const Mat& train, const Mat& mask,
                 const std::vector<Goal>& goals)
{
    auto stages = rig.template stages<matcher::CpuStages, matcher::OpenCLStages>();
    using Image = decltype(rig.image(mask));
    for (const Goal& goal : goals)
    {
        Lists lists;
        stages.search(rig.image(query), rig.image(train), mask.empty() ? Image() : rig.image(mask), goal, 0,
                      lists);
        EXPECT_TRUE(sameMatches(reference::nearest(query, {train}, {mask}, goal), lists))
            << query.rows << "x" << train.rows << "x" << query.cols << ", L1 " << goal.isL1 << ", count "
            << goal.count << ", bound " << goal.bound << ", masked " << !mask.empty();
    }
}

STAGE_TEST(MatcherStages, EveryLength)
{
    for (int length = 1; length <= 200; length++)
    {
        const Mat query = wholeNumbers(5, length, rng), train = wholeNumbers(37, length, rng);
        checkSearch(rig, query, train, Mat(), {{length % 3 == 0, 2, INF}});
    }
}

STAGE_TEST(MatcherStages, CountsBoundsAndMasks)
{
    for (const Size size : {Size(1, 1), Size(2, 3), Size(64, 128), Size(65, 129), Size(1100, 7)})
    {
        Mat1f query = wholeNumbers(size.height, 9, rng), train = wholeNumbers(size.width, 9, rng);
        if (size.width > 2)
        {
            query(2, 8) = train(5, 0) = std::numeric_limits<float>::quiet_NaN();
            query(3, 1) = train(6, 1) = INF;
        }
        for (const Mat& mask : {Mat(), randomMask(size.height, size.width, rng)})
            checkSearch(rig, query, train, mask,
                        {{false, 1, INF},
                         {false, 2, INF},
                         {false, 7, INF},
                         {false, 8, 15},
                         {false, 200, INF},
                         {false, INT_MAX, 20},
                         {true, 3, INF},
                         {true, INT_MAX, 10}});
    }
}

STAGE_TEST(MatcherStages, MorePairsThanOneLaunchReturns)
{
    const Mat query = wholeNumbers(500, 2, rng), train = wholeNumbers(900, 2, rng);
    checkSearch(rig, query, train, randomMask(500, 900, rng), {{false, INT_MAX, 30}});
}

#ifdef HAVE_OPENCL
TEST(MatcherStages, LongSearchesAreSplitForTheWatchdog_OpenCL)
{
    OpenCLRig rig;
    RNG rng(7);
    const Mat query = wholeNumbers(300, 9, rng), train = wholeNumbers(333, 9, rng);
    int launches = 0;
    const auto counter = intercept(clEnqueueNDRangeKernel, [&](auto proceed, auto... arguments) {
        launches++;
        return proceed(arguments...);
    });
    // One difference for each compute unit leaves a launch its least: one tile of at most 128 x 64 pairs.
    matcher::OpenCLStages stages(rig.device, 1);
    for (const Mat& mask : {Mat(), randomMask(query.rows, train.rows, rng)})
        for (const Goal& goal : {Goal{false, 2, INF}, Goal{true, 5, INF}, Goal{false, INT_MAX, 20}})
        {
            Lists lists;
            launches = 0;
            stages.search(OpenCLRig::image(query), OpenCLRig::image(train),
                          mask.empty() ? UMat() : OpenCLRig::image(mask), goal, 0, lists);
            EXPECT_TRUE(sameMatches(reference::nearest(query, {train}, {mask}, goal), lists));
            EXPECT_GT(launches, query.rows * train.rows / (128 * 64));
        }
}
#endif

class Matcher : public testing::TestWithParam<Backend>
{
protected:
    //! Only a test's body can skip it, so the constructor cannot do this.
    void start()
    {
        scope.emplace(GetParam() == BACKEND_OPENCL);
        method = create();
    }

    void TearDown() override { EXPECT_TRUE(!method || method->getLastBackend() == GetParam()); }

    Lists knn(InputArray queries, InputArray trainSet, int k, InputArray mask = noArray()) const
    {
        Lists lists;
        method->knnMatch(queries, trainSet, lists, k, mask);
        return lists;
    }

    Ptr<NearestMatcher> create() const
    {
        Ptr<NearestMatcher> made = NearestMatcher::create();
        made->setBackend(GetParam());
        return made;
    }

    std::optional<OpenCLScope> scope;
    Ptr<NearestMatcher> method;
    RNG rng{3};
    const Mat query = wholeNumbers(70, 6, rng), train = wholeNumbers(90, 6, rng);
    const Lists nearestTwo = withRoots(reference::nearest(query, {train}, {}, {false, 2, INF}));
};

TEST_P(Matcher, AgreesWithBFMatcher)
{
    start();
    const Mat a = randomImage({64, 150}, CV_32F, -1, 1, rng), b = randomImage({64, 200}, CV_32F, -1, 1, rng);
    for (const int norm : {NORM_L1, NORM_L2})
    {
        Lists expected;
        BFMatcher(norm).knnMatch(a, b, expected, 2);
        method->setNormType(norm);
        EXPECT_TRUE(sameMatches(expected, knn(a, b, 2), 1e-4f));
    }
}

TEST_P(Matcher, RadiusIncludesItsEdge)
{
    start();
    Lists lists;
    method->radiusMatch(query, train, lists, std::sqrt(7.f));
    EXPECT_TRUE(
        sameMatches(withRoots(reference::nearest(query, {train}, {}, {false, INT_MAX, 7.5f})), lists));
    method->setNormType(NORM_L1);
    method->radiusMatch(query, train, lists, 4);
    EXPECT_TRUE(sameMatches(reference::nearest(query, {train}, {}, {true, INT_MAX, 4.5f}), lists));
}

TEST_P(Matcher, SeveralSetsKeepTheirOrder)
{
    start();
    const std::vector<Mat> sets = {train, Mat(), wholeNumbers(3, 6, rng), train};
    const std::vector<Mat> masks = {randomMask(70, 90, rng), Mat(), Mat(), randomMask(70, 90, rng)};
    method->add(asDeviceRegion(sets[0]));
    method->add(std::vector<Mat>{sets[1], sets[2]});
    method->add(asDeviceRegion(sets[3]));
    const Ptr<DescriptorMatcher> copy = method->clone();
    method->clear();
    for (const int k : {1, 5, INT_MAX})
    {
        Lists lists;
        copy->knnMatch(query, lists, k, masks);
        EXPECT_TRUE(sameMatches(withRoots(reference::nearest(query, sets, masks, {false, k, INF})), lists))
            << k;
    }
}

TEST_P(Matcher, CrossCheckKeepsMutualPairs)
{
    start();
    const Mat mask = randomMask(70, 90, rng);
    const Lists backward = reference::nearest(train, {query}, {mask.t()}, {false, 1, INF});
    Lists expected, lists;
    for (const std::vector<DMatch>& list :
         withRoots(reference::nearest(query, {train}, {mask}, {false, 1, INF})))
        if (!list.empty() && backward[list[0].trainIdx][0].trainIdx == list[0].queryIdx)
            expected.push_back(list);
    ASSERT_GT(expected.size(), 10u);
    ASSERT_LT(expected.size(), 60u);
    method->setCrossCheck(true);
    method->knnMatch(query, train, lists, 1, mask, true);
    EXPECT_TRUE(sameMatches(expected, lists));
    EXPECT_TRUE(isRefused([&] { knn(query, train, 2); }, {"k is 2", "crossCheck"}));
}

TEST_P(Matcher, AutoTakesRegionsAndUMats)
{
    start();
    method->setBackend(BACKEND_AUTO);
    EXPECT_TRUE(sameMatches(nearestTwo, knn(asRegion(query), asRegion(train), 2)));
    EXPECT_EQ(BACKEND_CPU, method->getLastBackend());
    EXPECT_TRUE(sameMatches(nearestTwo, knn(asDeviceRegion(query), train, 2)));
    EXPECT_EQ(GetParam(), method->getLastBackend());
    EXPECT_TRUE(sameMatches(nearestTwo, knn(query, asDeviceRegion(train), 2)));
}

TEST_P(Matcher, SameBitsOnAnyThreadCount)
{
    start();
    const Mat a = randomImage({64, 131}, CV_32F, -1, 1, rng), b = randomImage({64, 700}, CV_32F, -1, 1, rng);
    const Lists expected = knn(a, b, 2);
    for (const int threads : {1, 3, 7})
    {
        const ThreadsScope limit(threads);
        EXPECT_TRUE(sameMatches(expected, knn(a, b, 2))) << threads;
    }
}

TEST_P(Matcher, HoldsNoDistanceMatrix)
{
    start();
    UMat many;
    wholeNumbers(2000, 1, rng).copyTo(many);
    const MemoryMeter meter;
    knn(many, many, 2);
    EXPECT_LT(meter.peak(), 2000u * 2000 / 2);
    const int allocations = meter.deviceAllocations();
    knn(many, many, 2);
    EXPECT_EQ(allocations, meter.deviceAllocations());
}

TEST_P(Matcher, EmptyAndBadInput)
{
    start();
    EXPECT_TRUE(knn(Mat(), train, 2).empty());
    EXPECT_TRUE(knn(query, Mat(), 2).empty());
    EXPECT_TRUE(knn(query, UMat(), 2).empty());
    Lists lists = knn(query, train, 2);
    const auto call = [&](const Mat& a, const Mat& b, const Mat& mask) {
        return [&lists, this, a, b, mask] { method->knnMatch(a, b, lists, 2, mask); };
    };
    EXPECT_TRUE(isRefused(call(Mat1b(query), train, Mat()), {"query", "CV_8UC1", "CV_32FC1"}));
    EXPECT_TRUE(isRefused(call(query, Mat1i(train), Mat()), {"train", "CV_32SC1", "CV_32FC1"}));
    EXPECT_TRUE(isRefused(call(query, train.colRange(0, 5), Mat()), {"length 5", "6"}));
    EXPECT_TRUE(isRefused(call(query, train, randomMask(90, 70, rng)), {"mask"}));
    EXPECT_TRUE(sameMatches(nearestTwo, lists));
    method->knnMatch(Mat(), train, lists, 2);
    EXPECT_TRUE(lists.empty());
}

INSTANTIATE_TEST_CASE_P(CPU, Matcher, testing::Values(BACKEND_CPU));
INSTANTIATE_TEST_CASE_P(OpenCL, Matcher, testing::Values(BACKEND_OPENCL));

TEST(MatcherSettings, RoundTripAndRefusal)
{
    const Ptr<NearestMatcher> first = NearestMatcher::create(NORM_L1, true),
                              second = NearestMatcher::create();
    first->setBackend(BACKEND_CPU);
    const FileStorage storage(settingsOf(*first), FileStorage::READ | FileStorage::MEMORY);
    second->read(storage.root());
    EXPECT_TRUE(isRefused([&] { second->setNormType(NORM_HAMMING); }, {"normType", "NORM_L1 or NORM_L2"}));
    EXPECT_TRUE(isRefused([] { NearestMatcher::create(NORM_INF); }, {"normType"}));
    EXPECT_EQ(NORM_L1, second->getNormType());
    EXPECT_TRUE(second->getCrossCheck());
    EXPECT_EQ(BACKEND_CPU, second->getBackend());
    EXPECT_EQ(BACKEND_AUTO, second->getLastBackend());
}

} // namespace
} // namespace opencv_test
