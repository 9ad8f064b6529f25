// SPDX-License-Identifier: Apache-2.0
// DISFlow::PRESET_PRECISE, as a measurement.
#include "test_precomp.hpp"

#include "support/checks.hpp"
#include "support/clips.hpp"
#include "support/error_scores.hpp"
#include "support/plain_scenes.hpp"
#include "support/rgbd_scenes.hpp"

namespace opencv_test {
namespace {

class Precise : public OnEachBackend
{
protected:
    Mat flowOf(DenseFlow& method, const FlowCase& pair) const
    {
        Mat flow;
        method.calc(pair.frame0, pair.frame1, flow);
        EXPECT_EQ(GetParam(), method.getLastBackend());
        return flow;
    }
};

TEST_P(Precise, IsExactOnParticlesAndSpeckle)
{
    const Ptr<DenseFlow> method = create("dis", "precise");
    const std::pair<FlowCase, double> limits[] = {
        {makeParticles(vortex(5, 45), 0.05, {2}), 0.015},
        {makeParticles(shiftBy(11.3f, -6.6f), 0.008, {2, 0.85}), 0.01},
        {makeParticles(turbulence(14), 0.08, {1}), 0.07},
        {makeSpeckle(similarity(0, 0.02f), {4, 20}, {1.5, 0.86}), 0.008},
        {makeSpeckle(shiftBy(7.2f, 3.7f), {2.6f, 6}, {1}), 0.004}};
    for (const auto& [pair, limit] : limits)
        EXPECT_LT(meanError(flowOf(*method, pair), pair.truth), limit);
}

TEST_P(Precise, ReadsSmallShiftsAtTheirSize)
{
    const Ptr<DenseFlow> method = create("dis", "precise");
    for (const float shift : {0.02f, 0.25f, 0.6f, 1.f})
    {
        for (const FlowCase& pair :
             {makeSpeckle(shiftBy(shift, 0), {4, 20}, {0.5}), makeParticles(shiftBy(shift, 0), 0.05, {0.5})})
            EXPECT_NEAR(1, cv::mean(flowOf(*method, pair), knownIn(pair.truth))[0] / shift, 0.01) << shift;
    }
}

TEST_P(Precise, UsesEveryBitOfDeepFrames)
{
    const Ptr<DenseFlow> method = create("dis", "precise");
    const FlowCase deep = makeSpeckle(shear(0.05f, 200), {8, 30}, {0, 1, 1, CV_16U}),
                   shallow = makeSpeckle(shear(0.05f, 200), {8, 30}, {0});
    const double error = meanError(flowOf(*method, deep), deep.truth);
    EXPECT_LT(error, 0.2 * meanError(flowOf(*method, shallow), shallow.truth));
    // The texture then spans a few levels of 255.
    method->setInputRange(0, 16 * 65535);
    EXPECT_LT(meanError(flowOf(*method, deep), deep.truth), 0.002);
}

TEST_P(Precise, FixedSmoothingHalvesItsWavelength)
{
    const Ptr<DenseFlow> method = create("dis", "precise");
    const auto gainAt = [&](float length) {
        const FlowCase pair = makeSpeckle(shear(0.3f, length), {4, 20}, {1});
        const Rect inner(24, 24, 272, 208);
        return flowOf(*method, pair)(inner).dot(pair.truth(inner)) / pair.truth(inner).dot(pair.truth(inner));
    };
    EXPECT_GT(gainAt(24), 0.9);
    setSetting(*method, "preciseSmoothing", 48);
    EXPECT_LT(gainAt(24), 0.15);
    EXPECT_NEAR(0.5, gainAt(48), 0.12);
    EXPECT_GT(gainAt(144), 0.9);
}

TEST_P(Precise, HasAnErrorThatCanBeEstimated)
{
    const Ptr<DenseFlow> method = create("dis", "precise");
    for (const FlowCase& pair :
         {makeParticles(vortex(5, 45), 0.05, {2}), makeParticles(turbulence(14), 0.08, {1}),
          makeSpeckle(similarity(0, 0.02f), {4, 20}, {1.5})})
    {
        Mat forward, backward, error;
        method->calcBidirectional(pair.frame0, pair.frame1, forward, backward);
        estimateError(pair.frame0, pair.frame1, forward, backward, error);
        ErrorScores scores;
        scores.add(error, forward, backward, pair.truth);
        EXPECT_GT(scores.shareWithinThreeTimes(), 2.0 / 3);
    }
}

INSTANTIATE_TEST_CASE_P(CPU, Precise, testing::Values(BACKEND_CPU));
INSTANTIATE_TEST_CASE_P(OpenCL, Precise, testing::Values(BACKEND_OPENCL));

} // namespace
} // namespace opencv_test
