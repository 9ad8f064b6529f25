// SPDX-License-Identifier: Apache-2.0
// What a level needs before its iterations: the shrunk frames, their polynomials, and the coarser flow.
#include "cpu/simd.hpp"
#include "farneback/polynomials.hpp"

namespace cv::xflow::farneback {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

void shrinkRows(const Mat& grey, const Window& blur, const Sample* columns, const Planes& level, Range rows);
void fitRows(const Planes& level, const Filters& filters, const CpuPolynomials& polynomials, Range rows);
void enlargeRows(const Mat& coarse, float gain, const Sample* columns, const Mat& flow, Range rows);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY
namespace {

//! Blurs and interpolates down the columns at once, so rows that no pixel samples are never made. `weights`
//! has a 0 before and after the blur's.
template <typename Pixel>
void blurColumnsAt(const Mat& grey, Sample at, const float* weights, int radius, float* line)
{
    const int cols = grey.cols;
    const int taps = 2 * radius + (at.share > 0 ? 2 : 1);
    AutoBuffer<const Pixel*, 32> rows(taps);
    AutoBuffer<float, 32> shares(taps);
    for (int i = 0, d = -radius; i < taps; i++, d++)
    {
        rows[i] = grey.ptr<Pixel>(borderInterpolate(at.index + d, grey.rows, BORDER_REFLECT_101));
        shares[i] = weights[d] + (weights[d - 1] - weights[d]) * at.share;
    }
    for (int x = 0; x < cols; x += LANES)
    {
        v_float32 sum = splat(0);
        for (int i = 0; i < taps; i++)
            sum = v_fma(loadAsFloats(rows[i] + x, cols - x), splat(shares[i]), sum);
        v_store(line + x, sum);
    }
}

struct Filtered
{
    v_float32 smooth, slope, curve;
};

//! Applies the three filters to the values `at(-radius)` to `at(radius)`. Differences from the centre make
//! the curve of a plain area exactly 0.
template <int FIXED_RADIUS, typename At>
inline Filtered filter(const Filters& filters, const At& at)
{
    const int radius = FIXED_RADIUS > 0 ? FIXED_RADIUS : filters.radius;
    const v_float32 centre = at(0), twice = centre + centre;
    Filtered sums = {centre * splat(filters.smooth[0]), splat(0), splat(0)};
    for (int d = 1; d <= radius; d++)
    {
        const v_float32 before = at(-d), after = at(d), both = before + after;
        sums.smooth = v_fma(both, splat(filters.smooth[d]), sums.smooth);
        sums.slope = v_fma(after - before, splat(filters.slope[d]), sums.slope);
        sums.curve = v_fma(both - twice, splat(filters.curve[d]), sums.curve);
    }
    return sums;
}

template <int FIXED_RADIUS>
void fit(const Planes& level, const Filters filters, const CpuPolynomials& polynomials, Range rows)
{
    const Plane<float> image = level.plane();
    const int radius = filters.radius, cols = image.cols, margin = 2 * MAX_LANES;
    const ScratchRows scratch(cols + 2 * margin, 3);
    // A large level leaves the cache before it is read, so its old contents need not be fetched.
    const hal::StoreMode mode =
        cols * image.rows > 1 << 19 ? hal::STORE_ALIGNED_NOCACHE : hal::STORE_UNALIGNED;
    float *const smooth = scratch[0] + margin, *const slope = scratch[1] + margin,
                 *const curve = scratch[2] + margin;
    for (int y = rows.start; y < rows.end; y++)
    {
        const float* around[2 * MAX_POLY_RADIUS + 1];
        for (int d = -radius; d <= radius; d++)
            around[MAX_POLY_RADIUS + d] = image[std::clamp(y + d, 0, image.rows - 1)];
        for (int x = 0; x < cols; x += LANES)
        {
            const Filtered down = filter<FIXED_RADIUS>(
                filters, [&](int d) { return vx_load(around[MAX_POLY_RADIUS + d] + x); });
            v_store(smooth + x, down.smooth);
            v_store(slope + x, down.slope);
            v_store(curve + x, down.curve);
        }
        for (float* row : {smooth, slope, curve})
        {
            std::fill_n(row - radius, radius, row[0]);
            std::fill_n(row + cols, radius + LANES, row[cols - 1]);
        }
        float *const four = polynomials.four()[y], *const fifth = polynomials.fifth()[y];
        for (int x = 0; x < cols; x += LANES)
        {
            const auto across = [&](const float* row) {
                return filter<FIXED_RADIUS>(filters, [&](int d) { return vx_load(row + x + d); });
            };
            const Filtered ofSmooth = across(smooth), ofSlope = across(slope), ofCurve = across(curve);
            v_store_interleave(four + 4 * x, ofSmooth.slope, ofSlope.smooth, ofSmooth.curve, ofCurve.smooth,
                               mode);
            v_store(fifth + x, ofSlope.slope, mode);
        }
    }
    finishStreamingStores();
}

} // namespace

void shrinkRows(const Mat& grey, const Window& blur, const Sample* columns, const Planes& level, Range rows)
{
    const Plane<float> result = level.plane();
    const int radius = blur.radius, margin = static_cast<int>(alignSize(radius, MAX_LANES));
    const ScratchRows scratch(grey.cols + 2 * margin, 3);
    float *const line = scratch[0] + margin, *const weights = scratch[1] + margin;
    for (int d = -radius; d <= radius; d++)
        weights[d] = weightAt(blur, d);
    const auto blurColumns = grey.depth() == CV_8U ? blurColumnsAt<uchar> : blurColumnsAt<float>;
    const bool isNarrower = result.cols < grey.cols;
    for (int y = rows.start; y < rows.end; y++)
    {
        blurColumns(grey, sampleFor(y, result.rows, grey.rows), weights, radius, line);
        mirrorEnds(line, grey.cols, radius);
        float* blurred = isNarrower ? scratch[2] : result[y];
        for (int x = 0, cols = grey.cols; x < cols; x += LANES)
        {
            v_float32 sum = vx_load(line + x) * splat(weights[0]);
            for (int d = 1; d <= radius; d++)
                sum = v_fma(vx_load(line + x - d) + vx_load(line + x + d), splat(weights[d]), sum);
            v_store(blurred + x, sum);
        }
        for (int x = 0; isNarrower && x < result.cols; x++)
        {
            const float* pair = blurred + columns[x].index;
            result[y][x] = pair[0] + (pair[1] - pair[0]) * columns[x].share;
        }
    }
}

void fitRows(const Planes& level, const Filters& filters, const CpuPolynomials& polynomials, Range rows)
{
    // Nearly everyone uses one of these two, which are faster unrolled.
    (filters.radius == 5 ? fit<5> : filters.radius == 7 ? fit<7> : fit<0>)(level, filters, polynomials, rows);
}

void enlargeRows(const Mat& coarse, float gain, const Sample* columns, const Mat& flow, Range rows)
{
    // The widened copy of coarse row r is kept in scratch row r % 2.
    const int values = 2 * flow.cols;
    const ScratchRows scratch(values, 3);
    int held[2] = {-1, -1};
    const auto widened = [&](int row) {
        float* wide = scratch[row % 2];
        if (held[row % 2] == row)
            return wide;
        held[row % 2] = row;
        float* narrow = scratch[2];
        std::copy_n(coarse.ptr<float>(row), 2 * coarse.cols, narrow);
        for (int x = 0, cols = flow.cols; x < cols; x++)
        {
            const float* pair = narrow + 2 * columns[x].index;
            const v_float32x4 left = v_load_low(pair);
            v_store_low(wide + 2 * x,
                        v_fma(v_load_low(pair + 2) - left, v_setall_f32(columns[x].share), left));
        }
        return wide;
    };
    for (int y = rows.start; y < rows.end; y++)
    {
        const Sample at = sampleFor(y, flow.rows, coarse.rows);
        const float *above = widened(at.index), *below = widened(std::min(at.index + 1, coarse.rows - 1));
        float* out = Plane<float>(flow)[y];
        for (int i = 0; i < values; i++)
            out[i] = gain * (above[i] + (below[i] - above[i]) * at.share);
    }
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::farneback
