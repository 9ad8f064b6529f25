// SPDX-License-Identifier: Apache-2.0
#include "support/flow_methods.hpp"

namespace opencv_test {
namespace {

FlowMethodInfo disInfo(const char* name, int preset, double errorLimit)
{
    FlowMethodInfo info = {name,
                           [preset] { return DISFlow::create(preset); },
                           {5.3f, -3.4f},
                           errorLimit,
                           preset == DISFlow::PRESET_BEST ? 66. : 40.,
                           {{"finestScale", preset == DISFlow::PRESET_BEST ? 1 : 0},
                            {"patchSize", 12},
                            {"patchStride", 5},
                            {"gradientDescentIterations", 2},
                            {"variationalRefinementIterations", 1},
                            {"useMeanNormalization", 0},
                            {"useAntialiasing", preset < DISFlow::PRESET_MEDIUM},
                            {"useSpatialPropagation", 0}},
                           {{"finestScale", -1},
                            {"coarsestScale", -2},
                            {"variationalRefinementEpsilon", 0},
                            {"smoothingPasses", 9},
                            {"patchSize", 3},
                            {"patchSize", 17},
                            {"patchSize", 8.5},
                            {"patchStride", 0},
                            {"gradientDescentIterations", -1},
                            {"variationalRefinementAlpha", -2},
                            {"useMeanNormalization", 2}}};
    if (preset != DISFlow::PRESET_ULTRAFAST)
        info.changes.insert(info.changes.end(), {{"variationalRefinementAlpha", 7.25},
                                                 {"variationalRefinementDelta", 0.1},
                                                 {"variationalRefinementGamma", 30},
                                                 {"variationalRefinementEpsilon", 0.1},
                                                 {"variationalRefinementTolerance", 0.5},
                                                 {"variationalRefinementEdgeWeight", 1}});
    if (preset == DISFlow::PRESET_FAST)
        info.changes.insert(info.changes.end(), {{"coarsestScale", 2}, {"useOversampling", 0}});
    if (preset == DISFlow::PRESET_BEST)
        info.changes.insert(info.changes.end(),
                            {{"farMatchingScale", -1}, {"smoothingPasses", 1}, {"useModelFilling", 0}});
    if (preset == DISFlow::PRESET_MEDIUM || preset == DISFlow::PRESET_BEST)
    {
        for (const char* setting :
             {"useContrastNormalization", "useWideSearch", "useEdgeSnapping", "useConsistencyCheck"})
            info.changes.emplace_back(setting, preset == DISFlow::PRESET_MEDIUM);
    }
    return info;
}

FlowMethodInfo preciseInfo()
{
    FlowMethodInfo info = disInfo("dis_precise", DISFlow::PRESET_PRECISE, 0.04);
    // Fewer passes, as the suite makes hundreds of calls on a CPU OpenCL device.
    info.create = [] {
        Ptr<DISFlow> method = DISFlow::create(DISFlow::PRESET_PRECISE);
        method->setPreciseIterations(3);
        return method;
    };
    info.bytesPerPixel = 92;
    info.changes = {{"preciseIterations", 1}, {"preciseSmoothing", 30}, {"finestScale", 1}};
    info.refusals = {{"preciseIterations", -1}, {"preciseSmoothing", -1}};
    return info;
}

const SettingValues PYRAMID_REFUSALS = {
    {"scaleStep", 0},       {"scaleStep", 1},       {"scaleStep", 1.5},  {"medianFiltering", 4},
    {"medianFiltering", 0}, {"medianFiltering", 7}, {"scalesNumber", 0}, {"warpingsNumber", 0}};

FlowMethodInfo tvl1Info(const char* name, int preset, double errorLimit)
{
    // Less work than the presets do, as the suite makes hundreds of calls on a CPU OpenCL device.
    const auto create = [preset] {
        Ptr<TVL1Flow> method = TVL1Flow::create(preset);
        method->setWarpingsNumber(2);
        if (preset != TVL1Flow::PRESET_DEFAULT)
        {
            method->setScalesNumber(3);
            method->setScaleStep(0.6);
            method->setEpsilon(0.02);
        }
        return method;
    };
    FlowMethodInfo info = {name,
                           create,
                           {2.3f, -1.4f},
                           errorLimit,
                           120,
                           {{"lambda", 0.05},
                            {"tau", 0.1},
                            {"theta", 0.15},
                            {"gamma", 0.5},
                            {"epsilon", 0.05},
                            {"innerIterations", 7},
                            {"scalesNumber", 2},
                            {"scaleStep", 0.45},
                            {"warpingsNumber", 1},
                            {"medianFiltering", 3},
                            {"scheme", (preset + 1) % 3}},
                           PYRAMID_REFUSALS,
                           preset != TVL1Flow::PRESET_DEFAULT};
    info.takesMasks = preset == TVL1Flow::PRESET_DEFAULT;
    // The inner iterations of PRESET_DENSEFLOW always settle.
    if (preset != TVL1Flow::PRESET_DENSEFLOW)
        info.changes.emplace_back("outerIterations", preset == TVL1Flow::PRESET_DEFAULT ? 2 : 1);
    info.refusals.insert(info.refusals.end(),
                         {{"theta", 0}, {"tau", 0}, {"lambda", -1}, {"epsilon", -1}, {"innerIterations", 0}});
    return info;
}

FlowMethodInfo hornSchunckInfo(const char* name, int preset, Point2f shift, double errorLimit)
{
    FlowMethodInfo info = {name,
                           [preset] { return HornSchunckFlow::create(preset); },
                           shift,
                           errorLimit,
                           120,
                           {{"alpha", 9},
                            {"iterations", 13},
                            {"scalesNumber", 2},
                            {"warpingsNumber", 2},
                            {"medianFiltering", 3},
                            {"scheme", 1 - preset}},
                           PYRAMID_REFUSALS};
    info.takesMasks = preset == HornSchunckFlow::PRESET_DEFAULT;
    if (preset == HornSchunckFlow::PRESET_DEFAULT)
        info.changes.insert(info.changes.end(),
                            {{"scaleStep", 0.7}, {"useDamping", 0}, {"useAcceleration", 0}});
    info.refusals.insert(info.refusals.end(), {{"alpha", 0}, {"iterations", -1}});
    return info;
}

FlowMethodInfo farnebackInfo()
{
    FlowMethodInfo info = {
        "farneback",
        [] { return createDenseFlow("farneback", "fast"); },
        {2.3f, -1.4f},
        0.12,
        92,
        {{"winSize", 8},
         {"numLevels", 0},
         {"pyrScale", 0.7},
         {"numIters", 1},
         {"polyN", 2},
         {"polySigma", 1.5},
         {"damping", 3},
         {"useGaussianWindow", 1}},
        {{"pyrScale", 1}, {"winSize", 0}, {"numIters", -1}, {"polyN", 32}, {"damping", 0}}};
    // As in OpenCV, the last row and column count as having left the frame.
    info.errorAtRest = 0.3;
    info.takesMasks = false;
    return info;
}

} // namespace

std::vector<FlowMethodInfo> flowMethods()
{
    return {
        disInfo("dis_ultrafast", DISFlow::PRESET_ULTRAFAST, 0.4),
        disInfo("dis_fast", DISFlow::PRESET_FAST, 0.3),
        disInfo("dis_medium", DISFlow::PRESET_MEDIUM, 0.15),
        disInfo("dis_best", DISFlow::PRESET_BEST, 0.08),
        preciseInfo(),
        tvl1Info("tvl1_default", TVL1Flow::PRESET_DEFAULT, 0.08),
        tvl1Info("tvl1_classic", TVL1Flow::PRESET_CLASSIC, 0.2),
        tvl1Info("tvl1_denseflow", TVL1Flow::PRESET_DENSEFLOW, 0.3),
        hornSchunckInfo("hs_default", HornSchunckFlow::PRESET_DEFAULT, {2.3f, -1.4f}, 0.1),
        hornSchunckInfo("hs_classic", HornSchunckFlow::PRESET_CLASSIC, {0.3f, -0.2f}, 0.25),
        farnebackInfo(),
    };
}

void applySetting(Algorithm& algorithm, const std::string& name, double value)
{
    FileStorage out(".yml", FileStorage::WRITE | FileStorage::MEMORY);
    out << name << value;
    const FileStorage in(out.releaseAndGetString(), FileStorage::READ | FileStorage::MEMORY);
    algorithm.read(in.root());
}

std::string settingsOf(const Algorithm& algorithm)
{
    FileStorage out(".yml", FileStorage::WRITE | FileStorage::MEMORY);
    algorithm.write(out);
    return out.releaseAndGetString();
}

void PrintTo(const FlowParam& param, std::ostream* out)
{
    *out << param.method.name << "_" << backendName(param.backend);
}

std::vector<FlowParam> flowParams(Backend backend)
{
    std::vector<FlowParam> params;
    for (const FlowMethodInfo& method : flowMethods())
        params.push_back({method, backend});
    return params;
}

std::string methodName(const testing::TestParamInfo<FlowParam>& info)
{
    return info.param.method.name;
}

Ptr<DenseFlow> FlowContract::create()
{
    if (!openCL && backend() == BACKEND_OPENCL)
        openCL = std::make_unique<OpenCLScope>();
    Ptr<DenseFlow> flow = method().create();
    flow->setBackend(backend());
    return flow;
}

Mat FlowContract::run(DenseFlow& flow, InputArray I0, InputArray I1, const Mat& guess) const
{
    Mat result = guess.clone();
    flow.calc(I0, I1, result);
    EXPECT_EQ(backend(), flow.getLastBackend());
    return result;
}

} // namespace opencv_test
