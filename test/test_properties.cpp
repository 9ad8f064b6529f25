// SPDX-License-Identifier: Apache-2.0
// The contract on random sizes, types, regions and settings. doc/testing.md lists the variables.
#include "test_precomp.hpp"

#include "support/interceptor.hpp"
#include "support/random_jobs.hpp"

namespace opencv_test {
namespace {

//! Point 6 of the contract. Guesses are left out: they are white noise, from which the backends drift apart.
void expectSameFlow(const Subject& subject, Job job)
{
    for (auto& setting : job.settings)
        setting.second = setting.first == "useInitialFlow" ? 0 : setting.second;
    const Results onCpu = Call(job, false).make(subject.create().get(), BACKEND_CPU);
    const Results onDevice = Call(job, true).make(subject.create().get(), BACKEND_OPENCL);
    for (size_t i = 0; i < onCpu.size(); i++)
    {
        if (onCpu[i].type() != CV_32FC2)
            continue;
        Mat a = onCpu[i].clone(), b = onDevice[i].clone();
        patchNaNs(a, 0);
        patchNaNs(b, 0);
        const double length = medianDistance(a, Mat::zeros(a.size(), a.type()));
        EXPECT_LT(medianDistance(a, b), std::max(0.02, 0.01 * length))
            << "between the backends, in result " << i;
    }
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
            if (onDevice)
                expectSameFlow(subject, job);
            const ThreadsScope scope(threads);
            ASSERT_NO_THROW(EXPECT_TRUE(haveSameBits(expected, scattered.make(used.get(), backend))));
            if (used)
            {
                EXPECT_EQ(backend, subject.lastBackend(*used));
            }
            afterDraw();
        }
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
    // The flow tools have no other way to show that their three calls ran on the device.
    afterDraw = [&] { EXPECT_GE(std::exchange(launches, 0), 3); };
    check(BACKEND_OPENCL, 12);
}
#endif

INSTANTIATE_TEST_CASE_P(Random, Properties, testing::ValuesIn(subjects()), subjectName);

} // namespace
} // namespace opencv_test
