// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_REFERENCE_MATCHER_HPP
#define OPENCV_XFLOW_TEST_REFERENCE_MATCHER_HPP

#include "matcher/goal.hpp"

namespace cv::xflow::reference {

//! Each query's neighbours, with sums for distances. `masks` is empty, or has an entry for each set.
matcher::Lists nearest(const Mat1f& query, const std::vector<Mat>& sets, const std::vector<Mat>& masks,
                       const matcher::Goal& goal);

} // namespace cv::xflow::reference

#endif
