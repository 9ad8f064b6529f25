// SPDX-License-Identifier: Apache-2.0
// The little of CUDA's driver interface that sharing memory needs. Nothing links to it, or needs its headers.

#ifndef OPENCV_XFLOW_OCL_CUDA_DRIVER_HPP
#define OPENCV_XFLOW_OCL_CUDA_DRIVER_HPP

#include "ocl/device.hpp"

#include <dlfcn.h>

namespace cv::xflow::cuda_driver {

constexpr int POSIX_FILE_DESCRIPTOR = 1;

//! CUmemLocation, of a device.
struct Location
{
    int type = 1, device = 0;
};

//! CUmemAllocationProp, for device memory that can be exported as a file descriptor.
struct AllocationProperties
{
    int type = 1, handleTypes = POSIX_FILE_DESCRIPTOR;
    Location location;
    void* windowsMetadata = nullptr;
    uint64 flags = 0;
};

//! CUmemAccessDesc, for reading and writing.
struct Access
{
    Location location;
    int flags = 3;
};

inline void* library()
{
    static void* const handle = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    return handle;
}

//! Returns the function's status, which is 0 for success. The arguments must have its exact types.
template <typename... Arguments>
int tryCall(const char* name, Arguments... arguments)
{
    constexpr int NOT_FOUND = 500;
    void* function = library() != nullptr ? dlsym(library(), name) : nullptr;
    return function != nullptr ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) : NOT_FOUND;
}

//! tryCall(), which throws a DeviceError on failure.
template <typename... Arguments>
void call(const char* name, Arguments... arguments)
{
    const int status = tryCall(name, arguments...);
    if (status == 0)
        return;
    const char* reason = "NVIDIA's driver, libcuda.so.1, was not found";
    if (library() != nullptr && tryCall("cuGetErrorString", status, &reason) != 0)
        reason = "unknown error";
    throwDeviceError(Error::GpuApiCallError, format("CUDA's %s failed: %s", name, reason));
}

} // namespace cv::xflow::cuda_driver

#endif
