// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "ocl/device.hpp"

#ifdef HAVE_OPENCL

#include "ocl/device_state.hpp"
#include "ocl/process.hpp"
#include "ocl/self_check.hpp"
#include "profile/profile.hpp"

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

//! Names one build of a kernel.
std::string keyOf(const Program& program, const char* kernel)
{
    return std::string(program.file.name).append(" ").append(kernel).append(program.variant.text);
}

} // namespace

Device::Device()
{
    requireOpenCL();
    state = std::make_unique<State>();
    const ocl::Device& device = ocl::Device::getDefault();
    deviceLimits = {static_cast<int>(device.maxWorkGroupSize()),
                    static_cast<int>(device.localMemSize()),
                    device.maxComputeUnits(),
                    (device.type() & ocl::Device::TYPE_GPU) != 0,
                    (device.singleFPConfig() & ocl::Device::FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
                    device.globalMemSize()};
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

void Device::addBuffer(const UMat& image, AccessFlag access)
{
    cl_mem buffer = image.empty() ? nullptr : bufferOf(image, access);
    addBytes(&buffer, sizeof(cl_mem));
}

void Device::addArgument(const ImageArgument& argument)
{
    const UMat& image = argument.image;
    addBuffer(image, argument.access);
    Vec8i shape;
    if (!image.empty())
    {
        const size_t unit = unitOf(image);
        if (image.u->size / unit > INT_MAX)
            throwDeviceError(Error::StsOutOfRange, "an image has more values than a kernel can index");
        const auto inUnits = [&](size_t bytes) { return static_cast<int>(bytes / unit); };
        shape = {image.cols, image.rows, inUnits(image.step[0]),
                 inUnits(image.offset + activeLayers.start * argument.layerStep),
                 inUnits(argument.layerStep)};
    }
    // As Shape in common.cl.
    addBytes(&shape, deviceLimits.isGpu ? 5 * sizeof(int) : sizeof(shape));
}

void Device::enqueue(const Grid& grid, int depth)
{
    const Kernel& kernel = *state->kernel;
    // A kernel without GROUP() takes groups of any size, so they are halved until the driver allows them.
    Size group = grid.groupSize;
    while (!kernel.hasFixedGroup && static_cast<size_t>(group.area()) > kernel.maxGroupSize)
        (group.height > 1 ? group.height : group.width) /= 2;
    if (const std::string obstacle = kernel.obstacleTo(group, deviceLimits); !obstacle.empty())
        throwDeviceError(Error::OpenCLApiCallError, obstacle);
    const size_t local[] = {static_cast<size_t>(group.width), static_cast<size_t>(group.height), 1};
    const size_t global[] = {static_cast<size_t>(grid.groupSize.width) * grid.groups.width,
                             static_cast<size_t>(grid.groupSize.height) * grid.groups.height,
                             static_cast<size_t>(depth)};
    const auto enqueueOn = [&](cl_command_queue queue, cl_event* event) {
        checkStatus(clEnqueueNDRangeKernel(queue, kernel.handle.get(), depth > 1 ? 3 : 2, nullptr, global,
                                           local, 0, nullptr, event),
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
    recordStage(kernel.name, Size(grid.groups.width, grid.groups.height * depth),
                static_cast<double>(end - start) * 1e-9);
}

} // namespace cv::xflow

#endif
