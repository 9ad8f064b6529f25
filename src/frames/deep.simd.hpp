// SPDX-License-Identifier: Apache-2.0
// The common case of a deep frame: one channel of CV_16U, CV_16S or CV_32F, and every value finite. These
// functions return false for a row that is too short or has a missing pixel, and scalar code then deals with
// it.
#include "cpu/simd.hpp"
#include "frames/grey_map.hpp"
#include "frames/range_samples.hpp"

namespace cv::xflow {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

//! The four extremes of range.hpp, over the whole 3x3 blocks of an image of three rows.
bool measureBlocks(const Mat& rows, float* extremes);
//! The lowest and the highest of `count` samples, from number `first` on.
bool measureSamples(const Mat& frame, unsigned first, int count, float* extremes);
bool mapRow(const Mat& frame, int y, const GreyMap& map, uchar* grey);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY

namespace {

template <typename V>
V median3(const V& a, const V& b, const V& c)
{
    return v_max(v_min(a, b), v_min(v_max(a, b), c));
}

//! Has all bits of its exponent set if the value is NaN or infinite. The largest such number tells if any
//! was.
v_int32 exponentOf(const v_float32& value)
{
    return v_reinterpret_as_s32(value) & vx_setall_s32(0x7f800000);
}

bool areFinite(const v_int32& largestExponents)
{
    return v_reduce_max(largestExponents) < 0x7f800000;
}

template <typename T>
bool measureBlocksOf(Plane<const T> rows, float* extremes)
{
    using V = decltype(vx_load(rows.data));
    constexpr int COUNT = sizeof(V) / sizeof(T);
    const int blocks = rows.cols / 3;
    if (blocks < COUNT)
        return false;
    V found[4] = {};
    v_int32 exponents = vx_setzero_s32();
    for (int next = 0; next < blocks; next += COUNT)
    {
        // The last register overlaps the one before. Each lane holds one block.
        const int x = 3 * (next + COUNT <= blocks ? next : blocks - COUNT);
        V pixels[3][3], low[3], middle[3], high[3];
        for (int y = 0; y < 3; y++)
            v_load_deinterleave(rows[y] + x, pixels[y][0], pixels[y][1], pixels[y][2]);
        XFLOW_UNROLL
        for (int i = 0; i < 3; i++)
        {
            const V a = pixels[0][i], b = pixels[1][i], c = pixels[2][i];
            low[i] = v_min(v_min(a, b), c);
            middle[i] = median3(a, b, c);
            high[i] = v_max(v_max(a, b), c);
            if constexpr (std::is_same_v<T, float>)
                exponents = v_max(v_max(exponents, exponentOf(a)), v_max(exponentOf(b), exponentOf(c)));
        }
        const V median =
            median3(v_max(v_max(low[0], low[1]), low[2]), median3(middle[0], middle[1], middle[2]),
                    v_min(v_min(high[0], high[1]), high[2]));
        for (int i = 0; next == 0 && i < 4; i++)
            found[i] = median;
        found[0] = v_min(found[0], median);
        found[1] = v_max(found[1], median);
        found[2] = v_min(v_min(found[2], low[0]), v_min(low[1], low[2]));
        found[3] = v_max(v_max(found[3], high[0]), v_max(high[1], high[2]));
    }
    for (int i = 0; i < 4; i++)
        extremes[i] = static_cast<float>(i % 2 == 0 ? v_reduce_min(found[i]) : v_reduce_max(found[i]));
    return areFinite(exponents);
}

//! The pixel that lies `share` / 2^32 of the way along a side.
v_uint32 positionAlong(const v_uint32& share, int length)
{
    const v_uint32 side = vx_setall_u32(length);
    return v_shr<16>(v_shr<16>(share) * side + v_shr<16>((share & vx_setall_u32(0xffff)) * side));
}

v_float32 gatherAsFloats(const float* pixels, const v_int32& index, int /*last*/)
{
    return v_lut(pixels, index);
}

//! Processors gather 32 bits at a time, so this takes two pixels and keeps one. The last may have no partner.
template <typename T>
v_float32 gatherAsFloats(const T* pixels, const v_int32& index, int last)
{
    const v_int32 both =
        v_lut(reinterpret_cast<const int*>(pixels), v_min(v_shr<1>(index), vx_setall_s32((last - 1) / 2)));
    const v_int32 isEven = (index & vx_setall_s32(1)) == vx_setzero_s32();
    const v_int32 kept =
        v_shr<16>(v_select(isEven, v_shl<16>(both), both)) & vx_setall_s32(std::is_signed_v<T> ? -1 : 0xffff);
    return v_cvt_f32(v_select(index == vx_setall_s32(last), vx_setall_s32(pixels[last]), kept));
}

template <typename T>
bool measureSamplesOf(const Mat& frame, unsigned first, int count, float* extremes)
{
    const size_t stride = frame.step[0] / sizeof(T), last = (frame.rows - 1) * stride + frame.cols - 1;
    if (!CV_SIMD || count < LANES || last > INT_MAX || reinterpret_cast<size_t>(frame.data) % 4 != 0)
        return false;
    const v_uint32 lanes = v_reinterpret_as_u32(v_round(laneIndices()));
    v_float32 low = splat(FLT_MAX), high = splat(-FLT_MAX);
    v_int32 exponents = vx_setzero_s32();
    for (int next = 0; next < count; next += LANES)
    {
        const v_uint32 number = lanes + vx_setall_u32(first + (next + LANES <= count ? next : count - LANES));
        const v_uint32 x = positionAlong(number * vx_setall_u32(SAMPLE_STEP_ACROSS), frame.cols),
                       y = positionAlong(number * vx_setall_u32(SAMPLE_STEP_DOWN), frame.rows);
        const v_int32 index = v_reinterpret_as_s32(y * vx_setall_u32(static_cast<unsigned>(stride)) + x);
        const v_float32 value = gatherAsFloats(frame.ptr<T>(), index, static_cast<int>(last));
        if constexpr (std::is_same_v<T, float>)
            exponents = v_max(exponents, exponentOf(value));
        low = v_min(low, value);
        high = v_max(high, value);
    }
    extremes[0] = v_reduce_min(low);
    extremes[1] = v_reduce_max(high);
    return areFinite(exponents);
}

v_float32 loadAsFloats(const float* values)
{
    return vx_load(values);
}

template <typename T>
v_float32 loadAsFloats(const T* values)
{
    return v_cvt_f32(v_reinterpret_as_s32(vx_load_expand(values)));
}

template <typename T>
bool mapRowOf(const T* luma, int cols, const GreyMap& map, uchar* grey)
{
    const v_float32 halfBlack = splat(map.halfBlack), gain = splat(map.gain), base = splat(map.base),
                    lowest = splat(map.lowest), highest = splat(map.highest);
    const auto fixedScale = static_cast<float>(map.fixedScale);
    v_int32 exponents = vx_setzero_s32();
    for (int next = 0; cols >= LANES && next < cols; next += LANES)
    {
        const int x = next + LANES <= cols ? next : cols - LANES;
        const v_float32 value = loadAsFloats(luma + x);
        if constexpr (std::is_same_v<T, float>)
            exponents = v_max(exponents, exponentOf(value));
        const v_float32 level = clampLanes((splat(0.5f) * value - halfBlack) * gain + base, lowest, highest);
        if (fixedScale == 0)
            v_store(reinterpret_cast<float*>(grey) + x, level);
        else
            v_pack_store(reinterpret_cast<short*>(grey) + x, v_round(level * splat(fixedScale)));
    }
    return cols >= LANES && areFinite(exponents);
}

} // namespace

bool measureBlocks(const Mat& rows, float* extremes)
{
    return rows.depth() == CV_16U   ? measureBlocksOf(Plane<const ushort>(rows), extremes)
           : rows.depth() == CV_16S ? measureBlocksOf(Plane<const short>(rows), extremes)
                                    : measureBlocksOf(Plane<const float>(rows), extremes);
}

bool measureSamples(const Mat& frame, unsigned first, int count, float* extremes)
{
    return frame.depth() == CV_16U   ? measureSamplesOf<ushort>(frame, first, count, extremes)
           : frame.depth() == CV_16S ? measureSamplesOf<short>(frame, first, count, extremes)
                                     : measureSamplesOf<float>(frame, first, count, extremes);
}

bool mapRow(const Mat& frame, int y, const GreyMap& map, uchar* grey)
{
    return frame.depth() == CV_16U   ? mapRowOf(Plane<const ushort>(frame)[y], frame.cols, map, grey)
           : frame.depth() == CV_16S ? mapRowOf(Plane<const short>(frame)[y], frame.cols, map, grey)
                                     : mapRowOf(Plane<const float>(frame)[y], frame.cols, map, grey);
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow
