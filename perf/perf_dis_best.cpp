// SPDX-License-Identifier: Apache-2.0
#include "flow_tables.hpp"

#include "support/checks.hpp"
#include "support/peers.hpp"
#include "support/plain_scenes.hpp"

namespace opencv_test {
namespace {

Ptr<DenseOpticalFlow> best()
{
    return DISFlow::create(DISFlow::PRESET_BEST);
}

Benchmarks bestBenchmarks()
{
    Benchmarks all;
    for (const Backend backend : {BACKEND_CPU, BACKEND_OPENCL})
    {
        for (const Size size : {Size(1024, 436), perf::sz1080p})
        {
            const bool hasPeer = backend == BACKEND_CPU && size != perf::sz1080p;
            all.add("dis_best", size, backend, flowSetup(best, size),
                    hasPeer ? flowSetup(openCVDeepFlow, size) : Setup());
        }
    }
    return all;
}

INSTANTIATE_TEST_CASE_P(DISBest, Speed, testing::ValuesIn(bestBenchmarks()), benchmarkName);

TEST(Accuracy, DISBest)
{
    const std::string table = "End-point error of DIS best, pixels";
    const std::vector<double> peerErrors = reportErrors(table, "DeepFlow", openCVDeepFlow, BACKEND_CPU);
    reportAccuracy(table, "best", best, peerErrors);
}

TEST(Accuracy, DISBestOnSmoothMotion)
{
    for (const FlowCase& pair : makeSmoothCases({"building.jpg", "graf1.png", "fruits.jpg", "baboon.jpg",
                                                 "home.jpg", "messi5.jpg", "aloeL.jpg", "leuvenA.jpg"}))
    {
        Mat ours, peer;
        best()->calc(pair.frame0, pair.frame1, ours);
        openCVDeepFlow()->calc(pair.frame0, pair.frame1, peer);
        report("DIS best on smooth motion, as a ratio to DeepFlow's error",
               pair.name.substr(pair.name.find(' ') + 1), pair.name.substr(0, pair.name.find('.')),
               cv::format("%.2f", meanError(ours, pair.truth) / meanError(peer, pair.truth)));
    }
}

TEST(Memory, DISBest)
{
    reportMemory("dis_best", best, perf::sz1080p);
}

} // namespace
} // namespace opencv_test
