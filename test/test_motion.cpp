// SPDX-License-Identifier: Apache-2.0
// What a video job makes of a flow: its motion score, a smaller copy, compact files, and the stream's
// products.
#include "test_precomp.hpp"

#include "ocl/self_check.hpp"
#include "support/checks.hpp"
#include "support/clips.hpp"
#include "support/interceptor.hpp"
#include "support/scenes.hpp"

#include <atomic>
#include <numeric>

namespace opencv_test {
namespace {

MotionStats bySorting(const Mat2f& flow)
{
    std::vector<double> lengths;
    for (const Vec2f& vector : flow)
    {
        if (cv::checkRange(vector, true, nullptr, -1e9, 1e9))
            lengths.push_back(std::hypot<double>(vector[0], vector[1]));
    }
    std::sort(lengths.begin(), lengths.end());
    MotionStats stats;
    stats.validPixels = static_cast<int>(lengths.size());
    stats.mean = std::accumulate(lengths.begin(), lengths.end(), 0.0) / stats.validPixels;
    stats.percentile95 = lengths.at((lengths.size() * 95 + 99) / 100 - 1);
    return stats;
}

void expectSameMotion(const MotionStats& expected, const MotionStats& actual)
{
    EXPECT_EQ(expected.validPixels, actual.validPixels);
    EXPECT_NEAR(expected.mean, actual.mean, expected.mean * 1e-5);
    EXPECT_NEAR(expected.percentile95, actual.percentile95, expected.percentile95 / 30000);
}

std::vector<Mat2f> awkwardFlows()
{
    RNG rng(5);
    std::vector<Mat2f> flows;
    for (const auto& [size, longest] : {std::pair(Size(75, 43), 4.0), std::pair(Size(3, 1100), 1e-3),
                                        std::pair(Size(700, 2), 1e8), std::pair(Size(20, 1), 0.0)})
    {
        Mat2f& flow = flows.emplace_back(randomImage(size, CV_32FC2, -longest, longest, rng));
        flow(0, 1) = Vec2f(NAN, 0);
        flow(0, 2) = Vec2f(0, 2e9f);
    }
    return flows;
}

TEST(Motion, AgreesWithSorting)
{
    for (const Mat2f& flow : awkwardFlows())
        expectSameMotion(bySorting(flow), measureMotion(flow));
    const MotionStats ofNothing = measureMotion(Mat2f(3, 3, Vec2f::all(NAN)));
    EXPECT_TRUE(std::isnan(ofNothing.mean) && std::isnan(ofNothing.percentile95) &&
                ofNothing.validPixels == 0);
    EXPECT_TRUE(isRefused([] { measureMotion(Mat1f(3, 3)); }, {"flow", "CV_32FC2"}));
}

TEST(Downscale, AveragesWhatIsKnownAndRoundsTheSizeUp)
{
    const Vec2f unknown(NAN, 0);
    const Mat2f flow = (Mat2f(3, 3) << Vec2f(1, 2), Vec2f(3, 4), Vec2f(9, 9), Vec2f(5, 0), unknown,
                        Vec2f(7, 7), Vec2f(2, 2), Vec2f(4, 6), unknown);
    Mat2f smaller = flow.clone();
    downscaleFlow(smaller, smaller, 2);
    ASSERT_EQ(Size(2, 2), smaller.size());
    EXPECT_EQ(Vec2f(3, 2), smaller(0, 0));
    EXPECT_EQ(Vec2f(8, 8), smaller(0, 1));
    EXPECT_EQ(Vec2f(3, 4), smaller(1, 0));
    EXPECT_TRUE(std::isnan(smaller(1, 1)[0]) && std::isnan(smaller(1, 1)[1]));
    EXPECT_TRUE(isRefused([&] { downscaleFlow(flow, smaller, 0); }, {"factor", "32768"}));
}

TEST(CompactFiles, NpyHoldsHalves)
{
    Mat half, rounded;
    awkwardFlows().front().rowRange(1, 9).convertTo(half, CV_16F);
    half.convertTo(rounded, CV_32F);
    std::vector<uchar> bytes;
    encodeFlow(".npy", half, bytes);
    EXPECT_EQ(128 + half.total() * 4, bytes.size());
    EXPECT_TRUE(hasSameBits(rounded, decodeFlow(".npy", bytes)));
    EXPECT_TRUE(isRefused([&] { encodeFlow(".flo", half, bytes); }, {"CV_16FC2"}));
}

TEST(CompactFiles, KittiTakesAFlowThatWasFitted)
{
    Mat2f flow = (Mat2f(1, 4) << Vec2f(513, 0), Vec2f(1, -600), Vec2f(-512, 2), Vec2f(NAN, 0));
    EXPECT_EQ(2, fitFlowToKitti(flow));
    std::vector<uchar> bytes;
    encodeFlow(".png", flow, bytes);
    const Mat2f stored = decodeFlow(".png", bytes);
    EXPECT_TRUE(std::isnan(stored(0)[0]) && std::isnan(stored(1)[0]));
    EXPECT_EQ(Vec2f(-512, 2), stored(2));
}

TEST(CompactFiles, AStackCountsItsImages)
{
    const std::string path = cv::tempfile(".npy");
    const Mat2f flow = awkwardFlows().front()(Rect(5, 5, 7, 3));
    PendingFile file(path);
    const Ptr<NpyStack> stack = NpyStack::create(file);
    EXPECT_TRUE(isRefused([&] { stack->commit(); }, {"empty"}));
    stack->append(flow);
    EXPECT_TRUE(isRefused([&] { stack->append(flow.row(0)); }, {"7x1", "7x3"}));
    stack->commit();
    // A stack of one is also a flow file.
    EXPECT_TRUE(hasSameBits(flow, readFlow(path)));
    std::remove(path.c_str());
}

class StreamProducts : public OnEachBackend
{
protected:
    template <typename Image>
    static std::vector<FlowProducts> streamAll(FlowStream& stream, const std::vector<Image>& clip)
    {
        for (const Image& frame : clip)
            stream.push(frame);
        stream.finish();
        std::vector<FlowProducts> all;
        for (FlowProducts next; stream.popProducts(next);)
            all.push_back(next);
        return all;
    }
};

TEST_P(StreamProducts, AreWhatTheToolsMakeOfCalc)
{
    const Ptr<DenseFlow> method = create();
    const std::vector<Mat> clip = makeClip(12);
    for (const auto& [gap, downscale] : {std::pair(1, 1), std::pair(2, 3)})
    {
        const Ptr<FlowStream> stream = FlowStream::create(method, gap);
        stream->setProducts(FlowStream::FORWARD | FlowStream::BACKWARD | FlowStream::OCCLUSIONS |
                                FlowStream::MOTION,
                            downscale);
        const std::vector<FlowProducts> all =
            gap == 1 ? streamAll(*stream, clip) : streamAll(*stream, onDevice(clip));
        EXPECT_EQ(GetParam(), method->getLastBackend());
        ASSERT_EQ(clip.size() - gap, all.size());
        for (size_t i = 0; i < all.size(); i++)
        {
            Mat forward, backward, mask;
            method->calcBidirectional(clip[i], clip[i + gap], forward, backward);
            expectSameMotion(bySorting(forward), all[i].motion);
            findOcclusions(forward, backward, mask);
            Mat shares;
            cv::merge(std::vector<Mat>(2, Mat1f(mask)), shares);
            for (Mat* flow : {&forward, &backward, &shares})
                downscaleFlow(*flow, *flow, downscale);
            cv::extractChannel(shares, shares, 0);
            EXPECT_TRUE(isClose(forward, all[i].forward, downscale == 1 ? 0 : 1e-5));
            EXPECT_TRUE(isClose(backward, all[i].backward, downscale == 1 ? 0 : 1e-5));
            EXPECT_TRUE(isClose(Mat(shares >= 127.5), all[i].occlusions, 0, 4e-3));
        }
    }
}

TEST_P(StreamProducts, RestartTakesAnotherSizeAndOtherProducts)
{
    const Ptr<DenseFlow> method = create();
    const std::vector<Mat> first = makeClip(7), second = makeClip(5, {40, 33});
    const std::vector<Mat> reversed(first.rbegin(), first.rend());
    const Ptr<FlowStream> stream = FlowStream::create(method);
    for (const Mat& frame : first)
        stream->push(frame);
    EXPECT_TRUE(isRefused([&] { stream->setProducts(FlowStream::MOTION); }, {"first frame"}));
    // The frames that were prepared last have the numbers of the next video's.
    for (const std::vector<Mat>* clip : {&reversed, &first, &second})
    {
        stream->restart();
        std::vector<Mat> flows;
        for (const FlowProducts& products : streamAll(*stream, *clip))
            flows.push_back(products.forward);
        EXPECT_TRUE(areSameFlows(eachByCalc(*method, *clip), flows));
    }
    stream->restart();
    EXPECT_TRUE(isRefused([&] { stream->setProducts(0); }, {"products"}));
    stream->setProducts(FlowStream::BACKWARD);
    stream->push(first[3]);
    stream->push(first[4]);
    Mat flow;
    EXPECT_TRUE(isRefused([&] { stream->pop(flow, true); }, {"popProducts"}));
    FlowProducts products;
    ASSERT_TRUE(stream->popProducts(products, true));
    method->calc(first[4], first[3], flow);
    EXPECT_TRUE(products.forward.empty() && hasSameBits(flow, products.backward));
}

INSTANTIATE_TEST_CASE_P(CPU, StreamProducts, testing::Values(BACKEND_CPU));
INSTANTIATE_TEST_CASE_P(OpenCL, StreamProducts, testing::Values(BACKEND_OPENCL));

#ifdef HAVE_OPENCL

TEST(Motion, OpenCLMatchesTheCpu)
{
    const OpenCLScope on;
    int launches = 0;
    const auto counter = intercept(clEnqueueNDRangeKernel, [&](auto proceed, auto... arguments) {
        launches += SelfCheck::isRunning() ? 0 : 1;
        return proceed(arguments...);
    });
    for (const Mat2f& flow : awkwardFlows())
    {
        expectSameMotion(bySorting(flow), measureMotion(asDeviceRegion(flow)));
        for (const int factor : {2, 5})
        {
            Mat expected, result;
            downscaleFlow(flow, expected, factor);
            downscaleFlow(asDeviceRegion(flow), result, factor);
            EXPECT_TRUE(isClose(expected, result, 1e-6 * bySorting(flow).percentile95));
        }
    }
    EXPECT_EQ(16, launches);
}

TEST(Motion, OpenCLStreamDownloadsNoFlowForIt)
{
    const OpenCLScope on;
    const std::vector<Mat> clip = makeClip(4, {160, 120});
    const Ptr<DenseFlow> method = createDenseFlow();
    method->setBackend(BACKEND_OPENCL);
    const Ptr<FlowStream> stream = FlowStream::create(method);
    std::atomic<size_t> downloaded{0};
    const auto meter =
        intercept(clEnqueueReadBuffer, [&](auto proceed, cl_command_queue queue, cl_mem buffer,
                                           cl_bool blocks, size_t offset, size_t bytes, auto... rest) {
            downloaded += SelfCheck::isRunning() ? 0 : bytes;
            return proceed(queue, buffer, blocks, offset, bytes, rest...);
        });
    const auto bytesFor = [&](int products) {
        downloaded = 0;
        stream->restart();
        stream->setProducts(products);
        for (const Mat& frame : clip)
            stream->push(frame);
        for (FlowProducts next; stream->popProducts(next, true);)
        {}
        return downloaded.load();
    };
    EXPECT_LT(4 * bytesFor(FlowStream::MOTION), bytesFor(FlowStream::FORWARD));
}

#endif

} // namespace
} // namespace opencv_test
