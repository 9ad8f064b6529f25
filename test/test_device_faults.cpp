// SPDX-License-Identifier: Apache-2.0
// Point 7 of doc/contract.md: a failing device gives a fallback or an error, and the object works afterwards.
#include "test_precomp.hpp"

#include "support/flow_methods.hpp"
#include "support/opencl_hook.hpp"

#ifdef HAVE_OPENCL

namespace opencv_test {
namespace {

class DeviceFaults : public testing::TestWithParam<FlowParam>
{
protected:
    template <typename Function>
    void check(Function& function, Function failure, const std::string& reason)
    {
        const OpenCLScope on;
        const FlowCase pair = makeFlowCase({64, 48}, GetParam().method.shift);
        const UMat first = asDeviceRegion(pair.frame0), second = asDeviceRegion(pair.frame1);
        const Ptr<DenseFlow> flow = GetParam().method.create();
        Mat onCpu, onDevice, result;
        flow->calc(pair.frame0, pair.frame1, onCpu);
        flow->calc(first, second, onDevice);
        flow->collectGarbage();
        {
            const Hook<Function> hook(function, failure);
            flow->setUseInitialFlow(true);
            flow->calc(first, second, result);
            EXPECT_EQ(BACKEND_CPU, flow->getLastBackend());
            EXPECT_TRUE(hasSameBits(onCpu, result));
            flow->setUseInitialFlow(false);
            flow->setBackend(BACKEND_OPENCL);
            EXPECT_TRUE(isRefused([&] { flow->calc(first, second, result); }, {reason}));
        }
        flow->calc(first, second, result);
        EXPECT_EQ(BACKEND_OPENCL, flow->getLastBackend());
        EXPECT_TRUE(hasSameBits(onDevice, result));
    }
};

TEST_P(DeviceFaults, OutOfMemory)
{
    check(clCreateBuffer, failToAllocate, "out of memory");
}

TEST_P(DeviceFaults, KernelCannotBeMade)
{
    check(clCreateKernel, failToMakeKernel, "CL_INVALID_PROGRAM_EXECUTABLE");
}

TEST_P(DeviceFaults, LaunchFails)
{
    check(clEnqueueNDRangeKernel, failToLaunch, "CL_OUT_OF_RESOURCES");
}

INSTANTIATE_TEST_CASE_P(OpenCL, DeviceFaults, testing::ValuesIn(flowParams(BACKEND_OPENCL)), methodName);

} // namespace
} // namespace opencv_test

#endif
