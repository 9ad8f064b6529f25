// SPDX-License-Identifier: Apache-2.0
#include "bindings.hpp"

namespace binding {
namespace {

//! Listed once, so that an index keeps its meaning. The GIL is held meanwhile, which keeps out a fork.
const std::vector<xflow::OpenCLDevice>& devices()
{
    // Never destroyed, as the driver may be gone by then.
    static const auto* const all = new std::vector<xflow::OpenCLDevice>(xflow::listOpenCLDevices());
    return *all;
}

//! Name, platform, driver version, whether it is a GPU, and bytes of memory.
auto describeDevices()
{
    std::vector<std::tuple<std::string, std::string, std::string, bool, size_t>> rows;
    for (const xflow::OpenCLDevice& device : devices())
        rows.emplace_back(device.handle.name(), device.platform, device.handle.driverVersion(),
                          device.isGpu(), device.handle.globalMemSize());
    return rows;
}

auto checkDevice()
{
    std::vector<std::tuple<std::string, std::string, double, double>> rows;
    for (const xflow::DeviceCheck& check : xflow::checkDevice())
        rows.emplace_back(check.name, check.problem, check.difference, check.seconds);
    return rows;
}

void setThreads(int count)
{
    // Any count but 0 makes OpenCV wait for its pool's threads, which a forked child does not have.
    cv::setNumThreads(ReleasedGil::wasUsedBeforeFork() ? 0 : count);
}

int getThreads()
{
    // With TBB, OpenCV goes on reporting the size of a pool that it no longer uses.
    return ReleasedGil::wasUsedBeforeFork() ? 1 : cv::getNumThreads();
}

//! A DLPack capsule of the memory as bytes, which keeps it alive.
nb::ndarray<uint8_t, nb::device::cuda> toDlpack(const SharedMemory& self)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    auto* address = reinterpret_cast<uint8_t*>(self.memory->cudaAddress());
    return {address,
            {self.memory->bytes()},
            nb::find(self),
            {},
            nb::dtype<uint8_t>(),
            nb::device::cuda::value,
            self.cudaDevice};
}

} // namespace

void bindDevices(nb::module_& module)
{
    module.attr("BACKEND_AUTO") = static_cast<int>(xflow::BACKEND_AUTO);
    module.attr("BACKEND_CPU") = static_cast<int>(xflow::BACKEND_CPU);
    module.attr("BACKEND_OPENCL") = static_cast<int>(xflow::BACKEND_OPENCL);
    module.def("devices", describeDevices);
    module.def("preferred_device", [] { return xflow::preferredOpenCLDevice(devices()); });
    module.def(
        "use_device", [](int index) { xflow::useOpenCLDevice(devices().at(index)); }, "index"_a);
    module.def("check_device", checkDevice, WithoutGil());
    module.def("get_num_threads", getThreads);
    module.def("set_num_threads", setThreads, "count"_a);
    module.def(
        "pinned_floats",
        [](int rows, int cols) {
            return xflow::createPinnedMat({cols, rows}, CV_32FC1);
        },
        "rows"_a, "cols"_a, WithoutGil());

    module.def(
        "find_cuda_device", [](int cudaDevice) { return xflow::findCudaDevice(devices(), cudaDevice); },
        "cuda_device"_a);
    nb::class_<SharedMemory>(module, "SharedMemory")
        .def(
            "__init__",
            [](SharedMemory* self, int cudaDevice, size_t size) {
                new (self) SharedMemory{xflow::CudaSharedMemory::create(cudaDevice, size), cudaDevice};
            },
            "cuda_device"_a, "size"_a)
        .def("to_dlpack", toDlpack);
}

} // namespace binding
