// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "ocl/device.hpp"

#ifdef HAVE_OPENCL

#include "ocl/kernel.hpp"
#include "ocl/process.hpp"
#include "ocl/self_check.hpp"
#include "profile/profile.hpp"

#include <array>
#include <cstdlib>
#include <unordered_map>
#include <unordered_set>

namespace cv::xflow {
namespace {

void requireOpenCL()
{
    refuseInheritedOpenCL();
    if (!ocl::haveOpenCL())
        throwDeviceError(Error::OpenCLInitError, "OpenCL is not available: no driver was found");
    if (!ocl::useOpenCL())
        throwDeviceError(
            Error::OpenCLInitError,
            "OpenCL is off: cv::ocl::setUseOpenCL(false) was called, or OpenCV found no GPU (it takes a "
            "CPU device only when OPENCV_OPENCL_DEVICE=:CPU: is set)");
}

//! OpenCV's own switch, for drivers whose *BufferRect calls are broken.
bool avoidsRectCalls()
{
#ifdef __APPLE__
    constexpr bool BY_DEFAULT = true;
#else
    constexpr bool BY_DEFAULT = false;
#endif
    const char* value = std::getenv("OPENCV_OPENCL_DISABLE_BUFFER_RECT_OPERATIONS");
    if (value == nullptr)
        return BY_DEFAULT;
    const std::string word = toLowerCase(value);
    return word == "1" || word == "true" || word == "on";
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
        throwDeviceError(Error::OpenCLApiCallError, "a UMat is not in OpenCL device memory");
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

//! Copies in one run of bytes, or one rectangle, or failing both a run for each row.
template <typename From, typename To, typename CopyRun, typename CopyRect>
void copyImage(const char* action, const From& from, const To& to, const CopyRun& copyRun,
               const CopyRect& copyRect)
{
    const size_t rowBytes = from.cols * from.elemSize();
    if (from.isContinuous() && to.isContinuous())
        checkStatus(copyRun(0, rowBytes * from.rows), action);
    else if (!avoidsRectCalls())
        checkStatus(copyRect(), action);
    else
        for (int row = 0; row < from.rows; row++)
            checkStatus(copyRun(row, rowBytes), action);
}

size_t startOf(const UMat& image, int row)
{
    return image.offset + row * image.step[0];
}

//! Names one build of a kernel.
std::string keyOf(const Program& program, const char* kernel)
{
    return std::string(program.file.name).append(" ").append(kernel).append(program.variant.text);
}

} // namespace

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

Device::Device()
{
    requireOpenCL();
    state = std::make_unique<State>();
    const ocl::Device& device = ocl::Device::getDefault();
    deviceLimits = {static_cast<int>(device.maxWorkGroupSize()), static_cast<int>(device.localMemSize()),
                    device.maxComputeUnits(), (device.type() & ocl::Device::TYPE_GPU) != 0,
                    (device.singleFPConfig() & ocl::Device::FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0};
    finishAtExit(this, state->queue);
}

Device::~Device()
{
    // OpenCV may hand our buffers to work on another queue as soon as they are released.
    clFinish(state->handle());
    forgetAtExit(this);
}

bool Device::isCurrent() const
{
    return !isOpenCLInherited() && ocl::useOpenCL() &&
           ocl::Context::getDefault().ptr() == state->context.ptr();
}

void Device::followQueue()
{
    const ocl::Queue& queue = ocl::Queue::getDefault();
    if (queue.ptr() == state->queue.ptr())
        return;
    finish();
    state->queue = queue;
    finishAtExit(this, queue);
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
    checkStatus(clGetMemObjectInfo(static_cast<cl_mem>(image.u->handle), CL_MEM_CONTEXT, sizeof(cl_context),
                                   &owner, nullptr),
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
    throwDeviceError(Error::StsNoMem, format("the OpenCL device is out of memory for a %dx%d %s image",
                                             size.width, size.height, typeToString(type).c_str()));
}

void Device::reuse(UMat& image, Size size, int type) const
{
    if (!image.empty() && image.type() == type && image.size() != size)
    {
        Size whole;
        Point origin;
        image.locateROI(whole, origin);
        if (whole.width >= size.width && whole.height >= size.height)
            image.adjustROI(0, size.height - image.rows, 0, size.width - image.cols);
    }
    create(image, size, type);
}

void Device::upload(const Mat& source, const UMat& destination)
{
    const StageTimer timer("upload", source.size());
    cl_command_queue queue = state->handle();
    cl_mem buffer = bufferOf(destination, ACCESS_WRITE);
    copyImage(
        "upload an image", source, destination,
        [&](int row, size_t bytes) {
            return clEnqueueWriteBuffer(queue, buffer, CL_TRUE, startOf(destination, row), bytes,
                                        source.ptr(row), 0, nullptr, nullptr);
        },
        [&] {
            return clEnqueueWriteBufferRect(queue, buffer, CL_TRUE, originOf(destination).data(),
                                            Triple().data(), regionOf(destination).data(),
                                            destination.step[0], 0, source.step[0], 0, source.data, 0,
                                            nullptr, nullptr);
        });
}

void Device::download(const UMat& source, const Mat& destination)
{
    refuseInheritedOpenCL();
    const StageTimer timer("download", source.size());
    cl_command_queue queue = state->handle();
    cl_mem buffer = bufferOf(source, ACCESS_READ);
    copyImage(
        "download an image", source, destination,
        [&](int row, size_t bytes) {
            return clEnqueueReadBuffer(queue, buffer, CL_TRUE, startOf(source, row), bytes,
                                       destination.data + row * destination.step[0], 0, nullptr, nullptr);
        },
        [&] {
            return clEnqueueReadBufferRect(queue, buffer, CL_TRUE, originOf(source).data(), Triple().data(),
                                           regionOf(source).data(), source.step[0], 0, destination.step[0], 0,
                                           destination.data, 0, nullptr, nullptr);
        });
}

void Device::copy(const UMat& source, const UMat& destination)
{
    cl_command_queue queue = state->handle();
    cl_mem from = bufferOf(source, ACCESS_READ), to = bufferOf(destination, ACCESS_WRITE);
    copyImage(
        "copy an image", source, destination,
        [&](int row, size_t bytes) {
            return clEnqueueCopyBuffer(queue, from, to, startOf(source, row), startOf(destination, row),
                                       bytes, 0, nullptr, nullptr);
        },
        [&] {
            return clEnqueueCopyBufferRect(queue, from, to, originOf(source).data(),
                                           originOf(destination).data(), regionOf(source).data(),
                                           source.step[0], 0, destination.step[0], 0, 0, nullptr, nullptr);
        });
}

void Device::flush()
{
    checkStatus(clFlush(state->handle()), "flush its queue");
}

void Device::finish()
{
    checkStatus(clFinish(state->handle()), "finish its queue");
}

bool Device::isUnderCheck(const Program& program, const char* kernel)
{
    return SelfCheck::isRunning() && SelfCheck::isAbout(keyOf(program, kernel));
}

int Device::findFit(int count, const char* kernel, const std::function<std::pair<Program, Size>(int)>& tiling)
{
    // The self-check's frames are small, so it would not otherwise reach a tiling that is meant for large
    // ones.
    for (int i = 0; SelfCheck::isRunning() && i < count; i++)
        if (isUnderCheck(tiling(i).first, kernel))
            return i;

    std::string obstacle = format("the OpenCL device's work-groups are too small for the kernel %s", kernel);
    for (int i = 0; i < count; i++)
    {
        const auto [program, group] = tiling(i);
        const std::string key = keyOf(program, kernel);
        if (group.area() > deviceLimits.groupSize || state->misfits.count(key) != 0)
            continue;
        try
        {
            obstacle = state->kernels.try_emplace(key, state->context, deviceLimits, program, kernel)
                           .first->second.obstacleTo(group, deviceLimits);
        }
        catch (const DeviceError& error)
        {
            // Some compilers refuse a kernel that has too much local memory.
            obstacle = error.err;
        }
        if (obstacle.empty())
            return i;
        state->misfits.insert(key);
    }
    throwDeviceError(Error::OpenCLApiCallError, obstacle);
}

void Device::select(const Program& program, const char* name)
{
    const std::string key = keyOf(program, name);
    Kernel& kernel =
        state->kernels.try_emplace(key, state->context, deviceLimits, program, name).first->second;
    if (!kernel.isTrusted)
        SelfCheck::vouchFor(ocl::Device::getDefault(), key);
    kernel.isTrusted = true;
    state->kernel = &kernel;
    state->argumentCount = 0;
}

void Device::addBytes(const void* value, size_t size)
{
    checkStatus(clSetKernelArg(state->kernel->handle.get(), state->argumentCount++, size, value),
                "set an argument of ", state->kernel->name);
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
            throwDeviceError(Error::StsOutOfRange, "an image has more values than a kernel can index");
        shape = Vec4i(image.cols, image.rows, static_cast<int>(image.step[0] / unit),
                      static_cast<int>(image.offset / unit));
    }
    addBytes(&buffer, sizeof(cl_mem));
    addBytes(&shape, sizeof(shape));
}

void Device::enqueue(const Grid& grid)
{
    const Kernel& kernel = *state->kernel;
    // A kernel without GROUP() takes groups of any size, so they are halved until the driver allows them.
    Size group = grid.groupSize;
    while (!kernel.hasFixedGroup && static_cast<size_t>(group.area()) > kernel.maxGroupSize)
        (group.height > 1 ? group.height : group.width) /= 2;
    if (const std::string obstacle = kernel.obstacleTo(group, deviceLimits); !obstacle.empty())
        throwDeviceError(Error::OpenCLApiCallError, obstacle);
    const size_t local[] = {static_cast<size_t>(group.width), static_cast<size_t>(group.height)};
    const size_t global[] = {static_cast<size_t>(grid.groupSize.width) * grid.groups.width,
                             static_cast<size_t>(grid.groupSize.height) * grid.groups.height};
    const auto enqueueOn = [&](cl_command_queue queue, cl_event* event) {
        checkStatus(
            clEnqueueNDRangeKernel(queue, kernel.handle.get(), 2, nullptr, global, local, 0, nullptr, event),
            "launch ", kernel.name);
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
    checkStatus(status, "run ", kernel.name);
    recordStage(kernel.name, grid.groups, static_cast<double>(end - start) * 1e-9);
}

} // namespace cv::xflow

#endif
