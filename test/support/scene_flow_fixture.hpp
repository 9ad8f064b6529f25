// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_SUPPORT_SCENE_FLOW_FIXTURE_HPP
#define OPENCV_XFLOW_TEST_SUPPORT_SCENE_FLOW_FIXTURE_HPP

#include "support/checks.hpp"
#include "support/environment.hpp"
#include "support/rgbd_scenes.hpp"

namespace opencv_test {

struct SceneFlowParam
{
    int preset;
    Backend backend;
};

inline void PrintTo(const SceneFlowParam& param, std::ostream* out)
{
    *out << (param.preset == PDSceneFlow::PRESET_CLASSIC ? "pd_classic" : "pd_default");
}

inline std::vector<SceneFlowParam> sceneFlowParams(Backend backend)
{
    return {{PDSceneFlow::PRESET_DEFAULT, backend}, {PDSceneFlow::PRESET_CLASSIC, backend}};
}

inline std::string presetName(const testing::TestParamInfo<SceneFlowParam>& info)
{
    return testing::PrintToString(info.param);
}

//! A preset on a backend.
class SceneFlowFixture : public testing::TestWithParam<SceneFlowParam>
{
protected:
    Backend backend() const { return GetParam().backend; }
    bool isClassic() const { return GetParam().preset == PDSceneFlow::PRESET_CLASSIC; }

    //! A new object bound to the backend. Call it before making any UMat.
    Ptr<PDSceneFlow> create(const Matx33d& camera)
    {
        if (!openCL && backend() == BACKEND_OPENCL)
            openCL = std::make_unique<OpenCLScope>();
        Ptr<PDSceneFlow> method = PDSceneFlow::create(camera, GetParam().preset);
        method->setBackend(backend());
        method->setDepthScale(DATA_DEPTH_SCALE);
        return method;
    }

    //! Returns the motion, and checks where it was computed.
    Mat run(PDSceneFlow& method, const RgbdCase& scene, OutputArray flow = noArray()) const
    {
        Mat motion;
        method.calc(scene.image0, scene.depth0, scene.image1, scene.depth1, motion, flow);
        EXPECT_EQ(backend(), method.getLastBackend());
        return motion;
    }

private:
    std::unique_ptr<OpenCLScope> openCL;
};

} // namespace opencv_test

#endif
