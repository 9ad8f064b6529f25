// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "frames/range.hpp"

#include "cpu/plane.hpp"

#include "frames/deep.simd.hpp"

#include "frames/deep.simd_declarations.hpp"

#include <algorithm>
#include <mutex>

namespace cv::xflow {
namespace {

constexpr float INF = std::numeric_limits<float>::infinity();
const Vec4f NO_EXTREMES(INF, -INF, INF, -INF);

template <typename T>
float lumaOfColour(const T* pixel)
{
    return 0.114f * pixel[0] + 0.587f * pixel[1] + 0.299f * pixel[2];
}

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
        luma[x] = lumaOfColour(pixel);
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

//! The blocks from number `first` on, of an image of three rows.
Vec4f measureBlocksFrom(const Mat& rows, int first)
{
    Vec4f extremes = NO_EXTREMES;
    const int width = std::min(rows.cols, 3);
    for (int block = first; 3 * block < rows.cols; block++)
    {
        float luma[3][3];
        const int left = blockStart(block, rows.cols);
        for (int y = 0; y < 3; y++)
            readLuma(rows, y, Range(left, left + width), luma[y]);
        float low = -INF, high = INF, middles[3];
        bool isWhole = true;
        for (int i = 0; i < 3; i++)
        {
            const int x = std::min(i, width - 1);
            const float a = luma[0][x], b = luma[1][x], c = luma[2][x];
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
    return extremes;
}

Vec4f measureBlockRows(Isa isa, const Mat& frame, Range blockRows)
{
    const bool isReadInPlace = frame.channels() == 1 && frame.depth() != CV_8U && frame.rows >= 3;
    Mat1f luma(isReadInPlace ? 0 : 3, frame.cols);
    Vec4f extremes = NO_EXTREMES;
    for (int blockRow = blockRows.start; blockRow < blockRows.end; blockRow++)
    {
        const int top = blockStart(blockRow, frame.rows);
        for (int y = 0; y < luma.rows; y++)
            readLuma(frame, std::min(top + y, frame.rows - 1), Range(0, frame.cols), luma[y]);
        const Mat rows = isReadInPlace ? frame.rowRange(top, top + 3) : Mat(luma);
        Vec4f ofWholeBlocks;
        const bool isDone = XFLOW_SIMD(isa, measureBlocks)(rows, ofWholeBlocks.val);
        if (isDone)
            extremes = joinExtremes(extremes, ofWholeBlocks);
        extremes = joinExtremes(extremes, measureBlocksFrom(rows, isDone ? frame.cols / 3 : 0));
    }
    return extremes;
}

//! The lowest and the highest finite value in a set of samples.
template <typename T>
Vec2f measureSet(Isa isa, const Mat& frame, unsigned set)
{
    const unsigned setSize = rangeSampleSize(frame.size()), first = set * setSize;
    const int channels = frame.channels();
    Vec2f extremes;
    if (channels == 1 && sizeof(T) > 1 &&
        XFLOW_SIMD(isa, measureSamples)(frame, first, setSize, extremes.val))
        return extremes;

    extremes = {INF, -INF};
    const Plane<const T> pixels(frame);
    for (unsigned sample = first; sample < first + setSize; sample++)
    {
        const unsigned across = sample * SAMPLE_STEP_ACROSS, down = sample * SAMPLE_STEP_DOWN;
        const T* pixel = pixels[static_cast<int>(uint64(down) * pixels.rows >> 32)] +
                         (uint64(across) * pixels.cols >> 32) * channels;
        const float value = channels == 1 ? *pixel : lumaOfColour(pixel);
        if (std::isfinite(value))
            extremes = {std::min(extremes[0], value), std::max(extremes[1], value)};
    }
    return extremes;
}

//! Widens the extremes of the blocks by those of the median set of samples.
Vec4f joinSamples(Isa isa, const Mat& frame, const Vec4f& ofBlocks)
{
    constexpr int MEDIAN = RANGE_SAMPLE_SETS / 2, SETS_PER_TASK = 16;
    const int depth = frame.depth();
    const auto measure = depth == CV_8U    ? measureSet<uchar>
                         : depth == CV_16U ? measureSet<ushort>
                         : depth == CV_16S ? measureSet<short>
                                           : measureSet<float>;
    std::vector<float> lows(RANGE_SAMPLE_SETS, -INF), highs(RANGE_SAMPLE_SETS, INF);
    // In most frames the median set lies within the blocks' range, and little more than half of the sets show
    // it.
    for (const Range sets :
         {Range(0, MEDIAN + SETS_PER_TASK), Range(MEDIAN + SETS_PER_TASK, RANGE_SAMPLE_SETS)})
    {
        const auto areWithin =
            std::count_if(lows.begin(), lows.end(), [&](float low) { return low >= ofBlocks[0]; }) > MEDIAN &&
            std::count_if(highs.begin(), highs.end(), [&](float high) { return high <= ofBlocks[1]; }) >
                MEDIAN;
        if (areWithin || (ofBlocks[0] == ofBlocks[2] && ofBlocks[1] == ofBlocks[3]))
            return ofBlocks;
        parallelStripes(sets.size(), SETS_PER_TASK, [&](Range part) {
            for (int set = sets.start + part.start; set < sets.start + part.end; set++)
            {
                const Vec2f found = measure(isa, frame, set);
                lows[set] = found[0];
                highs[set] = found[1];
            }
        });
    }
    std::sort(lows.begin(), lows.end());
    std::sort(highs.begin(), highs.end());
    return joinExtremes(ofBlocks, {lows[MEDIAN], highs[MEDIAN], INF, -INF});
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

Vec4f measureExtremes(Isa isa, const Mat& frame)
{
    std::mutex mutex;
    Vec4f extremes = NO_EXTREMES;
    parallelStripes(divUp(frame.rows, 3), rowsFor(1 << 17, 3 * frame.cols), [&](Range blockRows) {
        const Vec4f found = measureBlockRows(isa, frame, blockRows);
        const std::lock_guard<std::mutex> lock(mutex);
        extremes = joinExtremes(extremes, found);
    });
    return joinSamples(isa, frame, extremes);
}

bool mapFiniteRow(Isa isa, const Mat& frame, int y, const GreyMap& map, uchar* grey)
{
    return XFLOW_SIMD(isa, mapRow)(frame, y, map, grey);
}

} // namespace cv::xflow
