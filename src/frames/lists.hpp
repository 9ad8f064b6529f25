// SPDX-License-Identifier: Apache-2.0
// Arguments with a value for each point: a std::vector, or a Mat or a UMat with one row or one column.
#ifndef OPENCV_XFLOW_FRAMES_LISTS_HPP
#define OPENCV_XFLOW_FRAMES_LISTS_HPP

#include "opencv2/core.hpp"

namespace cv::xflow {

//! The argument on the host, in its own shape and continuous. Throws unless it is a list of float points.
Mat readPoints(InputArray points, const char* name);

//! Throws unless storeList() can put values with this many channels into `list`.
void checkList(OutputArray list, const char* name, int channels);

//! Gives `list`, if it is wanted, these continuous values. One with a fixed type gets them converted.
void storeList(const Mat& values, OutputArray list);

} // namespace cv::xflow

#endif
