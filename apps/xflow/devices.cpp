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

void run(const Arguments& arguments)
{
    arguments.operands({});
    const std::vector<Device> devices = listDevices();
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

} // namespace

Command devicesCommand()
{
    return {"devices", "", "List the OpenCL devices, with the index that --device takes.", {}, run};
}

} // namespace app
