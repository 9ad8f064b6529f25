// SPDX-License-Identifier: Apache-2.0
// Contrast normalisation. The sums over the window are whole numbers.
#include "cpu/simd.hpp"
#include "dis/params.hpp"

namespace cv::xflow::dis {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

//! `level` has a border of at least CONTRAST_RADIUS.
void normalise(const Planes& level, const Planes& normalised, Range rows);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY

void normalise(const Planes& level, const Planes& normalised, Range rows)
{
    constexpr int SIDE = 2 * CONTRAST_RADIUS + 1, AREA = SIDE * SIDE;
    constexpr float LEAST = AREA * CONTRAST_FLOOR;
    const Plane<const short> in = level.plane<const short>();
    const Plane<short> out = normalised.plane<short>();
    const ScratchRows columns(in.cols + SIDE, 2);
    int* sums = reinterpret_cast<int*>(columns[0]);
    int* squares = reinterpret_cast<int*>(columns[1]);
    for (int y = rows.start; y < rows.end; y++)
    {
        for (int x = 0; x < in.cols + SIDE - 1; x += LANES)
        {
            v_int32 sum = vx_setzero_s32(), square = sum;
            for (int dy = -CONTRAST_RADIUS; dy <= CONTRAST_RADIUS; dy++)
            {
                const v_int32 values = vx_load_expand(in[y + dy] + x - CONTRAST_RADIUS);
                sum = sum + values;
                square = square + values * values;
            }
            v_store(sums + x, sum);
            v_store(squares + x, square);
        }
        for (int x = 0; x < in.cols; x += LANES)
        {
            v_int32 sum = vx_setzero_s32(), square = sum;
            for (int dx = 0; dx < SIDE; dx++)
            {
                sum = sum + vx_load(sums + x + dx);
                square = square + vx_load(squares + x + dx);
            }
            const v_float32 total = v_cvt_f32(sum);
            const v_float32 spread =
                v_fma(v_cvt_f32(square), splat(AREA), v_fma(negated(total), total, splat(LEAST * LEAST)));
            const v_float32 distance = v_cvt_f32(vx_load_expand(in[y] + x) * vx_setall_s32(AREA) - sum);
            const v_int32 value =
                v_round(distance * splat(CONTRAST_GAIN) / v_sqrt(spread)) + vx_setall_s32(128 * GREY_SCALE);
            v_pack_store(out[y] + x, v_min(v_max(value, vx_setzero_s32()), vx_setall_s32(255 * GREY_SCALE)));
        }
    }
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::dis
