// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_REFERENCE_PRECISE_HPP
#define OPENCV_XFLOW_TEST_REFERENCE_PRECISE_HPP

#include "precise/params.hpp"

namespace cv::xflow::reference::spline {

using Moments = Mat_<Vec<float, precise::MOMENTS>>;
using Terms = Mat_<Vec<float, precise::TERMS>>;

Mat1f prefilter(const Mat1f& grey);
Mat2f sample(const Mat1f& spline, const Mat1b& valid, const Mat2f& flow);
Moments measureCells(const Mat2f& first, const Mat2f& warped);
//! From the pixels, without the cells' moments.
Mat3f matchExposure(const Mat2f& first, const Mat2f& warped);
Terms linearise(const Mat2f& first, const Mat2f& warped, const Mat3f& exposure);
Terms collect(const Terms& finer);
Mat2f start(const Mat2f& flow);
Mat2f shrink(const Mat2f& finer);
Mat2f weigh(const Terms& terms, const Mat4f& coarser, const Mat2f& level);
Mat4f update(const Terms& terms, const Mat4f& coarser, const Mat2f& evidence, float stiffness,
             const Mat2f& level);
Mat2f evaluate(const Mat2f& finest, Size frame);

} // namespace cv::xflow::reference::spline

#endif
