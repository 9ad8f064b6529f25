// SPDX-License-Identifier: Apache-2.0
// Warping with other kernels, flows made from flows, derivatives, and plots.
#include "test_precomp.hpp"

#include "reference/sampling.hpp"
#include "support/checks.hpp"
#include "support/either_side.hpp"

namespace opencv_test {
namespace {

const Size SIZE(75, 43);

class FlowAlgebra : public EitherSide
{
protected:
    //! Gives the tool one UMat as its input and its output.
    template <typename Tool>
    static Mat inPlace(const Mat& input, const Tool& tool)
    {
        UMat image = onSide(input);
        tool(image, image);
        return image.getMat(ACCESS_READ).clone();
    }
};

//! The flow that takes x to `map * (x, 1)`.
Mat2f affineFlow(const Matx23d& map, Size size = SIZE)
{
    return reference::generate<Vec2f>(size, [&](int x, int y) { return map * Vec3d(x, y, 1) - Vec2d(x, y); });
}

TEST_P(FlowAlgebra, WarpsAsRemapDoes)
{
    enterSide();
    RNG rng(5);
    // remap rounds positions to 32nds.
    const Mat2f flow = Mat2f(randomImage(SIZE, CV_32SC2, -3000, 3000, rng)) / 32,
                positions = flow + affineFlow({2, 0, 0, 0, 2, 0});
    const Mat image = randomImage(SIZE, CV_32FC3, 100, 200, rng);
    for (const int kernel : {INTER_NEAREST, INTER_LINEAR, INTER_CUBIC, INTER_LANCZOS4})
    {
        for (const int border :
             {BORDER_CONSTANT, BORDER_REPLICATE, BORDER_REFLECT, BORDER_WRAP, BORDER_REFLECT_101})
        {
            Mat expected;
            remap(image, expected, positions, noArray(), kernel, border, Scalar(1, 2, 3));
            const Mat warped = inPlace(image, [&](UMat& in, UMat& out) {
                warpByFlow(in, flow, out, kernel, border, Scalar(1, 2, 3));
            });
            EXPECT_TRUE(isClose(expected, warped, 2e-4)) << kernel << ", " << border;
        }
    }
    UMat result;
    EXPECT_TRUE(
        isRefused([&] { warpByFlow(image, flow, result, INTER_AREA); }, {"interpolation", "INTER_CUBIC"}));
    EXPECT_TRUE(isRefused([&] { warpByFlow(image, flow, result, 1, BORDER_TRANSPARENT); }, {"borderMode"}));
}

TEST_P(FlowAlgebra, WarpingKeepsLabelsAndSaturates)
{
    enterSide();
    const Mat1b labels = (Mat1b(1, 6) << 0, 0, 0, 255, 255, 255);
    Mat2f flow(1, 6, Vec2f(0.4f, 0));
    flow(0) = Vec2f(NAN, 0);
    flow(5) = Vec2f(9e8f, -9e8f);
    const auto warped = [&](int kernel) {
        return inPlace(labels,
                       [&](UMat& in, UMat& out) { warpByFlow(in, flow, out, kernel, BORDER_REFLECT, 9); });
    };
    EXPECT_TRUE(hasSameBits(Mat1b({1, 6}, {9, 0, 0, 255, 255, 255}), warped(INTER_NEAREST)));
    EXPECT_TRUE(hasSameBits(Mat1b({1, 6}, {9, 0, 99, 255, 255, 255}), warped(INTER_CUBIC)));
}

TEST_P(FlowAlgebra, ComposingFollowsOneMapAndThenTheOther)
{
    enterSide();
    const Matx23d first(0.8, 0.05, 3, -0.02, 0.7, 5), second(1.1, -0.2, -4, 0.3, 0.9, 1);
    Mat2f there = affineFlow(first), onward = affineFlow(second),
          expected = affineFlow(second * Matx33d(0.8, 0.05, 3, -0.02, 0.7, 5, 0, 0, 1));
    there(0, 1) = Vec2f(1e10f, 0);
    // Only the first pixel ends next to this one.
    onward(5, 2) = onward(4, 3) = Vec2f(0, 1e10f);
    there(0, 0) = Vec2f(2.95f, 5);
    const Mat2f composed = inPlace(there, [&](UMat& in, UMat& out) { composeFlow(in, onward, out); });
    EXPECT_TRUE(isAllUnknown(composed(Rect(0, 0, 2, 1))));
    EXPECT_TRUE(isClose(expected.rowRange(1, 43), composed.rowRange(1, 43), 1e-4));
}

TEST_P(FlowAlgebra, ResizingScalesTheVectors)
{
    enterSide();
    RNG rng(6);
    Mat2f flow = randomImage(SIZE, CV_32FC2, -4, 4, rng);
    for (const Size size : {Size(25, 20), Size(190, 86), Size(1, 1), SIZE})
    {
        Mat expected;
        resize(flow, expected, size, 0, 0, size.width < SIZE.width ? INTER_AREA : INTER_LINEAR);
        cv::multiply(expected, Scalar(1.0 * size.width / SIZE.width, 1.0 * size.height / SIZE.height),
                     expected);
        EXPECT_TRUE(
            isClose(expected, inPlace(flow, [&](UMat& in, UMat& out) { resizeFlow(in, out, size); }), 2e-4))
            << size;
    }
    const Mat gaps = flowRow({{3, 1}, {NAN, 0}, {9, 3}, {NAN, 0}, {1, 1}, {0, 1e10f}});
    EXPECT_TRUE(isClose(flowRow({{2, 2}, {NAN, NAN}}),
                        inPlace(gaps,
                                [&](UMat& in, UMat& out) {
                                    resizeFlow(in, out, {2, 1});
                                }),
                        1e-6, 0, Unknowns::MustMatch));
    EXPECT_TRUE(isRefused([&] { resizeFlow(flow, flow, {30000, 30000}); }, {"30000x30000"}));
}

TEST_P(FlowAlgebra, InvertingUndoesALargeTurnAndKeepsWhatIsInFront)
{
    enterSide();
    const Matx23d map(0.3, -1.2, 50, 1.2, 0.3, -30);
    Matx23d back;
    invertAffineTransform(map, back);
    const Mat2f inverse = inPlace(affineFlow(map), invertFlow), expected = affineFlow(back);
    EXPECT_LT(meanError(expected, inverse), 1e-4);
    for (auto vector = expected.begin(); vector != expected.end(); ++vector)
    {
        const Point2f source = Point2f(vector.pos()) + Point2f(*vector);
        const bool isKnown = !cvIsNaN(inverse(vector.pos())[0]);
        ASSERT_TRUE(isKnown ? Rect2f(-2, -2, 78, 46).contains(source)
                            : !Rect2f(0, 0, 74, 42).contains(source))
            << source;
    }

    Mat2f object(1, 30, Vec2f()), wanted = object.clone();
    object.colRange(15, 25) = Vec2f(-6, 0);
    wanted.colRange(9, 19) = Vec2f(6, 0);
    wanted.colRange(19, 25) = Vec2f::all(NAN);
    EXPECT_TRUE(sameValues(wanted, inPlace(object, invertFlow)));
}

TEST_P(FlowAlgebra, DerivativesAreExactOnAnAffineFlowUpToItsHoles)
{
    enterSide();
    Mat2f flow = affineFlow({1.02, -0.05, 40, 0.07, 0.99, -3});
    flow(Rect(20, 10, 9, 9)) = Vec2f::all(NAN);
    const auto expect = [&](const Scalar& value, const Mat& result) {
        Mat expected(SIZE, result.type(), value);
        expected(Rect(20, 10, 9, 9)) = Scalar::all(NAN);
        EXPECT_TRUE(isClose(expected, result, 2e-5, 0, Unknowns::MustMatch)) << value;
    };
    for (const int radius : {1, 5, 32})
    {
        expect(0.01, inPlace(flow, [&](UMat& in, UMat& out) { flowDivergence(in, out, radius); }));
        expect(0.12, inPlace(flow, [&](UMat& in, UMat& out) { flowCurl(in, out, radius); }));
        expect({0.02, -0.01, 0.01}, inPlace(flow, [&](UMat& in, UMat& out) { flowStrain(in, out, radius); }));
    }
    const Mat turn = affineFlow({0.8, -0.6, 0, 0.6, 0.8, 0});
    EXPECT_LT(largestValue(inPlace(turn, [](UMat& in, UMat& out) { flowStrain(in, out, 2, STRAIN_GREEN); })),
              1e-5);
    EXPECT_TRUE(isAllUnknown(inPlace(turn.row(0), [](UMat& in, UMat& out) { flowCurl(in, out, 3); })));
    EXPECT_TRUE(isRefused([&] { flowCurl(flow, flow, 0); }, {"radius", "1 to 32"}));
}

INSTANTIATE_EITHER_SIDE(FlowAlgebra);

Rect inkIn(const Mat& picture)
{
    Mat isPaper;
    inRange(picture, Scalar::all(200), Scalar::all(255), isPaper);
    std::vector<Point> ink;
    findNonZero(~isPaper, ink);
    Rect box;
    for (const Point& point : ink)
        box |= Rect(point, Size(1, 1));
    return box;
}

TEST(FlowPlots, TheKeyHasTheColoursOfTheFlowAndStatesItsScale)
{
    const Mat2f flow(200, 300, Vec2f(2, 2));
    Mat3b plain, keyed, doubled;
    flowToColor(flow, plain, 4);
    plotFlowColors(flow, keyed, 4);
    plotFlowColors(flow * 2, doubled, 8);
    EXPECT_TRUE(hasSameBits(plain, keyed(Rect(0, 0, 300, 200))));
    // The wheel has a radius of 42 about (356, 56). Only the caption below it tells the two apart.
    EXPECT_EQ(plain(0, 0), keyed(56 + 21, 356 + 21));
    EXPECT_TRUE(hasSameBits(keyed.rowRange(0, 100), doubled.rowRange(0, 100)));
    EXPECT_GT(largestDifference(keyed, doubled), 100);
}

TEST(FlowPlots, ArrowsHaveTheirVectorsLengthTimesTheScale)
{
    Mat2f flow(128, 128, Vec2f::all(NAN));
    flow(Rect(32, 32, 32, 32)) = Vec2f(0, 4);
    Mat picture;
    plotFlowArrows(flow, noArray(), picture, 32, 10);
    const Rect arrow = inkIn(picture.rowRange(0, 128)), key = inkIn(picture.rowRange(128, picture.rows));
    EXPECT_NEAR(47.5, arrow.x + arrow.width / 2.0, 1);
    EXPECT_NEAR(47.5, arrow.y, 1.5);
    EXPECT_NEAR(40, arrow.height, 2.5);
    // The key is for 5 pixels, and its caption follows.
    EXPECT_GT(key.width, 50 + 20);

    plotFlowArrows(flow * 2e8, Mat1w(128, 128, 999), picture, 0, 1e9);
    EXPECT_EQ(CV_8UC3, picture.type());
    EXPECT_TRUE(isRefused([&] { plotFlowArrows(flow, Mat1b(3, 3), picture); }, {"background", "3x3"}));
}

} // namespace
} // namespace opencv_test
