// SPDX-License-Identifier: Apache-2.0
// The contract on random sizes, types, regions and settings. doc/testing.md lists the variables.
#include "test_precomp.hpp"

#include "support/interceptor.hpp"
#include "support/random_jobs.hpp"

namespace opencv_test {
namespace {

double flowDistance(const Mat& first, const Mat& second)
{
    Mat a = first.clone(), b = second.clone();
    patchNaNs(a, 0);
    patchNaNs(b, 0);
    return medianDistance(a, b);
}

Job nudged(Job job)
{
    for (auto& setting : job.settings)
        setting.second *= setting.second == std::floor(setting.second) ? 1 : 1 + 1e-5;
    return job;
}

//! Point 6 of the contract. Returns false if the job is unstable, and so was held to a wider limit.
bool expectSameFlow(const Subject& subject, const Job& job, const Results& onDevice)
{
    const auto onCpu = [&](const Job& what) {
        return Call(what, false).make(subject.create().get(), BACKEND_CPU);
    };
    const Results expected = onCpu(job);
    bool isStable = true;
    for (size_t i = 0; i < expected.size(); i++)
    {
        const Mat& flow = expected[i];
        if (flow.type() != CV_32FC2)
            continue;
        const double distance = flowDistance(flow, onDevice[i]);
        if (distance < std::max(0.02, 0.01 * flowDistance(flow, Mat::zeros(flow.size(), flow.type()))))
            continue;
        isStable = false;
        EXPECT_LT(distance, 3 * flowDistance(flow, onCpu(nudged(job))[i]))
            << "the backends differ by more than rounding explains, in result " << i;
    }
    return isStable;
}

class Properties : public testing::TestWithParam<Subject>
{
protected:
    void check(Backend backend, int defaultDraws) const
    {
        const Subject& subject = GetParam();
        const bool isWide = numberFrom("XFLOW_WIDE", 0) != 0, onDevice = backend == BACKEND_OPENCL;
        const int seed = numberFrom("XFLOW_SEED", 1);
        const int draws = numberFrom("XFLOW_DRAWS", isWide ? 300 : defaultDraws);
        ASSERT_GT(draws, 0);
        const Ptr<Algorithm> used = subject.create();
        int unstable = 0;
        for (int index = 0; index < draws && !HasFailure(); index++)
        {
            Draw draw(seed, index);
            draw.variesKernels = isWide || !onDevice;
            draw.mixIn(subject.name);
            const Job job = subject.draw(draw, draw.size(isWide ? 300 : 80));
            Call scattered(job, onDevice, draw);
            const int threads = draw.integer("threads", 1, 5);
            SCOPED_TRACE(draw.record);

            Results expected;
            ASSERT_NO_THROW(expected = Call(job, onDevice).make(subject.create().get(), backend));
            job.check(expected);
            unstable += onDevice && !expectSameFlow(subject, job, expected) ? 1 : 0;
            const ThreadsScope scope(threads);
            ASSERT_NO_THROW(EXPECT_TRUE(haveSameBits(expected, scattered.make(used.get(), backend))));
            if (used)
            {
                EXPECT_EQ(backend, subject.lastBackend(*used));
            }
            afterDraw();
        }
        EXPECT_LE(unstable, 2 + draws / 10) << "too few draws were held to the contract's own limit";
    }

    std::function<void()> afterDraw = [] {};
};

TEST_P(Properties, CPU)
{
    check(BACKEND_CPU, 40);
}

#ifdef HAVE_OPENCL
TEST_P(Properties, OpenCL)
{
    const OpenCLScope on;
    int launches = 0;
    const auto counter = intercept(clEnqueueNDRangeKernel, [&](auto proceed, auto... arguments) {
        const cl_int status = proceed(arguments...);
        launches += status == CL_SUCCESS ? 1 : 0;
        return status;
    });
    // The flow tools have no other way to show that their two calls ran on the device.
    afterDraw = [&] { EXPECT_GE(std::exchange(launches, 0), 2); };
    check(BACKEND_OPENCL, 12);
}
#endif

INSTANTIATE_TEST_CASE_P(Random, Properties, testing::ValuesIn(subjects()), subjectName);

} // namespace
} // namespace opencv_test
