// SPDX-License-Identifier: Apache-2.0
// CUDA allocates the memory and exports it as a file descriptor, which OpenCL imports by the extension
// cl_khr_external_memory_opaque_fd.
#include "precomp.hpp"

#include "opencv2/xflow/cuda_sharing.hpp"

#include "ocl/device.hpp"

cv::xflow::CudaSharedMemory::~CudaSharedMemory() = default;

#if defined(HAVE_OPENCL) && defined(__linux__)

#include "ocl/cuda_driver.hpp"
#include "ocl/kernel.hpp"
#include "ocl/process.hpp"

#include <array>
#include <unistd.h>

namespace cv::xflow {
namespace {

using cuda_driver::call;
using cuda_driver::tryCall;

// These are newer than the OpenCL headers that OpenCV builds with.
constexpr cl_device_info DEVICE_UUID = 0x106A;
constexpr cl_ulong HANDLE_OPAQUE_FD = 0x2060, DEVICE_HANDLE_LIST = 0x2051;
using CreateBuffer = cl_mem (*)(cl_context, const cl_ulong*, cl_mem_flags, size_t, void*, cl_int*);

int openCudaDevice(int number)
{
    refuseInheritedOpenCL();
    int device = 0;
    call("cuInit", 0U);
    call("cuDeviceGet", &device, number);
    return device;
}

bool isSameGpu(const ocl::Device& device, int cudaDevice)
{
    std::array<char, 16> ofCuda = {}, ofOpenCL = {};
    call("cuDeviceGetUuid_v2", ofCuda.data(), cudaDevice);
    return clGetDeviceInfo(static_cast<cl_device_id>(device.ptr()), DEVICE_UUID, ofOpenCL.size(),
                           ofOpenCL.data(), nullptr) == CL_SUCCESS &&
           ofCuda == ofOpenCL;
}

//! Makes a CUDA context the thread's for a scope.
struct ContextScope
{
    explicit ContextScope(void* context) : isPushed(tryCall("cuCtxPushCurrent_v2", context) == 0) {}
    ~ContextScope()
    {
        void* popped = nullptr;
        if (isPushed)
            tryCall("cuCtxPopCurrent_v2", &popped);
    }

    const bool isPushed;
};

class SharedMemory final : public CudaSharedMemory
{
public:
    explicit SharedMemory(int cudaDevice) : device(cudaDevice)
    {
        call("cuDevicePrimaryCtxRetain", &context, device);
    }

    // It also undoes an allocate() that failed part of the way.
    ~SharedMemory() override
    {
        if (isOpenCLGone())
            return;
        if (buffer != nullptr)
            clReleaseMemObject(buffer);
        {
            const ContextScope scope(context);
            if (address != 0)
            {
                tryCall("cuCtxSynchronize");
                tryCall("cuMemUnmap", address, size);
                tryCall("cuMemAddressFree", address, size);
            }
            if (allocation != 0)
                tryCall("cuMemRelease", allocation);
        }
        tryCall("cuDevicePrimaryCtxRelease_v2", device);
    }

    void allocate(size_t wanted)
    {
        {
            const ContextScope scope(context);
            allocateInCuda(wanted);
        }
        importInOpenCL();
    }

    uint64 cudaAddress() const override { return address; }
    size_t bytes() const override { return size; }

    std::vector<UMat> images(int count, Size imageSize, int type) const override
    {
        refuseInheritedOpenCL();
        const size_t step = size_t(imageSize.width) * CV_ELEM_SIZE(type);
        const int64 rows = int64(count) * imageSize.height;
        if (count < 1 || imageSize.empty() || rows > INT_MAX || size / step < static_cast<size_t>(rows))
            CV_Error_(Error::StsBadSize, ("%zu bytes cannot hold %d %s images of %dx%d", size, count,
                                          typeToString(type).c_str(), imageSize.width, imageSize.height));
        UMat all;
        ocl::convertFromBuffer(buffer, step, static_cast<int>(rows), imageSize.width, type, all);
        std::vector<UMat> parts;
        parts.reserve(count);
        for (int i = 0; i < count; i++)
            parts.push_back(all.rowRange(i * imageSize.height, (i + 1) * imageSize.height));
        return parts;
    }

    void finish() const override
    {
        refuseInheritedOpenCL();
        checkStatus(clFinish(static_cast<cl_command_queue>(ocl::Queue::getDefault().ptr())),
                    "finish its queue");
    }

private:
    void allocateInCuda(size_t wanted)
    {
        cuda_driver::AllocationProperties properties;
        cuda_driver::Access access;
        properties.location.device = access.location.device = device;
        size_t page = 0;
        call("cuMemGetAllocationGranularity", &page, &properties, 0);
        size = (wanted + page - 1) / page * page;
        call("cuMemCreate", &allocation, size, &properties, uint64(0));
        call("cuMemAddressReserve", &address, size, size_t(0), uint64(0), uint64(0));
        call("cuMemMap", address, size, size_t(0), allocation, uint64(0));
        call("cuMemSetAccess", address, size, &access, size_t(1));
    }

    void importInOpenCL()
    {
        // OpenCV has loaded the library, but knows only OpenCL 1.2.
        const auto createBuffer =
            reinterpret_cast<CreateBuffer>(dlsym(RTLD_DEFAULT, "clCreateBufferWithProperties"));
        if (createBuffer == nullptr)
            throwDeviceError(Error::OpenCLApiCallError, "sharing memory with CUDA needs libOpenCL 3.0");
        int file = -1;
        call("cuMemExportToShareableHandle", &file, allocation, cuda_driver::POSIX_FILE_DESCRIPTOR,
             uint64(0));
        const cl_ulong properties[] = {HANDLE_OPAQUE_FD,
                                       static_cast<cl_ulong>(file),
                                       DEVICE_HANDLE_LIST,
                                       reinterpret_cast<cl_ulong>(ocl::Device::getDefault().ptr()),
                                       0,
                                       0};
        cl_int status = CL_SUCCESS;
        buffer = createBuffer(static_cast<cl_context>(ocl::Context::getDefault().ptr()), properties,
                              CL_MEM_READ_WRITE, size, nullptr, &status);
        // After a success the descriptor is the driver's.
        if (status != CL_SUCCESS)
            close(file);
        checkStatus(status, "import CUDA's memory");
    }

    const int device;
    void* context = nullptr;
    uint64 allocation = 0, address = 0;
    size_t size = 0;
    cl_mem buffer = nullptr;
};

} // namespace

int findCudaDevice(const std::vector<OpenCLDevice>& devices, int cudaDevice)
{
    const int device = openCudaDevice(cudaDevice);
    for (size_t i = 0; i < devices.size(); i++)
    {
        if (devices[i].isGpu() && isSameGpu(devices[i].handle, device))
            return static_cast<int>(i);
    }
    throwDeviceError(Error::OpenCLInitError, format("no OpenCL driver offers CUDA's device %d", cudaDevice));
}

Ptr<CudaSharedMemory> CudaSharedMemory::create(int cudaDevice, size_t bytes)
{
    if (bytes == 0 || bytes > SIZE_MAX / 2)
        CV_Error_(Error::StsOutOfRange, ("bytes is %zu; it must be from 1 to %zu", bytes, SIZE_MAX / 2));
    const int device = openCudaDevice(cudaDevice);
    if (!ocl::useOpenCL() || !isSameGpu(ocl::Device::getDefault(), device))
        throwDeviceError(Error::OpenCLInitError,
                         format("the thread's OpenCL device is not CUDA's device %d", cudaDevice));
    Ptr<SharedMemory> memory = makePtr<SharedMemory>(device);
    memory->allocate(bytes);
    return memory;
}

} // namespace cv::xflow

#else

namespace cv::xflow {
namespace {

[[noreturn]] void refuseSharing()
{
    throwDeviceError(Error::OpenCLInitError,
                     "sharing memory with CUDA needs Linux, and an OpenCV with OpenCL");
}

} // namespace

int findCudaDevice(const std::vector<OpenCLDevice>& /*devices*/, int /*cudaDevice*/)
{
    refuseSharing();
}

Ptr<CudaSharedMemory> CudaSharedMemory::create(int /*cudaDevice*/, size_t /*bytes*/)
{
    refuseSharing();
}

} // namespace cv::xflow

#endif
