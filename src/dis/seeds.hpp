// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_DIS_SEEDS_HPP
#define OPENCV_XFLOW_DIS_SEEDS_HPP

// Comparing the descriptors of seeds with those of the other frame, for match.simd.hpp.

#include "cpu/simd.hpp"
#include "dis/far_params.hpp"

#include <cstring>

namespace cv::xflow::dis {
namespace {

//! A pixel and its eight neighbours, in the order in which they win ties.
constexpr int AROUND_X[] = {0, -1, 1, 0, 0, -1, 1, -1, 1}, AROUND_Y[] = {0, 0, 0, -1, 1, -1, -1, 1, 1};

inline v_int32 whole(int value)
{
    return vx_setall_s32(value);
}

inline v_int32 magnitude(const v_int32& value)
{
    return v_reinterpret_as_s32(v_abs(value));
}

//! A position or a vector for each lane.
struct Points
{
    v_int32 x, y;

    Points operator+(const Points& other) const { return {x + other.x, y + other.y}; }
    Points around(int neighbour, int distance = 1) const
    {
        return {x + whole(AROUND_X[neighbour] * distance), y + whole(AROUND_Y[neighbour] * distance)};
    }
};

//! One descriptor, in registers.
class Descriptor
{
public:
    //! `step` leads from one row of its histograms to the next.
    Descriptor(const uchar* first, ptrdiff_t rowStep) : step(rowStep)
    {
        XFLOW_UNROLL
        for (int i = 0; i < PIECES; i++)
            pieces[i] = loadPiece(first, i);
    }

    //! The sums of absolute differences from up to four others, in 16 bits each. `other(i)` finds them.
    template <typename Other>
    uint64 distancesTo(int count, const Other& other) const
    {
#if CV_AVX2
        __m256i packed = _mm256_setzero_si256();
        XFLOW_UNROLL
        for (int i = 0; i < count; i++)
        {
            const auto piece = [&](int index) {
                return _mm256_sad_epu8(pieces[index], loadPiece(other(i), index));
            };
            const __m256i sums =
                _mm256_add_epi64(_mm256_add_epi64(piece(0), piece(1)), _mm256_add_epi64(piece(2), piece(3)));
            packed = _mm256_or_si256(packed, _mm256_slli_epi64(sums, 16 * i));
        }
        const __m128i two =
            _mm_add_epi64(_mm256_castsi256_si128(packed), _mm256_extracti128_si256(packed, 1));
        return _mm_cvtsi128_si64(_mm_add_epi64(two, _mm_unpackhi_epi64(two, two)));
#else
        uint64 packed = 0;
        for (int i = 0; i < count; i++)
        {
            for (int index = 0; index < PIECES; index++)
                packed += static_cast<uint64>(v_reduce_sad(pieces[index], loadPiece(other(i), index)))
                          << 16 * i;
        }
        return packed;
#endif
    }

private:
#if CV_AVX2
    static constexpr int PIECES = HISTOGRAMS_ACROSS;
    __m256i loadPiece(const uchar* first, int i) const
    {
        return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(first + step * i));
    }
    __m256i pieces[PIECES];
#else
    static constexpr int PIECES = 2 * HISTOGRAMS_ACROSS;
    v_uint8x16 loadPiece(const uchar* first, int i) const
    {
        return v_load(first + step * (i / 2) + i % 2 * 16);
    }
    v_uint8x16 pieces[PIECES];
#endif
    const ptrdiff_t step;
};

//! Neighbouring seeds of a row. Lanes past its end repeat the last pixel.
class Seeds
{
public:
    Seeds(const Planes (&histograms)[2], const MatchPass& pass, int direction, Point first)
        : columns(v_round(laneIndices()) + whole(first.x)), last{whole(pass.width - 1),
                                                                 whole(pass.height - 1)},
          at{v_min(v_shr<1>((columns + columns + whole(1)) * whole(1 << pass.cellShift)), last.x),
             whole(seedPosition(first.y, pass.cellShift, pass.height))},
          own(histograms[direction].mat().data), other(histograms[1 - direction].mat().data),
          stride(static_cast<int>(histograms[0].mat().step[0] / BINS)), oddStart(histograms[0].mat().cols / 4)
    {}

    Points keptInside(const Points& ends) const
    {
        return {v_min(v_max(ends.x, whole(0)), last.x), v_min(v_max(ends.y, whole(0)), last.y)};
    }

    //! The distances to the descriptors at `end(i)` in the other frame, which must be inside it.
    template <int COUNT, typename End>
    void measure(const End& end, v_int32 (&distances)[COUNT]) const
    {
        constexpr int FOURS = (COUNT + 3) / 4;
        int starts[LANES], ends[COUNT][LANES];
        unsigned packed[FOURS][2 * LANES];
        v_store(starts, placeOf(at));
        XFLOW_UNROLL
        for (int i = 0; i < COUNT; i++)
            v_store(ends[i], placeOf(end(i)));
        for (int lane = 0; lane < LANES; lane++)
        {
            const Descriptor descriptor(own + ptrdiff_t(BINS) * starts[lane], ptrdiff_t(2 * BINS) * stride);
            XFLOW_UNROLL
            for (int four = 0; four < FOURS; four++)
            {
                const uint64 sums = descriptor.distancesTo(std::min(COUNT - 4 * four, 4), [&](int i) {
                    return other + ptrdiff_t(BINS) * ends[4 * four + i][lane];
                });
                std::memcpy(packed[four] + 2 * lane, &sums, sizeof(sums));
            }
        }
        XFLOW_UNROLL
        for (int i = 0; i < COUNT; i++)
        {
            v_uint32 pairs[2];
            v_load_deinterleave(packed[i / 4], pairs[0], pairs[1]);
            const v_uint32 pair = pairs[i / 2 % 2];
            distances[i] = v_reinterpret_as_s32(i % 2 == 0 ? pair & vx_setall_u32(0xffff) : v_shr<16>(pair));
        }
    }

    const v_int32 columns;
    const Points last, at;

private:
    //! An offset, counted in histograms from the first one.
    v_int32 placeOf(const Points& points) const
    {
        return points.y * whole(stride) + (points.x & whole(1)) * whole(oddStart) + v_shr<1>(points.x);
    }

    const uchar *const own, *const other;
    const int stride, oddStart;
};

} // namespace
} // namespace cv::xflow::dis

#endif
