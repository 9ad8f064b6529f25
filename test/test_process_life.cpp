// SPDX-License-Identifier: Apache-2.0
// Points 13 and 15 of doc/contract.md: failed allocations, fork(), and exit with work still queued.
#include "test_precomp.hpp"

#include "support/random_jobs.hpp"

#include <atomic>

#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

namespace opencv_test {
namespace {

//! While it lives, one allocation of a Mat fails.
class FailingAllocator : public MatAllocator
{
public:
    explicit FailingAllocator(int position) : untilFailure(position) { Mat::setDefaultAllocator(this); }
    ~FailingAllocator() override { Mat::setDefaultAllocator(Mat::getStdAllocator()); }

    bool hasFailed() const { return untilFailure < 0; }

    UMatData* allocate(int dims, const int* sizes, int type, void* data, size_t* step, AccessFlag flags,
                       UMatUsageFlags usage) const override
    {
        if (data == nullptr && untilFailure-- == 0)
            CV_Error(Error::StsNoMem, "no memory");
        return Mat::getStdAllocator()->allocate(dims, sizes, type, data, step, flags, usage);
    }
    // A block belongs to the standard allocator, so these two are never called.
    bool allocate(UMatData* /*block*/, AccessFlag /*flags*/, UMatUsageFlags /*usage*/) const override
    {
        return false;
    }
    void deallocate(UMatData* /*block*/) const override {}

private:
    mutable std::atomic<int> untilFailure;
};

class HostMemory : public testing::TestWithParam<Subject>
{
};

TEST_P(HostMemory, FailedAllocationLeavesTheObjectUsable)
{
    const OpenCLScope off(false);
    int failures = 0;
    for (int index = 0; index < 3; index++)
    {
        Draw draw(1, index);
        draw.isBrief = true;
        const Job job = GetParam().draw(draw, {38, 27});
        const Results expected = Call(job, false).make(GetParam().create().get(), BACKEND_CPU);
        for (int position = 0; !HasFailure(); position++)
        {
            SCOPED_TRACE(cv::format("allocation %d fails; ", position) + draw.record);
            const Ptr<Algorithm> algorithm = GetParam().create();
            configure(algorithm.get(), job, BACKEND_CPU);
            Call call(job, false), again(job, false);
            call.prelude(algorithm.get());
            {
                const FailingAllocator allocator(position);
                const bool wasRefused = isRefused([&] { call.run(algorithm.get()); }, {"no memory"});
                ASSERT_EQ(allocator.hasFailed(), wasRefused);
                if (!wasRefused)
                    break;
            }
            failures++;
            again.run(algorithm.get());
            EXPECT_TRUE(haveSameBits(expected, again.results()));
        }
    }
    EXPECT_GT(failures, 0);
}

INSTANTIATE_TEST_CASE_P(CPU, HostMemory, testing::ValuesIn(subjects()), subjectName);

#ifndef _WIN32

//! Runs `body` in a child process. Passes if it returns true within a minute.
testing::AssertionResult succeedsInChild(const std::function<bool()>& body)
{
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0)
    {
        alarm(60);
        _exit(body() ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status == 0 ? testing::AssertionSuccess()
                       : testing::AssertionFailure() << "wait status " << status;
}

TEST(Fork, ChildComputesOnTheCPUAfterItsParentsThreadsRan)
{
    const ThreadsScope threads(4);
    const FlowCase pair = makeFlowCase({320, 240}, {1.3f, -0.6f}, 1);
    const Ptr<DenseFlow> method = createDenseFlow();
    Mat expected, flow;
    method->calc(pair.frame0, pair.frame1, expected);
    EXPECT_TRUE(succeedsInChild([&] {
        method->calc(pair.frame0, pair.frame1, flow);
        return static_cast<bool>(hasSameBits(expected, flow));
    }));
}

TEST(Fork, OpenCLInTheParentGivesTheChildAnErrorOrTheCPU)
{
    const OpenCLScope on;
    const FlowCase pair = makeFlowCase({96, 64}, {1.3f, -0.6f}, 1);
    Ptr<DenseFlow> method = createDenseFlow();
    Mat expected, flow;
    UMat onDevice;
    method->calc(pair.frame0, pair.frame1, expected);
    method->calc(pair.frame0, pair.frame1, onDevice);
    ASSERT_EQ(BACKEND_OPENCL, method->getLastBackend());

    EXPECT_TRUE(succeedsInChild([&] {
        method->setBackend(BACKEND_OPENCL);
        const bool isError = isRefused([&] { method->calc(pair.frame0, pair.frame1, flow); }, {"fork()"});
        method.reset();
        return isError;
    }));
    EXPECT_TRUE(succeedsInChild([&] {
        UMat ofChild;
        method->calc(pair.frame0, pair.frame1, ofChild);
        return method->getLastBackend() == BACKEND_CPU && hasSameBits(expected, ofChild);
    }));
    EXPECT_TRUE(succeedsInChild(
        [&] { return static_cast<bool>(isRefused([&] { flowToColor(onDevice, flow); }, {"fork()"})); }));
    const Ptr<NearestMatcher> matcher = NearestMatcher::create();
    matcher->add(std::vector<UMat>{UMat(4, 64, CV_32FC1, Scalar(1))});
    EXPECT_TRUE(succeedsInChild(
        [&] { return static_cast<bool>(isRefused([&] { (void)matcher->clone(false); }, {"fork()"})); }));
    method->calc(pair.frame0, pair.frame1, onDevice);
    EXPECT_EQ(BACKEND_OPENCL, method->getLastBackend());
}

TEST(Fork, OpenCLResultsInPinnedMemoryAreTheChildsOwn)
{
    const OpenCLScope on;
    const FlowCase pair = makeFlowCase({256, 160});
    const Ptr<DenseFlow> method = createDenseFlow();
    method->setBackend(BACKEND_OPENCL);
    Mat flow;
    method->calc(pair.frame0, pair.frame1, flow);
    const Mat expected = flow.clone();
    EXPECT_TRUE(succeedsInChild([&] {
        const bool isWhole = hasSameBits(expected, flow);
        flow.setTo(0);
        flow.release();
        method->collectGarbage();
        return isWhole;
    }));
    EXPECT_TRUE(hasSameBits(expected, flow));
}

TEST(Fork, ChildCannotUseItsParentsStreamButMayUseItsMethod)
{
    const FlowCase pair = makeFlowCase({320, 240});
    const Ptr<DenseFlow> method = createDenseFlow("tvl1");
    Mat expected, flow;
    method->calc(pair.frame0, pair.frame1, expected);
    Ptr<FlowStream> stream = FlowStream::create(method);
    for (int i = 0; i < 8; i++)
        stream->push(i % 2 == 0 ? pair.frame0 : pair.frame1);
    // The stream is now at work on the later pairs.
    ASSERT_TRUE(stream->pop(flow, true));
    EXPECT_TRUE(succeedsInChild([&] {
        const bool isError = isRefused([&] { stream->push(pair.frame1); }, {"fork()"});
        stream.reset();
        method->calc(pair.frame0, pair.frame1, flow);
        return isError && hasSameBits(expected, flow);
    }));
    for (int i = 1; i < 7; i++)
        EXPECT_TRUE(stream->pop(flow, true));
    EXPECT_TRUE(hasSameBits(expected, flow));
}

// These are destroyed after the driver's own objects.
Mat pinnedAtExit;
Ptr<FlowStream> streamAtExit;

void exitWithWorkQueued()
{
    static const Ptr<DenseFlow> method = createDenseFlow("tvl1");
    static UMat first, second, flow;
    const FlowCase pair = makeFlowCase({320, 240}, {1.3f, -0.6f}, 1);
    pair.frame0.copyTo(first);
    pair.frame1.copyTo(second);
    method->setBackend(BACKEND_OPENCL);
    method->calc(pair.frame0, pair.frame1, pinnedAtExit);
    streamAtExit = FlowStream::create(method);
    for (int i = 0; i < 3; i++)
        streamAtExit->push(pair.frame0);
    method->calc(first, second, flow);
    std::exit(0);
}

TEST(Exit, OpenCLWorkMayStillBeQueued)
{
    const OpenCLScope on;
    if (std::getenv("XFLOW_EXITS_IN_TEST") != nullptr)
        exitWithWorkQueued();
    // A forked child cannot use OpenCL, so it starts this test afresh.
    EXPECT_TRUE(succeedsInChild([] {
        const std::string program = testing::internal::GetArgvs()[0];
        setenv("XFLOW_EXITS_IN_TEST", "1", 1);
        execlp(program.c_str(), program.c_str(), "--gtest_filter=Exit.*", nullptr);
        return false;
    }));
}

#endif

} // namespace
} // namespace opencv_test
