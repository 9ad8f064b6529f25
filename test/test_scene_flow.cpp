// SPDX-License-Identifier: Apache-2.0
// What PDSceneFlow finds in rendered scenes, whose truth is exact.
#include "test_precomp.hpp"

#include "support/scene_flow_fixture.hpp"

namespace opencv_test {
namespace {

const Size SIZE(128, 96);
const Vec3d DIAGONAL(0.03, -0.02, 0.025);

class SceneFlowScenes : public SceneFlowFixture
{
protected:
    Mat solve(const RgbdCase& scene, OutputArray flow = noArray())
    {
        return run(*create(scene.camera), scene, flow);
    }

    //! The mean error allowed on one smooth surface, as a share of the true motion's length.
    double limit() const { return isClassic() ? 0.12 : 0.05; }

    static double relativeError(const Mat& motion, const RgbdCase& scene, InputArray mask = noArray())
    {
        return meanError(motion, scene.motion, mask) /
               evaluateSceneFlow(motion, scene.motion, mask).trueLength;
    }

    void expectRecovers(const RgbdCase& scene)
    {
        Mat flow;
        const Mat motion = solve(scene, flow);
        ASSERT_TRUE(checkRange(motion));
        EXPECT_LT(relativeError(motion, scene), limit());
        EXPECT_LT(meanError(flow, scene.flow), isClassic() ? 0.3 : 0.1);
    }
};

RgbdCase movingWall(const Vec3d& metres, const Matx33d& camera = cameraFor(SIZE))
{
    return renderScene(SIZE, camera, {wall(translation(metres))});
}

//! The mean over the pixels of `mask` that have a truth.
Vec3d meanOver(const Mat& motion, const RgbdCase& scene, const Mat& mask)
{
    return Vec3d(cv::mean(motion, mask & knownIn(scene.motion)).val);
}

TEST_P(SceneFlowScenes, MoveAlongEachAxis)
{
    for (int axis = 0; axis < 3; axis++)
        for (const double metres : {0.04, -0.04})
        {
            SCOPED_TRACE(cv::format("%g m along %c", metres, "XYZ"[axis]));
            Vec3d move;
            move[axis] = metres;
            const RgbdCase scene = movingWall(move);
            const Mat motion = solve(scene);
            EXPECT_LT(cv::norm(meanOver(motion, scene, scene.depth0 > 0) - move),
                      isClassic() ? 0.003 : 0.002);
            EXPECT_LT(relativeError(motion, scene), limit());
        }
}

TEST_P(SceneFlowScenes, FastApproach)
{
    const RgbdCase scene = movingWall({0, 0, -0.12});
    EXPECT_LT(relativeError(solve(scene), scene), limit());
}

TEST_P(SceneFlowScenes, StillSceneDoesNotMove)
{
    EXPECT_LT(largestValue(solve(movingWall(Vec3d()))), 1e-4);
}

TEST_P(SceneFlowScenes, Rotation)
{
    const Vec3d pivot = wall(Affine3d()).centre;
    const Affine3d turn = translation(pivot) * Affine3d(Vec3d(0.02, -0.03, 0.05)) * translation(-pivot);
    expectRecovers(renderScene(SIZE, cameraFor(SIZE), {wall(turn)}));
}

TEST_P(SceneFlowScenes, TwoObjectsMoveApart)
{
    const Vec3d left(-0.02, 0, -0.02), right(0.02, 0, 0.02);
    const RgbdCase scene = renderScene(
        SIZE, cameraFor(SIZE),
        {wall(Affine3d()), {{-0.24, 0, 1}, 0.2, translation(left)}, {{0.24, 0, 1}, 0.2, translation(right)}});
    const Mat motion = solve(scene);
    const Mat isWall = scene.depth0 > 1.2;
    Mat isLeft = ~isWall, isRight = ~isWall;
    isLeft.colRange(SIZE.width / 2, SIZE.width) = 0;
    isRight.colRange(0, SIZE.width / 2) = 0;

    // Twice the limit, as much of so small an object lies on its edge.
    const double allowed = 2 * limit() * cv::norm(left);
    EXPECT_LT(cv::norm(meanOver(motion, scene, isLeft) - left), allowed);
    EXPECT_LT(cv::norm(meanOver(motion, scene, isRight) - right), allowed);
    EXPECT_LT(meanError(motion, scene.motion, isWall), allowed);
}

TEST_P(SceneFlowScenes, HolesOfEachKind)
{
    const auto withHoles = [](const std::vector<float>& kinds) {
        RgbdCase scene = movingWall(DIAGONAL);
        for (int i = 0; i < 5; i++)
        {
            const float missing = kinds[i % kinds.size()];
            scene.depth0(Rect(8 + 23 * i, 15 + 3 * i, 9, 8)) = missing;
            scene.depth1(Rect(11 + 23 * i, 60 + 3 * i, 8, 9)) = missing;
            scene.depth0.at<float>(45 + i, 10 + 21 * i) = missing;
        }
        return scene;
    };
    const RgbdCase scene = withHoles({0});
    Mat flow, otherFlow;
    const Mat motion = solve(scene, flow);
    EXPECT_TRUE(sameValues(scene.depth0 > 0, knownIn(motion)));
    EXPECT_LT(relativeError(motion, scene, scene.depth0 > 0), 1.5 * limit());
    EXPECT_TRUE(sameValues(motion, solve(withHoles({NAN, -1.5f, INFINITY, -INFINITY, -0.f}), otherFlow)));
    EXPECT_TRUE(sameValues(flow, otherFlow));
}

TEST_P(SceneFlowScenes, UnequalFocalLengths)
{
    Matx33d camera = cameraFor(SIZE);
    camera(1, 1) *= 1.5;
    expectRecovers(movingWall(DIAGONAL, camera));
}

TEST_P(SceneFlowScenes, OffCentrePrincipalPoint)
{
    Matx33d camera = cameraFor(SIZE);
    camera(0, 2) = 25;
    camera(1, 2) = 75;
    // Only a change of depth brings the principal point into the motion.
    expectRecovers(movingWall({0.01, 0, 0.05}, camera));
}

TEST_P(SceneFlowScenes, MotionAndImageFlowAgree)
{
    const RgbdCase scene = makeRgbdCase(SIZE);
    Mat2f flow, projected(SIZE);
    const Mat3f motion = solve(scene, flow);
    for (int y = 0; y < SIZE.height; y++)
        for (int x = 0; x < SIZE.width; x++)
        {
            const Vec3d moved =
                backProject(scene.camera, x, y, scene.depth0.at<float>(y, x)) + Vec3d(motion(y, x));
            const Vec3d pixel = scene.camera * moved / moved[2];
            projected(y, x) = Vec2d(pixel[0] - x, pixel[1] - y);
        }
    EXPECT_TRUE(isClose(projected, flow, 1e-3));
}

TEST_P(SceneFlowScenes, SixteenBitDepthIsFloatDepth)
{
    RgbdCase whole = makeRgbdCase(SIZE), metres = whole;
    whole.depth0(Rect(10, 10, 9, 9)) = 0;
    whole.depth0.convertTo(whole.depth0, CV_16U, DATA_DEPTH_SCALE);
    whole.depth1.convertTo(whole.depth1, CV_16U, DATA_DEPTH_SCALE);
    metres.depth0 = inMetres(whole.depth0);
    metres.depth1 = inMetres(whole.depth1);
    const Mat expected = solve(metres);
    EXPECT_TRUE(isClose(expected, solve(whole), 1e-4, 0.01, Unknowns::MustMatch));

    inMetres(whole.depth1).convertTo(whole.depth1, CV_64F);
    EXPECT_TRUE(isClose(expected, solve(whole), 1e-4, 0.01, Unknowns::MustMatch));
}

TEST_P(SceneFlowScenes, NoValidDepthGivesNaN)
{
    for (int frame = 0; frame < 2; frame++)
    {
        RgbdCase scene = makeRgbdCase({40, 30});
        (frame == 0 ? scene.depth0 : scene.depth1) = frame == 0 ? 0.f : NAN;
        Mat flow;
        EXPECT_TRUE(isAllUnknown(solve(scene, flow))) << frame;
        EXPECT_TRUE(isAllUnknown(flow)) << frame;
    }
}

INSTANTIATE_TEST_CASE_P(CPU, SceneFlowScenes, testing::ValuesIn(sceneFlowParams(BACKEND_CPU)), presetName);
INSTANTIATE_TEST_CASE_P(OpenCL, SceneFlowScenes, testing::ValuesIn(sceneFlowParams(BACKEND_OPENCL)),
                        presetName);

} // namespace
} // namespace opencv_test
