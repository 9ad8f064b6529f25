// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_REFERENCE_FARNEBACK_HPP
#define OPENCV_XFLOW_TEST_REFERENCE_FARNEBACK_HPP

#include "farneback/params.hpp"

namespace cv::xflow::reference {

using Polynomials = Mat_<Vec<float, farneback::TERMS>>;

Mat1f shrinkBlurred(const Mat1f& grey, const farneback::Window& blur, Size size);
//! The least-squares quadratic round each pixel, under Gaussian weights.
Polynomials fitPolynomials(const Mat1f& level, int radius, double sigma);
Mat2f startFlow(const Mat2f& guess, float gain, Size size);
Mat2f enlargeFlow(const Mat2f& coarse, float gain, Size size);
Mat2f iterateFarneback(const Polynomials& first, const Polynomials& second, const Mat2f& flow,
                       const farneback::Window& window, double damping);

} // namespace cv::xflow::reference

#endif
