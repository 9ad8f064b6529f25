// SPDX-License-Identifier: Apache-2.0
#include "flow_views.hpp"

#include "messages.hpp"

#include <opencv2/xflow.hpp>

namespace app {

namespace {

struct Derivative
{
    const char* option;
    int channels;
    void (*compute)(cv::InputArray, cv::OutputArray, int radius);
};

const Derivative DERIVATIVES[] = {{"--divergence", 1, cv::xflow::flowDivergence},
                                  {"--curl", 1, cv::xflow::flowCurl},
                                  {"--strain", 3, [](cv::InputArray flow, cv::OutputArray dst, int radius) {
                                       cv::xflow::flowStrain(flow, dst, radius);
                                   }}};

bool hasDerivative(const Arguments& arguments)
{
    return std::any_of(std::begin(DERIVATIVES), std::end(DERIVATIVES),
                       [&](const Derivative& derivative) { return arguments.has(derivative.option); });
}

} // namespace

Options FlowViews::options()
{
    return ColorPicture::options() +
           Options{
               {"--arrows", "PNG", "draw the flow as arrows, with a scale"},
               {"--arrow-spacing", "PX", "the distance between them (default: 1/32 of the longer side)"},
               {"--arrow-scale", "F", "an arrow's length over its vector's (default: to suit the spacing)"},
               {"--divergence", "OUT", "write du/dx + dv/dy: .npy, .pfm or .exr"},
               {"--curl", "OUT", "write the vorticity, dv/dx - du/dy, which is positive clockwise"},
               {"--strain", "OUT", "write the small strains xx, yy and xy"},
               {"--radius", "PX", "how far those three reach to fit their slopes, 1 to 32 (default: 1)"}};
}

FlowViews::FlowViews(const Arguments& arguments, Outputs& outputs)
    : arguments_(arguments), outputs_(outputs), colors_(arguments, outputs),
      radius_(parseInteger("--radius", arguments.get("--radius", "1"), 1, 32)),
      scale_(parseReal("--arrow-scale", arguments.get("--arrow-scale", "0")))
{
    if (arguments.has("--arrow-spacing"))
        spacing_ =
            parseInteger("--arrow-spacing", arguments.get("--arrow-spacing"), 1, cv::xflow::MAX_FRAME_SIDE);
    if (scale_ < 0 || scale_ > 1e9)
        throw UsageError("--arrow-scale is " + arguments.get("--arrow-scale") +
                         ", but must be from 0 to 1e9");
    if (arguments.has("--arrows"))
        outputs.declarePicture(arguments.get("--arrows"));
    else if (arguments.has("--arrow-spacing") || arguments.has("--arrow-scale"))
        throw UsageError("--arrow-spacing and --arrow-scale need --arrows");

    if (arguments.has("--radius") && !hasDerivative(arguments))
        throw UsageError("--radius needs --divergence, --curl or --strain");
    for (const Derivative& derivative : DERIVATIVES)
        if (arguments.has(derivative.option))
            outputs.declareFlow(arguments.get(derivative.option), derivative.channels);
}

bool FlowViews::areAskedFor(const Arguments& arguments)
{
    return arguments.has("--color") || arguments.has("--arrows") || hasDerivative(arguments);
}

void FlowViews::stage(const cv::Mat& flow, const cv::Mat& frame)
{
    colors_.stage(flow);
    cv::Mat view;
    if (arguments_.has("--arrows"))
    {
        cv::xflow::plotFlowArrows(flow, frame, view, spacing_, scale_);
        outputs_.stagePicture(arguments_.get("--arrows"), view);
    }
    for (const Derivative& derivative : DERIVATIVES)
    {
        if (!arguments_.has(derivative.option))
            continue;
        derivative.compute(flow, view, radius_);
        outputs_.stageFlow(arguments_.get(derivative.option), view);
    }
}

} // namespace app
