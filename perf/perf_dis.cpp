// SPDX-License-Identifier: Apache-2.0
#include "flow_tables.hpp"

#include "opencv2/video.hpp"

namespace opencv_test {
namespace {

const std::pair<std::string, int> PRESETS[] = {{"ultrafast", DISFlow::PRESET_ULTRAFAST},
                                               {"fast", DISFlow::PRESET_FAST},
                                               {"medium", DISFlow::PRESET_MEDIUM}};

FlowFactory ours(int preset)
{
    return [preset] { return DISFlow::create(preset); };
}

FlowFactory peer(int preset)
{
    return [preset] { return DISOpticalFlow::create(preset); };
}

Benchmarks disBenchmarks()
{
    Benchmarks all;
    for (const Backend backend : {BACKEND_CPU, BACKEND_OPENCL})
    {
        for (const Size size : {Size(1024, 436), perf::sz1080p, perf::sz4320p})
        {
            for (const auto& [name, preset] : PRESETS)
                all.add("dis_" + name, size, backend, flowSetup(ours(preset), size),
                        size == perf::sz4320p ? Setup() : flowSetup(peer(preset), size));
        }
    }
    return all;
}

INSTANTIATE_TEST_CASE_P(DIS, Speed, testing::ValuesIn(disBenchmarks()), benchmarkName);

TEST(Accuracy, DIS)
{
    const std::string table = "End-point error of DIS, pixels";
    for (const auto& [name, preset] : PRESETS)
        reportAccuracy(table, name, ours(preset),
                       reportErrors(table, name + ", OpenCV", peer(preset), BACKEND_CPU));
}

TEST(Memory, DIS)
{
    for (const Size size : {perf::sz1080p, perf::sz4320p})
        reportMemory("dis_medium", ours(DISFlow::PRESET_MEDIUM), size);
}

} // namespace
} // namespace opencv_test
