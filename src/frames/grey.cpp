// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "frames/grey.hpp"

#include "cpu/threads.hpp"
#include "profile/profile.hpp"
#include "frames/range.hpp"
#include "opencv2/imgproc.hpp"

namespace cv::xflow {
namespace {

constexpr int MAX_SIDE = 32768;
constexpr int64 MAX_PIXELS = int64(1) << 28;
constexpr int PIXELS_PER_TASK = 1 << 16;

//! Maps a luma to grey. It works on halves, whose difference cannot overflow.
struct GreyMap
{
    float halfBlack = 0, gain = 0, base;
    Vec2f limits;

    GreyMap(Vec2f from, Vec2f to, Vec2f greyLimits) : base(to[0]), limits(greyLimits)
    {
        if (!(from[1] > from[0]))
            return;
        halfBlack = 0.5f * from[0];
        gain = std::min((to[1] - to[0]) / (0.5f * from[1] - halfBlack), FLT_MAX);
    }

    float operator()(float luma) const
    {
        return std::min(std::max((0.5f * luma - halfBlack) * gain + base, limits[0]), limits[1]);
    }
};

Vec2f asFloats(const InputRange& range)
{
    return {static_cast<float>(range.black), static_cast<float>(range.white)};
}

float fillMissing(const Mat& frame, Point at, const GreyMap& toGrey)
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
            sum += toGrey(luma[x]);
            count++;
        }
    }
    return count > 0 ? sum / count : 127.5f;
}

Program greyProgram(const UMat& frame)
{
    const int depth = frame.depth();
    const char* type = depth == CV_8U    ? "uchar"
                       : depth == CV_16U ? "ushort"
                       : depth == CV_16S ? "short"
                                         : "float";
    return {"grey", BuildOptions().define("CHANNEL", type).define("CHANNELS", frame.channels())};
}

} // namespace

void checkInputRange(const InputRange& range)
{
    if (std::abs(range.black) <= FLT_MAX && std::abs(range.white) <= FLT_MAX &&
        static_cast<float>(range.black) < static_cast<float>(range.white))
        return;
    CV_Error(Error::StsOutOfRange,
             format("the input range is %g to %g; it must be finite, with white above black", range.black,
                    range.white));
}

void checkImage(InputArray image, const char* name)
{
    if (image.empty())
        CV_Error(Error::StsBadArg, format("%s is empty; it must be an image of at least 1x1", name));
    if (image.isMatVector() || image.isUMatVector() || image.dims() > 2)
        CV_Error(Error::StsBadArg, format("%s must be one two-dimensional image", name));
    const int depth = image.depth(), channels = image.channels();
    if ((depth != CV_8U && depth != CV_16U && depth != CV_16S && depth != CV_32F && depth != CV_64F) ||
        channels == 2 || channels > 4)
        CV_Error(
            Error::StsUnsupportedFormat,
            format("%s is %s; it must be CV_8U, CV_16U, CV_16S, CV_32F or CV_64F with 1, 3 or 4 channels",
                   name, typeToString(image.type()).c_str()));
    const Size size = image.size();
    if (size.width > MAX_SIDE || size.height > MAX_SIDE || int64(size.width) * size.height > MAX_PIXELS)
        CV_Error(Error::StsBadSize,
                 format("%s is %dx%d; the limit is %d pixels a side and 16384x16384 in all", name, size.width,
                        size.height, MAX_SIDE));
}

void checkSameSize(InputArray a, const char* nameA, InputArray b, const char* nameB)
{
    if (a.size() != b.size())
        CV_Error(Error::StsUnmatchedSizes, format("%s is %dx%d but %s is %dx%d; they must have one size",
                                                  nameA, a.cols(), a.rows(), nameB, b.cols(), b.rows()));
}

void HostGrey::measure(int slot, const Mat& frame)
{
    const StageTimer timer("measure range", frame.size());
    extremes[slot] = measureExtremes(frame);
}

Mat HostGrey::convert(int slot, const Mat& frame, const InputRange& range, RangeUse use)
{
    if (frame.type() == CV_8UC1)
        return frame;
    const StageTimer timer("convert to grey", frame.size());
    Mat& grey = converted[slot];
    if (frame.depth() == CV_8U)
    {
        cvtColor(frame, grey, frame.channels() == 3 ? COLOR_BGR2GRAY : COLOR_BGRA2GRAY);
        return grey;
    }

    const Vec2f full(0, 255);
    const Vec4f &own = extremes[slot], &other = extremes[1 - slot];
    const GreyMap toGrey = range.isSet()
                               ? GreyMap(asFloats(range), full, Vec2f(-GREY_LIMIT, GREY_LIMIT))
                               : GreyMap(rangeOf(use == RangeUse::Joined ? joinExtremes(own, other) : own),
                                         use == RangeUse::MatchOther ? rangeOf(other) : full, full);
    grey.create(frame.size(), CV_32FC1);
    parallelStripes(frame.rows, rowsFor(PIXELS_PER_TASK, frame.cols), [&](Range rows) {
        for (int y = rows.start; y < rows.end; y++)
        {
            auto* row = grey.ptr<float>(y);
            readLuma(frame, y, Range(0, frame.cols), row);
            for (int x = 0; x < frame.cols; x++)
                row[x] = std::isfinite(row[x]) ? toGrey(row[x]) : fillMissing(frame, Point(x, y), toGrey);
        }
    });
    return grey;
}

void DeviceGrey::measure(int slot, const UMat& frame)
{
    device.create(partial, Size(RANGE_SAMPLE_SETS, 2), CV_32FC4);
    device.create(extremes[slot], Size(1, 1), CV_32FC4);
    const Size group(RANGE_SAMPLE_SETS, 1);
    device.launch(greyProgram(frame), "measureParts", {group, group}, reads(frame),
                  rangeSampleSize(frame.size()), writes(partial));
    device.launch(greyProgram(frame), "joinParts", {Size(1, 1), group}, reads(partial),
                  writes(extremes[slot]));
}

UMat DeviceGrey::convert(int slot, const UMat& frame, const InputRange& range, RangeUse use)
{
    if (frame.type() == CV_8UC1)
        return frame;
    UMat& grey = converted[slot];
    if (frame.depth() == CV_8U)
    {
        device.create(grey, frame.size(), CV_8UC1);
        device.launch(greyProgram(frame), "colourToGrey", Grid::pixels(frame.size()), reads(frame),
                      writes(grey));
        return grey;
    }
    device.create(grey, frame.size(), CV_32FC1);
    const UMat none;
    const bool isMeasured = !range.isSet();
    device.launch(greyProgram(frame), "deepToGrey", Grid::pixels(frame.size()), reads(frame),
                  reads(isMeasured ? extremes[slot] : none),
                  reads(isMeasured && use == RangeUse::Joined ? extremes[1 - slot] : none),
                  reads(isMeasured && use == RangeUse::MatchOther ? extremes[1 - slot] : none),
                  asFloats(range), GREY_LIMIT, writes(grey));
    return grey;
}

} // namespace cv::xflow
