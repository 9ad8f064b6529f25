// SPDX-License-Identifier: Apache-2.0
// Contract point 16: no data is no evidence.
#include "test_precomp.hpp"

#include "support/clips.hpp"
#include "support/flow_methods.hpp"
#include "support/plain_scenes.hpp"

namespace opencv_test {
namespace {

Mat withHoles(const Mat& frame, const Mat& mask, double value)
{
    return frame.clone().setTo(Scalar::all(value), mask == 0);
}

Mat maskedFlow(DenseFlow& method, InputArray I0, InputArray I1, InputArray mask0, InputArray mask1)
{
    Mat flow;
    method.calcMasked(I0, I1, mask0, mask1, flow);
    EXPECT_EQ(method.getBackend(), method.getLastBackend());
    return flow;
}

Mat1b boxMask(Size size, Rect hole)
{
    Mat1b mask(size, 1);
    mask(hole) = 0;
    return mask;
}

TEST_P(FlowContract, WhatIsMaskedChangesNoBit)
{
    const Ptr<DenseFlow> flow = create();
    const FlowCase pair = makeCase({83, 61});
    const Mat mask0 = boxMask({83, 61}, {10, 20, 25, 18}), mask1 = boxMask({83, 61}, {60, 0, 23, 9});
    if (!method().takesMasks)
    {
        EXPECT_TRUE(isRefused([&] { maskedFlow(*flow, pair.frame0, pair.frame1, noArray(), mask1); },
                              {"no mask", "reproduces"}));
        EXPECT_TRUE(isRefused([&] { FlowStream::create(flow)->push(pair.frame0, mask0); }, {"no mask"}));
        EXPECT_TRUE(hasSameBits(run(*flow, pair), maskedFlow(*flow, pair.frame0, pair.frame1, Mat(), Mat())));
        return;
    }
    const Mat expected = maskedFlow(*flow, pair.frame0, pair.frame1, mask0, mask1);
    EXPECT_LT(meanError(expected, pair.truth), 2 * method().errorLimit);
    EXPECT_TRUE(hasSameBits(expected, maskedFlow(*flow, withHoles(pair.frame0, mask0, 0),
                                                 withHoles(pair.frame1, mask1, 255), asRegion(mask0),
                                                 asDeviceRegion(mask1))));
    EXPECT_TRUE(
        hasSameBits(run(*flow, pair), maskedFlow(*flow, pair.frame0, pair.frame1, mask0 | 1, noArray())));

    // The measured range must not see it either, and NaN is the same as a mask.
    const Mat1f first = pair.frame0, second = pair.frame1;
    EXPECT_TRUE(hasSameBits(
        maskedFlow(*flow, withHoles(first, mask0, -9999), withHoles(second, mask1, 1e30), mask0, mask1),
        run(*flow, withHoles(first, mask0, NAN), withHoles(second, mask1, INFINITY))));
}

class Masks : public OnEachBackend
{
};

TEST_P(Masks, HolesRaiseTheErrorLittle)
{
    const FlowCase pair = makeSpeckle(shear(2.5f, 300), {8, 120}, {1});
    const Mat mask = makeHoles(pair.frame0.size());
    for (const auto& [name, preset] :
         {std::pair("dis", "fast"), {"dis", "best"}, {"dis", "precise"}, {"tvl1", ""}, {"hs", ""}})
    {
        const Ptr<DenseFlow> method = create(name, preset);
        const double whole =
            meanError(maskedFlow(*method, pair.frame0, pair.frame1, Mat(), Mat()), pair.truth);
        EXPECT_LT(meanError(maskedFlow(*method, pair.frame0, pair.frame1, mask, mask), pair.truth),
                  1.5 * whole)
            << name << preset;
    }
}

TEST_P(Masks, ScatteredGapsAndThinChannelsKeepTheirMotion)
{
    const Ptr<DenseFlow> method = create("dis", "precise");
    const FlowCase pair = makeSpeckle(shear(1.5f, 150), {8, 60}, {1});
    RNG rng(4);
    const Size size = pair.frame0.size();
    const Mat specks0 = randomImage(size, CV_8UC1, 0, 5, rng),
              specks1 = randomImage(size, CV_8UC1, 0, 5, rng);
    EXPECT_LT(meanError(maskedFlow(*method, pair.frame0, pair.frame1, specks0, specks1), pair.truth), 0.05);
    const Mat channel = boxMask(size, {0, 100, size.width, 20}) == 0;
    EXPECT_LT(meanError(maskedFlow(*method, pair.frame0, pair.frame1, channel, channel), pair.truth, channel),
              0.1);
}

TEST_P(Masks, AnEmptyFrameHasNoFlowAndABadMaskIsRefused)
{
    const Ptr<DenseFlow> method = create();
    const FlowCase pair = makeFlowCase({40, 30});
    const Mat1b none(30, 40, uchar(0));
    EXPECT_EQ(0, largestValue(maskedFlow(*method, pair.frame0, pair.frame1, none, noArray())));
    EXPECT_EQ(0, largestValue(maskedFlow(*method, pair.frame0, pair.frame1, noArray(), none)));
    EXPECT_TRUE(isRefused([&] { maskedFlow(*method, pair.frame0, pair.frame1, none, none.row(0)); },
                          {"mask1", "40x1", "40x30"}));
    EXPECT_TRUE(isRefused([&] { maskedFlow(*method, pair.frame0, pair.frame1, Mat1f(none), none); },
                          {"mask0", "CV_8UC1"}));
    EXPECT_TRUE(isRefused([&] { maskedFlow(*makeUsersMethod(), none, none, none, none); }, {"calcMasked"}));
}

TEST_P(Masks, EveryCallGivesAPairWithNaNTheBitsOfCalc)
{
    const Ptr<DenseFlow> method = create();
    std::vector<Mat> frames = makeClip(7, {67, 45}, CV_32FC1), flows;
    frames[2](Rect(30, 10, 12, 12)) = NAN;
    for (const bool statesRange : {false, true})
    {
        if (statesRange)
            method->setInputRange(0, 255);
        const std::vector<Mat> expected = eachByCalc(*method, frames);
        method->calcSequence(frames, flows);
        EXPECT_TRUE(areSameFlows(expected, flows));
        method->clear();
        for (size_t i = 0; i < frames.size(); i++)
            method->calcNext(frames[i], flows[std::max<size_t>(i, 1) - 1]);
        EXPECT_TRUE(areSameFlows(expected, flows));
        method->calcBidirectional(frames[3], frames[2], flows[0], flows[1]);
        EXPECT_TRUE(hasSameBits(expected[2], flows[1]));
    }
    const Mat masked = eachByCalc(*method, frames)[2];
    method->setUseMissingAsMask(false);
    EXPECT_GT(largestDifference(masked, eachByCalc(*method, frames)[2]), 0.01);
    EXPECT_FALSE(create("tvl1", "default-1.0")->getUseMissingAsMask());
}

TEST_P(Masks, AStreamTakesOneWithEachFrame)
{
    const Ptr<DenseFlow> method = create();
    const std::vector<Mat> frames = makeClip(3);
    const Mat masks[] = {boxMask({67, 45}, {5, 5, 20, 20}), Mat(), boxMask({67, 45}, {40, 9, 9, 30})};
    const Ptr<FlowStream> stream = FlowStream::create(create());
    stream->setProducts(FlowStream::FORWARD | FlowStream::BACKWARD);
    for (int i = 0; i < 3; i++)
        stream->push(frames[i], masks[i]);
    for (int i = 0; i < 2; i++)
    {
        FlowProducts pair;
        ASSERT_TRUE(stream->popProducts(pair, true));
        EXPECT_TRUE(
            hasSameBits(maskedFlow(*method, frames[i], frames[i + 1], masks[i], masks[i + 1]), pair.forward));
        EXPECT_TRUE(hasSameBits(maskedFlow(*method, frames[i + 1], frames[i], masks[i + 1], masks[i]),
                                pair.backward));
    }
}

INSTANTIATE_TEST_CASE_P(CPU, Masks, testing::Values(BACKEND_CPU));
INSTANTIATE_TEST_CASE_P(OpenCL, Masks, testing::Values(BACKEND_OPENCL));

} // namespace
} // namespace opencv_test
