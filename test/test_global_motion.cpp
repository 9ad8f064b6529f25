// SPDX-License-Identifier: Apache-2.0
// estimateGlobalMotion, measureCameraMotion, and the stream's product.
#include "test_precomp.hpp"

#include "reference/sampling.hpp"
#include "support/checks.hpp"
#include "support/either_side.hpp"
#include "support/scenes.hpp"

namespace opencv_test {
namespace {

const Size FRAME(320, 203);

Mat2f flowOf(const Matx33d& matrix, Size size = FRAME)
{
    return reference::generate<Vec2f>(size, [&](int x, int y) {
        const Vec3d to = matrix * Vec3d(x, y, 1);
        return Vec2d(to[0] / to[2] - x, to[1] / to[2] - y);
    });
}

double distanceBetween(const Matx33d& a, const Matx33d& b)
{
    return meanError(flowOf(a), flowOf(b));
}

bool isNoFit(const GlobalMotion& motion)
{
    return motion.inlierShare == 0 && motion.matrix == Matx33d::eye();
}

using Camera = EitherSide;

TEST_P(Camera, EachModelIgnoresAMovingThird)
{
    enterSide();
    const Matx33d truths[] = {{1, 0, 13.2, 0, 1, -4.5, 0, 0, 1},
                              {1.02, -0.03, 3, 0.03, 1.02, -7, 0, 0, 1},
                              {1.02, 0.01, -2, -0.02, 0.98, 5, 0, 0, 1},
                              {1.02, 0.01, -2, -0.02, 0.98, 5, 4e-5, -6e-5, 1}};
    RNG rng(1);
    for (int model = GlobalMotion::TRANSLATION; model <= GlobalMotion::HOMOGRAPHY; model++)
    {
        Mat flow = flowOf(truths[model]);
        flow(Rect(30, 20, 150, 144)) += Scalar(9, 2);
        flow += randomImage(FRAME, CV_32FC2, -0.1, 0.1, rng);
        flow.rowRange(195, 203) = Scalar(NAN, 1e10);
        const GlobalMotion motion = estimateGlobalMotion(onSide(flow), model);
        EXPECT_LT(distanceBetween(truths[model], motion.matrix), 0.01) << model;
        EXPECT_NEAR(0.655, motion.inlierShare, 0.02) << model;
        EXPECT_EQ(motion.matrix, estimateGlobalMotion(Mat2d(flow), model).matrix);
        // A simpler model has exact zeros, whatever the flow is.
        const Matx33d fitted = estimateGlobalMotion(flowOf(truths[3]), model).matrix;
        EXPECT_EQ(model == GlobalMotion::HOMOGRAPHY, fitted(2, 0) != 0);
        EXPECT_EQ(model <= GlobalMotion::SIMILARITY, fitted(0, 1) == -fitted(1, 0));
    }
}

TEST_P(Camera, AMaskChoosesAndTooLittleIsNoFit)
{
    enterSide();
    Mat2f flow(FRAME, Vec2f(1, 2));
    Mat1b mask(FRAME, 0);
    flow(Rect(7, 7, 3, 3)) = Vec2f(-5, 0.25f);
    mask(Rect(7, 7, 3, 3)) = 1;
    EXPECT_LT(distanceBetween({1, 0, 1, 0, 1, 2, 0, 0, 1}, estimateGlobalMotion(onSide(flow)).matrix), 1e-6);
    const GlobalMotion masked = estimateGlobalMotion(onSide(flow), GlobalMotion::TRANSLATION, onSide(mask));
    EXPECT_LT(distanceBetween({1, 0, -5, 0, 1, 0.25, 0, 0, 1}, masked.matrix), 1e-6);
    EXPECT_EQ(1, masked.inlierShare);

    Mat2f still(FRAME, Vec2f());
    still.rowRange(0, 150) = Vec2f(3, 0);
    Mat1b background(FRAME, 0);
    background.rowRange(150, FRAME.height) = 1;
    EXPECT_EQ(1, estimateGlobalMotion(still, GlobalMotion::AFFINE, background).inlierShare);
    RNG rng(1);
    EXPECT_TRUE(isNoFit(estimateGlobalMotion(randomImage(FRAME, CV_32FC2, -50, 50, rng))));
    EXPECT_TRUE(isNoFit(estimateGlobalMotion(flow, GlobalMotion::AFFINE, Mat1b(FRAME, 0))));
    for (const Mat& nothing : {Mat(), Mat(FRAME, CV_32FC2, Scalar()), Mat(FRAME, CV_32FC2, Scalar::all(NAN)),
                               Mat(flow.row(50)), Mat(flow(Rect(0, 0, 1, 1)))})
        EXPECT_TRUE(isNoFit(estimateGlobalMotion(onSide(nothing)))) << nothing.size();
    EXPECT_TRUE(isRefused([&] { estimateGlobalMotion(flow, 4); }, {"model", "4"}));
    EXPECT_TRUE(isRefused([&] { estimateGlobalMotion(mask); }, {"flow", "CV_8UC1"}));
    EXPECT_TRUE(isRefused([&] { estimateGlobalMotion(flow, 0, Mat1b(2, 3)); }, {"mask", "3x2"}));
}

Mat sceneOf(const char* name, Point corner = {})
{
    Mat scene;
    resize(readSample(name), scene, Size(480, 260), 0, 0, INTER_AREA);
    return scene(Rect(corner, FRAME)).clone();
}

TEST_P(Camera, OnlyAChangeOfSceneIsACut)
{
    enterSide();
    const auto measure = [](const Mat& first, const Mat& second) {
        Mat flow;
        createDenseFlow()->calc(first, second, flow);
        return measureCameraMotion(onSide(first), onSide(second), onSide(flow));
    };
    const Mat street = sceneOf("building.jpg"), moved = sceneOf("building.jpg", {3, 1}),
              other = sceneOf("graf1.png");
    const CameraMotion cut = measure(street, other), pan = measure(street, moved);
    EXPECT_TRUE(cut.isCut && isNoFit(cut.camera));
    EXPECT_FALSE(pan.isCut);
    EXPECT_LT(distanceBetween({1, 0, -3, 0, 1, -1, 0, 0, 1}, pan.camera.matrix), 0.1);
    EXPECT_LT(pan.objectMotion, 0.4);

    Mat barred[2], deep[2];
    for (int i = 0; i < 2; i++)
    {
        cv::copyMakeBorder(i == 0 ? street : other, barred[i], 40, 40, 0, 0, BORDER_CONSTANT, 16);
        putText(barred[i], "TV", {260, 80}, FONT_HERSHEY_SIMPLEX, 1, 255, 3);
        cvtColor(Mat1f(barred[i]) / 255, deep[i], COLOR_GRAY2BGR);
    }
    EXPECT_TRUE(measure(barred[0], barred[1]).isCut);
    EXPECT_TRUE(measure(deep[0], deep[1]).isCut);

    const Mat white(FRAME, CV_8UC1, Scalar(255));
    const CameraMotion whip = measure(other, sceneOf("graf1.png", {110, 20}));
    EXPECT_TRUE(!whip.isCut && isNoFit(whip.camera)) << "a pan that is too fast for the flow";
    RNG rng(1);
    for (const int type : {CV_8UC1, CV_16UC1})
        EXPECT_FALSE(
            measure(randomImage(FRAME, type, 50, 99, rng), randomImage(FRAME, type, 50, 99, rng)).isCut)
            << "grain";
    EXPECT_FALSE(measure(street, 2 * moved + 40).isCut) << "a flash";
    EXPECT_FALSE(measure(street, white).isCut) << "a blinding flash";
    EXPECT_FALSE(measure(street / 8, moved / 20).isCut) << "a fade";
    EXPECT_TRUE(isNoFit(measure(white, white).camera));
    EXPECT_EQ(1, measure(street, street).camera.inlierShare);
    EXPECT_FALSE(measure(street(Rect(0, 0, 1, 1)), other(Rect(0, 0, 1, 1))).isCut);
}

TEST_P(Camera, AStreamGivesTheSame)
{
    enterSide();
    const std::vector<Mat> frames = {sceneOf("building.jpg"), sceneOf("building.jpg", {2, 0}),
                                     sceneOf("building.jpg", {4, 1}), sceneOf("graf1.png")};
    const Ptr<DenseFlow> method = createDenseFlow();
    method->setBackend(GetParam());
    std::vector<Mat> flows;
    method->calcSequence(frames, flows, 2);
    const Ptr<FlowStream> stream = FlowStream::create(method, 2);
    stream->setProducts(FlowStream::CAMERA);
    for (const Mat& frame : frames)
        stream->push(frame);
    for (int i = 0; i < 2; i++)
    {
        FlowProducts products;
        ASSERT_TRUE(stream->popProducts(products, true));
        const CameraMotion expected = measureCameraMotion(frames[i], frames[i + 2], flows[i]);
        EXPECT_EQ(i == 1, products.camera.isCut);
        EXPECT_EQ(expected.camera.matrix, products.camera.camera.matrix);
        EXPECT_EQ(expected.objectMotion, products.camera.objectMotion);
        EXPECT_TRUE(products.forward.empty());
    }
}

INSTANTIATE_EITHER_SIDE(Camera);

} // namespace
} // namespace opencv_test
