// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_POINT_CLOUD_HPP
#define XFLOW_APP_POINT_CLOUD_HPP

#include <opencv2/core.hpp>

#include <vector>

namespace app {

//! A PLY file of the points that have a motion, coloured by the grey or BGR `image`. All have one size.
std::vector<uchar> encodePointCloud(const cv::Mat& image, const cv::Mat1f& metres, const cv::Mat3f& motion,
                                    const cv::Matx33d& camera);

} // namespace app

#endif
