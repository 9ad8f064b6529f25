// SPDX-License-Identifier: Apache-2.0
#include "camera_pose.hpp"
#include "color_picture.hpp"
#include "commands.hpp"
#include "hardware.hpp"
#include "inputs.hpp"
#include "messages.hpp"
#include "methods.hpp"
#include "point_cloud.hpp"
#include "score.hpp"

#include <array>
#include <optional>
#include <set>

namespace app {
namespace {

RgbdFrame readFrame(const std::string& imagePath, const std::string& depthPath, const Arguments& arguments)
{
    RgbdFrame frame = {depthPath, readImage(imagePath), readDepth(depthPath)};
    requireSameSize(imagePath, frame.image, depthPath, frame.depth);
    if (frame.isScaled() && !arguments.has("--depth-scale"))
        throw UsageError("--depth-scale is required, as " + quote(depthPath) +
                         " is 16-bit; give its units per metre, such as 1000 for millimetres");
    return frame;
}

void warnOfInputs(const cv::xflow::PDSceneFlow& method, const std::array<const RgbdFrame*, 2>& frames)
{
    std::set<std::string> said;
    for (const RgbdFrame* frame : frames)
    {
        for (const std::string& problem : method.findInputProblems(frame->depth))
            if (said.insert(problem).second)
                report("warning: with " + quote(frame->depthPath) + ", " + problem);
        const cv::Mat1f metres = frame->metres(method.getDepthScale());
        if (cv::countNonZero((metres > 0) & (metres <= method.getMaxDepth())) == 0)
            warnInLibrarysPlace(quote(frame->depthPath) + " has no valid depth" +
                                (cv::countNonZero(metres > 0) ? " within --max-depth" : "") +
                                ", so the motion is NaN everywhere");
    }
}

void declareMotion(Outputs& outputs, const std::string& path)
{
    if (hasExtension(path, ".ply"))
        outputs.declare(path);
    else if (hasExtension(path, ".npy") || hasExtension(path, ".pfm") || hasExtension(path, ".exr"))
        outputs.declareFlow(path, 3);
    else
        throw UsageError("cannot write " + quote(path) +
                         ": the extension must be .npy, .pfm or .ply, or else .exr");
}

struct Result
{
    cv::Mat motion, flow;
};

Result compute(cv::xflow::PDSceneFlow& method, const RgbdFrame& first, const RgbdFrame& second,
               bool wantsFlow)
{
    // UMat results let BACKEND_AUTO take the GPU.
    cv::UMat motion, flow;
    if (wantsFlow)
        method.calc(first.image, first.depth, second.image, second.depth, motion, flow);
    else
        method.calc(first.image, first.depth, second.image, second.depth, motion);
    Result result;
    motion.copyTo(result.motion);
    flow.copyTo(result.flow);
    return result;
}

void run(const Arguments& arguments)
{
    const std::vector<std::string> paths =
        arguments.operands({"the first image", "the first depth", "the second image", "the second depth"});
    const std::string motionPath =
        CameraPose::isAskedFor(arguments) ? arguments.get("-o") : arguments.require("-o");
    const std::string flowPath = arguments.get("--flow"), truthPath = arguments.get("--truth");
    const cv::Ptr<cv::xflow::PDSceneFlow> method = createSceneMethod(arguments);
    method->setBackend(selectHardware(arguments));

    std::vector<std::string> inputs = trueMotionFiles(truthPath);
    inputs.insert(inputs.end(), paths.begin(), paths.end());
    Outputs outputs(inputs);
    if (arguments.has("-o"))
        declareMotion(outputs, motionPath);
    if (!flowPath.empty())
        outputs.declareFlow(flowPath);
    ColorPicture picture(arguments, outputs);
    CameraPose pose(arguments, outputs);

    const RgbdFrame first = readFrame(paths[0], paths[1], arguments),
                    second = readFrame(paths[2], paths[3], arguments);
    requireSameSize(paths[0], first.image, paths[2], second.image);
    cv::Mat truth;
    if (!truthPath.empty())
    {
        truth = readTrueMotion(truthPath);
        requireSameSize(paths[0], first.image, truthPath, truth);
    }
    const double depthScale = method->getDepthScale();
    if (arguments.has("--depth-scale") && depthScale != 1 && !first.isScaled() && !second.isScaled())
        report("warning: --depth-scale has no effect, as float depth is in metres");
    warnOfInputs(*method, {&first, &second});

    const Result result = compute(*method, first, second, !flowPath.empty());
    std::optional<cv::xflow::SceneFlowError> error;
    if (!truth.empty())
        error = scoreScene(result.motion, truth, truthPath);

    if (hasExtension(motionPath, ".ply"))
        outputs.stage(motionPath, encodePointCloud(first.image, first.metres(depthScale), result.motion,
                                                   method->getCameraMatrix()));
    else if (!motionPath.empty())
        outputs.stageFlow(motionPath, result.motion);
    if (!flowPath.empty())
        outputs.stageFlow(flowPath, result.flow);
    picture.stage(result.motion);
    const std::string poseReport = pose.stage(*method, first, second, result.motion);
    outputs.commit();

    const std::string backend = describeBackend(method->getLastBackend());
    report(motionPath.empty() ? "computed on " + backend
                              : cv::format("wrote '%s', %dx%d, computed on %s", motionPath.c_str(),
                                           first.image.cols, first.image.rows, backend.c_str()));
    if (!poseReport.empty())
        report(poseReport);
    if (error)
        printScore(*error);
}

} // namespace

Command sceneCommand()
{
    const Options files = {
        {"-o", "OUT", "the motion in metres (X right, Y down, Z forward): .npy, .pfm, .exr or a .ply cloud",
         "--output"},
        {"--flow", "OUT", "also write the image flow, in any flow format"},
        {"--truth", "FILE", "score the motion against this true motion"}};
    return {"scene", "IMAGE0 DEPTH0 IMAGE1 DEPTH1 --intrinsics fx,fy,cx,cy --depth-scale N -o OUT",
            "Compute the 3-D motion from one RGB-D frame to another.",
            files + CameraPose::options() + ColorPicture::sceneOptions() + sceneMethodOptions() +
                hardwareOptions(),
            run};
}

} // namespace app
