// SPDX-License-Identifier: Apache-2.0
// The camera's motion from scene flow, and the checks of a depth map.
#include "test_precomp.hpp"

#include "support/scene_flow_fixture.hpp"

namespace opencv_test {
namespace {

using cv::xflow::RigidMotion;

constexpr double MOST_MILLIMETRES = 0.5, MOST_DEGREES = 0.03;

Ptr<PDSceneFlow> methodFor(const RgbdCase& scene)
{
    Ptr<PDSceneFlow> method = PDSceneFlow::create(scene.camera);
    method->setDepthScale(DATA_DEPTH_SCALE);
    return method;
}

RigidMotion fit(const RgbdCase& scene, OutputArray moving = noArray(), InputArray mask = noArray())
{
    const Ptr<PDSceneFlow> method = methodFor(scene);
    Mat motion;
    method->calc(scene.image0, scene.depth0, scene.image1, scene.depth1, motion);
    return method->estimateRigidMotion(scene.image0, scene.depth0, scene.image1, scene.depth1, motion, moving,
                                       mask);
}

void expectMotion(const Affine3d& truth, const RigidMotion& found)
{
    const Affine3d error = truth.inv() * Affine3d(found.matrix);
    const double millimetres = 1000 * cv::norm(error.translation()),
                 degrees = cv::norm(error.rvec()) * 180 / CV_PI;
    std::cout << millimetres << " mm, " << degrees << " degrees\n";
    EXPECT_LT(millimetres, MOST_MILLIMETRES);
    EXPECT_LT(degrees, MOST_DEGREES);
    EXPECT_LT(cv::norm(found.pose * found.matrix - Matx44d::eye()), 1e-12);
}

double shareOf(const Mat& part, const Mat& whole)
{
    return countNonZero(part & whole) / static_cast<double>(countNonZero(whole));
}

Affine3d cameraStep()
{
    return {Vec3d(0.006, -0.01, 0.012), Vec3d(0.02, -0.008, 0.012)};
}

//! A board that hides a third of a wall, and is all that is nearer than BOARD_BEFORE.
constexpr double BOARD_BEFORE = 1.2;
RgbdCase boardScene(const Affine3d& ofBoard)
{
    const Size size(320, 240);
    return renderScene(size, cameraFor(size),
                       {wall(cameraStep()), {{0.1, 0, 1}, 0.305, cameraStep() * ofBoard}});
}

TEST(RigidMotion, FollowsTheCameraPastAMovingThird)
{
    for (const Vec3d& step : {Vec3d(-0.03, 0.015, 0), Vec3d(0, 0, -0.04), Vec3d(0.01, 0, 0.02)})
    {
        SCOPED_TRACE(step);
        const RgbdCase scene = boardScene(translation(step));
        const Mat board = scene.depth0 < BOARD_BEFORE;
        ASSERT_GT(mean(board)[0], 255 / 3.0);
        Mat moving;
        const RigidMotion found = fit(scene, moving);
        expectMotion(cameraStep(), found);
        EXPECT_NEAR(0.6, found.inlierShare, 0.1);
        EXPECT_GT(shareOf(moving, board), 0.9);
        EXPECT_LT(shareOf(moving, ~board), 0.04);
    }
}

TEST(RigidMotion, FindsNothingMovingInAStillScene)
{
    Mat moving;
    expectMotion(cameraStep(), fit(boardScene(Affine3d()), moving));
    EXPECT_LT(mean(moving)[0], 0.01 * 255);

    RgbdCase rest = boardScene(Affine3d());
    rest.image1 = rest.image0;
    rest.depth1 = rest.depth0;
    const RigidMotion found = fit(rest, moving);
    expectMotion(Affine3d(), found);
    EXPECT_GT(found.inlierShare, 0.95);
    EXPECT_EQ(0, countNonZero(moving));
}

TEST(RigidMotion, CopesWithNoiseAndHolesBesideAFastOrASlowThird)
{
    for (const Vec3d& step : {Vec3d(-0.03, 0.015, 0), Vec3d(0.007, 0, 0), Vec3d(0, -0.005, 0)})
    {
        SCOPED_TRACE(step);
        RgbdCase scene = boardScene(translation(step));
        RNG rng(1);
        for (Mat* depth : {&scene.depth0, &scene.depth1})
            for (float& z : Mat1f(*depth))
                z = rng(100) == 0 ? 0 : z + z * z * static_cast<float>(rng.gaussian(0.0015));
        expectMotion(cameraStep(), fit(scene));
    }
}

TEST(RigidMotion, HasNoFitWhereTheSceneFlowFails)
{
    RgbdCase scene = boardScene(Affine3d());
    flip(scene.image0, scene.image1, -1);
    flip(scene.depth0, scene.depth1, -1);
    EXPECT_EQ(0, fit(scene).inlierShare);
}

TEST(RigidMotion, FitsOnlyWhatTheMaskAllows)
{
    const Affine3d ofBoard = translation({-0.03, 0.015, 0});
    const RgbdCase scene = boardScene(ofBoard);
    const Mat board = scene.depth0 < BOARD_BEFORE;
    UMat moving;
    const RigidMotion found = fit(scene, moving, board);
    EXPECT_LT(cv::norm(Affine3d(found.matrix).translation() - (cameraStep() * ofBoard).translation()), 0.002);
    EXPECT_GT(shareOf(moving.getMat(ACCESS_READ), ~board), 0.8);
}

TEST(RigidMotion, HasNoFitForTooFewPointsOrALine)
{
    const RgbdCase scene = renderScene({64, 48}, cameraFor({64, 48}), {wall(cameraStep())});
    for (const Rect& usable : {Rect(), Rect(20, 20, 3, 3), Rect(0, 20, 64, 1)})
    {
        Mat1b mask(48, 64, uchar{0}), moving;
        mask(usable) = 255;
        const RigidMotion found = methodFor(scene)->estimateRigidMotion(
            scene.image0, scene.depth0, scene.image1, scene.depth1, scene.motion, moving, mask);
        EXPECT_EQ(0, found.inlierShare) << usable;
        EXPECT_EQ(Matx44d::eye(), found.pose);
        EXPECT_TRUE(sameValues(Mat::zeros(48, 64, CV_8UC1), moving));
    }
}

TEST(RigidMotion, NamesWhatIsWrongWithItsArguments)
{
    const RgbdCase scene = makeRgbdCase({32, 24});
    const Ptr<PDSceneFlow> method = methodFor(scene);
    const Mat &image = scene.image0, &depth = scene.depth0, &motion = scene.motion;
    const auto refuses = [&](const Mat& image1, const Mat& depth1, const Mat& vectors, const Mat& mask,
                             const char* name) {
        return isRefused(
            [&] { method->estimateRigidMotion(image, depth, image1, depth1, vectors, noArray(), mask); },
            {name});
    };
    EXPECT_TRUE(refuses(image.t(), depth, motion, Mat(), "image1"));
    EXPECT_TRUE(refuses(image.t(), depth.t(), motion, Mat(), "depth1"));
    EXPECT_TRUE(refuses(image, image, motion, Mat(), "depth1"));
    EXPECT_TRUE(refuses(image, depth, scene.flow, Mat(), "motion"));
    EXPECT_TRUE(refuses(image, depth, motion, depth, "mask"));
    EXPECT_TRUE(isRefused(
        [&] { PDSceneFlow::create()->estimateRigidMotion(image, depth, image, depth, motion); }, {"camera"}));
}

TEST(RigidMotion, MeetsItsLimitsOnStereoPairs)
{
    int stereoPairs = 0;
    for (RgbdCase& scene : readRgbdCases())
    {
        if (scene.name.find("middlebury") == std::string::npos)
            continue;
        SCOPED_TRACE(scene.name);
        stereoPairs++;
        const Scalar shift = mean(scene.motion, knownIn(scene.motion));
        const Affine3d truth = translation(Vec3d(shift.val));
        Mat moving;
        expectMotion(truth, fit(scene, moving));
        EXPECT_LT(mean(moving)[0], 0.05 * 255);

        // A third of the scene now travels with the camera, so it is the same in both frames.
        const Size size = scene.depth0.size();
        const Rect third(size.width / 4, size.height / 6, size.width / 2, 2 * size.height / 3);
        scene.image0(third).copyTo(scene.image1(third));
        scene.depth0(third).copyTo(scene.depth1(third));
        expectMotion(truth, fit(scene, moving));
        EXPECT_GT(mean(moving(third))[0], 0.7 * 255);
    }
    EXPECT_GT(stereoPairs, 0);
}

std::string problemsOf(const PDSceneFlow& method, const Mat& depth)
{
    std::string all;
    for (const String& problem : method.findInputProblems(depth))
        all += problem + "\n";
    return all;
}

TEST(SceneInputProblems, AreNamed)
{
    const Ptr<PDSceneFlow> method = PDSceneFlow::create(cameraFor({64, 48}));
    Mat1w depth(48, 64, 1500);
    EXPECT_EQ("", problemsOf(*method, depth));
    EXPECT_EQ(0U, problemsOf(*method, Mat1f(depth)).find("the median depth is 1500 m"));

    depth.row(3) = 65535;
    EXPECT_EQ(0U, problemsOf(*method, depth).find("64 pixels have the largest 16-bit depth, 65535"));
    EXPECT_EQ(0U, problemsOf(*method, Mat1f(depth) / 1000).find("64 pixels have"));
    EXPECT_EQ(0U, problemsOf(*method, Mat1f(depth) / 5000).find("64 pixels have"));
    method->setMaxDepth(10);
    EXPECT_EQ("", problemsOf(*method, depth));

    method->setCameraMatrix(Matx33d(0.82, 0, 0.5, 0, 1.09, 0.5, 0, 0, 1));
    EXPECT_EQ(0U, problemsOf(*method, depth).find("the intrinsics seem to be fractions"));
    method->setCameraMatrix(cameraFor({640, 480}));
    EXPECT_EQ(0U, problemsOf(*method, depth).find("the principal point is outside"));
}

using MaxDepth = SceneFlowFixture;

TEST_P(MaxDepth, MakesWhatLiesBeyondAHole)
{
    RgbdCase marked = makeRgbdCase({64, 48}), holed = makeRgbdCase({64, 48});
    const Rect hole(10, 12, 9, 7);
    for (Mat* depth : {&marked.depth0, &marked.depth1})
        (*depth)(hole).setTo(65.535);
    for (Mat* depth : {&holed.depth0, &holed.depth1})
        (*depth)(hole).setTo(0);
    const Ptr<PDSceneFlow> method = create(marked.camera);
    const Mat expected = run(*method, holed);
    EXPECT_FALSE(sameValues(expected, run(*method, marked)));
    method->setMaxDepth(10);
    EXPECT_TRUE(sameValues(expected, run(*method, marked)));
}

INSTANTIATE_TEST_CASE_P(CPU, MaxDepth, testing::ValuesIn(sceneFlowParams(BACKEND_CPU)), presetName);
INSTANTIATE_TEST_CASE_P(OpenCL, MaxDepth, testing::ValuesIn(sceneFlowParams(BACKEND_OPENCL)), presetName);

} // namespace
} // namespace opencv_test
