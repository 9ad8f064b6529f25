// SPDX-License-Identifier: Apache-2.0
// Point 14 of doc/contract.md, and what the launcher does for drivers with small limits or broken calls.
#include "test_precomp.hpp"

#include "ocl/device.hpp"
#include "ocl/self_check.hpp"
#include "support/interceptor.hpp"
#include "support/random_jobs.hpp"

#include <set>

#ifdef HAVE_OPENCL

namespace opencv_test {
namespace {

//! Forgets the verdicts on entry and on exit, so that neither an old pass nor a new failure carries over.
struct FreshVerdicts
{
    FreshVerdicts() { SelfCheck::restart(); }
    ~FreshVerdicts() { SelfCheck::restart(); }
};

class OtherDrivers : public testing::TestWithParam<Subject>
{
protected:
    Job drawJob(int index) const
    {
        Draw draw(1, index);
        draw.variesKernels = false;
        draw.isBrief = true;
        return GetParam().draw(draw, {75, 43});
    }

    Results run(const Job& job, Backend backend) const
    {
        return Call(job, true).make(GetParam().create().get(), backend);
    }

    const FreshVerdicts verdicts;
};

TEST_P(OtherDrivers, SelfCheckLaunchesEveryKernelThatItVouchesFor)
{
    const OpenCLScope on;
    for (int index = 0; index < 6; index++)
    {
        run(drawJob(index), BACKEND_OPENCL);
        const SelfCheck::Findings found = SelfCheck::restart();
        EXPECT_GT(found.probes, 0);
        EXPECT_EQ("", found.failure);
        EXPECT_EQ(std::vector<std::string>(), found.missedKernels);
    }
}

TEST(SelfCheck, OpenCLReachesThePyramidKernelsOfAnyFrameAndPatch)
{
    const OpenCLScope on;
    const FreshVerdicts verdicts;
    for (const auto& [preset, patchSize, size] :
         {std::tuple("ultrafast", 8, Size(3000, 1100)), std::tuple("medium", 8, Size(30, 20)),
          std::tuple("medium", 16, Size(320, 200))})
    {
        const Ptr<DenseFlow> method = createDenseFlow("dis", preset);
        setSettings(
            *method,
            {{"patchSize", patchSize}, {"variationalRefinementIterations", 0}, {"backend", BACKEND_OPENCL}});
        const Mat frame = Mat::zeros(size, CV_8UC1);
        Mat flow;
        method->calc(frame, frame, flow);
        EXPECT_EQ(std::vector<std::string>(), SelfCheck::restart().missedKernels) << size;
    }
}

// A driver that reports success for launches that do nothing.
TEST_P(OtherDrivers, IdleKernelsAreCaught)
{
    const OpenCLScope on;
    const Job job = drawJob(0);
    const auto hook = intercept(clEnqueueNDRangeKernel, [](auto /*proceed*/, auto...) { return CL_SUCCESS; });
    UMat::getStdAllocator()->getBufferPoolController()->setMaxReservedSize(0);
    if (GetParam().lastBackend)
    {
        EXPECT_TRUE(isRefused([&] { run(job, BACKEND_OPENCL); }, {"gives wrong answers"}));
    }
    EXPECT_TRUE(
        haveSameBits(Call(job, false).make(GetParam().create().get(), BACKEND_CPU), run(job, BACKEND_AUTO)));
}

// A driver lowers the limit of a kernel that needs many registers. These are such kernels.
TEST_P(OtherDrivers, HeavyKernelsMayBeLimitedTo64WorkItems)
{
    const OpenCLScope on;
    constexpr size_t LIMIT = 64;
    // DIS has a light kernel that is also called describe.
    const auto isHeavy = [&](cl_kernel kernel) {
        const std::set<std::string> names = {"searchFromCoarser",
                                             "searchFromNeighbours",
                                             "refine",
                                             "snap",
                                             "iterate",
                                             "jacobi",
                                             "primalDual",
                                             GetParam().name == "surf" ? "describe" : "",
                                             "findTwo",
                                             "collectPairs",
                                             "solveEquations",
                                             "followTracks",
                                             "findResponses",
                                             "paint"};
        return names.count(infoText(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME)) != 0;
    };
    const Job job = drawJob(0);
    const auto limit =
        intercept(clGetKernelWorkGroupInfo,
                  [&](auto proceed, auto kernel, auto device, auto name, auto size, void* value, auto* used) {
                      const cl_int status = proceed(kernel, device, name, size, value, used);
                      if (name == CL_KERNEL_WORK_GROUP_SIZE && isHeavy(kernel))
                          *static_cast<size_t*>(value) = LIMIT;
                      return status;
                  });
    size_t largest = 0;
    const auto watch =
        intercept(clEnqueueNDRangeKernel, [&](auto proceed, auto queue, auto kernel, auto axes, auto offset,
                                              auto global, auto local, auto... rest) {
            if (isHeavy(kernel))
                largest = std::max(largest, local[0] * local[1]);
            return proceed(queue, kernel, axes, offset, global, local, rest...);
        });
    job.check(run(job, BACKEND_OPENCL));
    EXPECT_GT(largest, 0U);
    EXPECT_LE(largest, LIMIT);
    EXPECT_EQ("", SelfCheck::restart().failure);
}

// Mesa's driver says 32.
TEST_P(OtherDrivers, OneLowLimitForAllKernelsIsNoLimit)
{
    const OpenCLScope on;
    const Job job = drawJob(0);
    const Results expected = run(job, BACKEND_OPENCL);
    const auto limit =
        intercept(clGetKernelWorkGroupInfo,
                  [&](auto proceed, auto kernel, auto device, auto name, auto size, void* value, auto* used) {
                      const cl_int status = proceed(kernel, device, name, size, value, used);
                      if (name == CL_KERNEL_WORK_GROUP_SIZE)
                          *static_cast<size_t*>(value) = 32;
                      return status;
                  });
    EXPECT_TRUE(haveSameBits(expected, run(job, BACKEND_OPENCL)));
}

INSTANTIATE_TEST_CASE_P(OpenCL, OtherDrivers, testing::ValuesIn(subjects()), subjectName);

#ifndef _WIN32
TEST(Launcher, OpenCLRegionsAreCopiedWithoutRectCallsIfOpenCVIsToldTo)
{
    const OpenCLScope on;
    RNG rng(1);
    const Mat source = asRegion(randomImage({13, 7}, CV_16SC3, -99, 99, rng));
    for (const bool avoidsThem : {false, true})
    {
        const Mat zeros = Mat::zeros(source.size(), source.type()), result = asRegion(zeros);
        const UMat first = asDeviceRegion(zeros), second = asDeviceRegion(zeros);
        int rectCalls = 0;
        const auto count = [&](auto proceed, auto... arguments) {
            rectCalls++;
            return proceed(arguments...);
        };
        const std::shared_ptr<void> hooks[] = {intercept(clEnqueueReadBufferRect, count),
                                               intercept(clEnqueueWriteBufferRect, count),
                                               intercept(clEnqueueCopyBufferRect, count)};
        setenv("OPENCV_OPENCL_DISABLE_BUFFER_RECT_OPERATIONS", avoidsThem ? "1" : "0", 1);
        Device device;
        device.upload(source, first);
        device.copy(first, second);
        device.download(second, result);
        unsetenv("OPENCV_OPENCL_DISABLE_BUFFER_RECT_OPERATIONS");
        EXPECT_TRUE(hasSameBits(source, result));
        EXPECT_EQ(avoidsThem ? 0 : 3, rectCalls);
    }
}
#endif

//! Stands for a compiler's bug: in every program built meanwhile, one piece of source becomes another.
std::shared_ptr<void> miscompile(const std::string& right, const std::string& wrong)
{
    // OpenCV would take the right program from its cache on disk.
    const auto noBinary = intercept(clCreateProgramWithBinary, [](auto /*proceed*/, auto... arguments) {
        *lastOf(arguments...) = CL_INVALID_BINARY;
        return cl_program();
    });
    const auto edit = intercept(clCreateProgramWithSource, [=](auto proceed, auto context, auto /*count*/,
                                                               auto texts, auto lengths, auto status) {
        std::string source(texts[0], lengths[0]);
        if (const size_t at = source.find(right); at != std::string::npos)
            source.replace(at, right.size(), wrong);
        const char* text = source.c_str();
        return proceed(context, 1, &text, nullptr, status);
    });
    // Nor may it store the wrong one there.
    const auto noStoring =
        intercept(clGetProgramInfo, [](auto proceed, auto program, auto name, auto... rest) {
            return name == CL_PROGRAM_BINARY_SIZES ? CL_INVALID_VALUE : proceed(program, name, rest...);
        });
    return std::make_shared<std::vector<std::shared_ptr<void>>>(std::vector{noBinary, edit, noStoring});
}

TEST(SelfCheck, OpenCLKernelThatIsCompiledWronglyIsNeverTrusted)
{
    const OpenCLScope on;
    const FreshVerdicts verdicts;
    const cv::ocl::OpenCLExecutionContextScope scope(freshContext());
    const auto bug = miscompile("(1.f / 12)", "(1.f / 13)");
    const FlowCase pair = makeFlowCase({64, 48}, {1.3f, -0.6f}, 1);
    const Ptr<DenseFlow> method = createDenseFlow("hs");
    Mat expected;
    method->calc(pair.frame0, pair.frame1, expected);

    UMat flow;
    method->setBackend(BACKEND_OPENCL);
    for (int call = 0; call < 2; call++)
        EXPECT_THROW(method->calc(pair.frame0, pair.frame1, flow), DeviceError);
    EXPECT_TRUE(isRefused([&] { method->calc(pair.frame0, pair.frame1, flow); },
                          {"gives wrong answers", cv::ocl::Device::getDefault().name()}));
    method->setBackend(BACKEND_AUTO);
    method->calc(pair.frame0, pair.frame1, flow);
    EXPECT_EQ(BACKEND_CPU, method->getLastBackend());
    EXPECT_TRUE(hasSameBits(expected, flow));
    EXPECT_EQ(1, SelfCheck::restart().probes) << "a verdict is kept";
}

TEST(SelfCheck, OpenCLRunsOnceForAllObjects)
{
    const OpenCLScope on;
    const FreshVerdicts verdicts;
    const FlowCase pair = makeFlowCase({64, 48}, {1.3f, -0.6f}, 1);
    UMat flow;
    for (int object = 0; object < 3; object++)
        createDenseFlow()->calc(pair.frame0, pair.frame1, flow);
    EXPECT_EQ(1, SelfCheck::restart().probes);
}

TEST(Fallback, OpenCLErrorsThatAreNotTheDevicesAreThrown)
{
    const OpenCLScope on;
    const FlowCase pair = makeFlowCase({64, 48}, {1.3f, -0.6f}, 1);
    const auto hook = intercept(clEnqueueNDRangeKernel, [](auto /*proceed*/, auto...) -> cl_int {
        CV_Error(Error::StsAssert, "a bug");
    });
    UMat flow;
    EXPECT_TRUE(isRefused([&] { createDenseFlow()->calc(pair.frame0, pair.frame1, flow); }, {"a bug"}));
}

} // namespace
} // namespace opencv_test

#endif
