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

/** @brief The OpenCL device is missing, has failed, or gives wrong answers.

This is the only error that BACKEND_AUTO answers by running on the CPU. The object stays usable.
*/
class CV_EXPORTS DeviceError : public Exception
{
public:
    explicit DeviceError(const Exception& details);
};

//! The outcome of the self-check for one algorithm.
struct DeviceCheck
{
    String name;
    String problem;    //!< Empty if the device has passed.
    double difference; //!< The largest mean difference from the CPU; for a flow, in pixels. 0.02 is allowed.
    double seconds;    //!< What checking took, with any compiling.
};

/** @brief Holds every algorithm on the calling thread's OpenCL device against the CPU.

There is no need to call this: each algorithm checks the kernels that it uses before their first launch. It is
for trying a driver, and for bug reports. It may take minutes if the kernels have not been compiled before.
*/
CV_EXPORTS std::vector<DeviceCheck> checkDevice();

//! @}

} // namespace xflow
} // namespace cv

#endif
