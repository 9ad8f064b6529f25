// SPDX-License-Identifier: Apache-2.0
#include "color_picture.hpp"

#include "messages.hpp"
#include "motion_picture.hpp"

#include <opencv2/xflow.hpp>

namespace app {

Options ColorPicture::options()
{
    return {{"--color", "PNG", "paint the flow: hue is direction, saturation is length"},
            {"--max-length", "PX", "the length that --color saturates at (default: the longest vector)"},
            {"--key", "", "put a key, with its scale in pixels, beside those colours"}};
}

Options ColorPicture::sceneOptions()
{
    return {
        {"--color", "PNG", "paint the motion along X, Y and Z, with a legend"},
        {"--max-length", "METRES", "the motion that --color saturates at (default: the 99th percentile)"}};
}

ColorPicture::ColorPicture(const Arguments& arguments, Outputs& outputs)
    : outputs_(outputs), path_(arguments.get("--color")),
      maxLength_(parseReal("--max-length", arguments.get("--max-length", "0"))),
      hasKey_(arguments.has("--key"))
{
    if (maxLength_ < 0)
        throw UsageError("--max-length is " + arguments.get("--max-length") + ", but must not be negative");
    if (!path_.empty())
        outputs_.declarePicture(path_);
    else if (arguments.has("--max-length"))
        throw UsageError("--max-length needs --color");
    else if (hasKey_)
        throw UsageError("--key needs --color");
}

void ColorPicture::stage(cv::InputArray flow)
{
    if (path_.empty())
        return;
    cv::Mat picture;
    if (flow.channels() == 3)
        picture = paintMotion(flow.getMat(), maxLength_);
    else if (hasKey_)
        cv::xflow::plotFlowColors(flow, picture, maxLength_);
    else
        cv::xflow::flowToColor(flow, picture, maxLength_);
    outputs_.stagePicture(path_, picture);
}

} // namespace app
