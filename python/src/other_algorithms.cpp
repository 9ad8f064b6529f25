// SPDX-License-Identifier: Apache-2.0
// Scene flow, SURF and the matcher.
#include "bindings.hpp"

namespace binding {
namespace {

using SceneFlow = Holder<xflow::PDSceneFlow>;
using Surf = Holder<xflow::SURF>;
using Matcher = Holder<xflow::NearestMatcher>;
using TwoMats = std::pair<cv::Mat, cv::Mat>;
using Matches = std::vector<std::vector<cv::DMatch>>;

// Keypoints and matches cross as rows of 32-bit words, which xflow/_features.py views as records.
using KeyPointWords = nb::ndarray<const int32_t, nb::shape<-1, 7>, nb::c_contig, nb::device::cpu>;
static_assert(sizeof(cv::KeyPoint) == 7 * sizeof(int32_t) && sizeof(cv::DMatch) == 4 * sizeof(int32_t));

template <typename Record>
cv::Mat toWords(std::vector<Record>& records)
{
    if (records.empty())
        return cv::Mat1i();
    return cv::Mat(static_cast<int>(records.size()), sizeof(Record) / sizeof(int32_t), CV_32S, records.data())
        .clone();
}

cv::Mat flatten(const Matches& matches)
{
    std::vector<cv::DMatch> all;
    for (const std::vector<cv::DMatch>& ofQuery : matches)
        all.insert(all.end(), ofQuery.begin(), ofQuery.end());
    return toWords(all);
}

TwoMats calc(const SceneFlow& self, const Image& image0, const Image& depth0, const Image& image1,
             const Image& depth1, bool isRgb)
{
    TwoMats results;
    self->calc(toFrame(image0, isRgb), toMat(depth0), toFrame(image1, isRgb), toMat(depth1), results.first,
               results.second);
    return results;
}

std::optional<TwoMats> calcNext(const SceneFlow& self, const Image& image, const Image& depth, bool isRgb)
{
    TwoMats results;
    const bool isReady = self->calcNext(toFrame(image, isRgb), toMat(depth), results.first, results.second);
    return isReady ? std::optional(results) : std::nullopt;
}

auto rigidMotion(const SceneFlow& self, const Image& image0, const Image& depth0, const Image& image1,
                 const Image& depth1, const Image& motion, const std::optional<Image>& mask, bool isRgb)
{
    cv::Mat moving;
    const xflow::RigidMotion rigid =
        self->estimateRigidMotion(toFrame(image0, isRgb), toMat(depth0), toFrame(image1, isRgb),
                                  toMat(depth1), toMat(motion), moving, toMat(mask));
    return std::tuple(cv::Mat(rigid.pose), cv::Mat(rigid.matrix), rigid.inlierShare, moving);
}

cv::Mat detect(const Surf& self, const Image& image, bool isRgb, const std::optional<Image>& mask)
{
    std::vector<cv::KeyPoint> points;
    self->detect(toFrame(image, isRgb), points, toMat(mask));
    return toWords(points);
}

TwoMats describe(const Surf& self, const Image& image, bool isRgb, const std::optional<Image>& mask,
                 const std::optional<KeyPointWords>& given)
{
    std::vector<cv::KeyPoint> points(given ? given->shape(0) : 0);
    if (!points.empty())
        std::memcpy(static_cast<void*>(points.data()), given->data(), given->nbytes());
    cv::Mat descriptors;
    self->detectAndCompute(toFrame(image, isRgb), toMat(mask), points, descriptors, given.has_value());
    return {toWords(points), descriptors.empty() ? cv::Mat(0, self->descriptorSize(), CV_32F) : descriptors};
}

cv::Mat knnMatch(const Matcher& self, const Image& query, const Image& train, int k,
                 const std::optional<Image>& mask)
{
    Matches matches;
    self->knnMatch(toMat(query), toMat(train), matches, k, toMat(mask));
    return flatten(matches);
}

cv::Mat radiusMatch(const Matcher& self, const Image& query, const Image& train, float radius,
                    const std::optional<Image>& mask)
{
    Matches matches;
    self->radiusMatch(toMat(query), toMat(train), matches, radius, toMat(mask));
    return flatten(matches);
}

} // namespace

void bindSceneFlow(nb::module_& module)
{
    bindAlgorithm<xflow::PDSceneFlow>(module, "SceneFlow")
        .def(
            "__init__",
            [](SceneFlow* self, bool isClassic) {
                using Class = xflow::PDSceneFlow;
                new (self) SceneFlow(
                    Class::create(cv::noArray(), isClassic ? Class::PRESET_CLASSIC : Class::PRESET_DEFAULT));
            },
            "is_classic"_a)
        .def(
            "set_camera_matrix",
            [](const SceneFlow& self, const Image& matrix) { self->setCameraMatrix(toMat(matrix)); },
            "matrix"_a)
        .def("camera_matrix", [](const SceneFlow& self) { return self->getCameraMatrix(); })
        .def("calc", calc, "image0"_a, "depth0"_a, "image1"_a, "depth1"_a, "is_rgb"_a, WithoutGil())
        .def("calc_next", calcNext, "image"_a, "depth"_a, "is_rgb"_a, WithoutGil())
        .def("rigid_motion", rigidMotion, "image0"_a, "depth0"_a, "image1"_a, "depth1"_a, "motion"_a,
             "mask"_a.none(), "is_rgb"_a, WithoutGil())
        .def(
            "input_problems",
            [](const SceneFlow& self, const Image& depth) { return self->findInputProblems(toMat(depth)); },
            "depth"_a, WithoutGil())
        .def(
            "collect_garbage", [](const SceneFlow& self) { self->collectGarbage(); }, WithoutGil());
}

void bindFeatures(nb::module_& module)
{
    bindAlgorithm<xflow::SURF>(module, "Surf")
        .def("__init__", [](Surf* self) { new (self) Surf(xflow::SURF::create()); })
        .def("detect", detect, "image"_a, "is_rgb"_a, "mask"_a.none(), WithoutGil())
        .def("describe", describe, "image"_a, "is_rgb"_a, "mask"_a.none(), "given"_a.none(), WithoutGil());

    bindAlgorithm<xflow::NearestMatcher>(module, "Matcher")
        .def(
            "__init__",
            [](Matcher* self, bool isL1) {
                new (self) Matcher(xflow::NearestMatcher::create(isL1 ? cv::NORM_L1 : cv::NORM_L2));
            },
            "is_l1"_a)
        .def("knn_match", knnMatch, "query"_a, "train"_a, "k"_a, "mask"_a.none(), WithoutGil())
        .def("radius_match", radiusMatch, "query"_a, "train"_a, "radius"_a, "mask"_a.none(), WithoutGil());
}

} // namespace binding
