// SPDX-License-Identifier: Apache-2.0
#include "benchmark.hpp"

#include "opencv2/core/utils/filesystem.hpp"
#include "opencv2/video/tracking.hpp"
#include "reference/scene_flow.hpp"
#include "support/checks.hpp"
#include "support/memory_meter.hpp"
#include "support/rgbd_scenes.hpp"

namespace opencv_test {
namespace {

const Size SIZE(640, 480);

const std::pair<std::string, int> PRESETS[] = {{"pd_classic", PDSceneFlow::PRESET_CLASSIC},
                                               {"pd_default", PDSceneFlow::PRESET_DEFAULT}};

RgbdCase benchmarkScene()
{
    const std::string name = "tum_fr1_desk";
    const char* root = std::getenv("XFLOW_DATA");
    const bool hasData = root != nullptr && cv::utils::fs::exists(std::string(root) + "/rgbd/" + name);
    RgbdCase scene = hasData ? readRgbdCase(name) : makeRgbdCase(SIZE);
    CV_Assert(scene.image0.size() == SIZE);
    report("Setting", "RGB-D frames", "value", scene.name);
    return scene;
}

//! Everything is a Mat, as it is for a camera's driver and a planner, so the transfers count.
std::function<Mat()> sceneFlowCall(const RgbdCase& scene, int preset, Backend backend)
{
    const Ptr<PDSceneFlow> method = PDSceneFlow::create(scene.camera, preset);
    method->setDepthScale(DATA_DEPTH_SCALE);
    method->setBackend(backend);
    return [=, motion = Mat()]() mutable {
        method->calc(scene.image0, scene.depth0, scene.image1, scene.depth1, motion);
        return motion;
    };
}

Call referenceCall(Backend /*backend*/)
{
    const RgbdCase scene = benchmarkScene();
    const Mat1f metres0 = inMetres(scene.depth0), metres1 = inMetres(scene.depth1);
    const Vec4f camera =
        Vec4d(scene.camera(0, 0), scene.camera(1, 1), scene.camera(0, 2), scene.camera(1, 2));
    return [=] { reference::classicSceneFlow(scene.image0, metres0, scene.image1, metres1, camera); };
}

Benchmarks sceneFlowBenchmarks()
{
    Benchmarks all;
    for (const Backend backend : {BACKEND_CPU, BACKEND_OPENCL})
        for (const auto& preset : PRESETS)
        {
            const bool hasPeer = backend == BACKEND_CPU && preset.second == PDSceneFlow::PRESET_CLASSIC;
            const Setup ours = [=](Backend on) { return sceneFlowCall(benchmarkScene(), preset.second, on); };
            all.add(preset.first, SIZE, backend, ours, hasPeer ? Setup(referenceCall) : Setup());
        }
    return all;
}

INSTANTIATE_TEST_CASE_P(SceneFlow, Speed, testing::ValuesIn(sceneFlowBenchmarks()), benchmarkName);

//! OpenCV's DIS, with the second depth read at the nearest pixel, and no change of depth where there is none.
Mat disPlusDepth(const RgbdCase& scene)
{
    const OpenCLScope off(false);
    Mat flow;
    DISOpticalFlow::create(DISOpticalFlow::PRESET_MEDIUM)->calc(scene.image0, scene.image1, flow);
    const Mat1f metres0 = inMetres(scene.depth0), metres1 = inMetres(scene.depth1);
    Mat3f motion(flow.size(), Vec3f::all(NAN));
    for (int y = 0; y < flow.rows; y++)
        for (int x = 0; x < flow.cols; x++)
        {
            const Point2d to = Point2d(x, y) + Point2d(flow.at<Point2f>(y, x));
            const float before = metres0(y, x);
            const float after = metres1(std::clamp(cvRound(to.y), 0, flow.rows - 1),
                                        std::clamp(cvRound(to.x), 0, flow.cols - 1));
            if (before > 0)
                motion(y, x) = backProject(scene.camera, to.x, to.y, after > 0 ? after : before) -
                               backProject(scene.camera, x, y, before);
        }
    return motion;
}

TEST(Accuracy, SceneFlow)
{
    const std::string table = "3-D end-point error of scene flow, millimetres";
    const std::vector<RgbdCase> cases = readRgbdCases();
    // Returns the geometric mean.
    const auto addColumn = [&](const std::string& column, const std::function<Mat(const RgbdCase&)>& solve) {
        double logSum = 0;
        for (const RgbdCase& scene : cases)
        {
            const double error = 1000 * meanError(solve(scene), scene.motion);
            report(table, scene.name, column, cv::format("%.2f", error));
            logSum += std::log(error);
        }
        return std::exp(logSum / cases.size());
    };

    const double peer = addColumn("DIS + depth", disPlusDepth);
    for (const auto& preset : PRESETS)
        for (const Backend backend : backendsHere())
        {
            const OpenCLScope scope(backend == BACKEND_OPENCL);
            const std::string column = preset.first + ", " + backendName(backend);
            const double ours = addColumn(column, [&](const RgbdCase& scene) {
                return sceneFlowCall(scene, preset.second, backend)();
            });
            report(table, "ratio to DIS + depth, geometric mean", column, cv::format("%.3f", ours / peer));
        }
}

TEST(Memory, SceneFlow)
{
    const RgbdCase scene = benchmarkScene();
    for (const auto& [name, preset] : PRESETS)
        for (const Backend backend : backendsHere())
        {
            const OpenCLScope scope(backend == BACKEND_OPENCL);
            const std::function<Mat()> call = sceneFlowCall(scene, preset, backend);
            const MemoryMeter meter;
            call();
            report(
                "Working memory, bytes per pixel",
                cv::format("%s_%dx%d", name.c_str(), SIZE.width, SIZE.height), backendName(backend),
                cv::format("%.1f", static_cast<double>(meter.peak()) / SIZE.area() - CV_ELEM_SIZE(CV_32FC3)));
        }
}

} // namespace
} // namespace opencv_test
