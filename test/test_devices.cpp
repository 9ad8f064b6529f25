// SPDX-License-Identifier: Apache-2.0
// Choosing a device, and sharing memory with CUDA. python/tests/test_torch.py has CUDA's side of that.
#include "test_precomp.hpp"

#include "ocl/pinned.hpp"
#include "support/clips.hpp"

#include <thread>

namespace opencv_test {
namespace {

//! The listed device that the tests run on.
OpenCLDevice testedDevice()
{
    for (const OpenCLDevice& device : listOpenCLDevices())
        if (device.handle.ptr() == cv::ocl::Device::getDefault().ptr())
            return device;
    ADD_FAILURE() << "the device in use is not listed";
    return {};
}

TEST(Devices, ThreadsThatChooseAnOpenCLDeviceShareItsContext)
{
    const OpenCLScope on;
    const OpenCLDevice device = testedDevice();
    const std::vector<Mat> clip = makeClip(2);
    const Ptr<DenseFlow> method = createDenseFlow("dis", "ultrafast");
    method->setBackend(BACKEND_OPENCL);
    Mat flows[2];
    const void* contexts[2] = {};
    for (int i = 0; i < 2; i++)
    {
        std::thread([&] {
            cv::ocl::setUseOpenCL(false);
            useOpenCLDevice(device);
            const void* queue = cv::ocl::Queue::getDefault().ptr();
            useOpenCLDevice(device);
            EXPECT_EQ(queue, cv::ocl::Queue::getDefault().ptr());
            contexts[i] = cv::ocl::Context::getDefault().ptr();
            EXPECT_NO_THROW(method->calc(clip[0], clip[1], flows[i]));
        }).join();
    }
    EXPECT_EQ(BACKEND_OPENCL, method->getLastBackend());
    EXPECT_EQ(contexts[0], contexts[1]);
    EXPECT_TRUE(hasSameBits(flows[0], flows[1]));
}

TEST(Devices, NoneIsRefused)
{
    EXPECT_EQ(-1, preferredOpenCLDevice({}));
    EXPECT_THROW(useOpenCLDevice({}), cv::Exception);
    EXPECT_THROW(findCudaDevice({}, 0), DeviceError);
    EXPECT_THROW(CudaSharedMemory::create(1000, 1), DeviceError);
}

TEST(Devices, AMatIsPinnedOnlyWhileOpenCLIsOn)
{
    const OpenCLScope on;
    EXPECT_TRUE(isPinned(createPinnedMat({512, 512}, CV_32FC2)));
    const OpenCLScope off(false);
    const Mat ordinary = createPinnedMat({512, 300}, CV_32FC2);
    EXPECT_FALSE(isPinned(ordinary));
    EXPECT_EQ(Size(512, 300), ordinary.size());
}

TEST(Devices, AStreamOfMatsMayPreferOpenCL)
{
    const OpenCLScope on;
    const std::vector<Mat> clip = makeClip(2);
    for (const auto& [prefers, isOn] :
         {std::pair(true, true), std::pair(false, true), std::pair(true, false)})
    {
        const OpenCLScope scope(isOn);
        const Ptr<DenseFlow> method = createDenseFlow("dis", "ultrafast");
        const Ptr<FlowStream> stream = FlowStream::create(method);
        stream->setPreferDevice(prefers);
        stream->push(clip[0]);
        stream->push(clip[1]);
        Mat flow;
        EXPECT_TRUE(stream->pop(flow, true));
        EXPECT_EQ(prefers && isOn ? BACKEND_OPENCL : BACKEND_CPU, method->getLastBackend());
    }
}

} // namespace
} // namespace opencv_test
