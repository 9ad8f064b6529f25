// SPDX-License-Identifier: Apache-2.0
// Listing and choosing devices.
#include "precomp.hpp"

#include "opencv2/xflow/devices.hpp"

#include "ocl/device.hpp"
#include "ocl/pinned.hpp"
#include "ocl/process.hpp"

#include <algorithm>
#include <map>
#include <mutex>

namespace cv::xflow {
namespace {

ocl::Context contextOf(const ocl::Device& device)
{
    static std::mutex mutex;
    // Never destroyed, as the driver may be gone by then.
    static auto* const contexts = new std::map<void*, ocl::Context>;
    const std::lock_guard<std::mutex> lock(mutex);
    ocl::Context& context = (*contexts)[device.ptr()];
    if (context.empty())
        context = ocl::Context::fromDevice(device);
    return context;
}

} // namespace

std::vector<OpenCLDevice> listOpenCLDevices()
{
    refuseInheritedOpenCL();
    std::vector<ocl::PlatformInfo> platforms;
    if (ocl::haveOpenCL())
        ocl::getPlatfomsInfo(platforms);

    std::vector<OpenCLDevice> devices;
    for (const ocl::PlatformInfo& platform : platforms)
    {
        for (int i = 0; i < platform.deviceNumber(); i++)
        {
            devices.push_back({ocl::Device(), platform.name()});
            platform.getDevice(devices.back().handle, i);
        }
    }
    return devices;
}

int preferredOpenCLDevice(const std::vector<OpenCLDevice>& devices)
{
    const auto rank = [](const OpenCLDevice& device) {
        return !device.isGpu() ? 0 : device.handle.hostUnifiedMemory() ? 1 : 2;
    };
    const auto best = std::max_element(devices.begin(), devices.end(),
                                       [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
    return best == devices.end() ? -1 : static_cast<int>(best - devices.begin());
}

void useOpenCLDevice(const OpenCLDevice& device)
{
    refuseInheritedOpenCL();
    if (device.handle.ptr() == nullptr)
        CV_Error(Error::StsBadArg, "the device is empty; take one from listOpenCLDevices()");
    const ocl::OpenCLExecutionContext& current = ocl::OpenCLExecutionContext::getCurrentRef();
    if (!current.empty() && current.getDevice().ptr() == device.handle.ptr() && ocl::useOpenCL())
        return;
    try
    {
        const ocl::Context context = contextOf(device.handle);
        ocl::OpenCLExecutionContext::create(context, context.device(0)).bind();
    }
    catch (const Exception& error)
    {
        throwDeviceError(Error::OpenCLInitError,
                         "cannot open OpenCL device '" + device.handle.name() + "': " + error.err);
    }
}

Mat createPinnedMat(Size size, int type)
{
    if (size.width < 0 || size.height < 0)
        CV_Error_(Error::StsBadSize, ("the size is %dx%d; no side may be negative", size.width, size.height));
#ifdef HAVE_OPENCL
    if (!isOpenCLGone() && ocl::useOpenCL() && int64(size.width) * size.height <= INT_MAX)
        return createPinned(ocl::Context::getDefault(), ocl::Queue::getDefault(), size, type);
#endif
    return Mat(size, type);
}

} // namespace cv::xflow
