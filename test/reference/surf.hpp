// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_REFERENCE_SURF_HPP
#define OPENCV_XFLOW_TEST_REFERENCE_SURF_HPP

#include "surf/params.hpp"

namespace cv::xflow::reference {

//! Exact, and so in doubles.
Mat1d integrate(const Mat1b& grey);
std::vector<surf::Blob> detectBlobs(const Mat1d& sums, const surf::Detection& detection);
float orient(const Mat1d& sums, const KeyPoint& point);
Mat1f describe(const Mat1d& sums, const KeyPoint& point, bool extended);

} // namespace cv::xflow::reference

#endif
