// SPDX-License-Identifier: Apache-2.0
// Jaimez, Souiai, Gonzalez-Jimenez and Cremers, "A Primal-Dual Framework for Real-Time Dense RGB-D Scene
// Flow", 2015.
//
// Each pixel has three unknowns: its image motion and its change of depth. They minimise the absolute errors
// in brightness and in depth, plus a total variation that is measured along the surface, so that smoothing
// stops at depth edges. schedule.hpp runs the primal-dual solver from coarse to fine.
#include "precomp.hpp"

#include "backend/transfer.hpp"
#include "opencv2/core/utils/logger.hpp"
#include "scene_flow/depth_view.hpp"
#include "scene_flow/schedule.hpp"

namespace cv::xflow {
namespace scene {

Params::Params(int preset) : scheme(preset)
{
    if (isClassic())
        return;
    if (preset != PDSceneFlow::PRESET_DEFAULT)
        refuseValue("preset", preset, "PRESET_DEFAULT or PRESET_CLASSIC");
    lambdaI = 0.01;
    lambdaD = 0.1;
    finestScale = 0;
    scales = 2;
    warps = 2;
    iterations = 9;
    useAcceleration = true;
}

Settings Params::settings()
{
    return withImageSettings({{"fx", &fx, 0, 1e7},
                              {"fy", &fy, 0, 1e7},
                              {"cx", &cx, -1e7, 1e7},
                              {"cy", &cy, -1e7, 1e7},
                              {"depthScale", &depthScale, 1, 1e9},
                              {"maxDepth", &maxDepth, 1e-3, MAX_DEPTH, MAX_DEPTH},
                              {"lambdaI", &lambdaI, 1e-6, 1e4},
                              {"lambdaD", &lambdaD, 1e-6, 1e4},
                              {"mu", &mu, 0, 1e6},
                              {"finestScale", &finestScale, 0, 15},
                              {"scalesNumber", &scales, 1, 16},
                              {"warpingsNumber", &warps, 1, 1e4},
                              {"iterations", &iterations, 1, 1e6},
                              {"useAcceleration", &useAcceleration, 0, 1, 0},
                              {"scheme", &scheme}});
}

Range Params::levelsFor(Size frame) const
{
    const int coarsest = std::max(cvRound(0.5 * std::log2(frame.area() / (20.0 * 15))), 0);
    const int finest = std::min(finestScale, coarsest);
    return {finest, std::min(finest + scales, coarsest + 1)};
}

int Params::iterationsAt(int levelsAboveFinest) const
{
    if (isClassic())
        return std::max(iterations - 15 * levelsAboveFinest, std::min(iterations, 25));
    return useAcceleration && levelsAboveFinest > 0 ? iterations + ROUND : iterations;
}

namespace {

constexpr double MIN_FOCAL_LENGTH = 1e-3;

class Impl final : public Driver<PDSceneFlow, Params, Engine>
{
public:
    using Driver::Driver;

    void calc(InputArray image0, InputArray depth0, InputArray image1, InputArray depth1, OutputArray motion,
              OutputArray flow) override
    {
        const Lock lock(mutex);
        checkFrame(image0, "image0", depth0, "depth0");
        checkFrame(image1, "image1", depth1, "depth1");
        checkSameSize(image0, "image0", image1, "image1");
        checkCall(image0.size(), motion, flow);
        runPair({image0, depth0}, {image1, depth1}, motion.isUMat() || flow.isUMat(),
                [&](auto& work) { estimate(work, image0.size(), motion, flow); });
    }

    bool calcNext(InputArray image, InputArray depth, OutputArray motion, OutputArray flow) override
    {
        const Lock lock(mutex);
        checkFrame(image, "image", depth, "depth");
        const bool hasLast = continuesVideo(image.size());
        checkCall(image.size(), motion, flow);
        runNext({image, depth}, motion.isUMat() || flow.isUMat(),
                [&](auto& work, bool /*isUnbroken*/) { estimate(work, image.size(), motion, flow); });
        return hasLast;
    }

    void setCameraMatrix(InputArray cameraMatrix) override
    {
        if (cameraMatrix.size() != Size(3, 3) || cameraMatrix.channels() != 1)
            CV_Error(Error::StsBadSize,
                     format("the camera matrix is %dx%d %s; it must be 3x3 with one channel",
                            cameraMatrix.cols(), cameraMatrix.rows(),
                            typeToString(cameraMatrix.type()).c_str()));
        const Mat1d k = fetchPixels(cameraMatrix);
        checkFocalLengths(k(0, 0), k(1, 1));
        if (k(0, 1) != 0 || k(1, 0) != 0 || k(2, 0) != 0 || k(2, 1) != 0 || k(2, 2) != 1)
            CV_Error(Error::StsBadArg, "the camera matrix must have the form [fx 0 cx; 0 fy cy; 0 0 1]");
        change([&](Params& changed) {
            changed.fx = k(0, 0);
            changed.fy = k(1, 1);
            changed.cx = k(0, 2);
            changed.cy = k(1, 2);
        });
    }

    Mat getCameraMatrix() const override
    {
        const Params now = snapshot();
        return now.fx == 0 ? Mat() : Mat(Matx33d(now.fx, 0, now.cx, 0, now.fy, now.cy, 0, 0, 1));
    }

    XFLOW_SETTING(double, DepthScale, depthScale)
    XFLOW_SETTING(double, LambdaI, lambdaI)
    XFLOW_SETTING(double, LambdaD, lambdaD)
    XFLOW_SETTING(double, Mu, mu)
    XFLOW_SETTING(int, FinestScale, finestScale)
    XFLOW_SETTING(int, ScalesNumber, scales)
    XFLOW_SETTING(int, WarpingsNumber, warps)
    XFLOW_SETTING(int, Iterations, iterations)

private:
    static void checkFocalLengths(double fx, double fy)
    {
        if (!(fx >= MIN_FOCAL_LENGTH))
            refuseValue("the focal length fx", fx, "positive, and at least 0.001 pixels");
        if (!(fy >= MIN_FOCAL_LENGTH))
            refuseValue("the focal length fy", fy, "positive, and at least 0.001 pixels");
    }

    static void checkCamera(const Params& settings)
    {
        if (settings.fx == 0 && settings.fy == 0)
            CV_Error(Error::StsBadArg,
                     "there is no camera matrix; pass one to create() or setCameraMatrix()");
        checkFocalLengths(settings.fx, settings.fy);
    }

    void checkCombination() const override { checkCamera(snapshot()); }

    void checkCall(Size size, OutputArray motion, OutputArray flow) const
    {
        checkCamera(params);
        checkOutput(motion, "motion", size, CV_32FC3);
        if (!flow.needed())
            return;
        checkOutput(flow, "flow", size, CV_32FC2);
        if (flow.getObj() == motion.getObj())
            CV_Error(Error::StsBadArg, "motion and flow are the same array; they must be two");
    }

    template <typename Work>
    static void estimate(Work& work, Size size, OutputArray motion, OutputArray flow)
    {
        const auto motionImage = work.backend.output(motion, size, CV_32FC3, work.motion);
        const auto flowImage = work.backend.output(flow, size, CV_32FC2, work.flow);
        if (!work.engine.estimate(work.prepared[0].pyramid, work.prepared[1].pyramid, motionImage, flowImage))
            CV_LOG_WARNING(nullptr, "xflow: a frame has no valid depth, so the scene flow is NaN");
        work.backend.deliver(motionImage, motion);
        work.backend.deliver(flowImage, flow);
    }

    //! A wall that comes 2 cm nearer. The motion is returned in centimetres, which are about pixels here.
    Mat probe(Backend backend, const FrameArgument& first, const FrameArgument& second) const override
    {
        Params small(params.scheme);
        static_cast<ImageParams&>(small) = params;
        small = probeParams(small, backend);
        small.fx = small.fy = 100;
        small.cx = small.cy = 30;
        small.finestScale = 0;
        small.scales = 2;
        small.warps = 1;
        small.iterations = ROUND + 2;
        Frame<Mat> frames[2];
        for (int time = 0; time < 2; time++)
        {
            const FrameArgument& like = time == 0 ? first : second;
            frames[time].image = probeImage(like.image.type(), time, small);
            const double unit = like.depth.depth() == CV_16U ? small.depthScale : 1;
            frames[time].depth =
                Mat(frames[time].image.size(), like.depth.type(), Scalar(unit * (1 - 0.02 * time)));
        }
        Mat motion;
        Impl(small).calc(frames[0].image, frames[0].depth, frames[1].image, frames[1].depth, motion,
                         noArray());
        return 100 * motion;
    }
};

} // namespace
} // namespace scene

Ptr<PDSceneFlow> PDSceneFlow::create(InputArray cameraMatrix, int preset)
{
    Ptr<PDSceneFlow> method = makePtr<scene::Impl>(scene::Params(preset));
    if (!cameraMatrix.empty())
        method->setCameraMatrix(cameraMatrix);
    return method;
}

XFLOW_SETTING_BY_NAME(PDSceneFlow, double, MaxDepth, "maxDepth")
XFLOW_SETTING_BY_NAME(PDSceneFlow, bool, UseAcceleration, "useAcceleration")

} // namespace cv::xflow
