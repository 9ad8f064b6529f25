// SPDX-License-Identifier: Apache-2.0
// Point 7 of doc/contract.md: a failing device gives a fallback or an error, and the object works afterwards.
#include "test_precomp.hpp"

#include "support/clips.hpp"
#include "support/interceptor.hpp"
#include "support/random_jobs.hpp"

#ifdef HAVE_OPENCL

namespace opencv_test {
namespace {

//! Counts calls, and says which are to fail.
struct Fuse
{
    int position = 0;     //!< Of the first that fails.
    bool staysOut = true; //!< All after it fail too.
    int calls = 0;

    bool blows()
    {
        const int call = calls++;
        return call == position || (staysOut && call > position);
    }
    bool hasBlown() const { return calls > position; }
};

using Hooks = std::vector<std::shared_ptr<void>>;

template <typename Function>
std::shared_ptr<void> breakAt(Fuse& fuse, Function& function, cl_int status)
{
    return intercept(function, [&fuse, status](auto proceed, auto... arguments) {
        using Result = decltype(proceed(arguments...));
        if (!fuse.blows())
            return proceed(arguments...);
        if constexpr (std::is_pointer_v<Result>)
        {
            *lastOf(arguments...) = status;
            return Result();
        }
        else
            return status;
    });
}

Hooks breakTransfers(Fuse& fuse)
{
    constexpr cl_int status = CL_OUT_OF_RESOURCES;
    return {breakAt(fuse, clEnqueueWriteBuffer, status),
            breakAt(fuse, clEnqueueWriteBufferRect, status),
            breakAt(fuse, clEnqueueReadBuffer, status),
            breakAt(fuse, clEnqueueReadBufferRect, status),
            breakAt(fuse, clEnqueueCopyBufferRect, status),
            breakAt(fuse, clEnqueueUnmapMemObject, status),
            breakAt(fuse, clFlush, status)};
}

class DeviceFaults : public testing::TestWithParam<Subject>
{
protected:
    using Inject = std::function<Hooks(Fuse&)>;

    struct Trial
    {
        Job job;
        Results onCpu, onDevice;
        std::string record;
    };

    Trial makeTrial(int index) const
    {
        Draw draw(numberFrom("XFLOW_SEED", 1), index);
        draw.variesKernels = false;
        draw.isBrief = !isWide;
        draw.keepsMatcherMaskOnHost = true;
        Trial trial = {GetParam().draw(draw, {38, 27}), {}, {}, draw.record};
        trial.onCpu = Call(trial.job, false).make(GetParam().create().get(), BACKEND_CPU);
        trial.onDevice = Call(trial.job, true).make(GetParam().create().get(), BACKEND_OPENCL);
        return trial;
    }

    //! The call succeeds, with the bits of the backend that it says it ran on.
    void expectResult(const Trial& trial, const Algorithm* algorithm, const Call& call) const
    {
        const Results results = call.results();
        const bool ranOnCpu = algorithm != nullptr ? GetParam().lastBackend(*algorithm) == BACKEND_CPU
                                                   : !haveSameBits(trial.onDevice, results);
        EXPECT_TRUE(haveSameBits(ranOnCpu ? trial.onCpu : trial.onDevice, results));
    }

    //! Returns whether the call got as far as the fault.
    bool failOnce(const Trial& trial, Backend backend, Fuse fuse, const Inject& inject,
                  const std::string& reason) const
    {
        SCOPED_TRACE(cv::format("call %d fails under backend %d; ", fuse.position, backend) + trial.record);
        const Ptr<Algorithm> algorithm = GetParam().create();
        configure(algorithm.get(), trial.job, backend);
        Draw layout(1, fuse.position % 2);
        Call call = mixesHostArguments ? Call(trial.job, true, layout) : Call(trial.job, true);
        call.prelude(algorithm.get());
        std::string error;
        try
        {
            const Hooks hooks = inject(fuse);
            call.run(algorithm.get());
        }
        catch (const cv::Exception& thrown)
        {
            error = thrown.err;
        }
        if (!fuse.hasBlown())
        {
            EXPECT_EQ("", error);
            return false;
        }

        Call again(trial.job, true);
        if (error.empty())
        {
            expectResult(trial, algorithm.get(), call);
            if (algorithm && backend == BACKEND_OPENCL)
            {
                EXPECT_EQ(BACKEND_OPENCL, GetParam().lastBackend(*algorithm));
            }
            again.prelude(algorithm.get());
        }
        else
        {
            EXPECT_EQ(BACKEND_OPENCL, backend) << error;
            EXPECT_NE(std::string::npos, error.find(reason)) << error;
        }
        // After an error, a video takes the same frame again.
        again.run(algorithm.get());
        EXPECT_TRUE(haveSameBits(trial.onDevice, again.results())) << "afterwards";
        if (algorithm)
        {
            EXPECT_EQ(BACKEND_OPENCL, GetParam().lastBackend(*algorithm));
        }
        return true;
    }

    void failEverywhere(const Inject& inject, const std::string& reason, bool staysOut = true) const
    {
        int faults = 0;
        for (int index = 0; index < (isWide ? 12 : 3); index++)
        {
            const Trial trial = makeTrial(index);
            for (const Backend backend : backends())
                for (int at = 0; !HasFailure() && failOnce(trial, backend, {at, staysOut}, inject, reason);
                     at++)
                    faults++;
        }
        EXPECT_TRUE(faults > 0 || HasFailure());
    }

    std::vector<Backend> backends() const
    {
        return GetParam().lastBackend ? std::vector{BACKEND_AUTO, BACKEND_OPENCL} : std::vector{BACKEND_AUTO};
    }

    const bool isWide = numberFrom("XFLOW_WIDE", 0) != 0;
    bool mixesHostArguments = false;
};

TEST_P(DeviceFaults, OutOfMemory)
{
    const OpenCLScope on;
    UMat::getStdAllocator()->getBufferPoolController()->setMaxReservedSize(0);
    failEverywhere(
        [](Fuse& fuse) { return Hooks{breakAt(fuse, clCreateBuffer, CL_MEM_OBJECT_ALLOCATION_FAILURE)}; },
        "out of memory");
}

TEST_P(DeviceFaults, KernelCannotBeMade)
{
    const OpenCLScope on;
    failEverywhere([](Fuse& fuse) { return Hooks{breakAt(fuse, clCreateKernel, CL_OUT_OF_HOST_MEMORY)}; },
                   "CL_OUT_OF_HOST_MEMORY");
}

TEST_P(DeviceFaults, LaunchFails)
{
    const OpenCLScope on;
    failEverywhere(
        [](Fuse& fuse) { return Hooks{breakAt(fuse, clEnqueueNDRangeKernel, CL_OUT_OF_RESOURCES)}; },
        "CL_OUT_OF_RESOURCES");
}

// One at a time, because the CPU cannot fetch a UMat either while transfers fail.
TEST_P(DeviceFaults, TransferFails)
{
    const OpenCLScope on;
    mixesHostArguments = true;
    failEverywhere(breakTransfers, "CL_OUT_OF_RESOURCES", false);
}

// OpenCV ends the process if it cannot copy a view of a UMat back, so the CPU must not take one.
TEST_P(DeviceFaults, TransferFailsUnderTheCPU)
{
    const OpenCLScope on;
    const Trial trial = makeTrial(0);
    const Ptr<Algorithm> algorithm = GetParam().create();
    configure(algorithm.get(), trial.job, BACKEND_CPU);
    for (Fuse fuse; !HasFailure(); fuse = {fuse.position + 1})
    {
        SCOPED_TRACE(cv::format("call %d fails; ", fuse.position) + trial.record);
        Call call(trial.job, true);
        call.prelude(algorithm.get());
        // The tools cannot be told to use the CPU, but fall back to it.
        Fuse launches;
        const auto noLaunch = breakAt(launches, clEnqueueNDRangeKernel, CL_OUT_OF_RESOURCES);
        Hooks hooks = breakTransfers(fuse);
        const bool wasRefused = isRefused([&] { call.run(algorithm.get()); }, {"CL_OUT_OF_RESOURCES"});
        hooks.clear();
        ASSERT_EQ(fuse.hasBlown(), wasRefused);
        if (!wasRefused)
        {
            EXPECT_GT(fuse.position, 0);
            EXPECT_TRUE(haveSameBits(trial.onCpu, call.results()));
            return;
        }
    }
}

// A context keeps what it has built. So each call here, which may build one program more than the last, fails
// at the next program.
TEST_P(DeviceFaults, BuildFails)
{
    const OpenCLScope on;
    const Trial trial = makeTrial(0);
    const cv::ocl::OpenCLExecutionContextScope scope(freshContext());
    Ptr<Algorithm> algorithm = GetParam().create();
    for (int round = 0; round < 60 && !HasFailure(); round++)
    {
        SCOPED_TRACE(cv::format("round %d; ", round) + trial.record);
        const Backend backend = backends()[round % backends().size()];
        configure(algorithm.get(), trial.job, backend);
        Call call(trial.job, true);
        Fuse fuse = {std::min(round, 1)};
        std::shared_ptr<void> hook = breakAt(fuse, clBuildProgram, CL_OUT_OF_HOST_MEMORY);
        const bool wasRefused = isRefused([&] { call.run(algorithm.get()); }, {"could not build"});
        hook.reset();
        const bool ranOnDevice =
            !wasRefused && algorithm && GetParam().lastBackend(*algorithm) == BACKEND_OPENCL;
        // From its third failure on, a program is not tried again at once. That takes a choice of tiles.
        if (round > 2 && algorithm && !ranOnDevice && !fuse.hasBlown())
            continue;
        // A smaller tile that an earlier round has built may stand in. The object then keeps to it.
        if (fuse.hasBlown() && ranOnDevice)
        {
            EXPECT_TRUE(haveSameBits(trial.onDevice, call.results()));
            algorithm = GetParam().create();
            continue;
        }
        ASSERT_EQ(fuse.hasBlown() && backend == BACKEND_OPENCL, wasRefused);
        if (wasRefused)
            continue;
        EXPECT_TRUE(haveSameBits(fuse.hasBlown() ? trial.onCpu : trial.onDevice, call.results()));
        if (algorithm)
        {
            EXPECT_EQ(fuse.hasBlown() ? BACKEND_CPU : BACKEND_OPENCL, GetParam().lastBackend(*algorithm));
        }
        if (!fuse.hasBlown())
        {
            EXPECT_GT(round, 0);
            EXPECT_EQ(1, fuse.calls) << "the last program to fail was not built again";
            return;
        }
    }
    FAIL() << "the device was never used again";
}

// Otherwise a program that can never be built would cost every frame of a video a run of the compiler.
TEST(DeviceFaultsThatLast, OpenCLBuildsAreRetriedEverLessOften)
{
    const OpenCLScope on;
    const cv::ocl::OpenCLExecutionContextScope scope(freshContext());
    const Ptr<NearestMatcher> matcher = NearestMatcher::create();
    matcher->setBackend(BACKEND_OPENCL);
    const Mat rows = Mat::eye(2, 2, CV_32F);
    std::vector<DMatch> matches;
    Fuse fuse;
    const auto hook = breakAt(fuse, clBuildProgram, CL_BUILD_PROGRAM_FAILURE);
    int attempts = 0;
    for (int call = 0; call < 32; call++)
    {
        EXPECT_TRUE(isRefused([&] { matcher->match(rows, rows, matches); }, {"could not build matcher.cl"}));
        attempts += std::exchange(fuse.calls, 0) > 0 ? 1 : 0;
    }
    EXPECT_EQ(6, attempts);
}

INSTANTIATE_TEST_CASE_P(OpenCL, DeviceFaults, testing::ValuesIn(subjects()), subjectName);

TEST(BatchDeviceFaults, OpenCLFailsAtEachStepInTurn)
{
    const OpenCLScope on;
    const std::vector<Mat> clip = makeClip(4, {38, 27});
    const std::vector<UMat> frames = onDevice(clip);
    const Ptr<DenseFlow> method = createDenseFlow("dis", "ultrafast");
    const std::vector<Mat> byCpu = eachByCalc(*method, clip);
    std::vector<Mat> byDevice, flows;
    method->calcSequence(frames, byDevice);
    int fallbacks = 0;
    for (int position = 0; !HasFailure(); position++)
    {
        SCOPED_TRACE(cv::format("call %d fails", position));
        Fuse fuse = {position, false};
        method->collectGarbage();
        flows.clear();
        {
            const Hooks hooks = {breakAt(fuse, clEnqueueNDRangeKernel, CL_INVALID_KERNEL),
                                 breakAt(fuse, clFlush, CL_INVALID_VALUE),
                                 breakAt(fuse, clEnqueueReadBuffer, CL_INVALID_VALUE),
                                 breakAt(fuse, clCreateBuffer, CL_OUT_OF_RESOURCES)};
            method->calcSequence(frames, flows);
        }
        fallbacks += method->getLastBackend() == BACKEND_CPU ? 1 : 0;
        EXPECT_TRUE(areSameFlows(method->getLastBackend() == BACKEND_CPU ? byCpu : byDevice, flows));
        method->calcSequence(frames, flows);
        EXPECT_EQ(BACKEND_OPENCL, method->getLastBackend());
        EXPECT_TRUE(areSameFlows(byDevice, flows));
        if (!fuse.hasBlown())
            break;
    }
    EXPECT_GT(fallbacks, 5);
}

} // namespace
} // namespace opencv_test

#endif
