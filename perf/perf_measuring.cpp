// SPDX-License-Identifier: Apache-2.0
// DIS precise, and masks.
#include "flow_tables.hpp"

#include "support/checks.hpp"
#include "support/plain_scenes.hpp"
#include "support/rgbd_scenes.hpp"

namespace opencv_test {
namespace {

const Size SQUARE(1024, 1024);

FlowFactory dis(int preset)
{
    return [preset] { return DISFlow::create(preset); };
}

template <typename Image>
Call maskedCall(Backend backend)
{
    const FlowCase pair = benchmarkFrames(SQUARE);
    Image first, second, mask, flow;
    pair.frame0.copyTo(first);
    pair.frame1.copyTo(second);
    Mat(repeat(makeHoles(SQUARE / 2), 2, 2)).copyTo(mask);
    const Ptr<DenseFlow> method = DISFlow::create(DISFlow::PRESET_MEDIUM);
    method->setBackend(backend);
    return [=]() mutable { method->calcMasked(first, second, mask, mask, flow); };
}

//! Floats that have no NaN, with the search for it or without.
template <typename Image>
Call floatCall(Backend backend, bool seeksNaN)
{
    const FlowCase pair = benchmarkFrames(SQUARE);
    Image first, second, flow;
    Mat1f(pair.frame0).copyTo(first);
    Mat1f(pair.frame1).copyTo(second);
    const Ptr<DenseFlow> method = DISFlow::create(DISFlow::PRESET_MEDIUM);
    method->setBackend(backend);
    method->setUseMissingAsMask(seeksNaN);
    return [=]() mutable { method->calc(first, second, flow); };
}

Benchmarks measuringBenchmarks()
{
    const auto floats = [](bool seeksNaN) {
        return [=](Backend where) {
            return (where == BACKEND_OPENCL ? floatCall<UMat> : floatCall<Mat>)(where, seeksNaN);
        };
    };
    Benchmarks all;
    for (const Backend backend : {BACKEND_CPU, BACKEND_OPENCL})
    {
        all.add("dis_precise", SQUARE, backend, flowSetup(dis(DISFlow::PRESET_PRECISE), SQUARE),
                flowSetup(dis(DISFlow::PRESET_BEST), SQUARE));
        all.add(
            "dis_medium_masked", SQUARE, backend,
            [](Backend where) {
                return (where == BACKEND_OPENCL ? maskedCall<UMat> : maskedCall<Mat>)(where);
            },
            flowSetup(dis(DISFlow::PRESET_MEDIUM), SQUARE));
        all.add("dis_medium_floats", SQUARE, backend, floats(true), floats(false));
    }
    return all;
}

INSTANTIATE_TEST_CASE_P(Measuring, Speed, testing::ValuesIn(measuringBenchmarks()), benchmarkName);

TEST(Memory, DISPrecise)
{
    reportMemory("dis_precise", dis(DISFlow::PRESET_PRECISE), perf::sz1080p);
}

TEST(Accuracy, Holes)
{
    constexpr int SEEDS = 8;
    for (const auto& [name, preset] : {std::pair("dis", "fast"),
                                       {"dis", "medium"},
                                       {"dis", "best"},
                                       {"dis", "precise"},
                                       {"tvl1", "default"},
                                       {"hs", "default"}})
    {
        const Ptr<DenseFlow> method = createDenseFlow(name, preset);
        Vec3d errors;
        for (uint64 seed = 1; seed <= SEEDS; seed++)
        {
            FlowCase pair = makeSpeckle(shear(2.5f, 300), {8, 120}, {1, 1, seed});
            const auto errorWith = [&](const Mat& mask) {
                Mat flow;
                method->calcMasked(pair.frame0, pair.frame1, mask, mask, flow);
                return meanError(flow, pair.truth) / SEEDS;
            };
            errors[0] += errorWith({});
            const Mat mask = makeHoles(pair.frame0.size(), seed);
            pair.frame0 &= mask;
            pair.frame1 &= mask;
            errors += Vec3d(0, errorWith({}), errorWith(mask));
        }
        int index = 0;
        for (const char* column : {"no holes", "black holes", "masked holes"})
            report("End-point error round holes, pixels", cv::format("%s %s", name, preset), column,
                   cv::format("%.3f", errors[index++]));
    }
}

TEST(Accuracy, SmallShifts)
{
    for (const char* preset : {"medium", "best", "precise"})
    {
        for (const float shift : {0.02f, 0.05f, 0.1f, 0.25f, 0.5f, 0.75f, 1.f})
        {
            const Motion motion = shiftBy(shift, 0);
            for (const auto& [name, pair] : {std::pair("speckle", makeSpeckle(motion, {4, 20}, {0.5})),
                                             {"particles", makeParticles(motion, 0.05, {0.5})}})
            {
                Mat flow;
                createDenseFlow("dis", preset)->calc(pair.frame0, pair.frame1, flow);
                report("Measured shift over true shift", cv::format("%s, %s", preset, name),
                       cv::format("%g px", shift),
                       cv::format("%.3f", cv::mean(flow, knownIn(pair.truth))[0] / shift));
            }
        }
    }
}

} // namespace
} // namespace opencv_test
