// SPDX-License-Identifier: Apache-2.0
// Down the pyramid with the frames, and back to full size with the flow.
#include "cpu/simd.hpp"
#include "dis/params.hpp"

#include <cstring>

namespace cv::xflow::dis {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

//! Level 0 from a grey image.
void quantise(const Mat& grey, const Planes& level, Range rows);
//! Level 1 straight from a CV_8UC1 image.
void halveBytes(const Mat& grey, const Planes& level, Range rows);
//! Level 1 straight from a CV_16SC1 image in the pyramid's fixed point.
void halveShorts(const Mat& grey, const Planes& level, Range rows);
//! The next level from one whose border is filled.
void halve(const Planes& finer, const Planes& level, Range rows);
//! The means of halve() at every pixel of `finer`, not at every other.
void oversample(const Planes& finer, const Planes& oversampled, Range rows);
void enlarge(const Planes& flow, int level, const Mat& result, Range rows);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY

void quantise(const Mat& grey, const Planes& level, Range rows)
{
    const Plane<short> out = level.plane<short>();
    for (int y = rows.start; y < rows.end; y++)
    {
        int x = 0;
        if (grey.depth() == CV_8U)
        {
            const uchar* in = Plane<const uchar>(grey)[y];
            for (; x + 2 * LANES <= out.cols; x += 2 * LANES)
                v_store(out[y] + x, v_reinterpret_as_s16(v_shl<3>(vx_load_expand(in + x))));
            for (; x < out.cols; x++)
                out[y][x] = static_cast<short>(in[x] * GREY_SCALE);
            continue;
        }
        if (grey.depth() == CV_16S)
        {
            std::memcpy(out[y], Plane<const short>(grey)[y], out.cols * sizeof(short));
            continue;
        }
        const float* in = Plane<const float>(grey)[y];
        for (; x + LANES <= out.cols; x += LANES)
            v_pack_store(out[y] + x,
                         v_round(clampLanes(vx_load(in + x), splat(0), splat(255)) * splat(GREY_SCALE)));
        for (; x < out.cols; x++)
            out[y][x] = static_cast<short>(cvRound(std::min(std::max(in[x], 0.f), 255.f) * GREY_SCALE));
    }
}

void halveBytes(const Mat& grey, const Planes& level, Range rows)
{
    static_assert(GREY_SCALE == 8);
    const Plane<const uchar> in(grey);
    const Plane<short> out = level.plane<short>();
    const auto pairSums = [](const uchar* bytes) {
        const v_uint16 pairs = v_reinterpret_as_u16(vx_load(bytes));
        return (pairs & vx_setall_u16(255)) + v_shr<8>(pairs);
    };
    for (int y = rows.start; y < rows.end; y++)
    {
        const uchar* top = in[2 * y];
        const uchar* bottom = in[std::min(2 * y + 1, in.rows - 1)];
        short* row = out[y];
        int x = 0;
        for (; 2 * x + 4 * LANES <= in.cols; x += 2 * LANES)
            v_store(row + x,
                    v_reinterpret_as_s16(v_shl<1>(pairSums(top + 2 * x) + pairSums(bottom + 2 * x))));
        for (; x < out.cols; x++)
        {
            const int right = std::min(2 * x + 1, in.cols - 1);
            row[x] = static_cast<short>(2 * (top[2 * x] + top[right] + bottom[2 * x] + bottom[right]));
        }
    }
}

void halveShorts(const Mat& grey, const Planes& level, Range rows)
{
    const Plane<const short> in(grey);
    const Plane<short> out = level.plane<short>();
    for (int y = rows.start; y < rows.end; y++)
    {
        const short* top = in[2 * y];
        const short* bottom = in[std::min(2 * y + 1, in.rows - 1)];
        const auto sums = [&](int x) {
            return v_dotprod(vx_load(top + x) + vx_load(bottom + x), vx_setall_s16(1));
        };
        int x = 0;
        for (; 2 * x + 4 * LANES <= in.cols; x += 2 * LANES)
            v_store(out[y] + x, v_rshr_pack<2>(sums(2 * x), sums(2 * x + 2 * LANES)));
        for (; x < out.cols; x++)
        {
            const int right = std::min(2 * x + 1, in.cols - 1);
            out[y][x] =
                static_cast<short>((top[2 * x] + top[right] + bottom[2 * x] + bottom[right] + 2) >> 2);
        }
    }
}

void oversample(const Planes& finer, const Planes& oversampled, Range rows)
{
    const Plane<const short> in = finer.plane<const short>();
    const Plane<short> out = oversampled.plane<short>();
    for (int y = rows.start; y < rows.end; y++)
    {
        const short *top = in[y], *bottom = in[y + 1];
        short* row = out[y];
        for (int x = 0; x < out.cols; x += 2 * LANES)
            v_store(row + x, v_shr<2>((vx_load(top + x) + vx_load(top + x + 1)) +
                                      (vx_load(bottom + x) + vx_load(bottom + x + 1)) + vx_setall_s16(2)));
    }
}

void halve(const Planes& finer, const Planes& level, Range rows)
{
    const Plane<const short> in = finer.plane<const short>();
    const Plane<short> out = level.plane<short>();
    for (int y = rows.start; y < rows.end; y++)
    {
        const short* top = in[2 * y];
        const short* bottom = in[2 * y + 1];
        short* row = out[y];
        const auto sums = [&](int x) {
            return v_dotprod(vx_load(top + x) + vx_load(bottom + x), vx_setall_s16(1));
        };
        for (int x = 0; x < out.cols; x += 2 * LANES)
            v_store(row + x, v_rshr_pack<2>(sums(2 * x), sums(2 * x + 2 * LANES)));
    }
}

namespace {

//! One row of the flow at full width, interleaved. `out` has room for `factor` more pixels on either side.
void widenRow(const float* u, const float* v, int cols, int factor, float* out)
{
    const v_float32x4 scale = v_setall_f32(static_cast<float>(factor));
    const float step = 1.f / factor;
    const v_float32x4 firstShares(0.5f * step, 0.5f * step, 1.5f * step, 1.5f * step);
    const auto pairAt = [&](int x) { return v_float32x4(u[x], v[x], u[x], v[x]) * scale; };

    v_float32x4 left = pairAt(0);
    out -= factor;
    for (int x = 0; x <= cols; x++)
    {
        const v_float32x4 right = pairAt(std::min(x, cols - 1)), change = right - left;
        v_float32x4 shares = firstShares;
        for (int i = 0; i < factor; i += 2, out += 4, shares = shares + v_setall_f32(2 * step))
            v_store(out, v_fma(change, shares, left));
        left = right;
    }
}

void interleaveRow(const float* u, const float* v, int cols, float* out)
{
    for (int x = 0; x < cols; x += LANES)
        v_store_interleave(out + 2 * x, vx_load(u + x), vx_load(v + x));
}

//! `above` and `below` may be read past `count`; `out` is the caller's, so it may not be written past it.
void blendRows(const float* above, const float* below, float share, int count, bool bypassCache, float* out)
{
    const auto blend = [&](int x) { return lerp(vx_load(above + x), vx_load(below + x), splat(share)); };
    const auto storeSome = [&](int x, int some) {
        float lanes[LANES];
        v_store(lanes, blend(x));
        for (int i = 0; i < some; i++)
            out[x + i] = lanes[i];
    };
    int x = std::min(count, static_cast<int>(alignPtr(out, sizeof(v_float32)) - out));
    storeSome(0, x);
    if (bypassCache)
    {
        for (; x + LANES <= count; x += LANES)
            v_store_aligned_nocache(out + x, blend(x));
    }
    for (; x + LANES <= count; x += LANES)
        v_store(out + x, blend(x));
    storeSome(x, count - x);
}

} // namespace

void enlarge(const Planes& flow, int level, const Mat& result, Range rows)
{
    const Plane<const float> u = flow.plane<const float>(0), v = flow.plane<const float>(1);
    const Plane<float> out(result);
    const int factor = 1 << level;
    // A result that outgrows the cache is quicker to write without reading it in first.
    const bool bypassCache = int64(out.cols) * out.rows > (1 << 20);

    const ScratchRows wide(2 * factor * (u.cols + 2), 2);
    int held[2] = {-1, -1};
    const auto wideRow = [&](int y) {
        y = std::min(std::max(y, 0), u.rows - 1);
        float* row = wide[y & 1] + 2 * factor;
        if (held[y & 1] != y && factor == 1)
            interleaveRow(u[y], v[y], u.cols, row);
        else if (held[y & 1] != y)
            widenRow(u[y], v[y], u.cols, factor, row);
        held[y & 1] = y;
        return row;
    };
    for (int y = rows.start; y < rows.end; y++)
    {
        const float position = (y + 0.5f) / factor - 0.5f;
        const int above = cvFloor(position);
        blendRows(wideRow(above), wideRow(above + 1), position - above, 2 * out.cols, bypassCache, out[y]);
    }
    finishStreamingStores();
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::dis
