// SPDX-License-Identifier: Apache-2.0
#include "flow_tables.hpp"

#include "reference/warping.hpp"
#include "support/checks.hpp"

namespace opencv_test {
namespace {

constexpr int ITERATIONS = 200;
constexpr float ALPHA = 15;

const char* const PLAIN_KERNELS = R"(
#define AT(image, i, j) image[clamp(j, 0, size.y - 1) * size.x + clamp(i, 0, size.x - 1)]

__kernel void differentiate(__global const uchar* I0, __global const uchar* I1, int2 size, __global float4* terms,
                            __global float2* flow)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= size.x || y >= size.y)
        return;
    const float Ix = (AT(I1, x - 2, y) - 8 * AT(I1, x - 1, y) + 8 * AT(I1, x + 1, y) - AT(I1, x + 2, y)) / 12.f;
    const float Iy = (AT(I1, x, y - 2) - 8 * AT(I1, x, y - 1) + 8 * AT(I1, x, y + 1) - AT(I1, x, y + 2)) / 12.f;
    AT(terms, x, y) = (float4)(Ix, Iy, (float)(AT(I1, x, y) - AT(I0, x, y)), 0.f);
    AT(flow, x, y) = 0;
}

__kernel void iterate(__global const float4* terms, __global const float2* flow, int2 size, float alpha,
                      __global float2* next)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= size.x || y >= size.y)
        return;
    const float2 mean =
        (AT(flow, x - 1, y) + AT(flow, x + 1, y) + AT(flow, x, y - 1) + AT(flow, x, y + 1)) / 6 +
        (AT(flow, x - 1, y - 1) + AT(flow, x + 1, y - 1) + AT(flow, x - 1, y + 1) + AT(flow, x + 1, y + 1)) / 12;
    const float4 t = AT(terms, x, y);
    AT(next, x, y) = mean - t.xy * (t.x * mean.x + t.y * mean.y + t.z) / (alpha * alpha + t.x * t.x + t.y * t.y);
})";

//! The yardstick on the device: the obvious kernel, with an ocl::Kernel for each iteration.
class PlainHornSchunck : public DenseOpticalFlow
{
public:
    void calc(InputArray I0, InputArray I1, InputOutputArray result) override
    {
        using cv::ocl::KernelArg;
        const Size size = I0.size();
        size_t items[] = {static_cast<size_t>(size.width), static_cast<size_t>(size.height)};
        result.create(size, CV_32FC2);
        terms.create(size, CV_32FC4);
        other.create(size, CV_32FC2);
        const UMat flows[] = {result.getUMat(), other};
        CV_Assert(cv::ocl::Kernel("differentiate", source)
                      .args(KernelArg::PtrReadOnly(I0.getUMat()), KernelArg::PtrReadOnly(I1.getUMat()), size,
                            KernelArg::PtrWriteOnly(terms), KernelArg::PtrWriteOnly(flows[0]))
                      .run(2, items, nullptr, false));
        for (int i = 0; i < ITERATIONS; i++)
            CV_Assert(cv::ocl::Kernel("iterate", source)
                          .args(KernelArg::PtrReadOnly(terms), KernelArg::PtrReadOnly(flows[i % 2]), size,
                                ALPHA, KernelArg::PtrWriteOnly(flows[1 - i % 2]))
                          .run(2, items, nullptr, false));
    }
    void collectGarbage() override {}

private:
    cv::ocl::ProgramSource source{PLAIN_KERNELS};
    UMat terms, other;
};

//! The yardstick on the CPU.
class ScalarHornSchunck : public DenseOpticalFlow
{
public:
    void calc(InputArray I0, InputArray I1, InputOutputArray result) override
    {
        result.assign(reference::classicHornSchunck<float>(I0.getMat(), I1.getMat(), ALPHA, ITERATIONS));
    }
    void collectGarbage() override {}
};

FlowFactory ours(int preset)
{
    return [preset] { return HornSchunckFlow::create(preset); };
}

Benchmarks hornSchunckBenchmarks()
{
    Benchmarks all;
    for (const Backend backend : {BACKEND_CPU, BACKEND_OPENCL})
    {
        const FlowFactory peer =
            backend == BACKEND_CPU ? FlowFactory(makePtr<ScalarHornSchunck>) : makePtr<PlainHornSchunck>;
        for (const Size size : {perf::szVGA, perf::sz1080p})
            all.add("hs_classic", size, backend, flowSetup(ours(HornSchunckFlow::PRESET_CLASSIC), size),
                    flowSetup(peer, size));
        for (const Size size : {Size(1024, 436), perf::sz1080p})
            all.add("hs_default", size, backend, flowSetup(ours(HornSchunckFlow::PRESET_DEFAULT), size),
                    Setup());
    }
    return all;
}

INSTANTIATE_TEST_CASE_P(HornSchunck, Speed, testing::ValuesIn(hornSchunckBenchmarks()), benchmarkName);

TEST(Accuracy, ClassicHornSchunck)
{
    const FlowCase pair = benchmarkFrames(perf::szVGA);
    const Mat2f exact = reference::classicHornSchunck<double>(pair.frame0, pair.frame1, ALPHA, ITERATIONS);
    for (const Backend backend : backendsHere())
    {
        const OpenCLScope scope(backend == BACKEND_OPENCL);
        UMat first, second, flow;
        pair.frame0.copyTo(first);
        pair.frame1.copyTo(second);
        ours(HornSchunckFlow::PRESET_CLASSIC)()->calc(first, second, flow);
        report("Largest distance to double precision, pixels", "hs_classic_640x480", backendName(backend),
               cv::format("%.1e", largestDifference(exact, flow)));
        if (backend == BACKEND_CPU)
            continue;
        PlainHornSchunck().calc(first, second, flow);
        EXPECT_TRUE(isClose(exact, flow, 1e-3)) << "the yardstick computes something else";
    }
}

TEST(Memory, HornSchunck)
{
    reportMemory("hs_default", ours(HornSchunckFlow::PRESET_DEFAULT), perf::sz1080p);
}

} // namespace
} // namespace opencv_test
