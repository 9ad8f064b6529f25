// SPDX-License-Identifier: Apache-2.0
// From pixels to peaks in one pass down the image, which keeps only a few rows.
#include "corners/params.hpp"
#include "cpu/simd.hpp"

#include <functional>

namespace cv::xflow::corners {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

//! Gives `keep` each row's peaks, but for some that are too weak, and returns the strongest response.
float findPeaksInRows(const Mat& grey, const Mat& mask, const Gradient& gradient, const Response& response,
                      Range rows, const std::function<void(const Peak*, int)>& keep);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY
namespace {

//! Makes the responses of consecutive rows. With IS_USUAL, the gradient and the block are both 3x3.
template <typename Pixel, bool IS_USUAL>
class Responses
{
public:
    Responses(const Mat& image, const Gradient& filter, const Response& rule, int firstRow)
        : grey(image), gradient(filter), response(rule), cols(image.cols), next(firstRow - block() / 2),
          margin(static_cast<int>(alignSize(std::max(block(), taps()), MAX_LANES))),
          scratch(cols + 2 * margin, PRODUCTS * (block() + 1))
    {
        for (int i = 1; i < block(); i++)
            addProducts();
    }

    void makeRow(float* out)
    {
        addProducts();
        const int side = block(), count = cols;
        for (int k = 0; k < PRODUCTS; k++)
        {
            // From the top down, whichever slot that is, so that a sum does not depend on the stripe.
            AutoBuffer<const float*, 16> rows(side);
            for (int i = 0; i < side; i++)
                rows[i] = products(next + i) + k * scratch.step();
            float* sums = spare(k);
            for (int x = 0; x < count; x += LANES)
                v_store(sums + x, sumOf(side, [&](int i) { return vx_load(rows[i] + x); }));
            mirrorEnds(sums, count, side / 2);
        }
        const float* const sums[] = {spare(0) - side / 2, spare(1) - side / 2, spare(2) - side / 2};
        const v_float32 scale = splat(response.scale), half = splat(0.5f), minusK = splat(-response.k);
        const bool isHarris = response.isHarris != 0;
        for (int x = 0; x < count; x += LANES)
        {
            const auto total = [&](int k) {
                return sumOf(side, [&](int i) { return vx_load(sums[k] + x + i); }) * scale;
            };
            const v_float32 xx = total(0), xy = total(1), yy = total(2), trace = xx + yy;
            const v_float32 value = isHarris ? v_fma(minusK * trace, trace, v_fma(xx, yy, negated(xy * xy)))
                                             : trace * half - v_sqrt(squaredLength((xx - yy) * half, xy));
            v_store(out + x, value & (value > splat(0)) & (value <= splat(FLT_MAX)));
        }
    }

private:
    static constexpr int PRODUCTS = 3;

    int block() const { return IS_USUAL ? 3 : response.blockSize; }
    int taps() const { return IS_USUAL ? 3 : 2 * gradient.radius + 1; }
    float* products(int row) const { return scratch[(row + block()) % block() * PRODUCTS] + margin; }
    float* spare(int index) const { return scratch[block() * PRODUCTS + index] + margin; }

    template <typename Term>
    static v_float32 sumOf(int count, const Term& term)
    {
        v_float32 sum = term(0);
        for (int i = 1; i < count; i++)
            sum = sum + term(i);
        return sum;
    }

    //! Makes xx, xy and yy of the next row, which may lie outside the image.
    void addProducts()
    {
        const Gradient filter = gradient;
        const int length = taps(), radius = length / 2, count = cols;
        const int y = borderInterpolate(next, grey.rows, BORDER_REFLECT_101);
        const Pixel* rows[MAX_GRADIENT_SIZE];
        for (int i = 0; i < length; i++)
            rows[i] = grey.ptr<Pixel>(borderInterpolate(y + i - radius, grey.rows, BORDER_REFLECT_101));
        float *const smooth = spare(0), *const slope = spare(1);
        for (int x = 0; x < count; x += LANES)
        {
            v_float32 smoothed = splat(0), sloped = splat(0);
            for (int i = 0; i < length; i++)
            {
                const v_float32 value = loadAsFloats(rows[i] + x, count - x);
                smoothed = v_fma(value, splat(filter.smooth[i]), smoothed);
                sloped = v_fma(value, splat(filter.slope[i]), sloped);
            }
            v_store(smooth + x, smoothed);
            v_store(slope + x, sloped);
        }
        mirrorEnds(smooth, count, radius);
        mirrorEnds(slope, count, radius);
        float* out = products(next++);
        const ptrdiff_t step = scratch.step();
        for (int x = 0; x < count; x += LANES)
        {
            v_float32 gx = splat(0), gy = splat(0);
            for (int i = 0; i < length; i++)
            {
                gx = v_fma(vx_load(smooth + x + i - radius), splat(filter.slope[i]), gx);
                gy = v_fma(vx_load(slope + x + i - radius), splat(filter.smooth[i]), gy);
            }
            v_store(out + x, gx * gx);
            v_store(out + step + x, gx * gy);
            v_store(out + 2 * step + x, gy * gy);
        }
    }

    const Mat& grey;
    const Gradient& gradient;
    const Response& response;
    const int cols;
    int next; //!< The row whose products are made next.
    const int margin;
    const ScratchRows scratch;
};

template <typename Pixel, bool IS_USUAL>
float scanRows(const Mat& grey, const Mat& mask, const Gradient& gradient, const Response& response,
               Range rows, const std::function<void(const Peak*, int)>& keep)
{
    const int cols = grey.cols, first = std::max(rows.start - 1, 0);
    Responses<Pixel, IS_USUAL> responses(grey, gradient, response, first);
    const ScratchRows recent(cols, 3);
    AutoBuffer<Peak> found(cols);
    v_float32 strongest = splat(0);
    for (int y = rows.start, made = first; y < rows.end; y++)
    {
        for (; made < std::min(y + 2, grey.rows); made++)
        {
            responses.makeRow(recent[made % 3]);
            std::fill_n(recent[made % 3] + cols, LANES, 0.f);
        }
        const float *above = recent[(y + 2) % 3], *row = recent[y % 3], *below = recent[(y + 1) % 3];
        const uchar* allowed = mask.empty() ? nullptr : mask.ptr(y);
        // The frame's outermost pixels count for the strongest response, but are never corners.
        const v_float32 threshold =
            splat(y == 0 || y == grey.rows - 1 ? FLT_MAX : v_reduce_max(strongest) * response.qualityLevel);
        int count = 0;
        for (int x = 0; x < cols; x += LANES)
        {
            v_float32 value = vx_load(row + x);
            if (allowed != nullptr)
                value = value & (loadAsFloats(allowed + x, cols - x) > splat(0));
            strongest = v_max(strongest, value);
            v_float32 around = v_max(vx_load(row + x - 1), vx_load(row + x + 1));
            for (int i = x - 1; i <= x + 1; i++)
                around = v_max(around, v_max(vx_load(above + i), vx_load(below + i)));
            for (unsigned lanes = v_signmask((value >= around) & (value > threshold)); lanes != 0;
                 lanes &= lanes - 1)
            {
                const int at = x + static_cast<int>(trailingZeros32(lanes));
                found[count] = {row[at], static_cast<ushort>(at), static_cast<ushort>(y)};
                count += at > 0 && at < cols - 1 ? 1 : 0;
            }
        }
        keep(found.data(), count);
    }
    return v_reduce_max(strongest);
}

} // namespace

float findPeaksInRows(const Mat& grey, const Mat& mask, const Gradient& gradient, const Response& response,
                      Range rows, const std::function<void(const Peak*, int)>& keep)
{
    const bool isUsual = gradient.radius == 1 && response.blockSize == 3;
    const auto scan = grey.depth() != CV_8U ? scanRows<float, false>
                      : isUsual             ? scanRows<uchar, true>
                                            : scanRows<uchar, false>;
    return scan(grey, mask, gradient, response, rows, keep);
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::corners
