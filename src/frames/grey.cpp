// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "frames/grey.hpp"

#include "cpu/threads.hpp"
#include "profile/profile.hpp"
#include "frames/range.hpp"
#include "opencv2/imgproc.hpp"

#include <algorithm>

namespace cv::xflow {
namespace {

constexpr int PIXELS_PER_TASK = 1 << 16;

GreyMap mapBetween(Vec2f from, Vec2f to, Vec2f limits)
{
    if (!(from[1] > from[0]))
        return {0, 0, to[0], limits[0], limits[1]};
    const float halfBlack = 0.5f * from[0];
    return {halfBlack, std::min((to[1] - to[0]) / (0.5f * from[1] - halfBlack), FLT_MAX), to[0], limits[0],
            limits[1]};
}

float greyOf(float luma, const GreyMap& map)
{
    return std::min(std::max((0.5f * luma - map.halfBlack) * map.gain + map.base, map.lowest), map.highest);
}

Vec2f asFloats(const InputRange& range)
{
    return {static_cast<float>(range.black), static_cast<float>(range.white)};
}

float fillMissing(const Mat& frame, Point at, const GreyMap& map)
{
    const Range cols(std::max(at.x - 1, 0), std::min(at.x + 2, frame.cols));
    float sum = 0;
    int count = 0;
    for (int y = std::max(at.y - 1, 0); y < std::min(at.y + 2, frame.rows); y++)
    {
        float luma[3];
        readLuma(frame, y, cols, luma);
        for (int x = 0; x < cols.size(); x++)
        {
            if (!std::isfinite(luma[x]))
                continue;
            sum += greyOf(luma[x], map);
            count++;
        }
    }
    return count > 0 ? sum / count : 127.5f;
}

//! Returns how many are valid. It has no branch, so that the compiler can use SIMD.
int keepValid(float* values, const uchar* mask, int count, float blank, uchar* valid)
{
    int kept = 0;
    for (int x = 0; x < count; x++)
    {
        const int isValid = static_cast<int>(mask[x] != 0) & static_cast<int>(std::abs(values[x]) <= FLT_MAX);
        values[x] = isValid != 0 ? values[x] : blank;
        valid[x] = static_cast<uchar>(-isValid);
        kept += isValid;
    }
    return kept;
}

Program greyProgram(const ImageStack& frame)
{
    static const KernelFile file = {"grey", BuildOptions()
                                                .define("REDUCTION_GROUP", RANGE_SAMPLE_SETS)
                                                .define("STEP_ACROSS", static_cast<int>(SAMPLE_STEP_ACROSS))
                                                .define("STEP_DOWN", static_cast<int>(SAMPLE_STEP_DOWN))};
    return {
        file,
        BuildOptions().define("CHANNEL", channelType(frame.depth())).define("CHANNELS", frame.channels())};
}

} // namespace

void measureRange(CpuBackend& /*backend*/, const Mat& frame, GreyBuffers<Mat>& buffers)
{
    const StageTimer timer("measure range", frame.size());
    Mat(measureExtremes(CpuBackend::hardware(), frame)).copyTo(buffers.extremes);
}

Mat toGrey(CpuBackend& /*backend*/, const Mat& frame, const InputRange& range, RangeUse use,
           const Mat& otherExtremes, GreyBuffers<Mat>& buffers, const GreyFormat& format, Flag* missing)
{
    if (frame.type() == CV_8UC1)
        return frame;
    const StageTimer timer("convert to grey", frame.size());
    Mat& grey = buffers.grey;
    if (frame.depth() == CV_8U)
    {
        cvtColor(frame, grey, frame.channels() == 3 ? COLOR_BGR2GRAY : COLOR_BGRA2GRAY);
        return grey;
    }

    const int fixedScale = format.fixedScale;
    const Vec2f full(0, 255);
    const auto valuesOf = [](const Mat& extremes) {
        return extremes.empty() ? Vec4f() : Vec4f(extremes.ptr<float>());
    };
    const Vec4f own = valuesOf(buffers.extremes), other = valuesOf(otherExtremes);
    const GreyMap map = range.isSet()
                            ? mapBetween(asFloats(range), full, Vec2f(-GREY_LIMIT, GREY_LIMIT))
                            : mapBetween(rangeOf(use == RangeUse::Joined ? joinExtremes(own, other) : own),
                                         use == RangeUse::MatchOther ? rangeOf(other) : full,
                                         Vec2f(-format.headroom, 255 + format.headroom));
    const GreyMap stored =
        fixedScale == 0 ? map : GreyMap{map.halfBlack, map.gain, map.base, 0, 255, fixedScale};
    grey.create(frame.size(), fixedScale == 0 ? CV_32FC1 : CV_16SC1);
    const Isa isa = CpuBackend::hardware();
    parallelStripes(frame.rows, rowsFor(PIXELS_PER_TASK, frame.cols), [&](Range rows) {
        Mat1f luma(1, frame.cols);
        for (int y = rows.start; y < rows.end; y++)
        {
            if (frame.channels() == 1 && mapFiniteRow(isa, frame, y, stored, grey.ptr(y)))
                continue;
            readLuma(frame, y, Range(0, frame.cols), luma[0]);
            if (mapFiniteRow(isa, luma, 0, stored, grey.ptr(y)))
                continue;
            if (missing != nullptr &&
                !std::all_of(luma[0], luma[0] + frame.cols, [](float value) { return std::isfinite(value); }))
            {
                missing->raise();
                grey.row(y) = 0;
                continue;
            }
            for (int x = 0; x < frame.cols; x++)
            {
                const float level =
                    std::isfinite(luma(x)) ? greyOf(luma(x), map) : fillMissing(frame, Point(x, y), map);
                if (fixedScale == 0)
                    grey.at<float>(y, x) = level;
                else
                    grey.at<short>(y, x) = saturate_cast<short>(std::clamp(level, 0.f, 255.f) * fixedScale);
            }
        }
    });
    return grey;
}

void measureRange(OpenCLBackend& backend, const ImageStack& frame, GreyBuffers<ImageStack>& buffers)
{
    Device& device = backend.device;
    device.create(buffers.partialExtremes, Size(RANGE_SAMPLE_SETS, 2), CV_32FC4);
    device.create(buffers.extremes, Size(1, 1), CV_32FC4);
    const Size group(RANGE_SAMPLE_SETS, 1);
    device.launch(greyProgram(frame), "measureParts", {group, group}, reads(frame),
                  rangeSampleSize(frame.size()), writes(buffers.partialExtremes));
    device.launch(greyProgram(frame), "joinParts", {Size(1, 1), group}, reads(buffers.partialExtremes),
                  writes(buffers.extremes));
}

ImageStack toGrey(OpenCLBackend& backend, const ImageStack& frame, const InputRange& range, RangeUse use,
                  const ImageStack& otherExtremes, GreyBuffers<ImageStack>& buffers, const GreyFormat& format,
                  Flag* missing)
{
    Device& device = backend.device;
    if (frame.type() == CV_8UC1)
        return frame;
    ImageStack& grey = buffers.grey;
    if (frame.depth() == CV_8U)
    {
        device.create(grey, frame.size(), CV_8UC1);
        device.launch(greyProgram(frame), "colourToGrey", Grid::pixels(frame.size()), reads(frame),
                      writes(grey));
        return grey;
    }
    device.create(grey, frame.size(), CV_32FC1);
    const ImageStack none;
    const bool isMeasured = !range.isSet(), watches = missing != nullptr && frame.depth() == CV_32F;
    device.launch(
        greyProgram(frame), "deepToGrey", Grid::pixels(frame.size()), reads(frame),
        reads(isMeasured ? buffers.extremes : none),
        reads(isMeasured && use == RangeUse::Joined ? otherExtremes : none),
        reads(isMeasured && use == RangeUse::MatchOther ? otherExtremes : none), asFloats(range),
        isMeasured ? Vec2f(-format.headroom, 255 + format.headroom) : Vec2f(-GREY_LIMIT, GREY_LIMIT),
        writes(watches ? missing->image(device) : UMat()), watches ? missing->stamp() : 0, writes(grey));
    return grey;
}

void markHoles(CpuBackend& /*backend*/, const Mat& frame, const Mat& mask, float blank, Mat& luma, Mat& valid,
               Flag& hasHoles, Flag& hasData)
{
    luma.create(frame.size(), CV_32FC1);
    valid.create(frame.size(), CV_8UC1);
    const Mat1b all(1, frame.cols, 255);
    runStage("mark holes", frame.size(), 2, [&, cols = frame.cols](Range rows) {
        for (int y = rows.start; y < rows.end; y++)
        {
            auto* values = luma.ptr<float>(y);
            const uchar* given = mask.empty() ? all[0] : mask.ptr(y);
            uchar* flags = valid.ptr(y);
            readLuma(frame, y, Range(0, cols), values);
            const int count = keepValid(values, given, cols, blank, flags);
            if (count < cols)
                hasHoles.raise();
            if (count > 0)
                hasData.raise();
        }
    });
}

void markHoles(OpenCLBackend& backend, const ImageStack& frame, const ImageStack& mask, float blank,
               ImageStack& luma, ImageStack& valid, Flag& hasHoles, Flag& hasData)
{
    Device& device = backend.device;
    device.create(luma, frame.size(), CV_32FC1);
    device.create(valid, frame.size(), CV_8UC1);
    device.launch(greyProgram(frame), "markHoles", Grid::pixels(frame.size()), reads(frame), reads(mask),
                  blank, writes(hasHoles.image(device)), hasHoles.stamp(), writes(hasData.image(device)),
                  hasData.stamp(), writes(luma), writes(valid));
}

} // namespace cv::xflow
