// SPDX-License-Identifier: Apache-2.0
// OpenCL and the life of the process. A driver's threads do not survive fork(), so any call into it from the
// child may hang. At exit a driver may be torn down under work that is still queued.

#ifndef OPENCV_XFLOW_OCL_PROCESS_HPP
#define OPENCV_XFLOW_OCL_PROCESS_HPP

#include "opencv2/core/ocl.hpp"

namespace cv::xflow {

//! Whether this process was forked from one that had started OpenCL.
bool isOpenCLInherited();
//! Throws a DeviceError if isOpenCLInherited().
void refuseInheritedOpenCL();
//! Whether exit() has come to the static objects, in a process that has used OpenCL.
bool isExitingOpenCL();
//! Whether OpenCL is inherited, or the process is exiting. Device memory must then be left unreleased.
bool isOpenCLGone();

//! Makes exit() wait for `queue`, in place of the owner's earlier one.
void finishAtExit(const void* owner, const ocl::Queue& queue);
void forgetAtExit(const void* owner);

} // namespace cv::xflow

#endif
