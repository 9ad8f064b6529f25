// SPDX-License-Identifier: Apache-2.0
// The 5x5 binomial pyramid of an 8-bit image. Its sums fit in 16 bits.
#include "tracking/patch.hpp"

namespace cv::xflow::tracking {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

void halveRows(const Mat& level, const Mat& half, Range rows);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY
namespace {

inline v_uint16 binomial(const v_uint16& a, const v_uint16& b, const v_uint16& c, const v_uint16& d,
                         const v_uint16& e)
{
    return a + e + c + c + v_shl<2>(b + c + d);
}

} // namespace

void halveRows(const Mat& level, const Mat& half, Range rows)
{
    const int cols = level.cols, halfCols = half.cols;
    // The sums down the even and the odd columns, each with a value before its first.
    const ScratchRows scratch(halfCols + 2 * WORDS, 3);
    auto *const even = reinterpret_cast<ushort*>(scratch[0]), *const odd =
                                                                  reinterpret_cast<ushort*>(scratch[1]);
    auto* const out = reinterpret_cast<uchar*>(scratch[2]);
    for (int y = rows.start; y < rows.end; y++)
    {
        const uchar* in[5];
        for (int i = 0; i < 5; i++)
            in[i] = level.ptr(mirrored(2 * y + i - 2, level.rows));
        const auto sumOne = [&](int x) {
            const int at = mirrored(x, cols);
            *(((x & 1) != 0 ? odd : even) + (x >> 1)) =
                static_cast<ushort>(in[0][at] + in[4][at] + 4 * (in[1][at] + in[3][at]) + 6 * in[2][at]);
        };
        // The last register overlaps the one before it, so that it ends inside the row.
        const int whole = cols < 2 * WORDS ? 0 : cols / 2;
        for (int start = 0; start < whole; start += WORDS)
        {
            const int x = std::min(start, whole - WORDS);
            v_uint16 low[5], high[5];
            for (int i = 0; i < 5; i++)
            {
                const v_uint16 pairs = v_reinterpret_as_u16(vx_load(in[i] + 2 * x));
                low[i] = pairs & vx_setall_u16(255);
                high[i] = v_shr<8>(pairs);
            }
            v_store(even + x, binomial(low[0], low[1], low[2], low[3], low[4]));
            v_store(odd + x, binomial(high[0], high[1], high[2], high[3], high[4]));
        }
        sumOne(-2);
        sumOne(-1);
        for (int x = 2 * whole; x <= 2 * halfCols; x++)
            sumOne(x);
        for (int x = 0; x < halfCols; x += WORDS)
            v_rshr_pack_store<8>(out + x,
                                 binomial(vx_load(even + x - 1), vx_load(odd + x - 1), vx_load(even + x),
                                          vx_load(odd + x), vx_load(even + x + 1)));
        std::copy_n(out, halfCols, Plane<uchar>(half)[y]);
    }
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::tracking
