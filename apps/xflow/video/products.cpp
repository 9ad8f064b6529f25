// SPDX-License-Identifier: Apache-2.0
#include "video/products.hpp"

#include "messages.hpp"
#include "video/tiff_stack.hpp"

#include <opencv2/xflow.hpp>

namespace app {
namespace {

std::vector<std::string> flowFormats()
{
    return {"flo", "npy", "png", "pfm", "flo5", "exr"};
}

} // namespace

Options productOptions()
{
    return {{"--format", "NAME", listNames(flowFormats()) + " (default: flo)"},
            {"--half", "", "store 16-bit floats, in npy"},
            {"--downscale", "N", "store 1/N of each side; vectors stay in the frames' pixels"},
            {"--stack", "", "write one flow.npy in place of a file for each pair"},
            {"--backward", "", "also write the flow from each pair's later frame to its earlier one"},
            {"--occlusions", "", "also write masks, white where the later frame does not show the pixel"},
            {"--stats", "",
             "write motion, cuts and the camera's path to stats.csv; flow files too only with --format"},
            {"--registered", "", "also write the frames, warped onto the reference, to registered.tif"},
            {"--color-video", "", "write a colour-coded video; flow files too only with --format"},
            {"--max-length", "PX", "the length that is fully saturated (default: 1% of the longer side)"}};
}

Products::Products(const Arguments& arguments)
    : hasBackward(arguments.has("--backward")), hasOcclusions(arguments.has("--occlusions")),
      hasStats(arguments.has("--stats")), hasColorVideo(arguments.has("--color-video")),
      isHalf(arguments.has("--half")), isStacked(arguments.has("--stack")),
      hasRegistered(arguments.has("--registered")),
      downscale(parseInteger("--downscale", arguments.get("--downscale", "1"), 1, cv::xflow::MAX_FRAME_SIDE))
{
    const bool needsNpy = isHalf || isStacked;
    if (arguments.has("--format") || needsNpy || hasBackward || !(hasColorVideo || hasStats))
        format = choose(flowFormats(), arguments.get("--format", needsNpy ? "npy" : "flo"), "format");
    if (!format.empty() && !cv::xflow::haveFlowFormat("." + format))
        throw UsageError("this xflow was built without the library that the format " + format + " needs");
    if (needsNpy && format != "npy")
        throw UsageError(std::string(isHalf ? "--half" : "--stack") + " needs the format npy, not " + format);
    if (hasRegistered && (!arguments.has("--reference") || downscale > 1))
        throw UsageError("--registered needs --reference, and does not go with --downscale");
    if (hasRegistered)
        requireStacks();
    if (arguments.has("--max-length"))
    {
        maxLength = parseReal("--max-length", arguments.get("--max-length"));
        if (!hasColorVideo || maxLength <= 0)
            throw UsageError("--max-length must be positive, and goes with --color-video");
    }
}

int Products::streamProducts() const
{
    using cv::xflow::FlowStream;
    return (!format.empty() || hasColorVideo || hasRegistered ? FlowStream::FORWARD : 0) |
           (hasBackward ? FlowStream::BACKWARD : 0) | (hasOcclusions ? FlowStream::OCCLUSIONS : 0) |
           (hasStats ? FlowStream::MOTION | FlowStream::CAMERA : 0);
}

std::vector<Setting> Products::settings() const
{
    const auto flag = [](const char* name, bool isOn) { return Setting{name, isOn ? "1" : "0", "0"}; };
    return {{"format", format.empty() ? "none" : format, "flo"},
            flag("colorVideo", hasColorVideo),
            {"maxLength", cv::format("%.17g", maxLength), "0"},
            flag("half", isHalf),
            {"downscale", std::to_string(downscale), "1"},
            flag("stack", isStacked),
            flag("backward", hasBackward),
            flag("occlusions", hasOcclusions),
            flag("stats", hasStats),
            flag("registered", hasRegistered)};
}

} // namespace app
