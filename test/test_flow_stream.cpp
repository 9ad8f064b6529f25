// SPDX-License-Identifier: Apache-2.0
#include "test_precomp.hpp"

#include "support/clips.hpp"
#include "support/interceptor.hpp"
#include "support/memory_meter.hpp"

#include <thread>

namespace opencv_test {
namespace {

//! The loop that a user writes, with one buffer for all frames.
template <typename Image>
std::vector<Mat> streamAll(FlowStream& stream, const std::vector<Mat>& clip)
{
    std::vector<Mat> flows;
    Image frame, flow;
    const auto takeReady = [&] {
        while (stream.pop(flow))
            flow.copyTo(flows.emplace_back());
    };
    for (const Mat& next : clip)
    {
        next.copyTo(frame);
        stream.push(frame);
        frame.setTo(0);
        takeReady();
    }
    stream.finish();
    takeReady();
    return flows;
}

class StreamOfEachMethod : public FlowContract
{
};

TEST_P(StreamOfEachMethod, GivesTheBitsOfCalc)
{
    const Ptr<DenseFlow> flow = create();
    const std::vector<Mat> clip = makeClip(6), flows = streamAll<Mat>(*FlowStream::create(flow), clip);
    EXPECT_EQ(backend(), flow->getLastBackend());
    EXPECT_TRUE(areSameFlows(eachByCalc(*create(), clip), flows));
}

INSTANTIATE_TEST_CASE_P(CPU, StreamOfEachMethod, testing::ValuesIn(flowParams(BACKEND_CPU)), methodName);
INSTANTIATE_TEST_CASE_P(OpenCL, StreamOfEachMethod, testing::ValuesIn(flowParams(BACKEND_OPENCL)),
                        methodName);

class Streams : public OnEachBackend
{
};

TEST_P(Streams, TakeAnyGapTypeAndLimit)
{
    const Ptr<DenseFlow> method = create("dis", "ultrafast");
    const int threads = cv::getNumThreads();
    for (const auto& [gap, type, maxPending] :
         {std::tuple(1, CV_8UC3, 2), std::tuple(3, CV_8UC1, 20), std::tuple(2, CV_16UC1, 256)})
    {
        SCOPED_TRACE(testing::Message() << "gap " << gap);
        const std::vector<Mat> clip = makeClip(40, {41, 30}, type), expected = eachByCalc(*method, clip, gap);
        EXPECT_TRUE(
            areSameFlows(expected, streamAll<Mat>(*FlowStream::create(method, gap, maxPending), clip)));
        EXPECT_TRUE(
            areSameFlows(expected, streamAll<UMat>(*FlowStream::create(method, gap, maxPending), clip)));
    }
    EXPECT_EQ(threads, cv::getNumThreads());
}

TEST_P(Streams, ShareAMethodWithEachOtherAndWithCalc)
{
    const Ptr<DenseFlow> method = create();
    const std::vector<Mat> clip = makeClip(9), reversed(clip.rbegin(), clip.rend());
    const std::vector<Mat> expected = eachByCalc(*method, clip), ofReversed = eachByCalc(*method, reversed);
    const Ptr<FlowStream> forward = FlowStream::create(method), backward = FlowStream::create(method);
    forward->push(clip[0]);
    backward->push(reversed[0]);
    Mat flow;
    for (size_t i = 1; i < clip.size(); i++)
    {
        forward->push(clip[i]);
        backward->push(reversed[i]);
        method->calc(clip[0], clip[5], flow);
        ASSERT_TRUE(forward->pop(flow, true));
        EXPECT_TRUE(hasSameBits(expected[i - 1], flow));
        ASSERT_TRUE(backward->pop(flow, true));
        EXPECT_TRUE(hasSameBits(ofReversed[i - 1], flow));
    }
}

TEST_P(Streams, ANewSettingReachesThePreparedFrame)
{
    const Ptr<DenseFlow> method = create(), changed = create();
    setSetting(*changed, "useAntialiasing", 1);
    const std::vector<Mat> clip = makeClip(5);
    const Ptr<FlowStream> stream = FlowStream::create(method);
    Mat flow;
    stream->push(clip[2]);
    stream->push(clip[3]);
    ASSERT_TRUE(stream->pop(flow, true));
    setSetting(*method, "useAntialiasing", 1);
    stream->push(clip[4]);
    ASSERT_TRUE(stream->pop(flow, true));
    EXPECT_TRUE(hasSameBits(eachByCalc(*changed, clip).back(), flow));
}

TEST_P(Streams, StartWarmButTakeNoOldResultForAGuess)
{
    const Ptr<DenseFlow> method = create();
    const std::vector<Mat> clip = makeClip(9);
    std::vector<Mat> expected = eachByCalc(*method, clip);
    method->setUseInitialFlow(true);
    EXPECT_TRUE(areSameFlows(expected, streamAll<Mat>(*FlowStream::create(method, 1, 2), clip)));
    method->setUseWarmStart(true);
    expected.clear();
    method->calcSequence(clip, expected);
    EXPECT_TRUE(areSameFlows(expected, streamAll<Mat>(*FlowStream::create(method, 1, 2), clip)));
}

TEST_P(Streams, PopKeepsEarlierFlowsAndWritesRegionsInPlace)
{
    const Ptr<DenseFlow> method = create();
    const std::vector<Mat> clip = makeClip(5), expected = eachByCalc(*method, clip);
    Ptr<FlowStream> stream = FlowStream::create(method);
    Mat flow;
    EXPECT_FALSE(stream->pop(flow, true));
    for (const Mat& frame : clip)
        stream->push(frame);
    std::vector<Mat> flows;
    while (flows.size() < 3 && stream->pop(flow, true))
        flows.push_back(flow);
    const Mat sheet(100, 100, CV_32FC2);
    Mat region = sheet(Rect(Point(3, 3), clip[0].size()));
    flows.push_back(region);
    Mat1f mistyped;
    EXPECT_TRUE(isRefused([&] { stream->pop(mistyped, true); }, {"CV_32FC2"}));
    EXPECT_TRUE(stream->pop(region, true));
    EXPECT_FALSE(stream->pop(region, true));
    stream.reset();
    EXPECT_TRUE(areSameFlows(expected, flows));
}

TEST_P(Streams, FlowsOfUMatFramesAreKeptToo)
{
    const Ptr<DenseFlow> method = create("dis", "ultrafast");
    const std::vector<Mat> clip = makeClip(7), expected = eachByCalc(*method, clip);
    const Ptr<FlowStream> stream = FlowStream::create(method);
    for (const UMat& frame : onDevice(clip))
        stream->push(frame);
    std::vector<Mat> onHost;
    std::vector<UMat> kept;
    for (Mat flow; onHost.size() < 3 && stream->pop(flow, true);)
        onHost.push_back(flow);
    for (UMat flow; stream->pop(flow, true);)
        kept.push_back(flow);
    EXPECT_TRUE(areSameFlows({expected.begin(), expected.begin() + 3}, onHost));
    EXPECT_TRUE(areSameFlows({expected.begin() + 3, expected.end()}, kept));
}

TEST_P(Streams, ARefusedFrameChangesNothing)
{
    const Ptr<DenseFlow> method = create();
    const std::vector<Mat> clip = makeClip(5);
    EXPECT_TRUE(isRefused([&] { FlowStream::create(nullptr); }, {"null"}));
    EXPECT_TRUE(isRefused([&] { FlowStream::create(method, 0); }, {"gap is 0"}));
    EXPECT_TRUE(isRefused([&] { FlowStream::create(method, 1, 1); }, {"maxPending is 1"}));
    const Ptr<FlowStream> stream = FlowStream::create(method, 1, 3);
    stream->push(clip[0]);
    EXPECT_TRUE(isRefused([&] { stream->push(Mat()); }, {"frame is empty"}));
    EXPECT_TRUE(isRefused([&] { stream->push(clip[1].rowRange(0, 9)); }, {"frame 1 is 67x9", "67x45"}));
    for (int i = 1; i <= 3; i++)
        stream->push(clip[i]);
    EXPECT_TRUE(isRefused([&] { stream->push(clip[4]); }, {"3 flows have not been taken"}));
    std::vector<Mat> flows(4);
    EXPECT_TRUE(stream->pop(flows[0], true));
    stream->push(clip[4]);
    stream->finish();
    EXPECT_TRUE(isRefused([&] { stream->push(clip[4]); }, {"after finish()"}));
    for (int i = 1; i <= 3; i++)
        EXPECT_TRUE(stream->pop(flows[i]));
    EXPECT_FALSE(stream->pop(flows[0]));
    EXPECT_TRUE(areSameFlows(eachByCalc(*method, clip), flows));
}

TEST_P(Streams, OneThreadPushesWhileAnotherPops)
{
    const Ptr<DenseFlow> method = create("dis", "ultrafast");
    const std::vector<Mat> clip = makeClip(60, {41, 30}), expected = eachByCalc(*method, clip);
    const Ptr<FlowStream> stream = FlowStream::create(method);
    std::thread producer([&] {
        for (const Mat& frame : clip)
            stream->push(frame);
        stream->finish();
    });
    std::vector<Mat> flows;
    for (Mat flow; flows.size() < expected.size();)
    {
        if (stream->pop(flow, true))
            flows.push_back(flow);
    }
    producer.join();
    EXPECT_TRUE(areSameFlows(expected, flows));
}

TEST_P(Streams, DestroyingOneLeavesItsMethodUsable)
{
    const Ptr<DenseFlow> method = create();
    const std::vector<Mat> clip = makeClip(30), expected = eachByCalc(*method, clip);
    for (const int count : {0, 1, 2, 30})
    {
        const Ptr<FlowStream> stream = FlowStream::create(method);
        for (int i = 0; i < count; i++)
            stream->push(clip[i]);
    }
    EXPECT_TRUE(areSameFlows(expected, streamAll<Mat>(*FlowStream::create(method), clip)));
}

TEST_P(Streams, MemoryIsBoundedByThePairsInFlight)
{
    const Ptr<DenseFlow> method = create("dis", "ultrafast");
    const ThreadsScope threads(2);
    const std::vector<Mat> clip = makeClip(8, {48, 32});
    streamAll<Mat>(*FlowStream::create(method), clip);
    method->collectGarbage();
    Mat flow;
    size_t ofOnePair = 0;
    {
        const MemoryMeter meter;
        create("dis", "ultrafast")->calc(clip[0].clone(), clip[1].clone(), flow);
        ofOnePair = meter.peak();
        flow.release();
    }
    constexpr int MAX_PENDING = 7;
    const MemoryMeter meter;
    const Ptr<FlowStream> stream = FlowStream::create(method, 1, MAX_PENDING);
    for (int i = 0; i < 1000; i++)
    {
        stream->push(clip[i % clip.size()]);
        while (stream->pop(flow))
            flow.release();
    }
    EXPECT_LE(meter.peak(), MAX_PENDING * ofOnePair);
}

INSTANTIATE_TEST_CASE_P(CPU, Streams, testing::Values(BACKEND_CPU));
INSTANTIATE_TEST_CASE_P(OpenCL, Streams, testing::Values(BACKEND_OPENCL));

TEST(StreamErrors, ReachTheCallerAtTheirPair)
{
    const Ptr<FlowStream> stream = FlowStream::create(makeUsersMethod());
    for (int value = 11; value <= 15; value++)
        stream->push(Mat1b(1, 1, static_cast<uchar>(value)));
    stream->finish();
    Mat flow;
    for (const float first : {11.f, 12.f, 13.f, 14.f})
    {
        if (first == 13)
            EXPECT_TRUE(isRefused([&] { stream->pop(flow); }, {"unlucky"}));
        else
            EXPECT_TRUE(stream->pop(flow) && hasSameBits(flowRow({{first, first + 1}}), flow));
    }
    EXPECT_FALSE(stream->pop(flow));
}

#ifdef HAVE_OPENCL

TEST(StreamOnOpenCL, EachPairOfAMixTakesTheBackendOfCalc)
{
    const OpenCLScope on;
    const Ptr<DenseFlow> method = createDenseFlow("hs");
    const std::vector<Mat> clip = makeClip(12);
    const std::vector<UMat> copies = onDevice(clip);
    const auto frame = [&](size_t i) { return i % 4 == 0 ? _InputArray(copies[i]) : _InputArray(clip[i]); };
    const Ptr<FlowStream> stream = FlowStream::create(method);
    for (size_t i = 0; i < clip.size(); i++)
        stream->push(frame(i));
    for (size_t i = 1; i < clip.size(); i++)
    {
        Mat expected, flow;
        method->calc(frame(i - 1), frame(i), expected);
        EXPECT_TRUE(stream->pop(flow, true) && hasSameBits(expected, flow)) << i;
    }
}

TEST(StreamErrors, OfOpenCLReachOnlyThePairsThatMeetThem)
{
    const OpenCLScope on;
    const Ptr<DenseFlow> method = createDenseFlow();
    method->setBackend(BACKEND_OPENCL);
    std::vector<Mat> clip = makeClip(7);
    cvtColor(clip[3], clip[3], COLOR_GRAY2BGR);
    const std::vector<Mat> expected = eachByCalc(*method, clip);
    streamAll<Mat>(*FlowStream::create(method), clip);
    const auto fault = intercept(
        clEnqueueNDRangeKernel, [](auto proceed, cl_command_queue queue, cl_kernel kernel, auto... rest) {
            const bool fails = infoText(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME) == "colourToGrey";
            return fails ? CL_INVALID_KERNEL : proceed(queue, kernel, rest...);
        });
    const Ptr<FlowStream> stream = FlowStream::create(method);
    for (const Mat& frame : clip)
        stream->push(frame);
    Mat flow;
    for (size_t i = 0; i < expected.size(); i++)
    {
        if (i == 2 || i == 3)
            EXPECT_THROW(stream->pop(flow, true), DeviceError);
        else
            EXPECT_TRUE(stream->pop(flow, true) && hasSameBits(expected[i], flow)) << i;
    }
}

#endif

} // namespace
} // namespace opencv_test
