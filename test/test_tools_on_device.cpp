// SPDX-License-Identifier: Apache-2.0
// findOcclusions, and the kernels of the flow tools against their CPU code.
#include "test_precomp.hpp"

#include "ocl/self_check.hpp"
#include "support/checks.hpp"
#include "support/environment.hpp"
#include "support/opencl_hook.hpp"
#include "support/scenes.hpp"

#include <optional>

namespace opencv_test {
namespace {

TEST(Occlusions, MarkWhatIsCoveredOrLeaves)
{
    // An object in columns 10 to 19 moves 5 to the right, and the last column leaves the frame.
    Mat2f forward(1, 40, Vec2f()), backward = forward.clone();
    forward.colRange(10, 20) = Vec2f(5, 0);
    backward.colRange(15, 25) = Vec2f(-5, 0);
    forward(39) = Vec2f(1, 0);
    forward(2) = Vec2f(NAN, 0);
    backward(4) = Vec2f(1e10f, 0);
    Mat1b expected(1, 40, uchar(0)), mask;
    expected.colRange(20, 25) = 255;
    expected(39) = expected(2) = expected(4) = 255;
    Mat1f confidence;
    findOcclusions(forward, backward, mask, confidence);
    EXPECT_TRUE(hasSameBits(expected, mask));
    EXPECT_EQ(1, confidence(12));
    EXPECT_EQ(0, confidence(39));
    EXPECT_NEAR(1 / (1 + 25 / (1 + 0.01 * 25)), confidence(22), 1e-6);
    EXPECT_TRUE(isRefused([&] { findOcclusions(forward, backward.colRange(0, 9), mask); }, {"40x1", "9x1"}));
    EXPECT_TRUE(isRefused([&] { findOcclusions(forward, expected, mask); }, {"backward", "CV_32FC2"}));
}

#ifdef HAVE_OPENCL

int launches = 0;
std::optional<decltype(Hook(clEnqueueNDRangeKernel, nullptr))> launchHook;

cl_int CL_API_CALL countLaunch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                               const size_t* offset, const size_t* global, const size_t* local, cl_uint waits,
                               const cl_event* list, cl_event* event)
{
    const cl_int status =
        launchHook->original(queue, kernel, dimensions, offset, global, local, waits, list, event);
    launches += status == CL_SUCCESS && !SelfCheck::isRunning() ? 1 : 0;
    return status;
}

TEST(FlowTools, OpenCLMatchesTheCpu)
{
    const OpenCLScope on;
    RNG rng(2);
    Mat2f flow = randomImage({75, 43}, CV_32FC2, -4, 4, rng);
    const Mat2f backward = randomImage(flow.size(), CV_32FC2, -4, 4, rng);
    flow(3, 3) = Vec2f(NAN, 0);
    flow(4, 4) = Vec2f(0, 2e9f);
    flow(5, 5) = Vec2f(3, 0);
    const UMat onDevice = asDeviceRegion(flow);
    Mat expected, expectedMask;
    UMat result, mask;
    flowToColor(onDevice, result);

    launches = 0;
    launchHook.emplace(clEnqueueNDRangeKernel, countLaunch);
    for (const double maxLength : {0.0, 3.0})
    {
        flowToColor(flow, expected, maxLength);
        flowToColor(onDevice, result, maxLength);
        EXPECT_LE(largestDifference(expected, result), 1) << maxLength;
    }
    flow(6, 6) = Vec2f(-9e8f, 9e8f);
    for (const int type : {CV_8UC3, CV_16UC1, CV_16SC(5), CV_32FC4})
    {
        const Mat image = randomImage(flow.size(), type, 0, 255, rng);
        image.copyTo(result);
        warpByFlow(image, flow, expected);
        warpByFlow(result, flow, result);
        EXPECT_TRUE(isClose(expected, result, 1e-5, 2e-3)) << typeToString(type);
    }
    findOcclusions(flow, backward, expectedMask, expected);
    findOcclusions(flow, asDeviceRegion(backward), mask, result);
    launchHook.reset();
    EXPECT_TRUE(isClose(expected, result, 1e-5));
    EXPECT_TRUE(isClose(expectedMask, mask, 0, 1e-3));
    EXPECT_EQ(8, launches);
}

#endif

} // namespace
} // namespace opencv_test
