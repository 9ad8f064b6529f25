// SPDX-License-Identifier: Apache-2.0
#include "png_kind.hpp"

#include "inputs.hpp"
#include "messages.hpp"

#include <algorithm>

namespace app {
namespace {

std::vector<Named<int>> kinds()
{
    return {{"kitti", cv::xflow::FLOW_PNG_KITTI},
            {"tartanair", cv::xflow::FLOW_PNG_TARTANAIR},
            {"vkitti", cv::xflow::FLOW_PNG_VKITTI},
            {"dsec", cv::xflow::FLOW_PNG_DSEC}};
}

int parseKind(const std::string& name)
{
    return choose(kinds(), name, "--png-kind").value;
}

} // namespace

Options pngKindOptions(const std::string& what)
{
    return {{"--png-kind", "KIND", listNames(kinds()) + ": the encoding of " + what}};
}

std::vector<int> pngKindsOf(const Arguments& arguments, const std::vector<std::string>& paths)
{
    std::vector<int> chosen(paths.size(), cv::xflow::FLOW_PNG_UNSTATED);
    if (!arguments.has("--png-kind"))
        return chosen;
    const std::string text = arguments.get("--png-kind");
    const size_t comma = paths.size() == 2 ? text.find(',') : std::string::npos;
    chosen.front() = parseKind(text.substr(0, comma));
    chosen.back() = parseKind(comma == std::string::npos ? text : text.substr(comma + 1));

    const auto pngs = std::count_if(paths.begin(), paths.end(),
                                    [](const std::string& path) { return hasExtension(path, ".png"); });
    if (pngs == 0 && text != "kitti")
        throw UsageError("--png-kind is for a flow that is read from a PNG, and there is none; xflow writes "
                         "only the kind kitti");
    if (pngs == 2 && comma == std::string::npos && text != "kitti" && paths[0] != paths[1])
        report("warning: both files are read as " + text +
               "; if xflow wrote the estimate, give --png-kind kitti," + text +
               ", and otherwise name the kind twice");
    return chosen;
}

} // namespace app
