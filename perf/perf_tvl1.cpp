// SPDX-License-Identifier: Apache-2.0
#include "flow_tables.hpp"

#include "support/checks.hpp"
#include "support/peers.hpp"

namespace opencv_test {
namespace {

FlowFactory ours(int preset)
{
    return [preset] { return TVL1Flow::create(preset); };
}

FlowFactory peer(int preset)
{
    return [preset] { return openCVTVL1(*TVL1Flow::create(preset)); };
}

const std::pair<std::string, int> FAITHFUL_PRESETS[] = {{"classic", TVL1Flow::PRESET_CLASSIC},
                                                        {"denseflow", TVL1Flow::PRESET_DENSEFLOW}};

Benchmarks tvl1Benchmarks()
{
    Benchmarks all;
    const auto add = [&](const std::string& name, int preset, int peerPreset, Size size, Backend backend) {
        all.add("tvl1_" + name, size, backend, flowSetup(ours(preset), size),
                flowSetup(peer(peerPreset), size));
    };
    add("default", TVL1Flow::PRESET_DEFAULT, TVL1Flow::PRESET_CLASSIC, Size(1024, 436), BACKEND_CPU);
    all.add("tvl1_default", perf::sz1080p, BACKEND_CPU,
            flowSetup(ours(TVL1Flow::PRESET_DEFAULT), perf::sz1080p), Setup());
    add("default", TVL1Flow::PRESET_DEFAULT, TVL1Flow::PRESET_CLASSIC, perf::sz1080p, BACKEND_OPENCL);
    for (const auto& [name, preset] : FAITHFUL_PRESETS)
    {
        add(name, preset, preset, Size(341, 256), BACKEND_CPU);
        add(name, preset, preset, Size(341, 256), BACKEND_OPENCL);
        add(name, preset, preset, perf::sz1080p, BACKEND_OPENCL);
    }
    // The peer of the accuracy table, so that the plot has its time.
    for (const Backend backend : {BACKEND_CPU, BACKEND_OPENCL})
    {
        const Size size = backend == BACKEND_CPU ? Size(1024, 436) : perf::sz1080p;
        all.add("tvl1_deep", size, backend, flowSetup(deepTVL1, size), flowSetup(openCVDeepTVL1, size));
    }
    return all;
}

INSTANTIATE_TEST_CASE_P(TVL1, Speed, testing::ValuesIn(tvl1Benchmarks()), benchmarkName);

TEST(Accuracy, TVL1)
{
    const std::string table = "End-point error of TV-L1 and Horn-Schunck, pixels";
    const std::vector<double> peerErrors =
        reportErrors(table, "OpenCV, 6 scales at 0.5", openCVDeepTVL1, BACKEND_CPU);
    reportAccuracy(table, "TV-L1", ours(TVL1Flow::PRESET_DEFAULT), peerErrors);
    reportAccuracy(
        table, "Horn-Schunck", [] { return HornSchunckFlow::create(); }, peerErrors);
}

TEST(Accuracy, TVL1Fidelity)
{
    for (const FlowCase& pair : readFlowCases())
    {
        if (pair.name.find("middlebury/") != 0)
            continue;
        for (const auto& [name, preset] : FAITHFUL_PRESETS)
        {
            Mat expected, flow;
            peer(preset)()->calc(pair.frame0, pair.frame1, expected);
            for (const Backend backend : backendsHere())
            {
                const OpenCLScope scope(backend == BACKEND_OPENCL);
                const Ptr<TVL1Flow> method = TVL1Flow::create(preset);
                method->setBackend(backend);
                method->calc(pair.frame0, pair.frame1, flow);
                report("Median distance to OpenCV's TV-L1 on the CPU with the same settings, pixels",
                       pair.name, name + ", " + backendName(backend),
                       cv::format("%.4f", medianDistance(expected, flow)));
            }
        }
    }
}

TEST(Memory, TVL1)
{
    reportMemory("tvl1_default", ours(TVL1Flow::PRESET_DEFAULT), perf::sz1080p);
    reportMemory("tvl1_classic", ours(TVL1Flow::PRESET_CLASSIC), perf::sz1080p);
}

} // namespace
} // namespace opencv_test
