// SPDX-License-Identifier: Apache-2.0
// What the files that implement Device share.

#ifndef OPENCV_XFLOW_OCL_DEVICE_STATE_HPP
#define OPENCV_XFLOW_OCL_DEVICE_STATE_HPP

#include "ocl/kernel.hpp"

#include <unordered_map>
#include <unordered_set>

namespace cv::xflow {

struct Device::State
{
    ocl::Context context = ocl::Context::getDefault();
    ocl::Queue queue = ocl::Queue::getDefault();
    std::unordered_map<std::string, Kernel> kernels;
    std::unordered_set<std::string> misfits; //!< Tilings that have been found not to fit.

    // The launch being put together.
    const Kernel* kernel = nullptr;
    cl_uint argumentCount = 0;

    cl_command_queue handle() const { return static_cast<cl_command_queue>(queue.ptr()); }
};

//! What kernels count in: whole pixels, but single channels where there are three, which no vector packs.
inline size_t unitOf(const UMat& image)
{
    return image.channels() == 3 ? image.elemSize1() : image.elemSize();
}

inline cl_mem bufferOf(const UMat& image, AccessFlag access)
{
    auto* buffer = static_cast<cl_mem>(image.handle(access));
    if (buffer == nullptr)
        throwDeviceError(Error::OpenCLApiCallError, "a UMat is not in OpenCL device memory");
    return buffer;
}

} // namespace cv::xflow

#endif
