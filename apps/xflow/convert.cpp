// SPDX-License-Identifier: Apache-2.0
#include "color_picture.hpp"
#include "commands.hpp"
#include "inputs.hpp"

#include <opencv2/xflow.hpp>

namespace app {
namespace {

void run(const Arguments& arguments)
{
    const bool paints = arguments.has("--color");
    const std::vector<std::string> paths =
        arguments.operands({"the flow file", "an output file or --color"}, paints ? 1 : 0);
    const bool converts = paths.size() == 2;

    Outputs outputs({paths[0]});
    if (converts)
        outputs.declareFlow(paths[1]);
    ColorPicture picture(arguments, outputs);

    const cv::Mat flow = readFlowFile(paths[0]);
    if (converts)
        outputs.stageFlow(paths[1], flow);
    picture.stage(flow);
    outputs.commit();
}

} // namespace

Command convertCommand()
{
    return {"convert", "IN [OUT]",
            "Convert a flow file between .flo, .png (KITTI), .pfm and .npy, or paint it.",
            ColorPicture::options(), run};
}

} // namespace app
