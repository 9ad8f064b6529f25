// SPDX-License-Identifier: Apache-2.0
#include "test_precomp.hpp"

#include "frames/grey.hpp"
#include "frames/range.hpp"
#include "support/stage_harness.hpp"

namespace opencv_test {
namespace {

//! `frame` converted by `range` if that is set, and otherwise by its measured range.
template <typename Rig>
Mat1f convert(Rig& rig, const Mat& frame, const Mat& other, RangeUse use, const InputRange& range = {})
{
    using Image = decltype(rig.image(frame));
    std::conditional_t<std::is_same_v<Image, Mat>, CpuBackend, OpenCLBackend> backend;
    GreyBuffers<Image> buffers[2];
    const Image images[] = {rig.image(frame), rig.image(other)};
    for (int i = 0; i < 2; i++)
        measureRange(backend, images[i], buffers[i]);
    return rig.fetch(toGrey(backend, images[0], range, use, buffers[1].extremes, buffers[0])).clone();
}

STAGE_TEST(Grey, MeasuredRange)
{
    // Noise from 1000 to 1002, and an object at 2020, so that a grey level is four units.
    Mat1w frame = randomImage({200, 150}, CV_16UC1, 1000, 1003, rng);
    frame(0, 0) = 1400;
    const Mat1w background = frame.clone();
    frame(Rect(50, 50, 5, 5)) = 2020;
    frame(Rect(198, 148, 2, 2)) = 65535;
    frame(7, 7) = 0;
    const Mat1f grey = convert(rig, frame, frame, RangeUse::Own);
    EXPECT_NEAR(100, grey(0, 0), 1e-3);
    EXPECT_EQ(255, grey(149, 199));
    EXPECT_EQ(0, grey(7, 7));
    EXPECT_NEAR(100, convert(rig, background, frame, RangeUse::Joined)(0, 0), 1e-3);

    Mat1w particles = background.clone();
    for (int i = 0; i < 200; i++)
        particles(rng.uniform(1, 150), rng.uniform(1, 200)) = 2020;
    EXPECT_NEAR(100, convert(rig, particles, particles, RangeUse::Own)(0, 0), 1e-3);

    Mat1f lonely(40, 40, -2.f);
    lonely(3, 3) = 8;
    lonely(9, 9) = 2;
    EXPECT_NEAR(102, convert(rig, lonely, lonely, RangeUse::Own)(9, 9), 1e-3);
}

//! The definition in range.hpp, pixel by pixel.
Vec4f plainExtremes(const Mat& frame)
{
    Mat1f luma(frame.size());
    for (int y = 0; y < frame.rows; y++)
        readLuma(frame, y, Range(0, frame.cols), luma[y]);
    Vec4f extremes(INFINITY, -INFINITY, INFINITY, -INFINITY);
    for (int top = 0; top < frame.rows; top += 3)
    {
        for (int left = 0; left < frame.cols; left += 3)
        {
            std::vector<float> block;
            for (int i = 0; i < 9; i++)
            {
                const float value =
                    luma(std::min(top, frame.rows - 3) + i / 3, std::min(left, frame.cols - 3) + i % 3);
                if (std::isfinite(value))
                    block.push_back(value);
            }
            std::sort(block.begin(), block.end());
            if (!block.empty())
                extremes = joinExtremes(extremes, {INFINITY, -INFINITY, block.front(), block.back()});
            if (block.size() == 9)
                extremes = joinExtremes(extremes, Vec4f::all(block[4]));
        }
    }
    std::vector<float> lows(RANGE_SAMPLE_SETS, INFINITY), highs(RANGE_SAMPLE_SETS, -INFINITY);
    const unsigned setSize = rangeSampleSize(frame.size());
    for (unsigned sample = 0; sample < setSize * RANGE_SAMPLE_SETS; sample++)
    {
        const float value = luma(static_cast<int>(uint64(sample * 0x91E10DA5U) * frame.rows >> 32),
                                 static_cast<int>(uint64(sample * 0xC13FA9A9U) * frame.cols >> 32));
        if (!std::isfinite(value))
            continue;
        lows[sample / setSize] = std::min(lows[sample / setSize], value);
        highs[sample / setSize] = std::max(highs[sample / setSize], value);
    }
    std::sort(lows.begin(), lows.end());
    std::sort(highs.begin(), highs.end());
    return joinExtremes(extremes,
                        {lows[RANGE_SAMPLE_SETS / 2], highs[RANGE_SAMPLE_SETS / 2], INFINITY, -INFINITY});
}

TEST(Grey, EverySimdWidthMeasuresTheDefinedRange)
{
    RNG rng(3);
    for (const int type : {CV_16UC1, CV_16SC1, CV_32FC1, CV_16UC3, CV_8UC1})
    {
        for (const Size size : {Size(3, 3), Size(47, 11), Size(96, 30), Size(200, 151), Size(33, 9)})
        {
            // The samples widen the range of noise, but not that of a smooth frame.
            Mat noise = randomImage(size, type, -30000, 60000, rng), smooth;
            cv::resize(noise(Rect(0, 0, 3, 3)), smooth, size);
            smooth.row(1).col(1) = Scalar::all(type == CV_32FC1 ? -INFINITY : 0);
            const Mat finite = noise.clone();
            noise.row(2).col(2) = Scalar::all(type == CV_32FC1 ? NAN : 7);
            for (const Mat& frame : {asRegion(noise), noise, finite, smooth})
                forEachCpuRig([&](CpuRig& rig) {
                    EXPECT_EQ(plainExtremes(frame), measureExtremes(rig.isa, frame))
                        << typeToString(type) << size;
                });
        }
    }
}

STAGE_TEST(Grey, DeepFrameMatchesItsEightBitPartner)
{
    const Mat dim = randomImage({61, 47}, CV_8UC1, 60, 160, rng);
    Mat deep, expected;
    dim.convertTo(deep, CV_16U, 257);
    dim.convertTo(expected, CV_32F);
    EXPECT_TRUE(isClose(expected, convert(rig, deep, dim, RangeUse::MatchOther), 1e-5));
}

STAGE_TEST(Grey, MissingPixelsTakeTheMeanAround)
{
    Mat1f frame = randomImage({9, 9}, CV_32FC1, 0, 1, rng);
    frame(Rect(0, 0, 2, 2)) = NAN;
    frame(5, 5) = INFINITY;
    const Mat1f result = convert(rig, frame, frame, RangeUse::Own, {0, 1});
    frame(5, 5) = 0;
    EXPECT_EQ(127.5f, result(0, 0));
    EXPECT_NEAR(255 * cv::sum(frame(Rect(4, 4, 3, 3)))[0] / 8, result(5, 5), 1e-3);
    EXPECT_NEAR(255 * frame(8, 8), result(8, 8), 1e-3);
}

} // namespace
} // namespace opencv_test
