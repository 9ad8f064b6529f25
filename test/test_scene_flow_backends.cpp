// SPDX-License-Identifier: Apache-2.0
// Point 7 of doc/contract.md for PDSceneFlow: which backend runs, and what a failing device gives.
#include "test_precomp.hpp"

#include "support/opencl_hook.hpp"
#include "support/scene_flow_fixture.hpp"

namespace opencv_test {
namespace {

class SceneFlowBackends : public SceneFlowFixture
{
protected:
    const RgbdCase scene = makeRgbdCase({48, 36});

    Ptr<PDSceneFlow> createAutomatic()
    {
        Ptr<PDSceneFlow> method = create(scene.camera);
        method->setIterations(6);
        method->setBackend(BACKEND_AUTO);
        return method;
    }

    Mat calc(PDSceneFlow& method, InputArray image0) const
    {
        Mat motion;
        method.calc(image0, scene.depth0, scene.image1, scene.depth1, motion);
        return motion;
    }

    template <typename Function>
    void checkFault(Function& function, Function failure, const std::string& reason)
    {
        const Ptr<PDSceneFlow> method = createAutomatic();
        const UMat image0 = asDeviceRegion(scene.image0);
        const Mat onCpu = calc(*method, scene.image0), onDevice = calc(*method, image0);
        method->collectGarbage();
        {
            const Hook hook(function, failure);
            EXPECT_TRUE(hasSameBits(onCpu, calc(*method, image0)));
            EXPECT_EQ(BACKEND_CPU, method->getLastBackend());
            method->setBackend(BACKEND_OPENCL);
            EXPECT_TRUE(isRefused([&] { calc(*method, image0); }, {reason}));
        }
        EXPECT_TRUE(hasSameBits(onDevice, calc(*method, image0)));
        EXPECT_EQ(BACKEND_OPENCL, method->getLastBackend());
    }
};

TEST_P(SceneFlowBackends, AutoFollowsTheArguments)
{
    const Ptr<PDSceneFlow> method = createAutomatic();
    EXPECT_EQ(BACKEND_AUTO, method->getLastBackend());
    const Mat onCpu = calc(*method, scene.image0);
    EXPECT_EQ(BACKEND_CPU, method->getLastBackend());
    Mat motion;
    method->calc(scene.image0, scene.depth0, scene.image1, asDeviceRegion(scene.depth1), motion);
    EXPECT_EQ(BACKEND_OPENCL, method->getLastBackend());

    // A stream may change sides between two frames.
    method->calcNext(asDeviceRegion(scene.image0), asDeviceRegion(scene.depth0), motion);
    method->calcNext(scene.image1, scene.depth1, motion);
    EXPECT_TRUE(hasSameBits(onCpu, motion));

    const OpenCLScope off(false);
    EXPECT_TRUE(hasSameBits(onCpu, calc(*method, asDeviceRegion(scene.image0))));
    EXPECT_EQ(BACKEND_CPU, method->getLastBackend());
    method->setBackend(BACKEND_OPENCL);
    EXPECT_TRUE(isRefused([&] { calc(*method, scene.image0); }, {"OpenCL is off"}));
}

#ifdef HAVE_OPENCL

TEST_P(SceneFlowBackends, OutOfMemory)
{
    // On Intel's devices OpenCV keeps freed buffers, and would hand those out.
    UMat::getStdAllocator()->getBufferPoolController()->setMaxReservedSize(0);
    checkFault(clCreateBuffer, failToAllocate, "out of memory");
}

TEST_P(SceneFlowBackends, KernelCannotBeMade)
{
    checkFault(clCreateKernel, failToMakeKernel, "CL_INVALID_PROGRAM_EXECUTABLE");
}

TEST_P(SceneFlowBackends, LaunchFails)
{
    checkFault(clEnqueueNDRangeKernel, failToLaunch, "CL_OUT_OF_RESOURCES");
}

#endif

INSTANTIATE_TEST_CASE_P(OpenCL, SceneFlowBackends, testing::ValuesIn(sceneFlowParams(BACKEND_OPENCL)),
                        presetName);

} // namespace
} // namespace opencv_test
