// SPDX-License-Identifier: Apache-2.0
// calcBatch and calcSequence: point 12 of doc/contract.md.
#include "test_precomp.hpp"

#include "ocl/image_stack.hpp"
#include "profile/profile.hpp"
#include "support/clips.hpp"
#include "support/interceptor.hpp"
#include "support/memory_meter.hpp"

namespace opencv_test {
namespace {

class BatchOfEachMethod : public FlowContract
{
};

TEST_P(BatchOfEachMethod, GivesTheBitsOfCalc)
{
    const Ptr<DenseFlow> flow = create();
    const ThreadsScope threads(3);
    const std::vector<Mat> clip = makeClip(6), other = makeClip(3, {40, 51}, CV_8UC3),
                           deep = makeClip(3, {67, 45}, CV_32FC1);
    deep[1](Rect(5, 5, 20, 9)) = NAN;
    // Three kinds of pair, interleaved. One of them settles at once, one has a hole, and one matches nothing.
    const std::vector<Mat> I0 = {clip[0],  other[0], clip[1], deep[0], clip[3],
                                 other[1], deep[2],  clip[5], clip[4]};
    const std::vector<Mat> I1 = {clip[1],  other[1], clip[2],  deep[1], clip[4],
                                 other[0], deep[0],  ~clip[0], clip[5]};
    std::vector<Mat> flows;
    flow->calcBatch(I0, I1, flows);
    EXPECT_EQ(backend(), flow->getLastBackend());
    EXPECT_TRUE(areSameFlows(eachByCalc(*create(), I0, I1), flows));

    std::vector<UMat> ofSequence;
    flow->calcSequence(onDevice(clip), ofSequence, 2);
    EXPECT_TRUE(areSameFlows(eachByCalc(*flow, clip, 2), ofSequence));
}

INSTANTIATE_TEST_CASE_P(CPU, BatchOfEachMethod, testing::ValuesIn(flowParams(BACKEND_CPU)), methodName);
INSTANTIATE_TEST_CASE_P(OpenCL, BatchOfEachMethod, testing::ValuesIn(flowParams(BACKEND_OPENCL)), methodName);

class Batches : public OnEachBackend
{
};

TEST_P(Batches, PairsThatSettleInDifferentRoundsKeepTheirBits)
{
    const Ptr<DenseFlow> method = create("tvl1", "classic");
    // A large GPU takes other tiles for a batch than for one pair of this size.
    const bool isGpu =
        GetParam() == BACKEND_OPENCL && cv::ocl::Device::getDefault().type() != cv::ocl::Device::TYPE_CPU;
    const std::vector<Mat> clip = isGpu ? makeClip(70, {341, 256}) : makeClip(7);
    for (const double gamma : {0., 0.3})
    {
        setSettings(*method,
                    {{"gamma", gamma}, {"scalesNumber", 3}, {"warpingsNumber", 2}, {"outerIterations", 3}});
        std::vector<Mat> flows;
        method->calcSequence(clip, flows);
        EXPECT_TRUE(areSameFlows(eachByCalc(*method, clip), flows)) << "gamma " << gamma;
    }
}

TEST_P(Batches, ALongSequenceGoesInChunksAndPreparesEachFrameOnce)
{
    const Ptr<DenseFlow> method = create("dis", "ultrafast");
    const ThreadsScope threads(3);
    const std::vector<Mat> clip = makeClip(2 * MAX_LAYERS + 7, {24, 20});
    for (const int gap : {1, 3, MAX_LAYERS + 1})
    {
        std::vector<Mat> flows;
        std::vector<UMat> flowsOnDevice;
        method->calcSequence(clip, flows, gap);
        method->calcSequence(onDevice(clip), flowsOnDevice, gap);
        const std::vector<Mat> expected = eachByCalc(*method, clip, gap);
        EXPECT_TRUE(areSameFlows(expected, flows)) << "gap " << gap;
        EXPECT_TRUE(areSameFlows(expected, flowsOnDevice)) << "gap " << gap;
    }
    std::vector<Mat> flows;
    const char* stage = GetParam() == BACKEND_CPU ? "dis pyramid" : "buildPyramid";
    const double ofTwoFrames =
        countStagePixels([&] { method->calc(clip[0], clip[1], flows.emplace_back()); })[stage];
    EXPECT_GT(ofTwoFrames, 0);
    EXPECT_EQ(ofTwoFrames * clip.size() / 2,
              countStagePixels([&] { method->calcSequence(clip, flows, 3); })[stage]);
}

TEST_P(Batches, DeepFramesTakeTheRangeOfTheirPairOrTheStatedOne)
{
    const Ptr<DenseFlow> method = create();
    std::vector<Mat> clip = makeClip(6, {67, 45}, CV_16UC1), flows;
    clip[3] = makeClip(4).back();
    clip[5].convertTo(clip[5], CV_64F);
    for (const bool isStated : {false, true})
    {
        if (isStated)
            method->setInputRange(0, 6000);
        method->calcSequence(clip, flows);
        EXPECT_TRUE(areSameFlows(eachByCalc(*method, clip), flows)) << "stated " << isStated;
    }
}

TEST_P(Batches, RegionsAreReadAndWrittenInPlace)
{
    const Ptr<DenseFlow> method = create();
    const std::vector<Mat> clip = makeClip(4), expected = eachByCalc(*method, clip);
    std::vector<UMat> frames;
    frames.reserve(clip.size());
    for (const Mat& frame : clip)
        frames.push_back(asDeviceRegion(frame));
    const UMat sheet(60, 3 * 70, CV_32FC2, Scalar(7, 7));
    Mat expectedSheet(sheet.size(), sheet.type(), Scalar(7, 7));
    const Mat sheetOnHost = expectedSheet.clone();
    std::vector<UMat> flows;
    std::vector<Mat> flowsOnHost;
    for (int i = 0; i < 3; i++)
    {
        const Rect place(Point(70 * i + 1, 3), clip[0].size());
        flows.push_back(sheet(place));
        flowsOnHost.push_back(sheetOnHost(place));
        expected[i].copyTo(expectedSheet(place));
    }
    method->calcSequence(frames, flows);
    method->calcSequence(frames, flowsOnHost);
    EXPECT_TRUE(hasSameBits(expectedSheet, sheet));
    EXPECT_TRUE(hasSameBits(expectedSheet, sheetOnHost));
}

TEST_P(Batches, OutputsMayBeOneImageOverAndOverOrTheInputs)
{
    const Ptr<DenseFlow> method = create();
    std::vector<Mat> clip = makeClip(4), flows(5, Mat(clip[0].size(), CV_32FC2));
    const std::vector<Mat> expected = eachByCalc(*method, clip);
    method->calcSequence(clip, flows);
    EXPECT_TRUE(areSameFlows(expected, flows));
    std::vector<Mat2f> typed;
    method->calcSequence(clip, typed);
    EXPECT_TRUE(areSameFlows(expected, typed));
    method->calcSequence(clip, clip);
    EXPECT_TRUE(areSameFlows(expected, clip));
}

TEST_P(Batches, GuessesAndWarmStartsActAsInSingleCalls)
{
    const Ptr<DenseFlow> method = create(), single = create();
    const std::vector<Mat> clip = makeClip(5);
    std::vector<Mat> expected(4), flows;
    method->setUseWarmStart(true);
    single->setUseWarmStart(true);
    for (size_t i = 0; i < clip.size(); i++)
        single->calcNext(clip[i], expected[std::max<size_t>(i, 1) - 1]);
    method->calcSequence(clip, flows);
    EXPECT_TRUE(areSameFlows(expected, flows));

    setSettings(*method, {{"useWarmStart", 0}, {"useInitialFlow", 1}});
    flows = {Mat(clip[0].size(), CV_32FC2, Scalar(-3, 1)), Mat()};
    expected = {flows[0].clone(), Mat(), Mat(), Mat()};
    for (int i = 0; i < 4; i++)
        method->calc(clip[i], clip[i + 1], expected[i]);
    method->calcSequence(clip, flows);
    EXPECT_TRUE(areSameFlows(expected, flows));
    flows[2] = Mat::zeros(3, 3, CV_32FC2);
    EXPECT_TRUE(isRefused([&] { method->calcSequence(clip, flows); }, {"guess in flows[2]"}));
}

TEST_P(Batches, AVideoInCalcNextGoesOnAfterABatch)
{
    const Ptr<DenseFlow> method = create();
    const std::vector<Mat> clip = makeClip(5), expected = eachByCalc(*create(), clip);
    std::vector<Mat> flows;
    Mat flow;
    method->calcNext(clip[2], flow);
    method->calcNext(clip[3], flow);
    method->calcSequence(clip, flows);
    method->calcNext(clip[4], flow);
    EXPECT_TRUE(hasSameBits(expected[3], flow));
}

TEST_P(Batches, ABadElementIsNamedAndNothingChanges)
{
    const Ptr<DenseFlow> method = create();
    const std::vector<Mat> clip = makeClip(4);
    std::vector<Mat> flows = {Mat(clip[0].size(), CV_32FC2, Scalar(1, 2))}, bad = clip;
    const std::vector<Mat> before = {flows[0].clone()};
    bad[3] = Mat();
    EXPECT_TRUE(isRefused([&] { method->calcBatch(clip, bad, flows); }, {"I1[3] is empty"}));
    bad[3] = clip[3].rowRange(0, 9);
    EXPECT_TRUE(isRefused([&] { method->calcBatch(bad, clip, flows); }, {"I0[3] is 67x9", "I1[3] is 67x45"}));
    EXPECT_TRUE(isRefused([&] { method->calcSequence(bad, flows); }, {"frames[2]", "frames[3] is 67x9"}));
    bad[3] = Mat::zeros(clip[0].size(), CV_32SC1);
    EXPECT_TRUE(isRefused([&] { method->calcSequence(bad, flows); }, {"frames[3] is CV_32SC1"}));
    bad.pop_back();
    EXPECT_TRUE(isRefused([&] { method->calcBatch(clip, bad, flows); }, {"4 frames", "has 3"}));
    EXPECT_TRUE(isRefused([&] { method->calcSequence(clip, flows, 0); }, {"gap is 0"}));
    EXPECT_TRUE(isRefused([&] { method->calcBatch(clip[0], clip[1], flows); }, {"I0 must be a vector"}));
    EXPECT_TRUE(isRefused([&] { method->calcSequence(clip, flows[0]); }, {"flows must be a vector"}));
    std::vector<Mat1f> mistyped;
    EXPECT_TRUE(isRefused([&] { method->calcSequence(clip, mistyped); }, {"CV_32FC2"}));
    EXPECT_TRUE(areSameFlows(before, flows));
}

TEST_P(Batches, NoPairsGiveNoFlows)
{
    const Ptr<DenseFlow> method = create();
    std::vector<Mat> flows(2);
    method->calcBatch(std::vector<Mat>(), std::vector<UMat>(), flows);
    EXPECT_TRUE(flows.empty());
    flows.resize(2);
    method->calcSequence(makeClip(3), flows, 3);
    EXPECT_TRUE(flows.empty());
}

TEST_P(Batches, WorkingMemoryDoesNotGrowWithTheLength)
{
    create();
    const ThreadsScope threads(2);
    const auto peakFor = [&](int pairs) {
        const std::vector<Mat> clip = makeClip(pairs + 1, {24, 20});
        std::vector<Mat> flows(pairs);
        for (Mat& flow : flows)
            flow.create(clip[0].size(), CV_32FC2);
        const Ptr<DenseFlow> method = create("dis", "ultrafast");
        const MemoryMeter meter;
        method->calcSequence(clip, flows);
        return meter.peak();
    };
    peakFor(2); // The self-check takes memory too.
    const size_t usual = peakFor(2 * MAX_LAYERS);
    EXPECT_LE(peakFor(20 * MAX_LAYERS), GetParam() == BACKEND_CPU ? 3 * usual : usual);
}

INSTANTIATE_TEST_CASE_P(CPU, Batches, testing::Values(BACKEND_CPU));
INSTANTIATE_TEST_CASE_P(OpenCL, Batches, testing::Values(BACKEND_OPENCL));

TEST(BatchOfUsersMethod, CallsItsCalc)
{
    std::vector<Mat> flows;
    makeUsersMethod()->calcSequence(std::vector<Mat>{Mat1b(1, 1, 4), Mat1b(1, 1, 5), Mat1b(1, 1, 6)}, flows);
    EXPECT_TRUE(areSameFlows({flowRow({{4, 5}}), flowRow({{5, 6}})}, flows));
}

#ifdef HAVE_OPENCL

TEST(BatchOnOpenCL, SharesItsLaunches)
{
    const OpenCLScope on;
    const Ptr<DenseFlow> method = createDenseFlow();
    const std::vector<UMat> clip = onDevice(makeClip(31));
    std::vector<UMat> flows;
    method->calcSequence(clip, flows);
    int launches = 0;
    const auto counter = intercept(clEnqueueNDRangeKernel, [&](auto proceed, auto... arguments) {
        launches++;
        return proceed(arguments...);
    });
    method->calc(clip[0], clip[1], flows[0]);
    const int ofOnePair = std::exchange(launches, 0);
    const MemoryMeter meter;
    method->calcSequence(clip, flows);
    EXPECT_EQ(BACKEND_OPENCL, method->getLastBackend());
    EXPECT_LE(launches, ofOnePair + 2);
    EXPECT_EQ(0, meter.deviceAllocations());
}

TEST(BatchOnOpenCL, TheChunkShrinksBeforeAnythingFallsBack)
{
    const OpenCLScope on;
    const std::vector<Mat> clip = makeClip(13);
    const std::vector<UMat> frames = onDevice(clip);
    const Ptr<DenseFlow> reference = createDenseFlow();
    reference->setBackend(BACKEND_OPENCL);
    const std::vector<Mat> onDevice = eachByCalc(*reference, clip),
                           onCpu = eachByCalc(*createDenseFlow(), clip);
    for (const double flowsThatFit : {5., 1., 0.5})
    {
        const auto limit = intercept(clCreateBuffer, [&](auto proceed, cl_context context, cl_mem_flags flags,
                                                         size_t bytes, void* host, cl_int* status) {
            // OpenCV rounds a buffer up to whole pages.
            const bool fits = static_cast<double>(bytes) <=
                              flowsThatFit * static_cast<double>(clip[0].total() * sizeof(Vec2f) + 4096);
            return fits ? proceed(context, flags, bytes, host, status)
                        : failToAllocate(context, flags, bytes, host, status);
        });
        const Ptr<DenseFlow> method = createDenseFlow();
        std::vector<Mat> flows;
        method->calcSequence(frames, flows);
        EXPECT_EQ(flowsThatFit >= 1 ? BACKEND_OPENCL : BACKEND_CPU, method->getLastBackend()) << flowsThatFit;
        EXPECT_TRUE(areSameFlows(flowsThatFit >= 1 ? onDevice : onCpu, flows)) << flowsThatFit;
    }
}

TEST(BatchOnOpenCL, TheCpuTakesUMatsToo)
{
    const OpenCLScope on;
    const ThreadsScope threads(2);
    const Ptr<DenseFlow> method = createDenseFlow();
    method->setBackend(BACKEND_CPU);
    const std::vector<Mat> clip = makeClip(21), reversed(clip.rbegin(), clip.rend());
    std::vector<UMat> flows;
    for (const int gap : {1, 11})
    {
        method->calcSequence(onDevice(clip), flows, gap);
        EXPECT_TRUE(areSameFlows(eachByCalc(*method, clip, gap), flows));
    }
    method->calcBatch(onDevice(clip), reversed, flows);
    EXPECT_TRUE(areSameFlows(eachByCalc(*method, clip, reversed), flows));
}

#endif

} // namespace
} // namespace opencv_test
