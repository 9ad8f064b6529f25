// SPDX-License-Identifier: Apache-2.0
// Host results in pinned memory.
#include "test_precomp.hpp"

#include "ocl/device.hpp"
#include "ocl/pinned.hpp"
#include "support/clips.hpp"
#include "support/interceptor.hpp"

#ifdef HAVE_OPENCL

namespace opencv_test {
namespace {

Ptr<DenseFlow> onOpenCL()
{
    Ptr<DenseFlow> method = createDenseFlow("dis", "ultrafast");
    method->setBackend(BACKEND_OPENCL);
    return method;
}

TEST(PinnedMemory, AnOpenCLResultOutlivesItsObjectAndActsAsAnyMat)
{
    const OpenCLScope on;
    const std::vector<Mat> clip = makeClip(2, {256, 160});
    Mat flow, expected(clip[0].size(), CV_32FC2), other;
    const uchar* given = expected.data;
    onOpenCL()->calc(clip[0], clip[1], expected);
    EXPECT_EQ(given, expected.data);
    onOpenCL()->calc(clip[0], clip[1], flow);
    EXPECT_TRUE(isPinned(flow));

    const Mat region = flow.rowRange(5, 9);
    flow.getUMat(ACCESS_READ).copyTo(other);
    EXPECT_TRUE(hasSameBits(expected, other));
    flow.create(300, 300, CV_32FC2);
    EXPECT_FALSE(isPinned(flow));
    onOpenCL()->collectGarbage();
    onOpenCL()->calc(clip[1], clip[0], flow);
    EXPECT_TRUE(hasSameBits(expected.rowRange(5, 9), region));
}

TEST(PinnedMemory, TheOpenCLPoolIsBoundedAndReused)
{
    const OpenCLScope on;
    const Device device;
    const Size size(4096, 4000);
    const size_t fit = PINNED_POOL_BYTES / (size.area() * sizeof(float));
    std::vector<Mat> kept;
    for (size_t i = 0; i <= fit; i++)
        EXPECT_EQ(i < fit, isPinned(kept.emplace_back(device.createOnHost(size, CV_32FC1)))) << i;
    const uchar* first = kept[0].data;
    kept[0].release();
    EXPECT_EQ(first, device.createOnHost(size, CV_32FC1).data);
    // An idle block makes way for one of another size.
    EXPECT_TRUE(isPinned(device.createOnHost(size / 2, CV_32FC1)));

    kept.clear();
    int released = 0;
    const auto counter = intercept(clReleaseMemObject, [&](auto proceed, cl_mem buffer) {
        released++;
        return proceed(buffer);
    });
    createDenseFlow()->collectGarbage();
    EXPECT_EQ(static_cast<int>(fit), released);
}

TEST(PinnedMemory, AnOpenCLDriverThatRefusesItCostsOnlyTime)
{
    const OpenCLScope on;
    const std::vector<Mat> clip = makeClip(3, {256, 160});
    const Ptr<DenseFlow> method = onOpenCL();
    std::vector<Mat> expected = eachByCalc(*method, clip), flows;
    for (Mat& flow : expected)
        flow = flow.clone();
    method->collectGarbage();
    const auto refusal = intercept(clEnqueueMapBuffer, [](auto /*proceed*/, auto... arguments) -> void* {
        *lastOf(arguments...) = CL_MAP_FAILURE;
        return nullptr;
    });
    method->calcSequence(clip, flows);
    EXPECT_FALSE(isPinned(flows[0]));
    EXPECT_TRUE(areSameFlows(expected, flows));
}

} // namespace
} // namespace opencv_test

#endif
