// SPDX-License-Identifier: Apache-2.0
#include "hardware.hpp"

#include "messages.hpp"

#include <algorithm>

namespace app {
namespace {

using cv::xflow::Backend;

std::vector<Named<Backend>> backends()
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
            cv::xflow::useOpenCLDevice(device);
        else if (wasNamed)
            report(quote(device.handle.name()) + " is not a GPU, so it is used only with --backend opencl");
        return device.isGpu();
    }
    catch (const cv::xflow::DeviceError& error)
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

std::string describeNoDevice()
{
    return std::string("there is no OpenCL device, as ") +
           (isBuiltWithOpenCL() ? "no driver offers one" : "this OpenCV was built without OpenCL");
}

const Device* preferredDevice(const std::vector<Device>& devices)
{
    return devices.empty() ? nullptr : &devices[cv::xflow::preferredOpenCLDevice(devices)];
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

    const std::vector<Device> devices = cv::xflow::listOpenCLDevices();
    const Device* device = chosenDevice(devices, arguments);
    if (backend == cv::xflow::BACKEND_AUTO)
        return device && bindIfGpu(*device, isNamed) ? backend : useCpu();
    if (!device)
        throw std::runtime_error(describeNoDevice() + "; use --backend cpu");
    cv::xflow::useOpenCLDevice(*device);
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
