// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_BACKEND_HPP
#define OPENCV_XFLOW_BACKEND_HPP

#include "opencv2/core.hpp"

namespace cv {
namespace xflow {

//! @addtogroup xflow
//! @{

//! Where an algorithm runs.
enum Backend
{
    /** OpenCL when it is on and an argument is a UMat, otherwise the CPU. If the device fails, the call
    logs why, once, and runs on the CPU. */
    BACKEND_AUTO = 0,
    BACKEND_CPU = 1,   //!< Always the CPU.
    BACKEND_OPENCL = 2 //!< The calling thread's OpenCL device, or an exception that gives the reason.
};

//! @}

} // namespace xflow
} // namespace cv

#endif
