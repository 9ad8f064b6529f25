// SPDX-License-Identifier: Apache-2.0
#include "color_picture.hpp"
#include "commands.hpp"
#include "hardware.hpp"
#include "inputs.hpp"
#include "messages.hpp"
#include "methods.hpp"
#include "paths.hpp"
#include "point_cloud.hpp"
#include "score.hpp"

#include <algorithm>
#include <optional>

namespace app {
namespace {

struct Frame
{
    std::string depthPath;
    cv::Mat image, depth;

    bool isScaled() const { return depth.depth() == CV_16U; }
    cv::Mat1f metres(double depthScale) const
    {
        cv::Mat1f result;
        depth.convertTo(result, CV_32F, isScaled() ? 1 / depthScale : 1);
        return result;
    }
};

Frame readFrame(const std::string& imagePath, const std::string& depthPath, const Arguments& arguments)
{
    Frame frame = {depthPath, readImage(imagePath), readDepth(depthPath)};
    requireSameSize(imagePath, frame.image, depthPath, frame.depth);
    if (frame.isScaled() && !arguments.has("--depth-scale"))
        throw UsageError("--depth-scale is required, as " + quote(depthPath) +
                         " is 16-bit; give its units per metre, such as 1000 for millimetres");
    return frame;
}

//! Wrong units still give a motion that looks right, so nothing else would show them.
void warnOfOddDepth(const Frame& frame, double depthScale)
{
    std::vector<float> valid;
    for (const float depth : frame.metres(depthScale))
        if (depth > 0 && std::isfinite(depth))
            valid.push_back(depth);
    if (valid.empty())
    {
        warnInLibrarysPlace(quote(frame.depthPath) + " has no valid depth, so the motion is NaN everywhere");
        return;
    }
    const auto median = valid.begin() + static_cast<std::ptrdiff_t>(valid.size() / 2);
    std::nth_element(valid.begin(), median, valid.end());
    if (*median < 0.05f || *median > 100)
        report(cv::format("warning: the median depth of '%s' is %g m, which is implausible; %s",
                          frame.depthPath.c_str(), *median,
                          frame.isScaled() ? "check --depth-scale" : "float depth must be in metres"));
}

//! Returns whether the output is a point cloud.
bool declareMotion(Outputs& outputs, const std::string& path)
{
    const std::string extension = cv::toLowerCase(pathOf(path).extension().string());
    if (extension != ".npy" && extension != ".pfm" && extension != ".ply")
        throw UsageError("cannot write " + quote(path) + ": the extension must be .npy, .pfm or .ply");
    outputs.declare(path);
    return extension == ".ply";
}

struct Result
{
    cv::Mat motion, flow;
};

Result compute(cv::xflow::PDSceneFlow& method, const Frame& first, const Frame& second, bool wantsFlow)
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
    const std::string motionPath = arguments.require("-o");
    const std::string flowPath = arguments.get("--flow"), truthPath = arguments.get("--truth");
    const cv::Ptr<cv::xflow::PDSceneFlow> method = createSceneMethod(arguments);
    method->setBackend(selectHardware(arguments));

    std::vector<std::string> inputs = trueMotionFiles(truthPath);
    inputs.insert(inputs.end(), paths.begin(), paths.end());
    Outputs outputs(inputs);
    const bool isPointCloud = declareMotion(outputs, motionPath);
    if (!flowPath.empty())
        outputs.declareFlow(flowPath);
    ColorPicture picture(arguments, outputs);

    const Frame first = readFrame(paths[0], paths[1], arguments),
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
    const cv::Matx33d camera = method->getCameraMatrix();
    if (!cv::Rect2d(-1, -1, first.image.cols + 2, first.image.rows + 2)
             .contains(cv::Point2d(camera(0, 2), camera(1, 2))))
        report(
            "warning: the principal point is outside the frame; --intrinsics is fx,fy,cx,cy for this size");
    warnOfOddDepth(first, depthScale);
    warnOfOddDepth(second, depthScale);

    const Result result = compute(*method, first, second, !flowPath.empty());
    std::optional<cv::xflow::SceneFlowError> error;
    if (!truth.empty())
        error = scoreScene(result.motion, truth, truthPath);

    if (isPointCloud)
        outputs.stage(motionPath, encodePointCloud(first.image, first.metres(depthScale), result.motion,
                                                   method->getCameraMatrix()));
    else
        outputs.stageFlow(motionPath, result.motion);
    if (!flowPath.empty())
        outputs.stageFlow(flowPath, result.flow);
    picture.stage(result.motion);
    outputs.commit();

    report(cv::format("wrote '%s', %dx%d, computed on %s", motionPath.c_str(), first.image.cols,
                      first.image.rows, describeBackend(method->getLastBackend()).c_str()));
    if (error)
        printScore(*error);
}

} // namespace

Command sceneCommand()
{
    const Options files = {{"-o", "OUT",
                            "the motion in metres (X right, Y down, Z forward): .npy, .pfm or a .ply cloud",
                            "--output"},
                           {"--flow", "OUT", "also write the image flow: .flo, .png (KITTI), .pfm or .npy"},
                           {"--truth", "FILE", "score the motion against this true motion"}};
    return {"scene", "IMAGE0 DEPTH0 IMAGE1 DEPTH1 --intrinsics fx,fy,cx,cy --depth-scale N -o OUT",
            "Compute the 3-D motion from one RGB-D frame to another.",
            files + ColorPicture::sceneOptions() + sceneMethodOptions() + hardwareOptions(), run};
}

} // namespace app
