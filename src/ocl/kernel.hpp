// SPDX-License-Identifier: Apache-2.0
// Building a kernel, and what the driver says that it can do. Only the launcher includes this.

#ifndef OPENCV_XFLOW_OCL_KERNEL_HPP
#define OPENCV_XFLOW_OCL_KERNEL_HPP

#include "ocl/device.hpp"
#include "opencv2/core/ocl.hpp"
#include "opencv2/core/opencl/runtime/opencl_core.hpp"

namespace cv::xflow {

//! Throws a DeviceError, "OpenCL could not ACTION SUBJECT", unless the call has succeeded.
void checkStatus(cl_int status, const char* action, const char* subject = "");

struct Kernel
{
    using Handle = std::shared_ptr<std::remove_pointer_t<cl_kernel>>;

    //! Builds the program through OpenCV's caches in memory and on disk.
    Kernel(ocl::Context& context, const DeviceLimits& limits, const Program& program, const char* kernelName);

    //! Why a work-group of this size cannot run the kernel; empty if it can.
    std::string obstacleTo(Size group, const DeviceLimits& limits) const;

    const char* name;
    Handle handle;
    size_t maxGroupSize = 0;
    cl_ulong localMemory = 0;
    bool hasFixedGroup = false; //!< It was declared with GROUP().
    bool isTrusted = false;     //!< It has passed the self-check.
};

} // namespace cv::xflow

#endif
