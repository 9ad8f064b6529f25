// SPDX-License-Identifier: Apache-2.0
#include "test_precomp.hpp"

#include "support/checks.hpp"

namespace opencv_test {
namespace {

using cv::xflow::evaluateFlow;
using cv::xflow::evaluateSceneFlow;
using cv::xflow::FlowError;
using cv::xflow::flowToColor;
using cv::xflow::SceneFlowError;
using cv::xflow::warpByFlow;

// A view into a larger matrix, so that neither its offset nor its step is the plain one.
Mat randomRoi(Size size, int type, double low, double high)
{
    Mat whole(size + Size(5, 3), type);
    randu(whole, Scalar::all(low), Scalar::all(high));
    return whole(Rect(Point(2, 1), size));
}

UMat toUMat(const Mat& matrix)
{
    UMat copy;
    matrix.copyTo(copy);
    return copy;
}

Mat painted(InputArray flow, double maxLength = 0)
{
    Mat picture;
    flowToColor(flow, picture, maxLength);
    return picture;
}

Mat colorRow(const std::vector<Vec3b>& colors)
{
    return Mat(colors, true).reshape(3, 1);
}

Mat warped(InputArray image, InputArray flow)
{
    Mat result;
    warpByFlow(image, flow, result);
    return result;
}

TEST(FlowToColor, HasTheMiddleburyHues)
{
    // Right, down, left and up are at 0, 13.5, 27 and 40.5 on the wheel.
    EXPECT_TRUE(sameValues(colorRow({{0, 0, 255}, {0, 229, 255}, {255, 209, 0}, {255, 0, 88}, {0, 0, 255}}),
                           painted(flowRow({{2, 0}, {0, 2}, {-2, 0}, {0, -2}, {2, -0.f}}))));
}

TEST(FlowToColor, LengthIsSaturationAndDimsPastTheMaximum)
{
    const Mat flow = flowRow({{0, 0}, {1, 0}, {2, 0}, {4, 0}});
    EXPECT_TRUE(sameValues(colorRow({{255, 255, 255}, {191, 191, 255}, {127, 127, 255}, {0, 0, 255}}),
                           painted(flow)));
    EXPECT_TRUE(
        sameValues(colorRow({{255, 255, 255}, {127, 127, 255}, {0, 0, 255}, {0, 0, 191}}), painted(flow, 2)));
}

TEST(FlowToColor, UnknownVectorsAreBlackAndSetNoScale)
{
    EXPECT_TRUE(sameValues(colorRow({{0, 0, 0}, {0, 0, 0}, {0, 0, 0}, {0, 0, 255}}),
                           painted(flowRow({{NAN, 9}, {0, INFINITY}, {1e10f, 1e10f}, {1, 0}}))));
    EXPECT_TRUE(sameValues(colorRow({{0, 0, 0}, {255, 255, 255}}), painted(flowRow({{NAN, NAN}, {0, 0}}))));
}

TEST(FlowToColor, TakesRoisAndUMatsInPlace)
{
    const Mat flow = randomRoi(Size(301, 203), CV_32FC2, -9, 9), expected = painted(flow.clone());
    EXPECT_TRUE(sameValues(expected, painted(flow)));
    UMat both = toUMat(flow);
    flowToColor(both, both);
    EXPECT_TRUE(sameValues(expected, both));
}

TEST(FlowToColor, RefusesBadArguments)
{
    EXPECT_TRUE(isRefused([] { painted(Mat()); }, {"flow is empty"}));
    EXPECT_TRUE(isRefused([] { painted(Mat::zeros(2, 2, CV_32FC3)); }, {"CV_32FC3", "CV_32FC2"}));
    EXPECT_TRUE(isRefused([] { painted(flowRow({{1, 1}}), -1); }, {"maxLength is -1"}));
    EXPECT_TRUE(isRefused([] { painted(flowRow({{1, 1}}), NAN); }, {"maxLength"}));
}

TEST(WarpByFlow, PullsWholePixelsOfAnyType)
{
    const Size size(211, 157);
    for (const int type : {CV_8UC1, CV_8UC3, CV_8SC1, CV_16UC4, CV_16SC2, CV_32SC1, CV_32FC3, CV_64FC1})
    {
        const Mat image = randomRoi(size, type, -100, 250);
        Mat expected;
        cv::copyMakeBorder(image(Rect(3, 0, size.width - 3, size.height - 2)), expected, 2, 0, 0, 3,
                           BORDER_REPLICATE | BORDER_ISOLATED);
        EXPECT_TRUE(sameValues(expected, warped(image, Mat(size, CV_32FC2, Scalar(3, -2)))))
            << typeToString(type);
    }
}

TEST(WarpByFlow, InterpolatesBilinearlyAndRounds)
{
    const Mat image = Mat_<float>({2, 2}, {0, 128, 64, 255});
    const Mat flow = flowRow({{0.25f, 0.5f}, {-1.f / 128, 0}, {-1e9f, -0.25f}, {1e9f, 1e9f}}).reshape(2, 2);
    EXPECT_TRUE(sameValues(Mat_<float>({2, 2}, {71.875f, 127, 48, 255}), warped(image, flow)));
    EXPECT_TRUE(sameValues(Mat_<uchar>({2, 2}, {72, 127, 48, 255}), warped(Mat_<uchar>(image), flow)));
}

TEST(WarpByFlow, UnknownVectorsGiveZeroAndBadPixelsDoNotSpread)
{
    const Mat image = Mat_<float>({1, 5}, {1, NAN, INFINITY, 4, 5});
    EXPECT_TRUE(sameValues(Mat_<float>({1, 5}, {1, NAN, INFINITY, 0, 0}),
                           warped(image, flowRow({{0, 0}, {0, 0}, {0, 0}, {NAN, 0}, {0, INFINITY}}))));
}

TEST(WarpByFlow, IsExactPast32767Pixels)
{
    const int length = 70000;
    const double shift = 1.0 / 1024;
    Mat_<double> ramp(1, length), expected(1, length);
    for (int x = 0; x < length; x++)
    {
        ramp(x) = x;
        expected(x) = std::min(x + shift, length - 1.0);
    }
    EXPECT_TRUE(sameValues(expected, warped(ramp, Mat(1, length, CV_32FC2, Scalar(shift, 0)))));
    EXPECT_TRUE(sameValues(expected.t(), warped(ramp.t(), Mat(length, 1, CV_32FC2, Scalar(0, shift)))));
}

TEST(WarpByFlow, WorksInPlace)
{
    const Size size(97, 61);
    const Mat image = randomRoi(size, CV_32FC2, 0, 1), flow = randomRoi(size, CV_32FC2, -9, 9);
    const Mat expected = warped(image.clone(), flow.clone());

    UMat onDevice = toUMat(image);
    warpByFlow(onDevice, toUMat(flow), onDevice);
    EXPECT_TRUE(isClose(expected, onDevice, 1e-6));
    Mat overFlow = flow.clone();
    warpByFlow(image, overFlow, overFlow);
    EXPECT_TRUE(sameValues(expected, overFlow));
    warpByFlow(image, flow, image);
    EXPECT_TRUE(sameValues(expected, image));
}

TEST(WarpByFlow, RefusesBadArguments)
{
    const Mat flow = flowRow({{0, 0}, {0, 0}});
    EXPECT_TRUE(isRefused([&] { warped(Mat::zeros(2, 1, CV_8U), flow); }, {"1x2", "2x1"}));
    EXPECT_TRUE(isRefused([&] { warped(Mat(1, 2, CV_16F), flow); }, {"image1 is CV_16FC1"}));
    EXPECT_TRUE(isRefused([] { warped(Mat(), Mat()); }, {"empty"}));
}

TEST(EvaluateFlow, MeasuresDistanceAndAngle)
{
    // Angles of 45, 90 and 0 degrees.
    const FlowError error =
        evaluateFlow(flowRow({{1, 0}, {0, 1}, {3, 4}}), flowRow({{0, 0}, {0, -1}, {3, 4}}));
    EXPECT_DOUBLE_EQ(1, error.epe);
    EXPECT_DOUBLE_EQ(45, error.aae);
    EXPECT_EQ(0, error.flAll);
    EXPECT_EQ(3, error.validPixels);
    EXPECT_EQ(0, error.missingPixels);
}

TEST(EvaluateFlow, AnOutlierIsPastBothThresholds)
{
    const auto share = [](float estimate, float truth) {
        return evaluateFlow(flowRow({{estimate, 0}, {0, 0}}), flowRow({{truth, 0}, {0, 0}})).flAll;
    };
    EXPECT_EQ(0, share(3, 0));
    EXPECT_EQ(0.5, share(3.125f, 0));
    EXPECT_EQ(0, share(95.125f, 100));
    EXPECT_EQ(0.5, share(105.125f, 100));
}

TEST(EvaluateFlow, LeavesOutUnknownAndMaskedPixels)
{
    const Mat estimate = flowRow({{3, 4}, {9, 9}, {NAN, 0}, {9, 9}, {NAN, 0}});
    const Mat truth = flowRow({{0, 0}, {0, NAN}, {0, 0}, {0, 0}, {0, 0}});
    const FlowError error = evaluateFlow(estimate, truth, Mat_<uchar>({1, 5}, {1, 255, 255, 0, 0}));
    EXPECT_EQ(5, error.epe);
    EXPECT_EQ(1, error.validPixels);
    EXPECT_EQ(1, error.missingPixels);

    const FlowError none = evaluateFlow(estimate, truth, Mat::zeros(1, 5, CV_8U));
    EXPECT_EQ(0, none.validPixels);
    EXPECT_TRUE(std::isnan(none.epe) && std::isnan(none.aae) && std::isnan(none.flAll));
}

TEST(EvaluateFlow, HasTheSameBitsForAnyThreadCountAndStorage)
{
    const Size size(401, 303);
    const Mat estimate = randomRoi(size, CV_32FC2, -9, 9), truth = randomRoi(size, CV_32FC2, -9, 9);
    const Mat mask = randomRoi(size, CV_8U, 0, 2);
    const FlowError threaded = evaluateFlow(estimate, truth, mask);

    const int threads = getNumThreads();
    setNumThreads(1);
    const FlowError serial = evaluateFlow(toUMat(estimate), toUMat(truth), toUMat(mask));
    setNumThreads(threads);

    EXPECT_EQ(serial.epe, threaded.epe);
    EXPECT_EQ(serial.aae, threaded.aae);
    EXPECT_EQ(countNonZero(mask), threaded.validPixels);
}

TEST(EvaluateFlow, RefusesBadArguments)
{
    const Mat flow = flowRow({{0, 0}, {0, 0}});
    EXPECT_TRUE(isRefused([&] { evaluateFlow(flow, flow.t()); }, {"estimate is 2x1", "truth is 1x2"}));
    EXPECT_TRUE(isRefused([&] { evaluateFlow(flow, Mat::zeros(1, 2, CV_32F)); }, {"truth is CV_32FC1"}));
    EXPECT_TRUE(isRefused([&] { evaluateFlow(flow, flow, Mat::zeros(1, 3, CV_8U)); }, {"mask is 3x1"}));
    EXPECT_TRUE(isRefused([&] { evaluateFlow(flow, flow, Mat::zeros(1, 2, CV_32F)); }, {"mask is CV_32FC1"}));
}

TEST(EvaluateSceneFlow, ScoresWhereBothAreKnown)
{
    const Mat3f estimate = Mat3f({1, 4}, {Vec3f(2, 3, 8), Vec3f(0, 3, 4), Vec3f(0, 0, NAN), Vec3f(9, 9, 9)});
    const Mat3f truth = Mat3f({1, 4}, {Vec3f(0, 0, 2), Vec3f(0, 3, 4), Vec3f(), Vec3f(0, 0, NAN)});
    const SceneFlowError error = evaluateSceneFlow(estimate, truth);
    EXPECT_DOUBLE_EQ(3.5, error.epe);
    EXPECT_DOUBLE_EQ(std::sqrt(24.5), error.rmse);
    EXPECT_DOUBLE_EQ(3.5, error.trueLength);
    EXPECT_EQ(2, error.validPixels);
    EXPECT_EQ(1, error.missingPixels);

    const Mat1b first = Mat1b({1, 4}, {1, 0, 0, 0});
    EXPECT_DOUBLE_EQ(7, evaluateSceneFlow(estimate, truth, first).epe);
    EXPECT_TRUE(cvIsNaN(evaluateSceneFlow(estimate, truth, Mat::zeros(1, 4, CV_8U)).epe));
    EXPECT_TRUE(isRefused([&] { evaluateSceneFlow(estimate, Mat::zeros(1, 4, CV_32FC2)); },
                          {"truth is CV_32FC2", "CV_32FC3"}));
}

} // namespace
} // namespace opencv_test
