// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "flow_views.hpp"
#include "inputs.hpp"
#include "png_kind.hpp"

#include <opencv2/xflow.hpp>

namespace app {
namespace {

void run(const Arguments& arguments)
{
    const bool paints = FlowViews::areAskedFor(arguments);
    const std::vector<std::string> paths =
        arguments.operands({"the flow file", "an output file or --color"}, paints ? 1 : 0);
    const bool converts = paths.size() == 2;

    Outputs outputs({paths[0]});
    if (converts)
        outputs.declareFlow(paths[1]);
    FlowViews views(arguments, outputs);

    const cv::Mat flow = readFlowFile(paths[0], pngKindsOf(arguments, {paths[0]})[0]);
    if (converts)
        outputs.stageFlow(paths[1], flow);
    views.stage(flow);
    outputs.commit();
}

} // namespace

Command convertCommand()
{
    return {
        "convert", "IN [OUT]",
        "Convert a flow file between .flo, .png, .pfm, .npy, .flo5 and .exr, or draw or differentiate it.",
        pngKindOptions("IN, if it is a PNG") + FlowViews::options(), run};
}

} // namespace app
