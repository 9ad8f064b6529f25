// SPDX-License-Identifier: Apache-2.0
#include "floors.hpp"

#include "ceilings.hpp"
#include "profile/profile.hpp"
#include "stage_costs.hpp"
#include "support/opencl_hook.hpp"

namespace opencv_test {
namespace {

struct Work
{
    double operations = 0;
    std::string unknownStages;
};

//! Both backends run one schedule, and the CPU's profile has its sizes in pixels.
Work countWork(const Call& onCpu)
{
    const OpenCLScope off(false);
    Work work;
    for (const auto& [stage, pixels] : countStagePixels(onCpu))
    {
        const auto cost = stageOperations().find(stage);
        if (cost == stageOperations().end())
        {
            work.unknownStages += (work.unknownStages.empty() ? "" : ", ") + stage;
            continue;
        }
        work.operations += pixels * cost->second;
    }
    return work;
}

//! Of the job's inputs and outputs, leaving out lists of points.
double bytesOf(const Benchmark& benchmark)
{
    constexpr int GREY = 1, DEPTH = 2, FLOAT = 4, FLOW = 2 * FLOAT, DESCRIPTOR = 64 * FLOAT;
    const auto is = [&](const char* name) { return benchmark.name.rfind(name, 0) == 0; };
    if (is("nearest_two"))
        return DESCRIPTOR * (benchmark.size.width + benchmark.size.height);
    const std::pair<const char*, int> unusual[] = {{"surf", GREY},
                                                   {"corners", GREY},
                                                   {"point_tracker", GREY},
                                                   {"lucas_kanade", 2 * GREY},
                                                   {"pd_", 2 * (GREY + DEPTH) + 3 * FLOAT},
                                                   {"estimate_error", 2 * (GREY + FLOW) + FLOAT},
                                                   {"dis_medium_floats", 2 * FLOAT + FLOW}};
    double perPixel = 2 * GREY + FLOW;
    for (const auto& [name, bytes] : unusual)
        perPixel = is(name) ? bytes : perPixel;
    return perPixel * benchmark.size.area();
}

int countLaunches(const Call& onDevice)
{
    static int launches;
    launches = 0;
#ifdef HAVE_OPENCL
    static const auto original = clEnqueueNDRangeKernel_pfn;
    const Hook hook(clEnqueueNDRangeKernel_pfn, [](auto... arguments) {
        launches++;
        return original(arguments...);
    });
#endif
    millisecondsOf(onDevice, BACKEND_OPENCL);
    return launches;
}

} // namespace

void reportFloors(const Benchmark& benchmark, const Call& call, double milliseconds)
{
    const bool onDevice = benchmark.backend == BACKEND_OPENCL;
    const std::string hardware = hardwareName(benchmark.backend);
    const auto put = [&](const std::string& column, const std::string& text) {
        report("Floors: " + hardware, benchmark.name, column, text);
    };

    const Work work = countWork(onDevice ? benchmark.setup(BACKEND_CPU) : call);
    put("MB", rounded(bytesOf(benchmark) / 1e6));
    put("G operations", rounded(work.operations / 1e9));
    if (onDevice)
        put("launches", std::to_string(countLaunches(call)));

    const Ceilings& ceilings = ceilingsOf(benchmark.backend);
    const auto putCeiling = [&](const std::string& column, double perSecond) {
        if (perSecond > 0)
            report("Ceilings", hardware, column, rounded(perSecond / 1e9));
    };
    putCeiling("copy, GB/s", ceilings.bytes);
    putCeiling("multiply-add, GFLOP/s", ceilings.operations);

    double floor = 0;
    const auto putFloor = [&](const std::string& column, double amount, double perSecond) {
        if (perSecond == 0)
            return;
        put(column, rounded(1e3 * amount / perSecond));
        floor = std::max(floor, 1e3 * amount / perSecond);
    };
    putFloor("memory, ms", bytesOf(benchmark), ceilings.bytes);
    putFloor("arithmetic, ms", work.operations, ceilings.operations);
    put("measured, ms", rounded(milliseconds));
    if (floor > 0)
        put("gap", cv::format("%.1fx", milliseconds / floor));
    if (!work.unknownStages.empty())
        put("stages not counted", work.unknownStages);
}

} // namespace opencv_test
