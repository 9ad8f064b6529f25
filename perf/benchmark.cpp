// SPDX-License-Identifier: Apache-2.0
#include "benchmark.hpp"

#include "cpu/threads.hpp"
#include "profile/profile.hpp"
#include "floors.hpp"
#include "opencv2/core/utils/filesystem.hpp"

namespace opencv_test {
namespace {

//! Filled while gtest lists the benchmarks, whatever its filter.
std::map<std::string, Setup>& setupsByRow()
{
    static std::map<std::string, Setup> setups;
    return setups;
}

} // namespace

void PrintTo(const Benchmark& benchmark, std::ostream* out)
{
    *out << benchmark.name << "_" << backendName(benchmark.backend)
         << (benchmark.isPeer ? "_peer" : "_xflow");
}

void Benchmarks::add(const std::string& name, Size size, Backend backend, const Setup& ours,
                     const Setup& peer)
{
    const std::string row = cv::format("%s_%dx%d", name.c_str(), size.width, size.height);
    setupsByRow()[row] = ours;
    push_back({row, size, backend, false, ours});
    if (peer)
        push_back({row, size, backend, true, peer});
}

Setup findSetup(const std::string& row)
{
    const auto found = setupsByRow().find(row);
    if (found == setupsByRow().end())
        throw SkipTestException("this build has no " + row);
    return found->second;
}

double millisecondsOf(const Call& call, Backend backend)
{
    TickMeter meter;
    meter.start();
    call();
    if (backend == BACKEND_OPENCL)
        cv::ocl::finish();
    meter.stop();
    return meter.getTimeMilli();
}

double medianMilliseconds(const Call& call, Backend backend, double seconds)
{
    std::vector<double> times;
    double total = 0;
    while (total < seconds * 1e3)
        total += times.emplace_back(millisecondsOf(call, backend));
    std::sort(times.begin(), times.end());
    return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

Call fastestOf(const std::vector<Call>& ways, Backend backend)
{
    std::vector<double> times;
    for (const Call& way : ways)
    {
        millisecondsOf(way, backend);
        times.push_back(medianMilliseconds(way, backend, 0.3));
    }
    return ways[std::min_element(times.begin(), times.end()) - times.begin()];
}

std::string benchmarkName(const testing::TestParamInfo<Benchmark>& info)
{
    return testing::PrintToString(info.param);
}

std::string rowName(const testing::TestParamInfo<std::string>& info)
{
    return info.param;
}

std::vector<Backend> backendsHere()
{
    if (cv::ocl::haveOpenCL() && cv::ocl::Context::getDefault().ndevices() > 0)
        return {BACKEND_CPU, BACKEND_OPENCL};
    return {BACKEND_CPU};
}

std::string hardwareName(Backend backend)
{
    if (backend == BACKEND_OPENCL)
        return "OpenCL, " + cv::ocl::Device::getDefault().name();
    const Isa isa = availableIsas().back();
    return cv::format("CPU, %d threads, %s", cv::getNumThreads(),
                      isa == Isa::Avx512 ? "AVX-512"
                      : isa == Isa::Avx2 ? "AVX2"
                                         : "baseline SIMD");
}

FlowCase benchmarkFrames(Size size)
{
    const char* root = std::getenv("XFLOW_DATA");
    const std::string folder = std::string(root != nullptr ? root : "") + "/sintel/cave_2_0002_final/";
    FlowCase pair = cv::utils::fs::exists(folder) ? FlowCase{"Sintel cave_2", readGrey(folder + "frame0.png"),
                                                             readGrey(folder + "frame1.png"), Mat()}
                                                  : makeFlowCase(Size(1024, 436));
    report("Setting", "frames", "value", pair.name);
    cv::resize(pair.frame0, pair.frame0, size, 0, 0, INTER_CUBIC);
    cv::resize(pair.frame1, pair.frame1, size, 0, 0, INTER_CUBIC);
    return pair;
}

namespace {

template <typename Image>
Call flowCall(const Ptr<DenseOpticalFlow>& method, const FlowCase& pair, Backend backend)
{
    Image first, second, flow;
    pair.frame0.copyTo(first);
    pair.frame1.copyTo(second);
    const Ptr<DenseFlow> ours = method.dynamicCast<DenseFlow>();
    if (ours)
        ours->setBackend(backend);
    Call reusing = [=]() mutable { method->calc(first, second, flow); };
    if (!method.dynamicCast<DISOpticalFlow>() || ours)
        return reusing;
    // OpenCV's DIS takes the last result for a guess. An empty flow avoids that, but costs an allocation.
    const Call allocating = [=] {
        Image fresh;
        method->calc(first, second, fresh);
    };
    return fastestOf({reusing, allocating}, backend);
}

//! Our time and the peer's, from the turn with the median ratio. A shared machine's speed drifts too much for
//! times that are taken apart.
Vec2d timeInTurns(const Call& ours, const Call& peer, Backend backend)
{
    constexpr double SECONDS_PER_TURN = 0.1, ENOUGH_MILLISECONDS = 5000;
    millisecondsOf(ours, backend);
    std::vector<Vec2d> turns;
    for (double spent = 0; turns.size() < 3 || (turns.size() < 9 && spent < ENOUGH_MILLISECONDS);)
    {
        const double own = medianMilliseconds(ours, backend, SECONDS_PER_TURN);
        spent += turns.emplace_back(own, medianMilliseconds(peer, backend, SECONDS_PER_TURN))[1];
    }
    std::sort(turns.begin(), turns.end(),
              [](const Vec2d& a, const Vec2d& b) { return a[1] / a[0] < b[1] / b[0]; });
    return turns[(turns.size() - 1) / 2];
}

} // namespace

Setup flowSetup(const FlowFactory& create, Size size)
{
    return [=](Backend backend) {
        const auto call = backend == BACKEND_OPENCL ? flowCall<UMat> : flowCall<Mat>;
        return call(create(), benchmarkFrames(size), backend);
    };
}

PERF_TEST_P_(Speed, Time)
{
    const Benchmark& benchmark = GetParam();
    const Backend backend = benchmark.backend;
    const OpenCLScope scope(backend == BACKEND_OPENCL);
    const Call call = benchmark.setup(backend);

    // The first call builds kernels and buffers, and the second sizes the sample. A peer's comes later.
    millisecondsOf(call, backend);
    const int samples =
        benchmark.isPeer ? 1 : std::clamp(cvRound(500 / millisecondsOf(call, backend)), 3, 300);
    declare.iterations(samples).time(600);
    TEST_CYCLE_N(samples)
    {
        millisecondsOf(call, backend);
    }
    const double milliseconds = 1e3 * calcMetrics().median / calcMetrics().frequency;
    const Vec2d both = benchmark.isPeer ? timeInTurns(findSetup(benchmark.name)(backend), call, backend)
                                        : Vec2d(milliseconds, 0);
    for (int side = 0; side < (benchmark.isPeer ? 2 : 1); side++)
        reportTime("Speed: " + hardwareName(backend), benchmark.name, side == 1, both[side]);
    if (isProfiling())
        printProfile();
    else if (!benchmark.isPeer)
        reportFloors(benchmark, call, milliseconds);
    SANITY_CHECK_NOTHING();
}

} // namespace opencv_test
