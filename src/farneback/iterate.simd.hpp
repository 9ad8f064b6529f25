// SPDX-License-Identifier: Apache-2.0
// One iteration, in a single pass down a tile: each row's equations are made, averaged and solved while they
// are in the cache. No sum depends on where the tile starts, so the thread count changes no bit.
#include "cpu/simd.hpp"
#include "cpu/threads.hpp"
#include "farneback/polynomials.hpp"

namespace cv::xflow::farneback {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

void iterateTile(const CpuPolynomials& first, const CpuPolynomials& second, const Mat& flow,
                 const Window& window, float damping, const Mat& next, Rect tile);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY
namespace {

float edgeWeight(int position, int length)
{
    const auto weight = [](int gap) {
        return gap < 2 ? OUTER_EDGE_WEIGHT : gap < 5 ? INNER_EDGE_WEIGHT : 1.f;
    };
    return weight(position) * weight(length - 1 - position);
}

/** Makes the equations of one row at a time, for a range of columns.

Most of its time goes on waiting for the second frame's polynomials. Twenty gathers would be slow, so a short
loop of its own reads them pixel by pixel, and the processor overlaps many pixels' loads.
*/
class Equations
{
public:
    Equations(const CpuPolynomials& first, const CpuPolynomials& second, const Mat& vectors, Range range)
        : firstFour(first.four()), firstFifth(first.fifth()), secondFour(second.four()),
          secondFifth(second.fifth()), flow(vectors), columns(range),
          scratch(2 * (range.size() + MAX_LANES), 2)
    {
        for (int x = columns.start; x < columns.end; x++)
            scratch[0][x - columns.start] = edgeWeight(x, flow.cols);
    }

    //! Writes the terms to rows of `out` that are `step` apart.
    void make(int y, float* out, ptrdiff_t step) const
    {
        std::copy_n(flow.ptr<float>(y) + 2 * columns.start, 2 * columns.size(), scratch[1]);
        for (int start = 0; start < columns.size(); start += RUN)
        {
            Run run;
            const Range part(start, std::min(start + RUN, columns.size()));
            locate(y, part, run);
            sample(y, part, run);
            combine(y, part, run, out, step);
        }
    }

private:
    static constexpr int RUN = 128;

    //! For a few pixels, which stay in the first-level cache.
    struct alignas(64) Run
    {
        int offsets[RUN];
        float isInside[RUN], shares[4 * RUN], four[4 * RUN];
        float fifth[4 * RUN]; //!< Its four bilinear parts.
    };

    //! Finds where each pixel lands. One that leaves the frame reads the first pixel, and takes no share of
    //! it.
    void locate(int y, Range part, Run& run) const
    {
        const v_float32 zero = splat(0), one = splat(1);
        for (int i = 0; i < part.size(); i += LANES)
        {
            v_float32 u, v;
            v_load_deinterleave(scratch[1] + 2 * (part.start + i), u, v);
            const v_float32 toX =
                                splat(static_cast<float>(columns.start + part.start + i)) + laneIndices() + u,
                            toY = splat(static_cast<float>(y)) + v;
            const v_float32 isInside = (toX >= zero) & (toX < splat(flow.cols - 1.f)) & (toY >= zero) &
                                       (toY < splat(flow.rows - 1.f));
            const v_int32 left = v_trunc(toX & isInside), top = v_trunc(toY & isInside);
            const v_float32 right = (toX - v_cvt_f32(left)) & isInside,
                            down = (toY - v_cvt_f32(top)) & isInside, up = (one - down) & isInside;
            v_store(run.offsets + i, top * vx_setall_s32(static_cast<int>(secondFifth.stride)) + left);
            v_store(run.isInside + i, isInside);
            v_store_interleave(run.shares + 4 * i, (one - right) * up, right * up, (one - right) * down,
                               right * down);
        }
    }

    void sample(int y, Range part, Run& run) const
    {
        const float *const fours = secondFour.data, *const fifths = secondFifth.data;
        const ptrdiff_t stride = secondFifth.stride;
        const int x = columns.start + part.start, count = static_cast<int>(alignSize(part.size(), LANES));
        const float *ownFour = firstFour[y] + 4 * x, *ownFifth = firstFifth[y] + x;
        const float* nextFlow = flow.ptr<float>(std::min(y + 1, flow.rows - 1)) + 2 * x;
        for (ptrdiff_t group = 0; group < count; group += 4)
        {
            // These go to the first-level cache: what combine() reads, and what later pixels of this row
            // will.
            const ptrdiff_t later = run.offsets[group] + 64;
            prefetchNear(ownFour + 4 * group, ownFifth + group, nextFlow + 2 * group, fours + 4 * later,
                         fours + 4 * (later + stride), fifths + later, fifths + later + stride);
            prefetch(fours + 4 * (later + 6 * stride));
            prefetch(fifths + later + 6 * stride);
            XFLOW_UNROLL
            for (ptrdiff_t i = group; i < group + 4; i++)
            {
                const ptrdiff_t offset = run.offsets[i];
                const float *above = fours + 4 * offset, *below = above + 4 * stride,
                            *shares = run.shares + 4 * i;
                v_float32x4 sum = v_load(above) * v_setall_f32(shares[0]);
                sum = v_fma(v_load(above + 4), v_setall_f32(shares[1]), sum);
                sum = v_fma(v_load(below), v_setall_f32(shares[2]), sum);
                v_store(run.four + 4 * i, v_fma(v_load(below + 4), v_setall_f32(shares[3]), sum));
                v_store(run.fifth + 4 * i,
                        v_load_halves(fifths + offset, fifths + offset + stride) * v_load(shares));
            }
        }
    }

    void combine(int y, Range part, const Run& run, float* out, ptrdiff_t step) const
    {
        const float *ownFour = firstFour[y] + 4 * columns.start, *ownFifth = firstFifth[y] + columns.start;
        const float *columnWeights = scratch[0], *vectors = scratch[1];
        const v_float32 half = splat(0.5f), rowWeight = splat(0.5f * edgeWeight(y, flow.rows));
        for (int i = 0, x = part.start; x < part.end; i += LANES, x += LANES)
        {
            v_float32 u, v, own[TERMS], other[TERMS], parts[4];
            v_load_deinterleave(vectors + 2 * x, u, v);
            v_load_deinterleave(ownFour + 4 * x, own[0], own[1], own[2], own[3]);
            v_load_deinterleave(run.four + 4 * i, other[0], other[1], other[2], other[3]);
            v_load_deinterleave(run.fifth + 4 * i, parts[0], parts[1], parts[2], parts[3]);
            own[4] = vx_load(ownFifth + x);
            other[4] = (parts[0] + parts[1]) + (parts[2] + parts[3]);
            // A pixel that leaves the frame keeps its own curvature, and meets no slope.
            XFLOW_UNROLL
            for (int k = 2; k < TERMS; k++)
                other[k] = v_select(vx_load(run.isInside + i), other[k], own[k]);
            const v_float32 weight = rowWeight * vx_load(columnWeights + x);
            const v_float32 xx = (own[2] + other[2]) * weight, yy = (own[3] + other[3]) * weight,
                            xy = (own[4] + other[4]) * weight * half;
            const v_float32 dx = v_fma(own[0] - other[0], weight, v_fma(xx, u, xy * v)),
                            dy = v_fma(own[1] - other[1], weight, v_fma(xy, u, yy * v));
            v_store(out + x, squaredLength(xx, xy));
            v_store(out + step + x, (xx + yy) * xy);
            v_store(out + 2 * step + x, squaredLength(yy, xy));
            v_store(out + 3 * step + x, v_fma(xx, dx, xy * dy));
            v_store(out + 4 * step + x, v_fma(xy, dx, yy * dy));
        }
    }

    const Plane<float> firstFour, firstFifth, secondFour, secondFifth;
    const Mat& flow;
    const Range columns;
    const ScratchRows scratch; //!< The columns' weights, and a padded row of the flow.
};

//! Takes rows one by one, and gives the weighted sum over the window that ends with the latest.
class WindowSums
{
public:
    //! Each row has TERMS parts, of `length` values.
    WindowSums(const Window& window, int rowLength)
        : radius(window.radius), side(2 * radius + 1), length(rowLength), isBox(window.falloff == 0),
          rows(length + MAX_LANES, (side + 3) * TERMS), weights(side, 1)
    {
        for (int i = 0; i < side; i++)
            weights[0][i] = weightAt(window, i - radius);
    }

    ptrdiff_t step() const { return rows.step(); }
    //! Where to write the row of this index, which counts from `radius` rows above the image.
    float* placeFor(int index) const { return rows[index % side * TERMS]; }

    //! Takes in that row. The sums of the first `2 radius` rows are not whole, and so not `isWanted`.
    void add(int index, bool isWanted) const
    {
        if (isBox)
            addToBoxColumns(index);
        else if (isWanted)
            sumGaussianWindow(index);
        if (isBox && isWanted)
            sumBoxRows();
    }

    const float* sums() const { return spare(RESULT); }

private:
    enum Spare
    {
        PREFIX,
        COLUMNS,
        RESULT
    };
    int valuesInRow() const { return static_cast<int>((TERMS - 1) * step()) + length; }
    float* spare(Spare which) const { return rows[(side + which) * TERMS]; }

    /** A running sum would drift. Instead the rows form blocks as high as the window (van Herk's scheme), and
    a window is the end of one block plus the start of the next.
    */
    void addToBoxColumns(int index) const
    {
        const int slot = index % side, total = valuesInRow();
        const float *latest = placeFor(index), *suffix = placeFor(index + 1);
        float *prefix = spare(PREFIX), *columns = spare(COLUMNS);
        const bool isFirst = slot == 0, isLast = slot == side - 1;
        for (int i = 0; i < total; i += LANES)
        {
            const v_float32 sum = isFirst ? vx_load(latest + i) : vx_load(prefix + i) + vx_load(latest + i);
            v_store(prefix + i, sum);
            v_store(columns + i, isLast ? sum : sum + vx_load(suffix + i));
        }
        for (int row = side - 2; isLast && row > 0; row--)
        {
            float* own = placeFor(row);
            const float* below = placeFor(row + 1);
            for (int i = 0; i < total; i += LANES)
                v_store(own + i, vx_load(own + i) + vx_load(below + i));
        }
    }

    //! Sums of three neighbours cut the loads to about a third.
    void sumBoxRows() const
    {
        const float* in = spare(COLUMNS);
        float* out = spare(RESULT);
        const ptrdiff_t apart = step();
        const int count = length, taps = side, inThrees = taps / 3 * 3;
        for (int i = 0, total = valuesInRow(); i < total; i += LANES)
            v_store(out + i, vx_load(in + i) + vx_load(in + i + 1) + vx_load(in + i + 2));
        const v_float32 height = splat(weights[0][0] * weights[0][0]);
        for (int x = 0; x <= count - taps; x += LANES)
        {
            v_float32 totals[TERMS] = {splat(0), splat(0), splat(0), splat(0), splat(0)};
            const auto add = [&](const float* at) {
                XFLOW_UNROLL
                for (int k = 0; k < TERMS; k++)
                    totals[k] = totals[k] + vx_load(at + k * apart);
            };
            for (int d = 0; d < inThrees; d += 3)
                add(out + x + d);
            for (int d = inThrees; d < taps; d++)
                add(in + x + d);
            XFLOW_UNROLL
            for (int k = 0; k < TERMS; k++)
                v_store(out + k * apart + x, totals[k] * height);
        }
    }

    //! Filters all the terms together, as independent sums keep the processor busy.
    template <typename TapAt>
    void filter(int count, const TapAt& tapAt, float* out) const
    {
        const ptrdiff_t apart = step();
        for (int x = 0; x < count; x += LANES)
        {
            v_float32 totals[TERMS] = {splat(0), splat(0), splat(0), splat(0), splat(0)};
            for (int tap = 0; tap < side; tap++)
            {
                const float* in = tapAt(tap) + x;
                XFLOW_UNROLL
                for (int k = 0; k < TERMS; k++)
                    totals[k] = v_fma(vx_load(in + k * apart), splat(weights[0][tap]), totals[k]);
            }
            XFLOW_UNROLL
            for (int k = 0; k < TERMS; k++)
                v_store(out + k * apart + x, totals[k]);
        }
    }

    void sumGaussianWindow(int index) const
    {
        const int oldest = (index + 1) % side;
        filter(
            length, [&](int tap) { return rows[(oldest + tap - (oldest + tap < side ? 0 : side)) * TERMS]; },
            spare(COLUMNS));
        filter(
            length - 2 * radius, [&](int tap) { return spare(COLUMNS) + tap; }, spare(RESULT));
    }

    const int radius, side, length;
    const bool isBox;
    const ScratchRows rows, weights;
};

void solveRow(const float* sums, ptrdiff_t step, int count, float damping, float* vectors)
{
    const v_float32 low = splat(-MAX_COMPONENT), high = splat(MAX_COMPONENT);
    for (int x = 0; x < count; x += LANES)
    {
        const v_float32 xx = vx_load(sums + x), xy = vx_load(sums + step + x),
                        yy = vx_load(sums + 2 * step + x), dx = vx_load(sums + 3 * step + x),
                        dy = vx_load(sums + 4 * step + x);
        const v_float32 inverse = splat(1) / (v_max(xx * yy - xy * xy, splat(0)) + splat(damping));
        float tail[2 * LANES];
        const bool isWhole = x + LANES <= count;
        v_store_interleave(isWhole ? vectors + 2 * x : tail,
                           clampLanes((yy * dx - xy * dy) * inverse, low, high),
                           clampLanes((xx * dy - xy * dx) * inverse, low, high));
        if (!isWhole)
            std::copy_n(tail, 2 * (count - x), vectors + 2 * x);
    }
}

} // namespace

void iterateTile(const CpuPolynomials& first, const CpuPolynomials& second, const Mat& flow,
                 const Window& window, float damping, const Mat& next, Rect tile)
{
    const int radius = window.radius, length = tile.width + 2 * radius;
    const Rect area = withHalo(tile, radius, flow.size());
    const int before = area.x - (tile.x - radius), after = before + area.width;
    const Equations equations(first, second, flow, Range(area.x, area.x + area.width));
    const WindowSums sums(window, length);
    for (int index = tile.y; index < tile.y + tile.height + 2 * radius; index++)
    {
        // Beyond the image, the equations of its edge repeat.
        float* terms = sums.placeFor(index);
        equations.make(std::clamp(index - radius, 0, flow.rows - 1), terms + before, sums.step());
        for (int k = 0; k < TERMS; k++, terms += sums.step())
        {
            std::fill(terms, terms + before, terms[before]);
            std::fill(terms + after, terms + length, terms[after - 1]);
        }
        const int y = index - 2 * radius;
        sums.add(index, y >= tile.y);
        if (y < tile.y)
            continue;
        solveRow(sums.sums(), sums.step(), tile.width, damping, Plane<float>(next)[y] + 2 * tile.x);
    }
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::farneback
