// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "flow_views.hpp"
#include "hardware.hpp"
#include "inputs.hpp"
#include "masks.hpp"
#include "messages.hpp"
#include "methods.hpp"
#include "png_kind.hpp"
#include "score.hpp"

#include <optional>

namespace app {
namespace {

struct Flows
{
    cv::Mat forward, backward;
};

Flows compute(cv::xflow::DenseFlow& method, const cv::Mat& first, const cv::Mat& second, const cv::Mat& mask0,
              const cv::Mat& mask1, const Arguments& arguments)
{
    // UMat results let BACKEND_AUTO take the GPU. The frames stay on the host, so that a failed upload is the
    // library's to fall back from.
    cv::UMat forward, backward;
    const bool isBothWays =
        arguments.has("--backward") || arguments.has("--occlusions") || arguments.has("--error");
    if (isBothWays && mask0.empty() && mask1.empty())
        method.calcBidirectional(first, second, forward, backward);
    else
        method.calcMasked(first, second, mask0, mask1, forward);
    if (isBothWays && backward.empty())
        method.calcMasked(second, first, mask1, mask0, backward);
    Flows flows;
    forward.copyTo(flows.forward);
    backward.copyTo(flows.backward);
    return flows;
}

void warnIfEmpty(const std::string& path, const cv::Mat& frame, const cv::Mat& mask)
{
    if (!hasValidPixel(frame, mask))
        warnInLibrarysPlace(quote(path) + " has no valid pixel, so the flow is not measured");
}

void run(const Arguments& arguments)
{
    const std::vector<std::string> frames = arguments.operands({"the first image", "the second image"});
    const std::string forwardPath = arguments.require("-o");
    const std::string backwardPath = arguments.get("--backward"), truthPath = arguments.get("--truth");
    const int truthKind = pngKindsOf(arguments, {truthPath})[0];
    const FrameCheck checkFrame = checkMethod(arguments);
    const cv::Ptr<cv::xflow::DenseFlow> method = createMethod(arguments);
    method->setBackend(selectHardware(arguments));

    Outputs outputs({frames[0], frames[1], truthPath, arguments.get("--mask"), arguments.get("--mask0"),
                     arguments.get("--mask1")});
    outputs.declareFlow(forwardPath);
    if (!backwardPath.empty())
        outputs.declareFlow(backwardPath);
    const std::string occlusionsPath = arguments.get("--occlusions");
    if (!occlusionsPath.empty())
        outputs.declarePicture(occlusionsPath, 1);
    const std::string errorPath = arguments.get("--error");
    if (!errorPath.empty())
        outputs.declareFlow(errorPath, 1);
    FlowViews views(arguments, outputs);

    const Masks masks(arguments);
    const cv::Mat first = readImage(frames[0]), second = readImage(frames[1]);
    requireSameSize(frames[0], first, frames[1], second);
    checkFrame(first);
    checkFrame(second);
    const cv::Mat mask0 = masks.of(0, first, quote(frames[0])), mask1 = masks.of(1, second, quote(frames[1]));
    warnIfEmpty(frames[0], first, mask0);
    warnIfEmpty(frames[1], second, mask1);
    cv::Mat truth;
    if (!truthPath.empty())
        truth = readTrueFlow(truthPath, truthKind, frames[0], first);

    const Flows flows = compute(*method, first, second, mask0, mask1, arguments);
    std::optional<cv::xflow::FlowError> error;
    if (!truth.empty())
        error = score(flows.forward, truth, truthPath);

    outputs.stageFlow(forwardPath, flows.forward);
    if (!backwardPath.empty())
        outputs.stageFlow(backwardPath, flows.backward);
    if (!occlusionsPath.empty())
    {
        cv::Mat mask;
        cv::xflow::findOcclusions(flows.forward, flows.backward, mask);
        outputs.stagePicture(occlusionsPath, mask);
    }
    if (!errorPath.empty())
    {
        cv::Mat expected;
        cv::xflow::estimateError(blanked(first, mask0), blanked(second, mask1), flows.forward, flows.backward,
                                 expected);
        if (!mask0.empty())
            expected.setTo(NAN, mask0 == 0);
        outputs.stageFlow(errorPath, expected);
    }
    views.stage(flows.forward, blanked(first, mask0));
    outputs.commit();

    report(cv::format("wrote '%s', %dx%d, computed on %s", forwardPath.c_str(), first.cols, first.rows,
                      describeBackend(method->getLastBackend()).c_str()));
    if (error)
        printScore(*error);
}

} // namespace

Command flowCommand()
{
    const Options files = {
        {"-o", "OUT", "the flow from A to B: .flo, .png (KITTI), .pfm, .npy, .flo5 or .exr", "--output"},
        {"--backward", "OUT", "also write the flow from B to A"},
        {"--occlusions", "PNG", "also write a mask, white where B does not show the pixel of A"},
        {"--error", "OUT", "also write the error to expect at each pixel, in pixels: .npy, .pfm or .exr"},
        {"--truth", "FILE", "score the flow against this true flow"}};
    return {"flow", "A B -o OUT", "Compute the optical flow from one image to another.",
            files + pngKindOptions("a PNG given to --truth") + Masks::options() + FlowViews::options() +
                methodOptions() + hardwareOptions(),
            run};
}

} // namespace app
