// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_OCL_PROGRAMS_HPP
#define OPENCV_XFLOW_OCL_PROGRAMS_HPP

#include "ocl/device.hpp"
#include "opencv2/core/ocl.hpp"

namespace cv::xflow {

//! Builds a program of the kernel registry, through OpenCV's caches in memory and on disk.
ocl::Program buildProgram(ocl::Context& context, const Program& program);

} // namespace cv::xflow

#endif
