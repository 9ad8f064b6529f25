// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "backend/choice.hpp"
#include "settings/configurable.hpp"
#include "backend/transfer.hpp"
#include "opencv2/core/utils/logger.hpp"
#include "scene_flow/schedule.hpp"
#include "scene_flow/stages.hpp"

#include <optional>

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
    iterations = 39;
}

Settings Params::settings()
{
    return withImageSettings({{"fx", &fx, 0, 1e7},
                              {"fy", &fy, 0, 1e7},
                              {"cx", &cx, -1e7, 1e7},
                              {"cy", &cy, -1e7, 1e7},
                              {"depthScale", &depthScale, 1, 1e9},
                              {"lambdaI", &lambdaI, 1e-6, 1e4},
                              {"lambdaD", &lambdaD, 1e-6, 1e4},
                              {"mu", &mu, 0, 1e6},
                              {"finestScale", &finestScale, 0, 15},
                              {"scalesNumber", &scales, 1, 16},
                              {"warpingsNumber", &warps, 1, 1e4},
                              {"iterations", &iterations, 1, 1e6},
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
    return isClassic() ? std::max(iterations - 15 * levelsAboveFinest, std::min(iterations, 25)) : iterations;
}

namespace {

constexpr double MIN_FOCAL_LENGTH = 1e-3;

void checkFrame(InputArray image, const char* imageName, InputArray depth, const char* depthName)
{
    checkImage(image, imageName);
    if (!depth.empty() && depth.type() != CV_16UC1 && depth.type() != CV_32FC1 && depth.type() != CV_64FC1)
        CV_Error(Error::StsUnsupportedFormat,
                 format("%s is %s; depth must have one channel, of CV_16U units or CV_32F or CV_64F metres",
                        depthName, typeToString(depth.type()).c_str()));
    checkImage(depth, depthName);
    checkSameSize(image, imageName, depth, depthName);
}

template <typename Side>
struct Workspace
{
    using Image = typename Side::Image;

    Side side;
    std::optional<Engine<StagesOf<Side, CpuStages, OpenCLStages>>> engine;
    Image images[2], depths[2], videoFrames[2][2], motion, flow;
};

class Impl final : public Configurable<PDSceneFlow, Params>
{
public:
    using Configurable::Configurable;

    void calc(InputArray image0, InputArray depth0, InputArray image1, InputArray depth1, OutputArray motion,
              OutputArray flow) override
    {
        const Lock lock(mutex);
        checkFrame(image0, "image0", depth0, "depth0");
        checkFrame(image1, "image1", depth1, "depth1");
        checkSameSize(image0, "image0", image1, "image1");
        checkCall(image0.size(), motion, flow);
        video.forgetPrepared();
        const bool hasUMat = image0.isUMat() || depth0.isUMat() || image1.isUMat() || depth1.isUMat() ||
                             motion.isUMat() || flow.isUMat();
        choice.run(params.backend, hasUMat, [&](const auto& work) {
            auto& side = work->side;
            estimate(*work, {side.input(image0, work->images[0]), side.input(image1, work->images[1])},
                     {side.input(depth0, work->depths[0]), side.input(depth1, work->depths[1])}, 0, NO_SLOT,
                     motion, flow);
        });
    }

    bool calcNext(InputArray image, InputArray depth, OutputArray motion, OutputArray flow) override
    {
        const Lock lock(mutex);
        checkFrame(image, "image", depth, "depth");
        video.checkNext(image.size());
        checkCall(image.size(), motion, flow);
        const bool hasLast = video.hasFrame();
        choice.run(params.backend, image.isUMat() || depth.isUMat() || motion.isUMat() || flow.isUMat(),
                   [&](const auto& work) {
                       video.advance(work, {image, depth}, [&](int lastSlot, int readySlot) {
                           estimate(*work, work->videoFrames[0], work->videoFrames[1], lastSlot, readySlot,
                                    motion, flow);
                       });
                   });
        return hasLast;
    }

    void clear() override
    {
        const Lock lock(mutex);
        video = VideoState();
    }

    void collectGarbage() override
    {
        const Lock lock(mutex);
        video.moveToHost();
        choice.release();
    }

    Backend getLastBackend() const override
    {
        const Lock lock(mutex);
        return choice.lastBackend();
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
    XFLOW_INPUT_RANGE_SETTING

private:
    void onSettingsChanged() override { video.forgetPrepared(); }

    static void checkFocalLengths(double fx, double fy)
    {
        if (!(fx >= MIN_FOCAL_LENGTH))
            refuseValue("the focal length fx", fx, "positive, and at least 0.001 pixels");
        if (!(fy >= MIN_FOCAL_LENGTH))
            refuseValue("the focal length fy", fy, "positive, and at least 0.001 pixels");
    }

    void checkCall(Size size, OutputArray motion, OutputArray flow) const
    {
        if (params.fx == 0 && params.fy == 0)
            CV_Error(Error::StsBadArg,
                     "there is no camera matrix; pass one to create() or setCameraMatrix()");
        checkFocalLengths(params.fx, params.fy);
        checkOutput(motion, "motion", size, CV_32FC3);
        if (!flow.needed())
            return;
        checkOutput(flow, "flow", size, CV_32FC2);
        if (flow.getObj() == motion.getObj())
            CV_Error(Error::StsBadArg, "motion and flow are the same array; they must be two");
    }

    template <typename Side, typename Image = typename Side::Image>
    void estimate(Workspace<Side>& work, const typename Side::Image (&images)[2],
                  const typename Side::Image (&depths)[2], int slot, int readySlot, OutputArray motion,
                  OutputArray flow) const
    {
        if (!work.engine)
            work.engine.emplace(stagesFor<CpuStages, OpenCLStages>(work.side), params);
        convertPair(work.side, params, images, readySlot,
                    [&](int frame, const Image& grey) { work.engine->prepare(frame, grey, depths[frame]); });
        const Size size = images[0].size();
        const Image motionImage = work.side.output(motion, size, CV_32FC3, work.motion);
        const Image flowImage = flow.needed() ? work.side.output(flow, size, CV_32FC2, work.flow) : Image();
        if (!work.engine->estimate(slot, motionImage, flowImage))
            CV_LOG_WARNING(nullptr, "xflow: a frame has no valid depth, so the scene flow is NaN");
        work.side.deliver(motionImage, motion);
        if (flow.needed())
            work.side.deliver(flowImage, flow);
    }

    BackendChoice<Workspace> choice;
    VideoState video;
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

} // namespace cv::xflow
