// SPDX-License-Identifier: Apache-2.0
// From the first frame and the warped second one to the normal equations.

#include "precise/halve.hpp"
#include "precise/params.hpp"

namespace cv::xflow::precise {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

void measureCells(const Planes& first, const Planes& warped, const Planes& moments, Range rows);
//! `exposure` has a border of 1.
void linearise(const Planes& first, const Planes& warped, const Planes& exposure, const Planes& terms,
               Range rows);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY

namespace {

//! Row `y` of the frame, from a plane with a value for each cell. It writes half a cell before the row too.
void spreadCells(const Plane<const float>& cells, int y, float* line)
{
    const int above = (y + CELL / 2) / CELL - 1;
    const float share = ((y + CELL / 2) % CELL + 0.5f) / CELL;
    const auto at = [&](int x) {
        return splat(cells[above][x] + (cells[above + 1][x] - cells[above][x]) * share);
    };
    for (int cell = -1; cell < cells.cols; cell++)
    {
        const v_float32 left = at(cell), right = at(cell + 1);
        for (int x = 0; x < CELL; x += LANES)
            v_store(line + cell * CELL + CELL / 2 + x,
                    lerp(left, right, (laneIndices() + splat(x + 0.5f)) * splat(1.f / CELL)));
    }
}

//! The frames' mean and difference at equal exposure, for the five latest rows. Their edges repeat.
class MatchedRows
{
public:
    MatchedRows(const Planes& firstFrame, const Planes& warpedFrame, const Planes& cellExposure)
        : first(firstFrame.plane<const float>()), warped(warpedFrame.plane<const float>()),
          exposure(cellExposure), scratch(first.cols + 2 * CELL, 2 * RING + 2)
    {}

    //! Makes the rows within two of `y` ready.
    void moveTo(int y)
    {
        for (next = std::max(next, y - 2); next <= y + 2; next++)
            make(next);
    }

    float* mean(int y) const { return scratch[(y + RING) % RING]; }
    float* difference(int y) const { return scratch[RING + (y + RING) % RING]; }

private:
    static constexpr int RING = 5;

    void make(int y) const
    {
        const int row = std::clamp(y, 0, first.rows - 1);
        float *gains = scratch[2 * RING], *offsets = scratch[2 * RING + 1];
        spreadCells(exposure.plane<const float>(GAIN), row, gains);
        spreadCells(exposure.plane<const float>(OFFSET), row, offsets);
        float *means = mean(y), *differences = difference(y);
        for (int x = 0; x < first.cols; x += LANES)
        {
            const v_float32 a = vx_load(first[row] + x),
                            b = v_fma(vx_load(warped[row] + x), vx_load(gains + x), vx_load(offsets + x));
            v_store(means + x, (a + b) * splat(0.5f));
            v_store(differences + x, b - a);
        }
        for (float* line : {means, differences})
        {
            std::fill_n(line - 2, 2, line[0]);
            std::fill_n(line + first.cols, 2, line[first.cols - 1]);
        }
    }

    const Plane<const float> first, warped;
    const Planes& exposure;
    const ScratchRows scratch;
    int next = -2;
};

v_float32 slope(const float* before2, const float* before, const float* after, const float* after2)
{
    return v_fma(vx_load(after) - vx_load(before), splat(8), vx_load(before2) - vx_load(after2)) *
           splat(1.f / 12);
}

//! The squares of three neighbours, weighted 1, 2 and 1.
v_float32 squaresAround(const float* values)
{
    const v_float32 centre = vx_load(values);
    return v_fma(centre + centre, centre, squaredLength(vx_load(values - 1), vx_load(values + 1)));
}

} // namespace

void measureCells(const Planes& first, const Planes& warped, const Planes& moments, Range rows)
{
    const Plane<const float> as = first.plane<const float>(), bs = warped.plane<const float>(),
                             aWeights = first.plane<const float>(1), bWeights = warped.plane<const float>(1);
    for (int row = rows.start; row < rows.end; row++)
    {
        for (int left = 0; left < as.cols; left += CELL)
        {
            // Sums about one of the cell's own values keep a faint texture from being rounded away.
            const float pivot = as[row * CELL][left];
            v_float32 n = splat(0), sumA = n, sumT = n, sumAA = n, sumTT = n, sumAT = n;
            for (int y = row * CELL; y < std::min((row + 1) * CELL, as.rows); y++)
            {
                for (int x = left; x < std::min(left + CELL, as.cols); x += LANES)
                {
                    const v_float32 counts =
                        (vx_load(aWeights[y] + x) * vx_load(bWeights[y] + x) > splat(0)) &
                        (laneIndices() < splat(as.cols - x));
                    const v_float32 a = counts & (vx_load(as[y] + x) - splat(pivot)),
                                    t = counts & (vx_load(bs[y] + x) - vx_load(as[y] + x));
                    n = n + (counts & splat(1));
                    sumA = sumA + a;
                    sumT = sumT + t;
                    sumAA = v_fma(a, a, sumAA);
                    sumTT = v_fma(t, t, sumTT);
                    sumAT = v_fma(a, t, sumAT);
                }
            }
            const float count = v_reduce_sum(n), share = 1 / std::max(count, 1.f);
            const float a = v_reduce_sum(sumA) * share, t = v_reduce_sum(sumT) * share;
            const float found[MOMENTS] = {count,
                                          a + pivot,
                                          t,
                                          v_reduce_sum(sumAA) * share - a * a,
                                          v_reduce_sum(sumTT) * share - t * t,
                                          v_reduce_sum(sumAT) * share - a * t};
            for (int i = 0; i < MOMENTS; i++)
                moments.plane(i)[row][left / CELL] = found[i];
        }
    }
}

void linearise(const Planes& first, const Planes& warped, const Planes& exposure, const Planes& terms,
               Range rows)
{
    const int cols = first.size().width;
    MatchedRows matched(first, warped, exposure);
    const ScratchRows noise(cols + 2 * CELL, 1);

    const auto makeRow = [&](int y, const ScratchRows& lines) {
        matched.moveTo(y);
        spreadCells(exposure.plane<const float>(NOISE), y, noise[0]);
        const float *aWeights = first.plane(1)[y], *bWeights = warped.plane(1)[y];
        const float* means[] = {matched.mean(y - 2), matched.mean(y - 1), matched.mean(y),
                                matched.mean(y + 1), matched.mean(y + 2)};
        const float* differences[] = {matched.difference(y - 1), matched.difference(y),
                                      matched.difference(y + 1)};
        for (int x = 0; x < cols; x += LANES)
        {
            const float* centre = means[2] + x;
            const v_float32 gx = slope(centre - 2, centre - 1, centre + 1, centre + 2),
                            gy = slope(means[0] + x, means[1] + x, means[3] + x, means[4] + x);
            const v_float32 squares =
                v_fma(squaresAround(differences[1] + x), splat(2),
                      squaresAround(differences[0] + x) + squaresAround(differences[2] + x));
            const v_float32 weight = vx_load(aWeights + x) * vx_load(bWeights + x) /
                                     v_fma(squares, splat(MISMATCH_SHARE / 16), vx_load(noise[0] + x));
            const v_float32 wx = gx * weight, wy = gy * weight, pull = negated(vx_load(differences[1] + x));
            v_store(lines[XX] + x, wx * gx);
            v_store(lines[XY] + x, wx * gy);
            v_store(lines[YY] + x, wy * gy);
            v_store(lines[PULL_X] + x, wx * pull);
            v_store(lines[PULL_Y] + x, wy * pull);
        }
    };
    halve<TERMS>(first.size(), Halving::Sum, makeRow, terms, rows);
}

#endif
CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::precise
