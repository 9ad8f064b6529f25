// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_CPU_SIMD_HPP
#define OPENCV_XFLOW_CPU_SIMD_HPP

// Universal intrinsics as the *.simd.hpp files use them. Everything here is local to the including file,
// because each of those is compiled once for every instruction set.

#include "cpu/plane.hpp"
#include "opencv2/core/hal/intrin.hpp"

// For loops over arrays of registers, which are only registers once every index is a constant.
#if defined(__clang__)
#define XFLOW_UNROLL _Pragma("unroll")
#elif defined(__GNUC__)
#define XFLOW_UNROLL _Pragma("GCC unroll 32")
#else
#define XFLOW_UNROLL
#endif

namespace cv::xflow {
namespace {

#if CV_VERSION_MAJOR > 4 || CV_VERSION_MINOR >= 9
// Newer OpenCVs drop the operators for named functions, in which the equations are hard to read.
#define XFLOW_SIMD_OPERATOR(symbol, function)                                                                \
    template <typename V>                                                                                    \
    inline auto operator symbol(const V& a, const V& b)->decltype(function(a, b))                            \
    {                                                                                                        \
        return function(a, b);                                                                               \
    }
XFLOW_SIMD_OPERATOR(+, v_add)
XFLOW_SIMD_OPERATOR(-, v_sub)
XFLOW_SIMD_OPERATOR(*, v_mul)
XFLOW_SIMD_OPERATOR(/, v_div)
XFLOW_SIMD_OPERATOR(&, v_and)
XFLOW_SIMD_OPERATOR(|, v_or)
XFLOW_SIMD_OPERATOR(^, v_xor)
XFLOW_SIMD_OPERATOR(<, v_lt)
XFLOW_SIMD_OPERATOR(<=, v_le)
XFLOW_SIMD_OPERATOR(>, v_gt)
XFLOW_SIMD_OPERATOR(>=, v_ge)
XFLOW_SIMD_OPERATOR(==, v_eq)
#undef XFLOW_SIMD_OPERATOR
#endif

constexpr int LANES = sizeof(v_float32) / sizeof(float);

inline v_float32 splat(float value)
{
    return vx_setall_f32(value);
}

//! 0, 1, 2, ...
inline v_float32 laneIndices()
{
    static const float INDICES[MAX_LANES] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vx_load(INDICES);
}

inline v_float32 clampLanes(const v_float32& value, const v_float32& low, const v_float32& high)
{
    return v_min(v_max(value, low), high);
}

inline v_float32 lerp(const v_float32& from, const v_float32& to, const v_float32& share)
{
    return v_fma(to - from, share, from);
}

inline v_float32 negated(const v_float32& value)
{
    return v_reinterpret_as_f32(v_reinterpret_as_u32(value) ^ vx_setall_u32(0x80000000));
}

//! The hardware does not foresee many short runs of memory, as a stage that works down a column reads.
inline void prefetch([[maybe_unused]] const void* address)
{
#ifdef __GNUC__
    __builtin_prefetch(address, 0, 2);
    // Without this, GCC drops calls to a function that only prefetches.
    asm volatile("");
#endif
}

//! As prefetch(), but into the first-level cache, for what is read within a few hundred cycles.
template <typename... Values>
inline void prefetchNear([[maybe_unused]] const Values*... addresses)
{
#ifdef __GNUC__
    (__builtin_prefetch(addresses), ...);
#endif
}

//! Makes stores that have bypassed the cache visible to other threads.
inline void finishStreamingStores()
{
#if CV_SSE
    _mm_sfence();
#endif
}

//! Copies whole registers, so both rows need padding.
inline void copyRow(const float* from, float* to, int count)
{
    for (int x = 0; x < count; x += LANES)
        v_store(to + x, vx_load(from + x));
}

inline v_float32 loadAsFloats(const float* values)
{
    return vx_load(values);
}

inline v_float32 loadAsFloats(const uchar* values)
{
    return v_cvt_f32(v_reinterpret_as_s32(vx_load_expand_q(values)));
}

//! For a row with no padding, of which only `count` values may be left.
template <typename T>
inline v_float32 loadAsFloats(const T* values, int count)
{
    if (count >= LANES)
        return loadAsFloats(values);
    T padded[LANES] = {};
    std::copy_n(values, count, padded);
    return loadAsFloats(padded);
}

//! Fills `reach` values on each side of a row, as with BORDER_REFLECT_101.
inline void mirrorEnds(float* row, int length, int reach)
{
    for (int i = 1; i <= reach; i++)
    {
        row[-i] = row[borderInterpolate(-i, length, BORDER_REFLECT_101)];
        row[length - 1 + i] = row[borderInterpolate(length - 1 + i, length, BORDER_REFLECT_101)];
    }
}

inline v_float32 squaredLength(const v_float32& x, const v_float32& y)
{
    return v_fma(x, x, y * y);
}

} // namespace
} // namespace cv::xflow

#endif
