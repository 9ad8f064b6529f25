// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_CUDA_SHARING_HPP
#define OPENCV_XFLOW_CUDA_SHARING_HPP

#include "opencv2/xflow/devices.hpp"

namespace cv {
namespace xflow {

//! @addtogroup xflow
//! @{

//! The index in @p devices of the GPU that CUDA numbers @p cudaDevice. Throws a DeviceError if there is none.
CV_EXPORTS int findCudaDevice(const std::vector<OpenCLDevice>& devices, int cudaDevice);

/** @brief GPU memory that both CUDA and OpenCL can address, so that frames and flows need not visit the host.

It needs Linux and NVIDIA's driver, which is loaded at run time. The two sides take turns: synchronise the
CUDA stream before an algorithm reads what CUDA wrote, and call finish() before CUDA reads a result.
*/
class CV_EXPORTS CudaSharedMemory
{
public:
    //! Waits for CUDA's work on the device. The UMats of images() must be gone by then.
    virtual ~CudaSharedMemory();

    /** @brief Allocates at least @p bytes, or throws a DeviceError that says why it cannot.

    The calling thread's OpenCL device must be the one that findCudaDevice() gives.
    */
    static Ptr<CudaSharedMemory> create(int cudaDevice, size_t bytes);

    //! The `CUdeviceptr` of the first byte, in the device's primary context.
    virtual uint64 cudaAddress() const = 0;
    virtual size_t bytes() const = 0;

    //! The memory as @p count continuous images, one after another.
    virtual std::vector<UMat> images(int count, Size size, int type) const = 0;

    //! Waits for the calling thread's OpenCL queue, and throws a DeviceError if its work has failed.
    virtual void finish() const = 0;
};

//! @}

} // namespace xflow
} // namespace cv

#endif
