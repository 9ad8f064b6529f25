// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_REFERENCE_SAMPLING_HPP
#define OPENCV_XFLOW_TEST_REFERENCE_SAMPLING_HPP

// The files of this folder say what each stage computes, in plain scalar code.

#include "opencv2/core.hpp"

namespace cv::xflow::reference {

//! A pixel, with the edge repeated for ever.
template <typename T>
const T& clamped(const Mat_<T>& image, int x, int y)
{
    return image(std::min(std::max(y, 0), image.rows - 1), std::min(std::max(x, 0), image.cols - 1));
}

//! A pixel, with the image mirrored about its edge pixels for ever.
template <typename T>
const T& mirroredAt(const Mat_<T>& image, int x, int y)
{
    return image(borderInterpolate(y, image.rows, BORDER_REFLECT_101),
                 borderInterpolate(x, image.cols, BORDER_REFLECT_101));
}

template <typename T>
T bilinear(const Mat_<T>& image, float x, float y)
{
    x = std::min(std::max(x, 0.f), image.cols - 1.f);
    y = std::min(std::max(y, 0.f), image.rows - 1.f);
    const int left = cvFloor(x), top = cvFloor(y);
    const auto line = [&](int row) {
        return T(clamped(image, left, row) +
                 (clamped(image, left + 1, row) - clamped(image, left, row)) * (x - left));
    };
    return T(line(top) + (line(top + 1) - line(top)) * (y - top));
}

//! An image of `size` whose pixels are `pixel(x, y)`.
template <typename T, typename Pixel>
Mat_<T> generate(Size size, const Pixel& pixel)
{
    Mat_<T> image(size);
    for (int y = 0; y < size.height; y++)
    {
        for (int x = 0; x < size.width; x++)
            image(y, x) = pixel(x, y);
    }
    return image;
}

inline float square(float value)
{
    return value * value;
}

} // namespace cv::xflow::reference

#endif
