// SPDX-License-Identifier: Apache-2.0
#include "bindings.hpp"

namespace binding {
namespace {

using DenseFlow = Holder<xflow::DenseFlow>;
using Flows = nb::ndarray<float, nb::shape<-1, -1, -1, 2>, nb::c_contig, nb::device::cpu>;
using Mats = std::vector<cv::Mat>;

struct FlowStream
{
    //! The stream waits for the pair under way, and other Python threads should not.
    ~FlowStream()
    {
        const ReleasedGil unlocked;
        stream.reset();
    }

    cv::Ptr<xflow::FlowStream> stream;
};

auto listMethods()
{
    std::vector<std::tuple<std::string, std::vector<std::string>, std::string>> methods;
    for (const xflow::DenseFlowMethod& method : xflow::listDenseFlowMethods())
        methods.emplace_back(method.name, method.presets, method.defaultPreset);
    return methods;
}

cv::Mat calc(const DenseFlow& self, const Image& a, const Image& b, bool isRgb,
             const std::optional<Image>& guess, const std::optional<Image>& mask0,
             const std::optional<Image>& mask1)
{
    cv::Mat flow;
    if (guess)
        toMat(*guess).convertTo(flow, CV_32F);
    self->calcMasked(toFrame(a, isRgb), toFrame(b, isRgb), toMat(mask0), toMat(mask1), flow);
    return flow;
}

std::pair<cv::Mat, cv::Mat> calcBidirectional(const DenseFlow& self, const Image& a, const Image& b,
                                              bool isRgb)
{
    cv::Mat forward, backward;
    self->calcBidirectional(toFrame(a, isRgb), toFrame(b, isRgb), forward, backward);
    return {forward, backward};
}

std::optional<cv::Mat> calcNext(const DenseFlow& self, const Image& frame, bool isRgb)
{
    cv::Mat flow;
    return self->calcNext(toFrame(frame, isRgb), flow) ? std::optional(flow) : std::nullopt;
}

//! Has `run(flows)` write straight into `views`.
template <typename Matrix, typename Run>
void fill(const DenseFlow& self, const std::vector<Matrix>& views, const Run& run)
{
    // Unless what they hold would be taken for guesses.
    const bool isDirect = !self->getUseInitialFlow();
    std::vector<Matrix> flows = isDirect ? views : std::vector<Matrix>(views.size());
    run(flows);
    for (size_t i = 0; !isDirect && i < views.size(); i++)
        flows[i].copyTo(views[i]);
}

Mats viewsOf(const Flows& flows)
{
    const cv::Size size(static_cast<int>(flows.shape(2)), static_cast<int>(flows.shape(1)));
    Mats views(flows.shape(0));
    for (size_t i = 0; i < views.size(); i++)
        views[i] = cv::Mat(size, CV_32FC2, flows.data() + i * size.area() * 2);
    return views;
}

void calcBatch(const DenseFlow& self, const std::vector<Images>& a, const std::vector<Images>& b, bool isRgb,
               const Flows& flows)
{
    fill(self, viewsOf(flows),
         [&](Mats& into) { self->calcBatch(toFrames(a, isRgb), toFrames(b, isRgb), into); });
}

void calcSequence(const DenseFlow& self, const std::vector<Images>& frames, int gap, bool isRgb,
                  const Flows& flows)
{
    fill(self, viewsOf(flows), [&](Mats& into) { self->calcSequence(toFrames(frames, isRgb), into, gap); });
}

Mats calcPairs(const DenseFlow& self, const std::vector<Images>& a, const std::vector<Images>& b, bool isRgb)
{
    Mats flows;
    self->calcBatch(toFrames(a, isRgb), toFrames(b, isRgb), flows);
    return flows;
}

/** Pairs each frame in shared memory with the one `gap` after it, and waits for the flows.

`shape` is (N, H, W, C), in OpenCV's order of colours. Unless `isSequence`, the frames are
the first ones of `gap` pairs and then their second ones.
*/
void calcShared(const DenseFlow& self, const SharedMemory& frames,
                const std::tuple<int, int, int, int>& shape, int depth, int gap, bool isSequence,
                const SharedMemory& flows)
{
    const auto [count, rows, cols, channels] = shape;
    const cv::Size size(cols, rows);
    const std::vector<cv::UMat> inputs = frames.memory->images(count, size, CV_MAKETYPE(depth, channels));
    const std::vector<cv::UMat> views = flows.memory->images(count - gap, size, CV_32FC2);
    try
    {
        fill(self, views, [&](std::vector<cv::UMat>& into) {
            if (into.size() == 1)
                self->calc(inputs.front(), inputs.back(), into.front());
            else if (isSequence)
                self->calcSequence(inputs, into, gap);
            else
                self->calcBatch(std::vector(inputs.begin(), inputs.begin() + gap),
                                std::vector(inputs.begin() + gap, inputs.end()), into);
        });
    }
    catch (...)
    {
        // CUDA is about to have the memory again.
        flows.memory->finish();
        throw;
    }
    flows.memory->finish();
}

auto popProducts(const FlowStream& self, bool wait)
{
    xflow::FlowProducts pair;
    const bool isThere = self.stream->popProducts(pair, wait);
    const auto ifMade = [](const cv::Mat& image) {
        return image.empty() ? std::nullopt : std::optional(image);
    };
    const auto all =
        std::tuple(ifMade(pair.forward), ifMade(pair.backward), ifMade(pair.occlusions),
                   std::tuple(pair.motion.mean, pair.motion.percentile95, pair.motion.validPixels),
                   toTuple(pair.camera));
    return isThere ? std::optional(all) : std::nullopt;
}

void bindStream(nb::module_& module)
{
    nb::class_<FlowStream>(module, "FlowStream")
        .def(
            "__init__",
            [](FlowStream* self, const DenseFlow& method, int gap, int maxPending, bool prefersDevice) {
                new (self) FlowStream{xflow::FlowStream::create(method.object, gap, maxPending)};
                self->stream->setPreferDevice(prefersDevice);
            },
            "method"_a, "gap"_a, "max_pending"_a, "prefers_device"_a)
        .def(
            "push",
            [](const FlowStream& self, const Image& frame, bool isRgb, const std::optional<Image>& mask) {
                self.stream->push(toFrame(frame, isRgb), toMat(mask));
            },
            "frame"_a, "is_rgb"_a, "mask"_a.none(), WithoutGil())
        .def(
            "set_reference",
            [](const FlowStream& self, const Image& frame, bool isRgb, const std::optional<Image>& mask) {
                self.stream->setReference(toFrame(frame, isRgb), toMat(mask));
            },
            "frame"_a, "is_rgb"_a, "mask"_a.none(), WithoutGil())
        .def(
            "pop",
            [](const FlowStream& self, bool wait) {
                cv::Mat flow;
                return self.stream->pop(flow, wait) ? std::optional(flow) : std::nullopt;
            },
            "wait"_a, WithoutGil())
        .def(
            "set_products",
            [](const FlowStream& self, int products, int downscale) {
                self.stream->setProducts(products, downscale);
            },
            "products"_a, "downscale"_a, WithoutGil())
        .def("pop_products", popProducts, "wait"_a, WithoutGil())
        .def(
            "finish", [](const FlowStream& self) { self.stream->finish(); }, WithoutGil())
        .def(
            "restart", [](const FlowStream& self) { self.stream->restart(); }, WithoutGil());
}

} // namespace

void bindDenseFlow(nb::module_& module)
{
    module.def("methods", listMethods);
    bindAlgorithm<xflow::DenseFlow>(module, "DenseFlow")
        .def(
            "__init__",
            [](DenseFlow* self, const std::string& method, const std::string& preset) {
                new (self) DenseFlow(xflow::createDenseFlow(method, preset));
            },
            "method"_a, "preset"_a)
        .def("calc", calc, "a"_a, "b"_a, "is_rgb"_a, "guess"_a.none(), "mask0"_a.none(), "mask1"_a.none(),
             WithoutGil())
        .def("calc_bidirectional", calcBidirectional, "a"_a, "b"_a, "is_rgb"_a, WithoutGil())
        .def("calc_next", calcNext, "frame"_a, "is_rgb"_a, WithoutGil())
        .def("calc_batch", calcBatch, "a"_a, "b"_a, "is_rgb"_a, "flows"_a.noconvert(), WithoutGil())
        .def("calc_sequence", calcSequence, "frames"_a, "gap"_a, "is_rgb"_a, "flows"_a.noconvert(),
             WithoutGil())
        .def("calc_pairs", calcPairs, "a"_a, "b"_a, "is_rgb"_a, WithoutGil())
        .def("calc_shared", calcShared, "frames"_a, "shape"_a, "depth"_a, "gap"_a, "is_sequence"_a, "flows"_a,
             WithoutGil())
        .def(
            "collect_garbage", [](const DenseFlow& self) { self->collectGarbage(); }, WithoutGil());
    bindStream(module);
}

} // namespace binding
