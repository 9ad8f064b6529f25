// SPDX-License-Identifier: Apache-2.0
#include "methods.hpp"

#include "inputs.hpp"
#include "messages.hpp"
#include "settings.hpp"

#include <algorithm>

namespace app {
namespace {

using cv::xflow::DenseFlow;
using cv::xflow::DenseFlowMethod;
using cv::xflow::PDSceneFlow;

using Preset = Named<int>;

//! The first is the default.
std::vector<Preset> scenePresets()
{
    return {{"default", PDSceneFlow::PRESET_DEFAULT}, {"classic", PDSceneFlow::PRESET_CLASSIC}};
}

cv::Matx33d parseIntrinsics(const std::string& text)
{
    if (std::count(text.begin(), text.end(), ',') != 3)
        throw UsageError("--intrinsics is " + quote(text) + ", but must be four numbers: fx,fy,cx,cy");
    const char* const names[] = {"fx", "fy", "cx", "cy"};
    cv::Vec4d values;
    size_t start = 0;
    for (int i = 0; i < 4; i++)
    {
        const std::string name = cv::format("%s in --intrinsics", names[i]);
        const std::string word = text.substr(start, text.find(',', start) - start);
        values[i] = parseReal(name, word);
        if (i < 2 && values[i] <= 0)
            throw UsageError(
                cv::format("%s is %g, but a focal length must be positive", name.c_str(), values[i]));
        start += word.size() + 1;
    }
    return {values[0], 0, values[2], 0, values[1], values[3], 0, 0, 1};
}

double parseDepthScale(const std::string& text)
{
    const double scale = parseReal("--depth-scale", text);
    if (scale >= 1)
        return scale;
    // Open3D takes units per metre and RealSense gives metres per unit, both as the "depth scale".
    throw UsageError("--depth-scale is " + text + ", but must be units per metre, at least 1" +
                     (scale > 0 ? cv::format("; did you mean %g?", 1 / scale) : ""));
}

cv::Ptr<DenseFlow> createPreset(const Arguments& arguments, bool isOfVersion1)
{
    const std::vector<DenseFlowMethod> methods = cv::xflow::listDenseFlowMethods();
    const DenseFlowMethod& method =
        choose(methods, arguments.get("--method", methods.front().name), "method");
    const std::string wanted = arguments.get("--preset", method.defaultPreset);
    for (const std::string& preset : method.presets)
        if (wanted == preset + "-1.0")
            return cv::xflow::createDenseFlow(method.name, wanted);
    return cv::xflow::createDenseFlow(method.name, choose(method.presets, wanted, "preset") +
                                                       (isOfVersion1 ? "-1.0" : ""));
}

cv::Ptr<DenseFlow> withSettings(cv::Ptr<DenseFlow> preset, const Arguments& arguments)
{
    applySettings(*preset, arguments.all("--set"));
    return preset;
}

} // namespace

Options methodOptions()
{
    const std::vector<DenseFlowMethod> methods = cv::xflow::listDenseFlowMethods();
    std::string presets;
    for (const DenseFlowMethod& method : methods)
        presets += cv::format("%sfor %s: %s (default: %s)", presets.empty() ? "" : "; ", method.name.c_str(),
                              listNames(method.presets).c_str(), method.defaultPreset.c_str());
    return {{"--method", "NAME", listNames(methods) + " (default: " + methods.front().name + ")"},
            {"--preset", "NAME", presets + "; NAME-1.0 is as version 1.0 had it"},
            {"--set", "NAME=VALUE", "change one of the preset's settings, such as patchSize=12; repeatable",
             "", true}};
}

cv::Ptr<DenseFlow> createMethod(const Arguments& arguments)
{
    return withSettings(createPreset(arguments, false), arguments);
}

cv::Ptr<DenseFlow> createMethodOfVersion1(const Arguments& arguments)
{
    return withSettings(createPreset(arguments, true), arguments);
}

cv::Ptr<DenseFlow> createPresetOfVersion1(const Arguments& arguments)
{
    return createPreset(arguments, true);
}

FrameCheck checkMethod(const Arguments& arguments)
{
    const cv::Ptr<DenseFlow> method = createMethod(arguments);
    const cv::Vec2d range = method->getInputRange();
    const bool takesUnitFloats =
        arguments.get("--method") == "tvl1" && range[0] == range[1] &&
        cv::xflow::getSetting(*method, "scheme") != cv::xflow::TVL1Flow::PRESET_DEFAULT;
    return [takesUnitFloats](const cv::Mat& frame) {
        if (takesUnitFloats)
            requireUnitFloats(frame, "state their range, as in --set inputBlack=0 --set inputWhite=255");
    };
}

Options sceneMethodOptions()
{
    return {
        {"--intrinsics", "LIST", "fx,fy,cx,cy: the focal lengths and the principal point, in pixels"},
        {"--depth-scale", "N", "units of 16-bit depth in a metre, such as 1000; float depth is in metres"},
        {"--max-depth", "METRES", "take depth beyond this as missing"},
        {"--preset", "NAME", listNames(scenePresets()) + " (the published schedule)"},
        {"--set", "NAME=VALUE", "change one of the preset's settings, such as mu=50; repeatable", "", true}};
}

cv::Ptr<PDSceneFlow> createSceneMethod(const Arguments& arguments)
{
    const std::vector<Preset> presets = scenePresets();
    const Preset& preset = choose(presets, arguments.get("--preset", presets.front().name), "preset");
    try
    {
        cv::Ptr<PDSceneFlow> algorithm =
            PDSceneFlow::create(parseIntrinsics(arguments.require("--intrinsics")), preset.value);
        if (arguments.has("--depth-scale"))
            algorithm->setDepthScale(parseDepthScale(arguments.get("--depth-scale")));
        if (arguments.has("--max-depth"))
            algorithm->setMaxDepth(parseReal("--max-depth", arguments.get("--max-depth")));
        applySettings(*algorithm, arguments.all("--set"));
        return algorithm;
    }
    catch (const cv::Exception& error)
    {
        throw UsageError(causeOf(error));
    }
}

} // namespace app
