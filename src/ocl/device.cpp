// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "ocl/device.hpp"

#ifdef HAVE_OPENCL

#include "profile/profile.hpp"
#include "ocl/programs.hpp"
#include "opencv2/core/ocl.hpp"
#include "opencv2/core/opencl/runtime/opencl_core.hpp"

#include <array>
#include <unordered_map>

namespace cv::xflow {
namespace {

void check(cl_int status, const char* action, const char* subject = "")
{
    if (status != CL_SUCCESS)
        CV_Error(Error::OpenCLApiCallError, format("OpenCL could not %s%s: %s (%d)", action, subject,
                                                   ocl::getOpenCLErrorString(status), status));
}

void requireOpenCL()
{
    if (!ocl::haveOpenCL())
        CV_Error(Error::OpenCLInitError, "OpenCL is not available: no driver was found");
    if (!ocl::useOpenCL())
        CV_Error(Error::OpenCLInitError,
                 "OpenCL is off: cv::ocl::setUseOpenCL(false) was called, or OpenCV found no GPU (it takes a "
                 "CPU device only when OPENCV_OPENCL_DEVICE=:CPU: is set)");
}

//! What kernels count in: whole pixels, but single channels where there are three, which no vector packs.
size_t unitOf(const UMat& image)
{
    return image.channels() == 3 ? image.elemSize1() : image.elemSize();
}

cl_mem bufferOf(const UMat& image, AccessFlag access)
{
    auto* buffer = static_cast<cl_mem>(image.handle(access));
    if (buffer == nullptr)
        CV_Error(Error::OpenCLApiCallError, "a UMat is not in OpenCL device memory");
    return buffer;
}

using Triple = std::array<size_t, 3>;

Triple originOf(const UMat& image)
{
    return {image.offset % image.step[0], image.offset / image.step[0], 0};
}

Triple regionOf(const UMat& image)
{
    return {image.cols * image.elemSize(), static_cast<size_t>(image.rows), 1};
}

struct ReleaseKernel
{
    void operator()(cl_kernel kernel) const { clReleaseKernel(kernel); }
};

} // namespace

struct Device::State
{
    ocl::Context context;
    ocl::Queue queue;
    std::unordered_map<std::string, std::unique_ptr<std::remove_pointer_t<cl_kernel>, ReleaseKernel>> kernels;

    // The launch being put together.
    std::string key;
    const char* name = nullptr;
    cl_kernel kernel = nullptr;
    cl_uint argumentCount = 0;

    cl_command_queue handle() const { return static_cast<cl_command_queue>(queue.ptr()); }
};

Device::Device() : state(std::make_unique<State>())
{
    requireOpenCL();
    state->context = ocl::Context::getDefault();
    state->queue = ocl::Queue::getDefault();
    const ocl::Device& device = ocl::Device::getDefault();
    deviceLimits = {static_cast<int>(device.maxWorkGroupSize()), static_cast<int>(device.localMemSize()),
                    device.maxComputeUnits(), (device.type() & ocl::Device::TYPE_GPU) != 0,
                    (device.singleFPConfig() & ocl::Device::FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0};
    if (deviceLimits.groupSize < 256 || deviceLimits.localMemory < 32 * 1024)
        CV_Error(Error::OpenCLInitError,
                 format("OpenCL device '%s' has %d work-items a group and %d bytes of local memory; 256 and "
                        "32768 are needed",
                        device.name().c_str(), deviceLimits.groupSize, deviceLimits.localMemory));
}

Device::~Device()
{
    // OpenCV may hand our buffers to work on another queue as soon as they are released.
    clFinish(state->handle());
}

bool Device::isCurrent() const
{
    return ocl::useOpenCL() && ocl::Context::getDefault().ptr() == state->context.ptr();
}

void Device::followQueue()
{
    const ocl::Queue& queue = ocl::Queue::getDefault();
    if (queue.ptr() == state->queue.ptr())
        return;
    finish();
    state->queue = queue;
}

bool Device::canAddress(const UMat& image) const
{
    // A positive refcount is a live getMat() view.
    if (image.u == nullptr || image.u->handle == nullptr || image.u->refcount != 0)
        return false;
    const size_t unit = unitOf(image);
    if (image.offset % unit != 0 || image.step[0] % unit != 0 || image.u->size / unit > INT_MAX)
        return false;
    cl_context owner = nullptr;
    check(clGetMemObjectInfo(static_cast<cl_mem>(image.u->handle), CL_MEM_CONTEXT, sizeof(cl_context), &owner,
                             nullptr),
          "query a buffer");
    return owner == state->context.ptr();
}

void Device::create(UMat& image, Size size, int type) const
{
    if (image.size() == size && image.type() == type && image.u != nullptr)
        return;
    CV_Assert(isCurrent());
    image.create(size, type);
    if (image.u->handle != nullptr)
        return;
    image.release();
    CV_Error(Error::StsNoMem, format("the OpenCL device is out of memory for a %dx%d %s image", size.width,
                                     size.height, typeToString(type).c_str()));
}

void Device::upload(const Mat& source, const UMat& destination)
{
    const StageTimer timer("upload", source.size());
    cl_mem buffer = bufferOf(destination, ACCESS_WRITE);
    const Triple zero = {};
    check(source.isContinuous() && destination.isContinuous()
              ? clEnqueueWriteBuffer(state->handle(), buffer, CL_TRUE, destination.offset,
                                     source.total() * source.elemSize(), source.data, 0, nullptr, nullptr)
              : clEnqueueWriteBufferRect(state->handle(), buffer, CL_TRUE, originOf(destination).data(),
                                         zero.data(), regionOf(destination).data(), destination.step[0], 0,
                                         source.step[0], 0, source.data, 0, nullptr, nullptr),
          "upload an image");
}

void Device::download(const UMat& source, const Mat& destination)
{
    const StageTimer timer("download", source.size());
    cl_mem buffer = bufferOf(source, ACCESS_READ);
    const Triple zero = {};
    check(source.isContinuous() && destination.isContinuous()
              ? clEnqueueReadBuffer(state->handle(), buffer, CL_TRUE, source.offset,
                                    source.total() * source.elemSize(), destination.data, 0, nullptr, nullptr)
              : clEnqueueReadBufferRect(state->handle(), buffer, CL_TRUE, originOf(source).data(),
                                        zero.data(), regionOf(source).data(), source.step[0], 0,
                                        destination.step[0], 0, destination.data, 0, nullptr, nullptr),
          "download an image");
}

void Device::copy(const UMat& source, const UMat& destination)
{
    check(clEnqueueCopyBufferRect(state->handle(), bufferOf(source, ACCESS_READ),
                                  bufferOf(destination, ACCESS_WRITE), originOf(source).data(),
                                  originOf(destination).data(), regionOf(source).data(), source.step[0], 0,
                                  destination.step[0], 0, 0, nullptr, nullptr),
          "copy an image");
}

void Device::flush()
{
    check(clFlush(state->handle()), "flush its queue");
}

void Device::finish()
{
    check(clFinish(state->handle()), "finish its queue");
}

void Device::select(const Program& program, const char* kernel)
{
    state->key.assign(program.file).append(" ").append(kernel).append(" ").append(program.options.text);
    auto& kept = state->kernels[state->key];
    if (!kept)
    {
        const ocl::Program built = buildProgram(state->context, program);
        cl_int status = CL_SUCCESS;
        kept.reset(clCreateKernel(static_cast<cl_program>(built.ptr()), kernel, &status));
        check(status, "create the kernel ", kernel);
    }
    state->name = kernel;
    state->kernel = kept.get();
    state->argumentCount = 0;
}

void Device::addBytes(const void* value, size_t size)
{
    check(clSetKernelArg(state->kernel, state->argumentCount++, size, value), "set an argument of ",
          state->name);
}

void Device::addArgument(const ImageArgument& argument)
{
    const UMat& image = argument.image;
    cl_mem buffer = nullptr;
    Vec4i shape;
    if (!image.empty())
    {
        buffer = bufferOf(image, argument.access);
        const size_t unit = unitOf(image);
        if (image.u->size / unit > INT_MAX)
            CV_Error(Error::StsOutOfRange, "an image has more values than a kernel can index");
        shape = Vec4i(image.cols, image.rows, static_cast<int>(image.step[0] / unit),
                      static_cast<int>(image.offset / unit));
    }
    addBytes(&buffer, sizeof(cl_mem));
    addBytes(&shape, sizeof(shape));
}

void Device::enqueue(const Grid& grid)
{
    const size_t local[] = {static_cast<size_t>(grid.groupSize.width),
                            static_cast<size_t>(grid.groupSize.height)};
    const size_t global[] = {local[0] * grid.groups.width, local[1] * grid.groups.height};
    const auto enqueueOn = [&](cl_command_queue queue, cl_event* event) {
        check(clEnqueueNDRangeKernel(queue, state->kernel, 2, nullptr, global, local, 0, nullptr, event),
              "launch ", state->name);
    };
    if (!isProfiling())
    {
        enqueueOn(state->handle(), nullptr);
        return;
    }

    finish();
    cl_event event = nullptr;
    enqueueOn(static_cast<cl_command_queue>(state->queue.getProfilingQueue().ptr()), &event);
    const cl_int status = clWaitForEvents(1, &event);
    cl_ulong start = 0, end = 0;
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof(start), &start, nullptr);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(end), &end, nullptr);
    clReleaseEvent(event);
    check(status, "run ", state->name);
    recordStage(state->name, grid.groups, static_cast<double>(end - start) * 1e-9);
}

} // namespace cv::xflow

#endif
