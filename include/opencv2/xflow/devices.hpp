// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_DEVICES_HPP
#define OPENCV_XFLOW_DEVICES_HPP

#include "opencv2/core/ocl.hpp"
#include "opencv2/xflow/backend.hpp"

namespace cv {
namespace xflow {

//! @addtogroup xflow
//! @{

//! An OpenCL device, and the name of the platform that offers it.
struct OpenCLDevice
{
    ocl::Device handle;
    String platform;

    bool isGpu() const { return (handle.type() & ocl::Device::TYPE_GPU) != 0; }
};

/** @brief The devices of every platform, in the order that `xflow devices` counts them.

It starts the drivers, so a child that is forked later cannot use OpenCL. There it throws a DeviceError.
*/
CV_EXPORTS std::vector<OpenCLDevice> listOpenCLDevices();

//! The index of a discrete GPU, or else of any GPU, or else of any device. -1 if the list is empty.
CV_EXPORTS int preferredOpenCLDevice(const std::vector<OpenCLDevice>& devices);

/** @brief Makes a device the calling thread's, or throws a DeviceError.

Unlike `OPENCV_OPENCL_DEVICE`, this reaches any device, at any time. It costs next to nothing if the thread
has that device already. Threads share the device's context, which stays open with its compiled kernels.
*/
CV_EXPORTS void useOpenCLDevice(const OpenCLDevice& device);

/** @brief A Mat that the calling thread's OpenCL device reads and writes at full speed.

It comes from the pool of pinned memory that results do. It is an ordinary Mat if it is small, the pool is
full or OpenCL is off.
*/
CV_EXPORTS Mat createPinnedMat(Size size, int type);

//! @}

} // namespace xflow
} // namespace cv

#endif
