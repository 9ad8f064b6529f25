// SPDX-License-Identifier: Apache-2.0
#include "hardware.hpp"

#include "messages.hpp"

#include <algorithm>

namespace app {
namespace {

using cv::xflow::Backend;

struct NamedBackend
{
    const char* name;
    Backend value;
};

std::vector<NamedBackend> backends()
{
    return {{"auto", cv::xflow::BACKEND_AUTO},
            {"cpu", cv::xflow::BACKEND_CPU},
            {"opencl", cv::xflow::BACKEND_OPENCL}};
}

//! cv::ocl::haveOpenCL() does not tell this from a missing driver.
bool isBuiltWithOpenCL()
{
    const std::string& summary = cv::getBuildInformation();
    const size_t line = summary.find(" OpenCL:");
    return line != std::string::npos && summary.find("YES", line) < summary.find('\n', line);
}

//! Whether it bound the device, which it does only for a GPU that opens.
bool bindIfGpu(const Device& device, bool wasNamed)
{
    try
    {
        if (device.isGpu())
            useDevice(device);
        else if (wasNamed)
            report(quote(device.handle.name()) + " is not a GPU, so it is used only with --backend opencl");
        return device.isGpu();
    }
    catch (const std::runtime_error& error)
    {
        report(causeOf(error) + "; using the CPU");
        return false;
    }
}

Backend useCpu()
{
    // Or the first UMat would open OpenCV's default device.
    cv::ocl::setUseOpenCL(false);
    return cv::xflow::BACKEND_CPU;
}

} // namespace

std::vector<Device> listDevices()
{
    std::vector<cv::ocl::PlatformInfo> platforms;
    if (cv::ocl::haveOpenCL())
        cv::ocl::getPlatfomsInfo(platforms);

    std::vector<Device> devices;
    for (const cv::ocl::PlatformInfo& platform : platforms)
        for (int i = 0; i < platform.deviceNumber(); i++)
        {
            devices.push_back({cv::ocl::Device(), platform.name()});
            platform.getDevice(devices.back().handle, i);
        }
    return devices;
}

std::string describeNoDevice()
{
    return std::string("there is no OpenCL device, as ") +
           (isBuiltWithOpenCL() ? "no driver offers one" : "this OpenCV was built without OpenCL");
}

const Device* preferredDevice(const std::vector<Device>& devices)
{
    const auto rank = [](const Device& device) {
        return !device.isGpu() ? 0 : device.handle.hostUnifiedMemory() ? 1 : 2;
    };
    const auto best = std::max_element(devices.begin(), devices.end(),
                                       [&](const Device& a, const Device& b) { return rank(a) < rank(b); });
    return best == devices.end() ? nullptr : &*best;
}

const Device* chosenDevice(const std::vector<Device>& devices, const Arguments& arguments)
{
    if (!arguments.has("--device"))
        return preferredDevice(devices);
    const std::string text = arguments.get("--device");
    const int index = parseInteger("--device", text);
    if (index < 0 || index >= static_cast<int>(devices.size()))
        throw UsageError("there is no OpenCL device " + text + "; 'xflow devices' lists them");
    return &devices[index];
}

// OpenCV's own choice follows OPENCV_OPENCL_DEVICE, which skips CPU devices and counts only to 9.
void useDevice(const Device& device)
{
    try
    {
        const cv::ocl::Context context = cv::ocl::Context::fromDevice(device.handle);
        cv::ocl::OpenCLExecutionContext::create(context, context.device(0)).bind();
    }
    catch (const cv::Exception& error)
    {
        throw std::runtime_error("cannot open OpenCL device " + quote(device.handle.name()) + ": " +
                                 causeOf(error));
    }
}

Options hardwareOptions()
{
    return {{"--backend", "NAME", listNames(backends()) + " (default: auto, which is a GPU if there is one)"},
            {"--device", "N", "an OpenCL device, by its index in 'xflow devices'"},
            {"--threads", "N", "the most CPU threads to use (default: one per core)"}};
}

Backend selectHardware(const Arguments& arguments)
{
    if (arguments.has("--threads"))
    {
        // TBB prints a warning when asked for more threads than there are cores.
        const int threads = parseInteger("--threads", arguments.get("--threads"), 1, INT_MAX);
        cv::setNumThreads(std::min(threads, cv::getNumberOfCPUs()));
    }

    const Backend backend = choose(backends(), arguments.get("--backend", "auto"), "backend").value;
    const bool isNamed = arguments.has("--device");
    if (backend == cv::xflow::BACKEND_CPU)
    {
        if (isNamed)
            throw UsageError("--device names an OpenCL device, so it does not go with --backend cpu");
        return useCpu();
    }

    const std::vector<Device> devices = listDevices();
    const Device* device = chosenDevice(devices, arguments);
    if (backend == cv::xflow::BACKEND_AUTO)
        return device && bindIfGpu(*device, isNamed) ? backend : useCpu();
    if (!device)
        throw std::runtime_error(describeNoDevice() + "; use --backend cpu");
    useDevice(*device);
    return backend;
}

std::string describeBackend(Backend backend)
{
    if (backend == cv::xflow::BACKEND_OPENCL)
        return "opencl (" + cv::ocl::Device::getDefault().name() + ")";
    const int threads = cv::getNumThreads();
    return cv::format("cpu (%d thread%s)", threads, threads == 1 ? "" : "s");
}

} // namespace app
