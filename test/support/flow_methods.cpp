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
                           40,
                           {{"finestScale", 0},
                            {"patchSize", 12},
                            {"patchStride", 7},
                            {"gradientDescentIterations", 2},
                            {"variationalRefinementIterations", 1},
                            {"useMeanNormalization", 0},
                            {"useSpatialPropagation", 0}},
                           {{"finestScale", -1},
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
                                                 {"variationalRefinementGamma", 30}});
    return info;
}

} // namespace

std::vector<FlowMethodInfo> flowMethods()
{
    return {
        disInfo("dis_ultrafast", DISFlow::PRESET_ULTRAFAST, 0.4),
        disInfo("dis_fast", DISFlow::PRESET_FAST, 0.3),
        disInfo("dis_medium", DISFlow::PRESET_MEDIUM, 0.15),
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
