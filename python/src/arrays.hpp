// SPDX-License-Identifier: Apache-2.0
// NumPy's arrays as Mats, and back. xflow/_arrays.py has checked their shapes and types.

#ifndef XFLOW_PYTHON_ARRAYS_HPP
#define XFLOW_PYTHON_ARRAYS_HPP

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <opencv2/core.hpp>

#include <vector>

namespace binding {

namespace nb = nanobind;

//! Of shape (H, W, C), with any strides.
using Image = nb::ndarray<nb::ro, nb::ndim<3>, nb::device::cpu>;
//! Of shape (N, H, W, C).
using Images = nb::ndarray<nb::ro, nb::ndim<4>, nb::device::cpu>;

// These three need no GIL. A Mat views its array if the strides allow, and must not be written.

//! Half precision becomes CV_32F.
cv::Mat toMat(const Image& image);
//! As toMat(), but the result is grey or in OpenCV's order of colours.
cv::Mat toFrame(const Image& image, bool isRgb);
//! toFrame() of every image in every array.
std::vector<cv::Mat> toFrames(const std::vector<Images>& stacks, bool isRgb);

//! An array that shares the Mat's memory and keeps it alive. One channel gives (H, W).
nb::ndarray<nb::numpy> toArray(const cv::Mat& image);

} // namespace binding

namespace nanobind::detail {

//! Lets a function return Mats, which become arrays once it has the GIL again.
template <>
struct type_caster<cv::Mat>
{
    NB_TYPE_CASTER(cv::Mat, const_name("numpy.ndarray"))

    // NOLINTNEXTLINE(readability-identifier-naming)
    static handle from_cpp(const cv::Mat& image, rv_policy /*policy*/, cleanup_list* cleanup)
    {
        return make_caster<ndarray<numpy>>::from_cpp(binding::toArray(image), rv_policy::reference, cleanup);
    }
};

} // namespace nanobind::detail

#endif
