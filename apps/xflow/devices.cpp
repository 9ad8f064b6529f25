// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "hardware.hpp"
#include "messages.hpp"

#include <cstdio>

namespace app {
namespace {

const char* kindOf(const Device& device)
{
    return device.isGpu() ? "GPU" : device.handle.type() & cv::ocl::Device::TYPE_CPU ? "CPU" : "other";
}

void printList(const std::vector<Device>& devices)
{
    for (size_t i = 0; i < devices.size(); i++)
        std::printf("%zu  %s  %s  (%s, %zu MiB)\n", i, kindOf(devices[i]), devices[i].handle.name().c_str(),
                    devices[i].platform.c_str(), devices[i].handle.globalMemSize() >> 20);
    std::fflush(stdout);

    const Device* preferred = preferredDevice(devices);
    if (!preferred)
        report(describeNoDevice() + ", so everything runs on the CPU");
    else if (preferred->isGpu())
        report(cv::format("--backend auto takes device %td", preferred - devices.data()));
    else
        report("there is no GPU, so OpenCL is used only with --backend opencl");
}

void printIdentity(const Device& device)
{
    const cv::ocl::Device& handle = device.handle;
    std::printf("xflow     %s (OpenCV %s)\n", XFLOW_VERSION, cv::getVersionString().c_str());
    std::printf("device    %s (%s, %s)\n", handle.name().c_str(), kindOf(device),
                handle.vendorName().c_str());
    std::printf("platform  %s, %s\n", device.platform.c_str(), handle.version().c_str());
    std::printf("driver    %s\n", handle.driverVersion().c_str());
    std::printf("limits    %d compute units, %zu work-items a group, %zu KiB local, %zu MiB global\n\n",
                handle.maxComputeUnits(), handle.maxWorkGroupSize(), handle.localMemSize() >> 10,
                handle.globalMemSize() >> 20);
    // A bad driver may crash in the check, and the report still needs these lines.
    std::fflush(stdout);
}

void printCheck(const Device* device)
{
    if (!device)
        throw std::runtime_error(describeNoDevice());
    printIdentity(*device);
    cv::xflow::useOpenCLDevice(*device);
    const std::vector<cv::xflow::DeviceCheck> checks = cv::xflow::checkDevice();
    int failures = 0;
    std::printf("%-18s %-6s %10s %9s\n", "check", "result", "difference", "ms");
    for (const cv::xflow::DeviceCheck& check : checks)
    {
        std::printf("%-18s %-6s %10.2g %9.1f\n", check.name.c_str(), check.problem.empty() ? "ok" : "FAILED",
                    check.difference, check.seconds * 1000);
        if (!check.problem.empty())
            std::printf("    %s\n", check.problem.c_str());
        failures += check.problem.empty() ? 0 : 1;
    }
    std::fflush(stdout);
    if (failures > 0)
        throw std::runtime_error(cv::format("the device failed %d of %zu checks", failures, checks.size()));
}

void run(const Arguments& arguments)
{
    arguments.operands({});
    if (arguments.has("--check"))
        printCheck(chosenDevice(cv::xflow::listOpenCLDevices(), arguments));
    else if (arguments.has("--device"))
        throw UsageError("--device goes with --check");
    else
        printList(cv::xflow::listOpenCLDevices());
}

} // namespace

Command devicesCommand()
{
    return {"devices",
            "",
            "List the OpenCL devices, with the index that --device takes.",
            {{"--check", "", "compare every algorithm on one device with the CPU, and print a report"},
             {"--device", "N", "the device to check (default: the one that --backend opencl takes)"}},
            run};
}

} // namespace app
