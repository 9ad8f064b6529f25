// SPDX-License-Identifier: Apache-2.0
#include "methods.hpp"

#include "messages.hpp"
#include "settings.hpp"

namespace app {
namespace {

using cv::xflow::DenseFlow;
using cv::xflow::DISFlow;
using cv::xflow::HornSchunckFlow;
using cv::xflow::TVL1Flow;

struct Preset
{
    const char* name;
    int value;
};

struct Method
{
    const char* name;
    cv::Ptr<DenseFlow> (*create)(int preset);
    const char* defaultPreset;
    std::vector<Preset> presets;
};

template <typename Class>
cv::Ptr<DenseFlow> create(int preset)
{
    return Class::create(preset);
}

//! The first is the default.
const std::vector<Method>& methods()
{
    static const std::vector<Method> table = {
        {"dis",
         create<DISFlow>,
         "fast",
         {{"ultrafast", DISFlow::PRESET_ULTRAFAST},
          {"fast", DISFlow::PRESET_FAST},
          {"medium", DISFlow::PRESET_MEDIUM}}},
        {"tvl1",
         create<TVL1Flow>,
         "default",
         {{"default", TVL1Flow::PRESET_DEFAULT},
          {"classic", TVL1Flow::PRESET_CLASSIC},
          {"denseflow", TVL1Flow::PRESET_DENSEFLOW}}},
        {"hs",
         create<HornSchunckFlow>,
         "default",
         {{"default", HornSchunckFlow::PRESET_DEFAULT}, {"classic", HornSchunckFlow::PRESET_CLASSIC}}},
    };
    return table;
}

} // namespace

Options methodOptions()
{
    std::string presets;
    for (const Method& method : methods())
        presets += cv::format("%sfor %s: %s (default: %s)", presets.empty() ? "" : "; ", method.name,
                              listNames(method.presets).c_str(), method.defaultPreset);
    return {{"--method", "NAME", listNames(methods()) + " (default: " + methods().front().name + ")"},
            {"--preset", "NAME", presets},
            {"--set", "NAME=VALUE", "change one of the preset's settings, such as patchSize=12; repeatable",
             "", true}};
}

cv::Ptr<DenseFlow> createMethod(const Arguments& arguments)
{
    const Method& method = choose(methods(), arguments.get("--method", methods().front().name), "method");
    const Preset& preset = choose(method.presets, arguments.get("--preset", method.defaultPreset), "preset");
    cv::Ptr<DenseFlow> algorithm = method.create(preset.value);
    applySettings(*algorithm, arguments.all("--set"));
    return algorithm;
}

} // namespace app
