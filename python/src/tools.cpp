// SPDX-License-Identifier: Apache-2.0
// Flow files and flow tools.
#include "bindings.hpp"

#include <opencv2/imgproc.hpp>

namespace binding {
namespace {

//! The field and its warning. That may hold the path, which need not be UTF-8.
std::pair<cv::Mat, nb::bytes> readField(const nb::bytes& path, int channels, int pngKind)
{
    const std::string name = toString(path);
    std::string warning;
    cv::Mat field;
    {
        const ReleasedGil unlocked;
        field = xflow::readField(name, channels, pngKind, warning);
    }
    return {field, nb::bytes(warning.data(), warning.size())};
}

std::pair<cv::Mat, std::string> decodeField(const std::string& extension, const Image& data, int channels,
                                            int pngKind)
{
    std::pair<cv::Mat, std::string> result;
    result.first = xflow::decodeField(extension, toMat(data), channels, pngKind, result.second);
    return result;
}

//! toMat() widens half floats, which only .npy can hold. `name` ends with the format.
cv::Mat toStored(const Image& field, const std::string& name)
{
    cv::Mat stored = toMat(field);
    if (field.itemsize() == 2 && name.size() >= 3 && cv::toLowerCase(name.substr(name.size() - 3)) == "npy")
        stored.convertTo(stored, CV_16F);
    return stored;
}

void writeField(const nb::bytes& path, const Image& field)
{
    const std::string name = toString(path);
    const ReleasedGil unlocked;
    xflow::writeFlow(name, toStored(field, name));
}

nb::bytes encodeField(const std::string& extension, const Image& field)
{
    std::vector<uchar> bytes;
    {
        const ReleasedGil unlocked;
        xflow::encodeFlow(extension, toStored(field, extension), bytes);
    }
    return nb::bytes(bytes.data(), bytes.size());
}

cv::Mat inOrder(cv::Mat picture, bool isRgb)
{
    if (isRgb)
        cv::cvtColor(picture, picture, cv::COLOR_BGR2RGB);
    return picture;
}

cv::Mat flowToColor(const Image& flow, double maxLength, bool hasKey, bool isRgb)
{
    cv::Mat picture;
    (hasKey ? xflow::plotFlowColors : xflow::flowToColor)(toMat(flow), picture, maxLength);
    return inOrder(picture, isRgb);
}

cv::Mat plotArrows(const Image& flow, const std::optional<Image>& background, int spacing, double scale,
                   bool isRgb)
{
    cv::Mat picture;
    xflow::plotFlowArrows(toMat(flow), background ? toFrame(*background, isRgb) : cv::Mat(), picture, spacing,
                          scale);
    return inOrder(picture, isRgb);
}

cv::Mat warp(const Image& image, const Image& flow, int interpolation, int border, double borderValue)
{
    cv::Mat warped;
    xflow::warpByFlow(toMat(image), toMat(flow), warped, interpolation, border, cv::Scalar::all(borderValue));
    return warped;
}

//! For a tool that makes one image of a flow and some numbers.
template <auto TOOL, typename... Numbers>
cv::Mat ofFlow(const Image& flow, Numbers... numbers)
{
    cv::Mat result;
    TOOL(toMat(flow), result, numbers...);
    return result;
}

cv::Mat composeFlow(const Image& first, const Image& second)
{
    cv::Mat composed;
    xflow::composeFlow(toMat(first), toMat(second), composed);
    return composed;
}

cv::Mat resizeFlow(const Image& flow, int rows, int cols)
{
    return ofFlow<xflow::resizeFlow>(flow, cv::Size(cols, rows));
}

std::pair<cv::Mat, cv::Mat> findOcclusions(const Image& forward, const Image& backward)
{
    cv::Mat mask, confidence;
    xflow::findOcclusions(toMat(forward), toMat(backward), mask, confidence);
    return {mask, confidence};
}

cv::Mat estimateError(const Image& a, const Image& b, const Image& forward, const Image& backward, bool isRgb)
{
    cv::Mat error;
    xflow::estimateError(toFrame(a, isRgb), toFrame(b, isRgb), toMat(forward), toMat(backward), error);
    return error;
}

auto measureMotion(const Image& flow)
{
    const xflow::MotionStats stats = xflow::measureMotion(toMat(flow));
    return std::tuple(stats.mean, stats.percentile95, stats.validPixels);
}

auto evaluateFlow(const Image& estimate, const Image& truth, const std::optional<Image>& mask)
{
    const xflow::FlowError error = xflow::evaluateFlow(toMat(estimate), toMat(truth), toMat(mask));
    return std::tuple(error.epe, error.aae, error.flAll, error.validPixels, error.missingPixels);
}

cv::Mat nearestTruth(const Image& estimate, const Image& truth)
{
    cv::Mat chosen;
    xflow::chooseNearestTruth(toMat(estimate), toMat(truth), chosen);
    return chosen;
}

auto evaluateSceneFlow(const Image& estimate, const Image& truth, const std::optional<Image>& mask)
{
    const xflow::SceneFlowError error = xflow::evaluateSceneFlow(toMat(estimate), toMat(truth), toMat(mask));
    return std::tuple(error.epe, error.rmse, error.trueLength, error.validPixels, error.missingPixels);
}

} // namespace

void bindFiles(nb::module_& module)
{
    module.def(
        "fit_flow_to_kitti",
        [](const Image& flow) {
            cv::Mat fitted;
            toMat(flow).convertTo(fitted, CV_32F);
            xflow::fitFlowToKitti(fitted);
            return fitted;
        },
        "flow"_a, WithoutGil());
    module.def("read_field", readField, "path"_a, "channels"_a, "png_kind"_a);
    module.def("write_field", writeField, "path"_a, "field"_a);
    module.def("encode_field", encodeField, "extension"_a, "field"_a);
    module.def("decode_field", decodeField, "extension"_a, "data"_a, "channels"_a, "png_kind"_a,
               WithoutGil());
    module.def("have_flow_format", xflow::haveFlowFormat, "extension"_a, "channels"_a);
}

void bindTools(nb::module_& module)
{
    module.def("flow_to_color", flowToColor, "flow"_a, "max_length"_a, "has_key"_a, "is_rgb"_a, WithoutGil());
    module.def("flow_to_arrows", plotArrows, "flow"_a, "background"_a.none(), "spacing"_a, "scale"_a,
               "is_rgb"_a, WithoutGil());
    module.def("warp", warp, "image"_a, "flow"_a, "interpolation"_a, "border"_a, "border_value"_a,
               WithoutGil());
    module.def("compose_flow", composeFlow, "first"_a, "second"_a, WithoutGil());
    module.def("resize_flow", resizeFlow, "flow"_a, "rows"_a, "cols"_a, WithoutGil());
    module.def("invert_flow", ofFlow<xflow::invertFlow>, "flow"_a, WithoutGil());
    module.def("divergence", ofFlow<xflow::flowDivergence, int>, "flow"_a, "radius"_a, WithoutGil());
    module.def("curl", ofFlow<xflow::flowCurl, int>, "flow"_a, "radius"_a, WithoutGil());
    module.def("strain", ofFlow<xflow::flowStrain, int, int>, "flow"_a, "radius"_a, "measure"_a,
               WithoutGil());
    module.def("find_occlusions", findOcclusions, "forward"_a, "backward"_a, WithoutGil());
    module.def("estimate_error", estimateError, "a"_a, "b"_a, "forward"_a, "backward"_a, "is_rgb"_a,
               WithoutGil());
    module.def("downscale_flow", ofFlow<xflow::downscaleFlow, int>, "flow"_a, "factor"_a, WithoutGil());
    module.def("measure_motion", measureMotion, "flow"_a, WithoutGil());
    module.def("evaluate_flow", evaluateFlow, "estimate"_a, "truth"_a, "mask"_a.none(), WithoutGil());
    module.def("nearest_truth", nearestTruth, "estimate"_a, "truth"_a, WithoutGil());
    module.def("evaluate_scene_flow", evaluateSceneFlow, "estimate"_a, "truth"_a, "mask"_a.none(),
               WithoutGil());
}

} // namespace binding
