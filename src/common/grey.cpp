// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "common/grey.hpp"

#include "common/cpu.hpp"
#include "common/profile.hpp"
#include "opencv2/imgproc.hpp"

#include <mutex>

namespace cv::xflow {
namespace {

constexpr int MAX_SIDE = 32768;
constexpr int64 MAX_PIXELS = int64(1) << 28;
constexpr int PIXELS_PER_TASK = 1 << 16;
constexpr float INF = std::numeric_limits<float>::infinity();

template <typename T>
void lumaOf(const Mat& frame, int y, Range cols, float* luma)
{
    const T* pixel = frame.ptr<T>(y, cols.start);
    const int channels = frame.channels();
    if (channels == 1)
    {
        std::copy_n(pixel, cols.size(), luma);
        return;
    }
    for (int x = 0; x < cols.size(); x++, pixel += channels)
        luma[x] = 0.114f * pixel[0] + 0.587f * pixel[1] + 0.299f * pixel[2];
}

void readLuma(const Mat& frame, int y, Range cols, float* luma)
{
    const int depth = frame.depth();
    (depth == CV_16U   ? lumaOf<ushort>
     : depth == CV_16S ? lumaOf<short>
                       : lumaOf<float>)(frame, y, cols, luma);
}

//! Extremes are (robust low, robust high, lowest, highest).
Vec4f join(const Vec4f& a, const Vec4f& b)
{
    return {std::min(a[0], b[0]), std::max(a[1], b[1]), std::min(a[2], b[2]), std::max(a[3], b[3])};
}

//! The three lowest of the values offered.
struct LowestThree
{
    float first = INF, second = INF, third = INF;

    void offer(float value)
    {
        third = std::min(third, std::max(second, value));
        second = std::min(second, std::max(first, value));
        first = std::min(first, value);
    }
};

//! The last block moves inwards: repeating the edge would count an outlier there several times.
Range blockSpan(int block, int length)
{
    const int end = std::min(3 * block + 3, length);
    return {std::max(end - 3, 0), end};
}

Vec4f measureBlockRows(const Mat& frame, Range blockRows)
{
    Vec4f extremes(INF, -INF, INF, -INF);
    Mat1f luma(3, frame.cols);
    for (int blockRow = blockRows.start; blockRow < blockRows.end; blockRow++)
    {
        const Range rows = blockSpan(blockRow, frame.rows);
        for (int y = 0; y < rows.size(); y++)
            readLuma(frame, rows.start + y, Range(0, frame.cols), luma[y]);
        for (int block = 0; 3 * block < frame.cols; block++)
        {
            const Range cols = blockSpan(block, frame.cols);
            LowestThree dark, bright;
            for (int y = 0; y < rows.size(); y++)
            {
                for (int x = cols.start; x < cols.end; x++)
                {
                    if (!std::isfinite(luma(y, x)))
                        continue;
                    dark.offer(luma(y, x));
                    bright.offer(-luma(y, x));
                }
            }
            extremes = join(extremes, Vec4f(dark.third, -bright.third, dark.first, -bright.first));
        }
    }
    return extremes;
}

//! Maps a luma to grey. It works on halves, whose difference cannot overflow.
struct GreyMap
{
    float halfBlack, gain, lowest, highest;

    GreyMap(float black, float white, float low, float high)
        : halfBlack(white > black ? 0.5f * black : 0),
          gain(white > black ? std::min(255 / (0.5f * white - 0.5f * black), FLT_MAX) : 0), lowest(low),
          highest(high)
    {}

    float operator()(float luma) const
    {
        return std::min(std::max((0.5f * luma - halfBlack) * gain, lowest), highest);
    }
};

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

constexpr int REDUCTION_GROUP = 256;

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
    std::mutex mutex;
    extremes[slot] = Vec4f(INF, -INF, INF, -INF);
    parallelStripes(divUp(frame.rows, 3), rowsFor(PIXELS_PER_TASK, 3 * frame.cols), [&](Range blockRows) {
        const Vec4f found = measureBlockRows(frame, blockRows);
        const std::lock_guard<std::mutex> lock(mutex);
        extremes[slot] = join(extremes[slot], found);
    });
}

Mat HostGrey::convert(int slot, const Mat& frame, const InputRange& range, int otherSlot)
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

    const Vec4f seen = join(extremes[slot], extremes[otherSlot]);
    const GreyMap toGrey = range.isSet()       ? GreyMap(static_cast<float>(range.black),
                                                         static_cast<float>(range.white), -GREY_LIMIT, GREY_LIMIT)
                           : seen[1] > seen[0] ? GreyMap(seen[0], seen[1], 0, 255)
                                               : GreyMap(seen[2], seen[3], 0, 255);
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
    device.create(extremes[slot], Size(REDUCTION_GROUP, 1), CV_32FC4);
    device.launch(greyProgram(frame), "measureRange", {Size(REDUCTION_GROUP, 1), Size(REDUCTION_GROUP, 1)},
                  reads(frame), writes(extremes[slot]));
}

UMat DeviceGrey::convert(int slot, const UMat& frame, const InputRange& range, int otherSlot)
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
    const int rowsPerGroup = 8;
    device.launch(
        greyProgram(frame), "deepToGrey",
        Grid::tiles(frame.size(), Size(REDUCTION_GROUP, rowsPerGroup), Size(REDUCTION_GROUP, 1)),
        reads(frame), reads(range.isSet() ? none : extremes[slot]),
        reads(range.isSet() ? none : extremes[otherSlot]),
        Vec4f(static_cast<float>(range.black), static_cast<float>(range.white), -GREY_LIMIT, GREY_LIMIT),
        rowsPerGroup, writes(grey));
    return grey;
}

} // namespace cv::xflow
