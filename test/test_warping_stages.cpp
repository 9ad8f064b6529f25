// SPDX-License-Identifier: Apache-2.0
#include "test_precomp.hpp"

#include "horn_schunck/stages.hpp"
#include "reference/warping.hpp"
#include "support/stage_harness.hpp"
#include "tvl1/stages.hpp"

#include <utility>

namespace opencv_test {
namespace {

using namespace cv::xflow::warping;

Mat channelsOf(const Mat& image, const std::vector<int>& channels)
{
    std::vector<Mat> all, chosen;
    cv::split(image, all);
    chosen.reserve(channels.size());
    for (const int channel : channels)
        chosen.push_back(all[channel]);
    Mat merged;
    cv::merge(chosen, merged);
    return merged;
}

Mat4f makeTerms(Size size, float softening, RNG& rng)
{
    Mat1f first = makeTexture(size, rng.next()), second = first + randomImage(size, CV_32FC1, -9, 9, rng);
    // A flat area, where the gradient is zero.
    for (const Mat1f& image : {first, second})
        image(Rect(0, 0, size.width / 3, size.height / 3)) = 50;
    return reference::linearise(first, second, randomImage(size, CV_32FC2, -1, 1, rng), FIVE_TAP_BLENDED,
                                {softening, 0});
}

STAGE_TEST(WarpingStages, SplitAndResize)
{
    const auto stages = rig.template stages<CpuStages, OpenCLStages>();
    typename decltype(stages)::Field first, second;
    for (const Size size : awkwardSizes())
    {
        SCOPED_TRACE(size);
        const Mat1f image = randomImage(size, CV_32FC1, 0, 255, rng);
        const Split split = {0.25f, {0.3f, 0.2f, 0.08f, 0.05f, 0.02f}, 0.4f};
        stages.split(rig.field(image, FIELD_BORDER), split, first, second);
        EXPECT_TRUE(isClose(reference::blur(image, {0, {0.5f, 0.25f}, 0}), rig.fetch(first), 1e-5));
        EXPECT_TRUE(isClose(Mat(image - 0.4 * reference::blur(image, split)), rig.fetch(second), 1e-4));

        for (const float step : {0.6f, 1.f, 1.25f, 3.1f})
        {
            const Mat source = randomImage(size, CV_32FC(rng.uniform(1, 3)), -1, 1, rng);
            const Size to(cvCeil(size.width / step), cvCeil(size.height / step));
            const Resampling resampling = {{step, step * 1.01f}, {step / 2 - 0.5f, 0}, {2, -3}};
            stages.resize(rig.field(source, FIELD_BORDER), to, resampling, first);
            EXPECT_TRUE(isClose(reference::resize(source, to, resampling), rig.fetch(first), 5e-4)) << step;
        }
    }
}

STAGE_TEST(WarpingStages, Linearise)
{
    const auto stages = rig.template stages<CpuStages, OpenCLStages>();
    typename decltype(stages)::Field texels, terms;
    for (const Size size : awkwardSizes())
    {
        for (const Sampling& sampling :
             {FIVE_TAP_BLENDED, Sampling{0.5f, 0, -0.75f, 0, 1, 0}, Sampling{0.5f, 0, -0.5f, 0, 0, 0}})
        {
            SCOPED_TRACE(testing::Message()
                         << size << " a " << sampling.cubicA << " zero " << sampling.zeroOutside);
            const Mat1f first = randomImage(size, CV_32FC1, 0, 255, rng),
                        second = randomImage(size, CV_32FC1, 0, 255, rng);
            const Mat2f flow = randomImage(size, CV_32FC2, -7, 7, rng);
            const Mat1f gain = rng.uniform(0, 2) > 0 ? Mat1f(1, 1, 0.75f) : Mat1f();
            const Softening softening = {9, static_cast<float>(rng.uniform(0, 2))};
            stages.makeTexels(rig.field(second, FIELD_BORDER), rig.field(gain), sampling, texels);
            stages.linearise(rig.field(first, FIELD_BORDER), texels, rig.field(flow, FIELD_BORDER), sampling,
                             softening, terms);
            EXPECT_TRUE(isClose(
                reference::linearise(first, second * (gain.empty() ? 1 : gain(0)), flow, sampling, softening),
                rig.fetch(terms), 3e-3));
        }
    }
}

STAGE_TEST(WarpingStages, Guards)
{
    const auto stages = rig.template stages<CpuStages, OpenCLStages>();
    for (const Size size : {Size(12, 12), Size(49, 33), Size(131, 97), Size(531, 75)})
    {
        SCOPED_TRACE(size);
        // The left half is still, and all of the second frame is darker.
        const Mat1f first = makeTexture(size, rng.next()) - 60, second = makeTexture(size, rng.next()) - 60;
        Mat(0.8 * first.colRange(0, size.width / 2)).copyTo(second.colRange(0, size.width / 2));
        const Mat2f flow = randomImage(size, CV_32FC2, -1.5, 1.5, rng);
        const auto I0 = rig.field(first, FIELD_BORDER), I1 = rig.field(second, FIELD_BORDER),
                   result = rig.field(flow, FIELD_BORDER);
        typename decltype(stages)::Field gain;
        for (const int darkColumns : {size.width, size.width * 2 / 3})
        {
            const Mat1f shaded = first.clone();
            const Mat2f slight = flow / 20;
            shaded.colRange(0, darkColumns) *= 0.8;
            const float expected = reference::measureGain(first, shaded, slight);
            stages.measureGain(I0, rig.field(shaded, FIELD_BORDER), rig.field(slight, FIELD_BORDER), gain);
            EXPECT_TRUE(isClose(Mat1f(1, 1, expected), rig.fetch(gain), 1e-4));
            EXPECT_NEAR(darkColumns == size.width ? 1.25 : 1, expected, 0.02);
        }

        stages.preferStill(I0, I1, rig.field(Mat1f(1, 1, 1.25f)), result);
        const Mat2f expected = reference::preferStill(first, 1.25 * second, flow);
        EXPECT_TRUE(hasSameBits(expected, rig.fetch(result)));
        EXPECT_EQ(size.width > 16, largestDifference(flow, expected) > 0);
    }
}

STAGE_TEST(WarpingStages, Median)
{
    const auto stages = rig.template stages<CpuStages, OpenCLStages>();
    typename decltype(stages)::Field filtered;
    for (const Size size : awkwardSizes())
    {
        for (const int side : {3, 5})
        {
            const Mat2f flow = randomImage(size, CV_32FC2, -9, 9, rng);
            stages.median(rig.field(flow, FIELD_BORDER), side, filtered);
            EXPECT_TRUE(hasSameBits(reference::median(flow, side), rig.fetch(filtered)))
                << size << " side " << side;
        }
    }
}

STAGE_TEST(WarpingStages, HornSchunck)
{
    const auto stages = rig.template stages<horn_schunck::CpuStages, horn_schunck::OpenCLStages>();
    typename decltype(stages)::Field next;
    for (const Size size : awkwardSizes())
    {
        for (const int iterations : {1, 3, ROUND})
        {
            const Mat terms = makeTerms(size, 25, rng), flow = randomImage(size, CV_32FC2, -9, 9, rng);
            stages.iterate(rig.field(terms), rig.field(flow), horn_schunck::plainRound(iterations), next);
            EXPECT_TRUE(
                isClose(reference::iterateHornSchunck<float>(terms, flow, iterations), rig.fetch(next), 2e-5))
                << size << ", " << iterations << " iterations";
        }
    }
}

STAGE_TEST(WarpingStages, AcceleratedHornSchunck)
{
    const auto stages = rig.template stages<horn_schunck::CpuStages, horn_schunck::OpenCLStages>();
    typename decltype(stages)::Field next;
    const horn_schunck::Round round = horn_schunck::acceleratedRound(40);
    for (const Size size : awkwardSizes())
    {
        const Mat terms = makeTerms(size, 25, rng), flow = randomImage(size, CV_32FC2, -9, 9, rng);
        Mat expected = flow.clone();
        for (const float overshoot : round.overshoots)
            expected +=
                (reference::iterateHornSchunck<float>(terms, expected, 1) - expected) * (1 + overshoot);
        stages.iterate(rig.field(terms), rig.field(flow), round, next);
        EXPECT_TRUE(isClose(expected, rig.fetch(next), 2e-3)) << size;
    }
}

TEST(HornSchunckRound, ShrinksEveryModeAboutAsItsIterationsWould)
{
    for (const int iterations : {ROUND + 1, 25, horn_schunck::MOST_ACCELERATED})
    {
        const horn_schunck::Round round = horn_schunck::acceleratedRound(iterations);
        for (int thousandths = 0; thousandths <= 1333; thousandths++)
        {
            double factor = 1;
            for (const float overshoot : round.overshoots)
                factor *= 1 - (1 + overshoot) * thousandths * 1e-3;
            ASSERT_NEAR(std::pow(1 - thousandths * 1e-3, iterations), factor, 0.12)
                << iterations << ", " << thousandths;
        }
    }
}

STAGE_TEST(WarpingStages, TVL1)
{
    auto stages = rig.template stages<tvl1::CpuStages, tvl1::OpenCLStages>();
    using Field = typename decltype(stages)::Field;
    std::vector<Size> sizes = awkwardSizes();
    // A large GPU takes its taller tiles, and several for each group, only on images like these.
    if constexpr (std::is_same_v<Field, ImageStack>)
    {
        if (rig.device.limits().isGpu)
            sizes.insert(sizes.end(), {{621, 370}, {711, 470}, {785, 442}, {1001, 701}});
    }
    for (const Size size : sizes)
    {
        for (const float gamma : {0.f, 0.7f})
        {
            SCOPED_TRACE(testing::Message() << size << " gamma " << gamma);
            const Mat4f terms = makeTerms(size, gamma > 0 ? 1 : tvl1::SOFTENING, rng);
            Mat3f values = randomImage(size, CV_32FC3, -2, 2, rng), dualX = Mat3f::zeros(size),
                  dualY = Mat3f::zeros(size);
            if (gamma == 0)
                cv::multiply(values, Scalar(1, 1, 0), values);
            Field flows[2] = {rig.field(channelsOf(values, {0, 1}))};
            tvl1::Duals<Field> duals[2];
            duals[0].lighting = rig.field(channelsOf(values, {2}));
            if constexpr (std::is_same_v<Field, ImageStack>)
            {
                // The kernel needs the aligned rows of its own buffers.
                const UMat given = std::exchange(flows[0], {});
                stages.allocate(flows[0], size, 2);
                given.copyTo(flows[0]);
            }

            stages.startWarp();
            // The limit is just under the first round's change, and just over the second's.
            tvl1::Round round = {rng.uniform(1, ROUND), 0.045f, 0.8f, 0.3f, gamma, 1, 0};
            for (int i = 0; i < 2; i++)
            {
                const double change = reference::iterateTVL1(terms, round, values, dualX, dualY);
                round.settledChange =
                    size.area() > 50 ? static_cast<float>(change * (i == 0 ? 0.999 : 1.001)) : 0;
                stages.iterate(rig.field(terms), flows[i], duals[i], round, flows[1 - i], duals[1 - i]);
                round.resetDuals = 0;
                round.iterations = ROUND;
            }
            Mat both;
            cv::merge(std::vector<Mat>{dualX, dualY}, both);
            EXPECT_TRUE(isClose(channelsOf(values, {0, 1}), rig.fetch(flows[0]), 1e-4));
            EXPECT_TRUE(isClose(channelsOf(both, {0, 3, 1, 4}),
                                Mat(Mat4f(rig.fetch(duals[0].ofFlow)) / tvl1::DUAL_SCALE), 1e-4));
            EXPECT_TRUE(isClose(channelsOf(values, {2}), rig.fetch(duals[0].lighting), 1e-4));
            if (round.settledChange == 0)
                continue;
            const Mat before = rig.fetch(flows[1]);
            stages.iterate(rig.field(terms), flows[0], duals[0], round, flows[1], duals[1]);
            stages.medianUnlessSettled(flows[0], 5, flows[1]);
            EXPECT_EQ(std::vector<int>{1}, stages.takeVerdict());
            EXPECT_TRUE(hasSameBits(before, rig.fetch(flows[1])));
        }
    }
}

} // namespace
} // namespace opencv_test
