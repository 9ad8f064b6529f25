// SPDX-License-Identifier: Apache-2.0
// UMat arguments where there is no device. CTest also runs these with no driver and no loader.
#include "test_precomp.hpp"

#include "support/checks.hpp"
#include "support/environment.hpp"
#include "support/flow_methods.hpp"
#include "support/rgbd_scenes.hpp"
#include "support/scenes.hpp"

#include <optional>

namespace opencv_test {
namespace {

class WithoutDevice : public testing::Test
{
protected:
    // Where there is a driver, turning OpenCL off stands in for its absence.
    WithoutDevice()
    {
        if (cv::ocl::haveOpenCL())
            off.emplace(false);
    }

    //! `run` passes UMats to the algorithm and returns its result.
    template <typename Class>
    void check(Class& algorithm, const std::function<Mat()>& run) const
    {
        algorithm.setBackend(BACKEND_OPENCL);
        EXPECT_TRUE(isRefused(run, {off ? "OpenCL is off" : "OpenCL is not available"}));

        algorithm.setBackend(BACKEND_AUTO);
        const Mat automatic = run();
        EXPECT_EQ(BACKEND_CPU, algorithm.getLastBackend());
        EXPECT_FALSE(automatic.empty());

        algorithm.setBackend(BACKEND_CPU);
        EXPECT_TRUE(hasSameBits(run(), automatic));
    }

    static Mat copyOf(const UMat& result) { return result.getMat(ACCESS_READ).clone(); }

    const FlowCase pair = makeFlowCase({97, 80});

private:
    std::optional<OpenCLScope> off;
};

TEST_F(WithoutDevice, DenseFlow)
{
    for (const FlowMethodInfo& method : flowMethods())
    {
        SCOPED_TRACE(method.name);
        const Ptr<cv::xflow::DenseFlow> algorithm = method.create();
        check(*algorithm, [&] {
            UMat flow;
            algorithm->calc(asDeviceRegion(pair.frame0), asDeviceRegion(pair.frame1), flow);
            return copyOf(flow);
        });
    }
}

TEST_F(WithoutDevice, SceneFlow)
{
    const RgbdCase scene = makeRgbdCase({64, 48});
    const Ptr<PDSceneFlow> algorithm = PDSceneFlow::create(scene.camera);
    check(*algorithm, [&] {
        UMat motion;
        algorithm->calc(asDeviceRegion(scene.image0), asDeviceRegion(scene.depth0), scene.image1,
                        scene.depth1, motion);
        return copyOf(motion);
    });
}

#ifdef OPENCV_ENABLE_NONFREE
TEST_F(WithoutDevice, Features)
{
    const Ptr<SURF> algorithm = SURF::create();
    check(*algorithm, [&] {
        std::vector<KeyPoint> points;
        UMat descriptors;
        algorithm->detectAndCompute(asDeviceRegion(pair.frame0), noArray(), points, descriptors);
        return copyOf(descriptors);
    });
}
#endif

TEST_F(WithoutDevice, Matches)
{
    const Ptr<NearestMatcher> algorithm = NearestMatcher::create();
    check(*algorithm, [&] {
        std::vector<DMatch> matches;
        algorithm->match(asDeviceRegion(makeTexture({64, 20}, 1)), asDeviceRegion(makeTexture({64, 30}, 2)),
                         matches);
        Mat1f distances;
        for (const DMatch& match : matches)
            distances.push_back(match.distance);
        return distances;
    });
}

TEST_F(WithoutDevice, Tools)
{
    Mat expected[3];
    flowToColor(pair.truth, expected[0]);
    warpByFlow(pair.frame1, pair.truth, expected[1]);
    findOcclusions(pair.truth, pair.truth, expected[2]);

    const UMat flow = asDeviceRegion(pair.truth);
    UMat actual[3];
    flowToColor(flow, actual[0]);
    warpByFlow(asDeviceRegion(pair.frame1), flow, actual[1]);
    findOcclusions(flow, flow, actual[2]);
    for (int i = 0; i < 3; i++)
        EXPECT_TRUE(hasSameBits(expected[i], actual[i])) << i;
}

} // namespace
} // namespace opencv_test
