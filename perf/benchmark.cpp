// SPDX-License-Identifier: Apache-2.0
#include "benchmark.hpp"

#include "common/cpu.hpp"
#include "common/profile.hpp"
#include "opencv2/core/utils/filesystem.hpp"

namespace opencv_test {

void PrintTo(const Benchmark& benchmark, std::ostream* out)
{
    *out << benchmark.name << "_" << backendName(benchmark.backend)
         << (benchmark.isPeer ? "_peer" : "_xflow");
}

void Benchmarks::add(const std::string& name, Size size, Backend backend, const Setup& ours,
                     const Setup& peer, bool isPeerSlow)
{
    const std::string row = cv::format("%s_%dx%d", name.c_str(), size.width, size.height);
    push_back({row, backend, false, false, ours});
    if (peer)
        push_back({row, backend, true, isPeerSlow, peer});
}

std::string benchmarkName(const testing::TestParamInfo<Benchmark>& info)
{
    return testing::PrintToString(info.param);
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
std::function<void()> flowCall(const Ptr<DenseOpticalFlow>& method, const FlowCase& pair, Backend backend)
{
    Image first, second, flow;
    pair.frame0.copyTo(first);
    pair.frame1.copyTo(second);
    const Ptr<DenseFlow> ours = method.dynamicCast<DenseFlow>();
    if (ours)
        ours->setBackend(backend);
    // OpenCV's DIS takes the last result for a guess. An empty flow would avoid that, but cost it an
    // allocation.
    return [=]() mutable { method->calc(first, second, flow); };
}

} // namespace

Setup flowSetup(const FlowFactory& create, Size size, Backend backend)
{
    return [=] {
        return (backend == BACKEND_OPENCL ? flowCall<UMat> : flowCall<Mat>)(create(), benchmarkFrames(size),
                                                                            backend);
    };
}

PERF_TEST_P_(Speed, Time)
{
    const Benchmark& benchmark = GetParam();
    const bool onDevice = benchmark.backend == BACKEND_OPENCL;
    const OpenCLScope scope(onDevice);
    const std::function<void()> call = benchmark.setup();
    const auto timeOnce = [&] {
        const int64 start = getTickCount();
        call();
        if (onDevice)
            cv::ocl::finish();
        return static_cast<double>(getTickCount() - start) / getTickFrequency();
    };

    // The first call builds kernels and buffers, and the second sizes the sample. A slow peer gets neither.
    int samples = 1;
    if (!benchmark.isSlow)
    {
        timeOnce();
        samples = std::min(std::max(cvRound(0.5 / timeOnce()), 3), 300);
    }
    declare.iterations(samples).time(600);
    TEST_CYCLE_N(samples)
    {
        timeOnce();
    }
    const double seconds = calcMetrics().median / calcMetrics().frequency;
    reportTime("Speed: " + hardwareName(benchmark.backend), benchmark.name, benchmark.isPeer, seconds * 1e3);
    printProfile();
    SANITY_CHECK_NOTHING();
}

} // namespace opencv_test
