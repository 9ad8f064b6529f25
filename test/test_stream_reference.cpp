// SPDX-License-Identifier: Apache-2.0
// FlowStream::setReference.
#include "test_precomp.hpp"

#include "profile/profile.hpp"
#include "support/clips.hpp"
#include "support/scenes.hpp"

namespace opencv_test {
namespace {

class StreamReference : public OnEachBackend
{
};

std::vector<Mat> flowsTo(FlowStream& stream, const std::vector<Mat>& frames)
{
    std::vector<Mat> flows(frames.size());
    for (const Mat& frame : frames)
        stream.push(frame);
    for (Mat& flow : flows)
        EXPECT_TRUE(stream.pop(flow, true));
    return flows;
}

TEST_P(StreamReference, GivesTheBitsOfCalcUntilARestart)
{
    const Ptr<FlowStream> stream = FlowStream::create(create());
    for (const int type : {CV_8UC1, CV_16UC1})
    {
        const std::vector<Mat> frames = makeClip(4, {67, 45}, type);
        for (const int reference : {2, 0})
        {
            stream->setReference(frames[reference]);
            EXPECT_TRUE(areSameFlows(eachByCalc(*create(), std::vector<Mat>(4, frames[reference]), frames),
                                     flowsTo(*stream, frames)));
            EXPECT_TRUE(isRefused([&] { stream->setReference(frames[0]); }, {"first frame"}));
            stream->restart();
        }
    }
    Mat flow;
    stream->push(Mat1b(9, 9, 7));
    EXPECT_FALSE(stream->pop(flow, true));
    stream->restart();
    stream->setReference(Mat1b(9, 9, 7));
    EXPECT_TRUE(isRefused([&] { stream->push(Mat1b(9, 8, 7)); }, {"reference", "8x9", "9x9"}));
}

TEST_P(StreamReference, FollowsMotionThatBuildsUp)
{
    // Alone, the last pair is too far apart for this method.
    const Mat1b wide = makeTexture({300, 48}, 3);
    std::vector<Mat> frames;
    for (int shift = 0; shift <= 60; shift += 3)
        frames.push_back(wide.colRange(shift, shift + 200));
    const auto errorOf = [](const Mat& flow) {
        return meanError(flow.colRange(80, 190), Mat2f(48, 110, Vec2f(-60, 0)));
    };

    const Ptr<DenseFlow> method = create("tvl1");
    EXPECT_GT(errorOf(eachByCalc(*method, frames, 20)[0]), 5);
    method->setUseWarmStart(true);
    const Ptr<FlowStream> stream = FlowStream::create(method);
    stream->setReference(frames[0]);
    EXPECT_LT(errorOf(flowsTo(*stream, frames).back()), 0.05);

    for (const bool isMasked : {false, true})
    {
        stream->restart();
        stream->setReference(frames[0]);
        flowsTo(*stream, {frames.begin(), frames.end() - 1});
        const Mat black = Mat1b::zeros(48, 200);
        Mat dropped;
        stream->push(isMasked ? frames[1] : black, isMasked ? black : Mat());
        ASSERT_TRUE(stream->pop(dropped, true));
        EXPECT_TRUE(!isMasked || cv::norm(dropped) == 0);
        EXPECT_LT(errorOf(flowsTo(*stream, {frames.back()})[0]), 0.05) << "after a dropped frame";
    }

    stream->restart();
    stream->setReference(frames[0], noArray(), Mat2f(48, 200, Vec2f(-59, 0)));
    EXPECT_LT(errorOf(flowsTo(*stream, {frames.back()})[0]), 0.05);
}

TEST(StreamReferenceWork, ItIsPreparedOnce)
{
    const std::vector<Mat> frames = makeClip(5);
    const Ptr<FlowStream> stream = FlowStream::create(createDenseFlow());
    stream->setReference(frames[0]);
    EXPECT_EQ(6 * frames[0].total(), countStagePixels([&] { flowsTo(*stream, frames); }).at("dis pyramid"));
}

INSTANTIATE_TEST_CASE_P(CPU, StreamReference, testing::Values(BACKEND_CPU));
INSTANTIATE_TEST_CASE_P(OpenCL, StreamReference, testing::Values(BACKEND_OPENCL));

} // namespace
} // namespace opencv_test
