// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_INPUTS_HPP
#define XFLOW_APP_INPUTS_HPP

#include <opencv2/core.hpp>

#include <string>

namespace app {

/** Reads a grey or BGR image, upright and at its own depth, or throws with the file and the cause.

Signed and half-float samples become floats.
*/
cv::Mat readImage(const std::string& path);

//! Throws, naming both files, unless what was read from them has one size.
void requireSameSize(const std::string& pathA, const cv::Mat& a, const std::string& pathB, const cv::Mat& b);

} // namespace app

#endif
