// SPDX-License-Identifier: Apache-2.0
// The pixels round a point as 16-bit numbers, row after row with no padding. So every filter and sum over a
// window is one flat loop, whatever its width. Like cpu/simd.hpp, this is compiled for each instruction set.
#ifndef OPENCV_XFLOW_TRACKING_PATCH_HPP
#define OPENCV_XFLOW_TRACKING_PATCH_HPP

#include "cpu/simd.hpp"
#include "tracking/params.hpp"

namespace cv::xflow::tracking {
namespace {

constexpr int WORDS = 2 * LANES;

inline Point pixelOf(Point2f position)
{
    return {cvFloor(position.x), cvFloor(position.y)};
}

inline int mirrored(int index, int size)
{
    return index >= 0 && index < size ? index : borderInterpolate(index, size, BORDER_REFLECT_101);
}

inline short fixedLevel(uchar level)
{
    return static_cast<short>(level << LEVEL_BITS);
}

inline short fixedLevel(float level)
{
    return static_cast<short>(cvRound(std::clamp(level, 0.f, 255.f) * (1 << LEVEL_BITS)));
}

inline v_int16 fixedLevels(const uchar* levels)
{
    return v_reinterpret_as_s16(v_shl<LEVEL_BITS>(vx_load_expand(levels)));
}

inline v_int16 fixedLevels(const float* levels)
{
    const auto half = [&](int start) {
        return v_round(clampLanes(vx_load(levels + start), splat(0), splat(255)) * splat(1 << LEVEL_BITS));
    };
    return v_pack(half(0), half(LANES));
}

//! Copies `area` of an image, which is mirrored at its edges. It may write a register past the end.
template <typename Pixel>
void copyPatch(const Plane<Pixel> image, Rect area, short* out)
{
    if (area.x >= 0 && area.y >= 0 && area.x + static_cast<int>(alignSize(area.width, WORDS)) <= image.cols &&
        area.y + area.height <= image.rows)
    {
        // From right to left, so that each register's overhang is overwritten.
        for (int x = (area.width - 1) / WORDS * WORDS; x >= 0; x -= WORDS)
            for (int y = 0; y < area.height; y++)
                v_store(out + y * area.width + x, fixedLevels(image[area.y + y] + area.x + x));
        return;
    }
    const int start = std::clamp(-area.x, 0, area.width),
              end = std::clamp(image.cols - area.x, start, area.width);
    for (int y = 0; y < area.height; y++, out += area.width)
    {
        const int line = mirrored(area.y + y, image.rows);
        const Pixel* row = image[line];
        // A register may read on into the next row, if there is one.
        const int lastLoad = line + 1 < image.rows && image.cols >= WORDS ? end : image.cols - area.x - WORDS;
        int x = start;
        for (; x < end && x <= lastLoad; x += WORDS)
            v_store(out + x, fixedLevels(row + (area.x + x)));
        for (x = std::min(x, end); x < area.width; x++)
            out[x] = fixedLevel(row[mirrored(area.x + x, image.cols)]);
        for (x = 0; x < start; x++)
            out[x] = fixedLevel(row[mirrored(area.x + x, image.cols)]);
    }
}

inline void copyPatch(const Mat& image, Rect area, short* out)
{
    image.depth() == CV_8U ? copyPatch(Plane<uchar>(image), area, out)
                           : copyPatch(Plane<float>(image), area, out);
}

//! Reads a patch between its pixels.
class Interpolator
{
public:
    Interpolator(Point2f position, int rowStep) : below(rowStep)
    {
        constexpr int units = 1 << SHARE_BITS;
        const float right = position.x - cvFloor(position.x), down = position.y - cvFloor(position.y);
        const int own = cvRound((1 - right) * (1 - down) * units),
                  beside = cvRound(right * (1 - down) * units), under = cvRound((1 - right) * down * units);
        upperShares = v_reinterpret_as_s16(vx_setall_s32(own + beside * 0x10000));
        lowerShares = v_reinterpret_as_s16(vx_setall_s32(under + (units - own - beside - under) * 0x10000));
    }

    //! The results are rounded to units of `1 / 2^BITS` of a grey level.
    template <int BITS>
    v_int16 read(const short* at) const
    {
        constexpr int shift = SHARE_BITS + LEVEL_BITS - BITS;
        // A dot product joins neighbours, so one load gives the even results, and the next the odd ones.
        const auto everyOther = [&](const short* first) {
            return v_shr<shift>(
                v_dotprod(vx_load(first), upperShares,
                          v_dotprod(vx_load(first + below), lowerShares, vx_setall_s32(1 << (shift - 1)))));
        };
        return v_reinterpret_as_s16((everyOther(at) & vx_setall_s32(0xffff)) | v_shl<16>(everyOther(at + 1)));
    }

private:
    int below;
    v_int16 upperShares, lowerShares;
};

//! Adds the products of two registers to a sum of floats, which no window can overflow.
inline void addProducts(v_float32& sum, const v_int16& a, const v_int16& b)
{
    sum = sum + v_cvt_f32(v_dotprod(a, b));
}

} // namespace
} // namespace cv::xflow::tracking

#endif
