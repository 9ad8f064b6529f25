// SPDX-License-Identifier: Apache-2.0
// checkDevice(): a first call of every algorithm, which sets off its self-check.
#include "precomp.hpp"

#include "frames/image_params.hpp"
#include "ocl/device.hpp"
#include "ocl/self_check.hpp"
#include "opencv2/imgproc.hpp"
#include "opencv2/xflow.hpp"

namespace cv::xflow {
namespace {

Mat frameOf(Size size, int type)
{
    Mat frame;
    resize(probeImage(type, 0, {}), frame, size, 0, 0, INTER_NEAREST);
    return frame;
}

class Checks
{
public:
    void add(const String& name, const std::function<void()>& firstCall)
    {
        SelfCheck::restart();
        String problem;
        try
        {
            firstCall();
        }
        catch (const DeviceError& error)
        {
            problem = error.err;
        }
        // The tools fall back on the CPU, so only the findings show their failures.
        const SelfCheck::Findings found = SelfCheck::restart();
        if (problem.empty())
            problem =
                found.failure.empty() && found.probes == 0 ? "it did not run on the device" : found.failure;
        results.push_back({name, problem, found.largestDifference, found.seconds});
    }

    std::vector<DeviceCheck> results;
};

template <typename Method>
Ptr<Method> onDevice(const Ptr<Method>& method)
{
    method->setBackend(BACKEND_OPENCL);
    return method;
}

void checkDenseFlow(Checks& checks, const std::vector<Size>& sizes)
{
    const auto add = [&](const String& name, const Ptr<DenseFlow>& method, int type) {
        checks.add(name, [&] {
            for (const Size size : sizes)
            {
                Mat flow;
                onDevice(method)->calc(frameOf(size, type), frameOf(size, type), flow);
            }
        });
    };
    for (const DenseFlowMethod& method : listDenseFlowMethods())
        for (const String& preset : method.presets)
            add(method.name + " " + preset, createDenseFlow(method.name, preset), CV_8UC1);
    const Ptr<TVL1Flow> withLighting = TVL1Flow::create();
    withLighting->setGamma(0.1);
    add("tvl1 with gamma", withLighting, CV_8UC1);
    for (const int type : {CV_8UC3, CV_16UC1, CV_32FC1})
        add(typeToString(type) + " frames", createDenseFlow(), type);
    checks.add("masks", [&] {
        const Mat frame = frameOf(sizes.front(), CV_8UC1);
        Mat flow;
        onDevice(createDenseFlow())->calcMasked(frame, frame, frame > 100, noArray(), flow);
    });
    checks.add("batches", [&] {
        const std::vector<Mat> frames(3, frameOf(sizes.front(), CV_8UC1));
        std::vector<UMat> flows;
        onDevice(createDenseFlow())->calcSequence(frames, flows);
    });
}

void checkOthers(Checks& checks, Size size)
{
    const Mat image = frameOf(size, CV_8UC1), depth(size, CV_32FC1, Scalar(1)),
              rows = frameOf({64, 40}, CV_32FC1);
    Mat result;
    for (const int preset : {PDSceneFlow::PRESET_DEFAULT, PDSceneFlow::PRESET_CLASSIC})
        checks.add(preset == PDSceneFlow::PRESET_DEFAULT ? "scene default" : "scene classic", [&] {
            onDevice(PDSceneFlow::create(Matx33d(99, 0, 50, 0, 99, 50, 0, 0, 1), preset))
                ->calc(image, depth, image, depth, result);
        });
#ifdef OPENCV_ENABLE_NONFREE
    std::vector<KeyPoint> points;
    checks.add("surf", [&] { onDevice(SURF::create())->detectAndCompute(image, noArray(), points, result); });
#endif
    std::vector<std::vector<DMatch>> matches;
    for (const int normType : {NORM_L1, NORM_L2})
        checks.add(normType == NORM_L1 ? "matcher L1" : "matcher L2", [&] {
            for (const int count : {2, 3})
                onDevice(NearestMatcher::create(normType))->knnMatch(rows, rows, matches, count);
        });
    checks.add("corners", [&] { onDevice(CornerDetector::create())->detect(image, result); });
    checks.add("lucas-kanade", [&] {
        std::vector<Point2f> places = {{20, 20}};
        onDevice(PyrLKFlow::create())->calc(image, image, places, places, noArray());
    });
    const Mat flow(size, CV_32FC2, Scalar(1, 2));
    UMat onGpu;
    checks.add("flowToColor", [&] { flowToColor(flow, onGpu); });
    checks.add("warpByFlow", [&] { warpByFlow(image, flow, onGpu); });
    checks.add("warpByFlow, cubic", [&] { warpByFlow(image, flow, onGpu, INTER_CUBIC); });
    checks.add("composeFlow", [&] { composeFlow(flow, flow, onGpu); });
    checks.add("resizeFlow", [&] { resizeFlow(flow, onGpu, size / 2); });
    checks.add("invertFlow", [&] { invertFlow(flow, onGpu); });
    checks.add("flowCurl", [&] { flowCurl(flow, onGpu); });
    checks.add("findOcclusions", [&] { findOcclusions(flow, flow, onGpu); });
    checks.add("estimateError", [&] { estimateError(image, image, flow, flow, onGpu); });
    checks.add("downscaleFlow", [&] { downscaleFlow(flow, onGpu, 2); });
    checks.add("measureMotion", [&] { measureMotion(onGpu); });
    checks.add("estimateGlobalMotion", [&] { estimateGlobalMotion(onGpu); });
}

} // namespace

std::vector<DeviceCheck> checkDevice()
{
    // A GPU takes other tiles for larger frames.
    std::vector<Size> sizes = {{160, 120}};
    if (Device().limits().isGpu)
        sizes.insert(sizes.end(), {{641, 480}, {1920, 1080}});
    Checks checks;
    checkDenseFlow(checks, sizes);
    checkOthers(checks, sizes.front());
    return checks.results;
}

} // namespace cv::xflow
