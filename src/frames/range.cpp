// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "frames/range.hpp"

#include "cpu/threads.hpp"

#include <mutex>

namespace cv::xflow {
namespace {

constexpr float INF = std::numeric_limits<float>::infinity();
const Vec4f NO_EXTREMES(INF, -INF, INF, -INF);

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

float median3(float a, float b, float c)
{
    return std::max(std::min(a, b), std::min(std::max(a, b), c));
}

//! The last block moves inwards: repeating the edge would count a defect there several times.
int blockStart(int block, int length)
{
    return std::max(std::min(3 * block, length - 3), 0);
}

Vec4f measureBlockRows(const Mat& frame, Range blockRows)
{
    Vec4f extremes = NO_EXTREMES;
    Mat1f luma(3, frame.cols);
    for (int blockRow = blockRows.start; blockRow < blockRows.end; blockRow++)
    {
        for (int y = 0; y < 3; y++)
            readLuma(frame, std::min(blockStart(blockRow, frame.rows) + y, frame.rows - 1),
                     Range(0, frame.cols), luma[y]);
        for (int block = 0; 3 * block < frame.cols; block++)
        {
            float low = -INF, high = INF, middles[3];
            bool isWhole = true;
            for (int i = 0; i < 3; i++)
            {
                const int x = std::min(blockStart(block, frame.cols) + i, frame.cols - 1);
                const float a = luma(0, x), b = luma(1, x), c = luma(2, x);
                for (const float value : {a, b, c})
                {
                    isWhole = isWhole && std::isfinite(value);
                    if (std::isfinite(value))
                        extremes = joinExtremes(extremes, Vec4f(INF, -INF, value, value));
                }
                low = std::max(low, std::min(std::min(a, b), c));
                high = std::min(high, std::max(std::max(a, b), c));
                middles[i] = median3(a, b, c);
            }
            if (isWhole)
                extremes = joinExtremes(
                    extremes, Vec4f::all(median3(low, median3(middles[0], middles[1], middles[2]), high)));
        }
    }
    return extremes;
}

Vec4f measureSamples(const Mat& frame)
{
    const unsigned setSize = rangeSampleSize(frame.size());
    std::vector<float> lows(RANGE_SAMPLE_SETS, INF), highs(RANGE_SAMPLE_SETS, -INF);
    for (unsigned sample = 0; sample < setSize * RANGE_SAMPLE_SETS; sample++)
    {
        // Steps of two irrational shares of the sides cover the frame evenly.
        const int x = static_cast<int>(uint64(sample * 0xC13FA9A9U) * frame.cols >> 32);
        const int y = static_cast<int>(uint64(sample * 0x91E10DA5U) * frame.rows >> 32);
        float value = 0;
        readLuma(frame, y, Range(x, x + 1), &value);
        if (!std::isfinite(value))
            continue;
        lows[sample / setSize] = std::min(lows[sample / setSize], value);
        highs[sample / setSize] = std::max(highs[sample / setSize], value);
    }
    std::sort(lows.begin(), lows.end());
    std::sort(highs.begin(), highs.end());
    return {lows[RANGE_SAMPLE_SETS / 2], highs[RANGE_SAMPLE_SETS / 2], INF, -INF};
}

} // namespace

void readLuma(const Mat& frame, int y, Range cols, float* luma)
{
    const int depth = frame.depth();
    (depth == CV_8U    ? lumaOf<uchar>
     : depth == CV_16U ? lumaOf<ushort>
     : depth == CV_16S ? lumaOf<short>
                       : lumaOf<float>)(frame, y, cols, luma);
}

Vec4f joinExtremes(const Vec4f& a, const Vec4f& b)
{
    return {std::min(a[0], b[0]), std::max(a[1], b[1]), std::min(a[2], b[2]), std::max(a[3], b[3])};
}

Vec4f measureExtremes(const Mat& frame)
{
    std::mutex mutex;
    Vec4f extremes = measureSamples(frame);
    parallelStripes(divUp(frame.rows, 3), rowsFor(1 << 15, 3 * frame.cols), [&](Range blockRows) {
        const Vec4f found = measureBlockRows(frame, blockRows);
        const std::lock_guard<std::mutex> lock(mutex);
        extremes = joinExtremes(extremes, found);
    });
    return extremes;
}

} // namespace cv::xflow
