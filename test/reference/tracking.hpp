// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_REFERENCE_TRACKING_HPP
#define OPENCV_XFLOW_TEST_REFERENCE_TRACKING_HPP

#include "corners/params.hpp"
#include "tracking/params.hpp"

namespace cv::xflow::reference {

//! The response of each pixel that is a peak, and 0 elsewhere.
Mat1f cornerPeaks(const Mat1f& grey, const Mat1b& mask, const corners::Gradient& gradient,
                  const corners::Response& rule);

//! The binomial pyramid's next level, before any rounding.
Mat1f halveLevel(const Mat1f& level);

//! Lucas-Kanade on one level, for images of whole grey levels.
tracking::Track followTrack(const Mat1f& first, const Mat1f& second, int level,
                            const tracking::Search& search, tracking::Track track);

} // namespace cv::xflow::reference

#endif
