// SPDX-License-Identifier: Apache-2.0
// The filter (1, 3, 3, 1) from one grid to the next coarser, for rows that may be made as they are needed.

#ifndef OPENCV_XFLOW_PRECISE_HALVE_HPP
#define OPENCV_XFLOW_PRECISE_HALVE_HPP

#include "cpu/simd.hpp"

namespace cv::xflow::precise {
namespace {

enum class Halving
{
    Sum, //!< Of nothing outside the grid.
    Mean //!< With the edge repeated.
};

inline v_float32 halved(const v_float32& a, const v_float32& b, const v_float32& c, const v_float32& d,
                        Halving halving)
{
    return v_fma(b + c, splat(3), a + d) * splat(halving == Halving::Sum ? 0.25f : 0.125f);
}

//! `makeRow(y, lines)` writes row y of each of `PLANES` planes. The rows are asked for in order.
template <int PLANES, typename MakeRow>
void halve(Size fine, Halving halving, const MakeRow& makeRow, const Planes& coarse, Range rows)
{
    const int cols = coarse.size().width;
    const ScratchRows lines(2 * (cols + MAX_LANES), PLANES), narrow(cols, 4 * PLANES);
    const auto narrowRow = [&](int y, int plane) { return narrow[(y & 3) * PLANES + plane]; };

    for (int y = 2 * rows.start - 2; y < 2 * rows.end; y++)
    {
        const bool exists = halving == Halving::Mean || (y >= 0 && y < fine.height);
        if (exists)
            makeRow(std::clamp(y, 0, fine.height - 1), lines);
        for (int plane = 0; plane < PLANES; plane++)
        {
            float* line = lines[plane];
            std::fill_n(line - 2, 2, halving == Halving::Mean ? line[0] : 0);
            std::fill_n(line + fine.width, 3, halving == Halving::Mean ? line[fine.width - 1] : 0);
            for (int x = 0; x < cols; x += LANES)
            {
                v_float32 a, b, c, d;
                v_load_deinterleave(line + 2 * x - 2, a, b);
                v_load_deinterleave(line + 2 * x, c, d);
                v_store(narrowRow(y, plane) + x, exists ? halved(a, b, c, d, halving) : splat(0));
            }
            if (y % 2 == 0 || y < 2 * rows.start)
                continue;
            float* result = coarse.plane(plane)[y / 2];
            for (int x = 0; x < cols; x += LANES)
            {
                const auto at = [&](int back) { return vx_load(narrowRow(y - back, plane) + x); };
                v_store(result + x, halved(at(3), at(2), at(1), at(0), halving));
            }
        }
    }
}

} // namespace
} // namespace cv::xflow::precise

#endif
