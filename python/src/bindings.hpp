// SPDX-License-Identifier: Apache-2.0
// The module xflow._core. It only carries calls across; the files in python/xflow make the public interface.

#ifndef XFLOW_PYTHON_BINDINGS_HPP
#define XFLOW_PYTHON_BINDINGS_HPP

#include "arrays.hpp"
#include "gil.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <opencv2/xflow.hpp>

namespace binding {

namespace xflow = cv::xflow;
using namespace nb::literals;

using WithoutGil = nb::call_guard<ReleasedGil>;

//! nanobind cannot hold OpenCV's classes itself, as some have virtual bases.
struct Algorithm
{
    cv::Ptr<cv::Algorithm> base;
};

template <typename Class>
struct Holder : Algorithm
{
    explicit Holder(const cv::Ptr<Class>& created) : Algorithm{created}, object(created) {}
    Class* operator->() const { return object.get(); }

    cv::Ptr<Class> object;
};

template <typename Class>
nb::class_<Holder<Class>, Algorithm> bindAlgorithm(nb::module_& module, const char* name)
{
    return nb::class_<Holder<Class>, Algorithm>(module, name)
        .def("last_backend", [](const Holder<Class>& self) -> int { return self->getLastBackend(); });
}

//! Memory that is shared with CUDA, and CUDA's number for its GPU.
struct SharedMemory
{
    cv::Ptr<xflow::CudaSharedMemory> memory;
    int cudaDevice;
};

inline cv::Mat toMat(const std::optional<Image>& image)
{
    return image ? toMat(*image) : cv::Mat();
}

//! A path comes as bytes, since it need not be valid UTF-8.
inline std::string toString(const nb::bytes& bytes)
{
    return {bytes.c_str(), bytes.size()};
}

inline auto toTuple(const xflow::CameraMotion& motion)
{
    return std::tuple(cv::Mat(motion.camera.matrix), motion.camera.inlierShare, motion.objectMotion,
                      motion.isCut);
}

void bindDevices(nb::module_& module);
void bindDenseFlow(nb::module_& module);
void bindSceneFlow(nb::module_& module);
void bindFeatures(nb::module_& module);
void bindTracking(nb::module_& module);
void bindFiles(nb::module_& module);
void bindTools(nb::module_& module);

} // namespace binding

#endif
