// SPDX-License-Identifier: Apache-2.0
// The levels of the antialiased pyramid. The sums are whole numbers that floats hold exactly.
#include "cpu/simd.hpp"
#include "dis/params.hpp"

#include <numeric>

namespace cv::xflow::dis {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

//! `source` is a grey image or a level. Only a grey image may be kept at its size.
void antialias(const Mat& source, bool halve, const Planes& level, Range rows);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY
namespace {

template <typename T>
void loadRow(const Mat& source, int y, float* row)
{
    const T* pixels = Plane<const T>(source)[y];
    const int cols = source.cols;
    for (int x = 0; x < cols; x++)
        row[x] = static_cast<float>(std::is_same_v<T, uchar> ? pixels[x] * GREY_SCALE : pixels[x]);
    for (int x = 0; std::is_same_v<T, float> && x < cols; x += LANES)
        v_store(row + x,
                v_cvt_f32(v_round(clampLanes(vx_load(row + x), splat(0), splat(255)) * splat(GREY_SCALE))));
}

template <int TAPS>
void filter(const Mat& source, const int (&taps)[TAPS], const Planes& level, Range rows)
{
    const auto load = source.depth() == CV_8U    ? loadRow<uchar>
                      : source.depth() == CV_16S ? loadRow<short>
                                                 : loadRow<float>;
    constexpr int STEP = TAPS % 2 == 0 ? 2 : 1, BEFORE = (TAPS - 1) / 2;
    const ScratchRows ring(source.cols + 2 * MAX_LANES, TAPS + 1);
    float* column = ring[TAPS];
    const int total = std::accumulate(taps, taps + TAPS, 0);
    const Plane<short> out = level.plane<short>();
    v_float32 weights[TAPS];
    for (int i = 0; i < TAPS; i++)
        weights[i] = splat(taps[i]);
    int loaded = rows.start * STEP;
    for (int y = rows.start; y < rows.end; y++)
    {
        for (; loaded < y * STEP + TAPS; loaded++)
            load(source, std::min(std::max(loaded - BEFORE, 0), source.rows - 1), ring[loaded % TAPS]);
        const float* lines[TAPS];
        for (int i = 0; i < TAPS; i++)
            lines[i] = ring[(y * STEP + i) % TAPS];
        for (int x = 0, end = source.cols; x < end; x += LANES)
        {
            v_float32 sum = splat(0);
            for (int i = 0; i < TAPS; i++)
                sum = v_fma(vx_load(lines[i] + x), weights[i], sum);
            v_store(column + x, sum);
        }
        std::fill_n(column - BEFORE, BEFORE, column[0]);
        std::fill_n(column + source.cols, TAPS, column[source.cols - 1]);
        for (int x = 0; x < out.cols; x += LANES)
        {
            v_float32 sum = splat(0), values[2];
            for (int i = 0; i < TAPS; i++)
            {
                if (STEP == 1)
                    values[0] = vx_load(column + x + i - BEFORE);
                else if (i % 2 == 0)
                    v_load_deinterleave(column + 2 * x + i - BEFORE, values[0], values[1]);
                sum = v_fma(values[i % STEP], weights[i], sum);
            }
            v_pack_store(out[y] + x, v_trunc(v_fma(sum, splat(1.f / (total * total)), splat(0.5f))));
        }
    }
}

} // namespace

void antialias(const Mat& source, bool halve, const Planes& level, Range rows)
{
    if (halve)
        filter(source, HALVING_TAPS, level, rows);
    else
        filter(source, SMOOTHING_TAPS, level, rows);
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::dis
