// SPDX-License-Identifier: Apache-2.0
// Corners, Lucas-Kanade, the point tracker and the camera's motion.
#include "bindings.hpp"

namespace binding {
namespace {

using Corners = Holder<xflow::CornerDetector>;
using LucasKanade = Holder<xflow::PyrLKFlow>;
using Tracker = Holder<xflow::PointTracker>;

std::pair<cv::Mat, cv::Mat> detect(const Corners& self, const Image& image, bool isRgb,
                                   const std::optional<Image>& mask)
{
    cv::Mat points, quality;
    self->detect(toFrame(image, isRgb), points, toMat(mask), quality);
    return {points, quality};
}

auto follow(const LucasKanade& self, const Image& a, const Image& b, bool isRgb, const Image& points,
            const Image& start)
{
    cv::Mat ends = toMat(start).clone(), status, errors;
    self->calc(toFrame(a, isRgb), toFrame(b, isRgb), toMat(points), ends, status, errors);
    return std::tuple(ends, status, errors);
}

std::pair<cv::Mat, cv::Mat> track(const Tracker& self, const Image& frame, bool isRgb,
                                  const std::optional<Image>& mask)
{
    cv::Mat points, ids;
    self->track(toFrame(frame, isRgb), points, ids, toMat(mask));
    return {points, ids};
}

template <typename Class>
auto bindCreated(nb::module_& module, const char* name)
{
    return bindAlgorithm<Class>(module, name)
        .def("__init__", [](Holder<Class>* self) { new (self) Holder<Class>(Class::create()); })
        .def(
            "collect_garbage", [](const Holder<Class>& self) { self->collectGarbage(); }, WithoutGil());
}

} // namespace

void bindTracking(nb::module_& module)
{
    bindCreated<xflow::CornerDetector>(module, "CornerDetector")
        .def("detect", detect, "image"_a, "is_rgb"_a, "mask"_a.none(), WithoutGil());
    bindCreated<xflow::PyrLKFlow>(module, "PyrLKFlow")
        .def("calc", follow, "a"_a, "b"_a, "is_rgb"_a, "points"_a, "start"_a, WithoutGil());
    bindCreated<xflow::PointTracker>(module, "PointTracker")
        .def("track", track, "frame"_a, "is_rgb"_a, "mask"_a.none(), WithoutGil());
    module.def(
        "global_motion",
        [](const Image& flow, int model, const std::optional<Image>& mask) {
            const xflow::GlobalMotion motion = xflow::estimateGlobalMotion(toMat(flow), model, toMat(mask));
            return std::pair(cv::Mat(motion.matrix), motion.inlierShare);
        },
        "flow"_a, "model"_a, "mask"_a.none(), WithoutGil());
    module.def(
        "camera_motion",
        [](const Image& a, const Image& b, const Image& flow, bool isRgb) {
            return toTuple(xflow::measureCameraMotion(toFrame(a, isRgb), toFrame(b, isRgb), toMat(flow)));
        },
        "a"_a, "b"_a, "flow"_a, "is_rgb"_a, WithoutGil());
}

} // namespace binding
