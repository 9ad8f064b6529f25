// SPDX-License-Identifier: Apache-2.0
// Corners and Lucas-Kanade against OpenCV's, and the point tracker.
#include "test_precomp.hpp"

#include "opencv2/xflow/drop_in.hpp"
#include "support/checks.hpp"
#include "support/either_side.hpp"
#include "support/scenes.hpp"
#include "support/tracks.hpp"

namespace opencv_test {
namespace {

using Points = std::vector<Point2f>;

Mat whale(int index, int flags = IMREAD_GRAYSCALE)
{
    return readSample(cv::format("rubberwhale%d.png", index), flags)(Rect(100, 60, 331, 250)).clone();
}

using Corners = EitherSide;

TEST_P(Corners, AreOpenCVs)
{
    enterSide();
    const Mat image = whale(1);
    Mat1b mask(image.size(), 0);
    circle(mask, {150, 120}, 90, 7, FILLED);
    const auto check = [&](const Mat& input, int most, double quality, double distance, const Mat& allowed,
                           int block, int gradient, bool isHarris) {
        SCOPED_TRACE(cv::format("block %d, gradient %d", block, gradient));
        Points expected, found;
        std::vector<float> responses;
        cv::goodFeaturesToTrack(input, expected, most, quality, distance, allowed, block, gradient, isHarris,
                                0.06);
        xflow::goodFeaturesToTrack(onSide(input), found, most, quality, distance, allowed, responses, block,
                                   gradient, isHarris, 0.06);
        ASSERT_GT(expected.size(), 10U);
        EXPECT_GE(shareInCommon(expected, found), 0.99);
        EXPECT_TRUE(std::is_sorted(responses.rbegin(), responses.rend()));
        Mat1f all;
        isHarris ? cornerHarris(input, all, block, gradient, 0.06)
                 : cornerMinEigenVal(input, all, block, gradient);
        EXPECT_NEAR(1, responses.at(0) / all(found.at(0)), 1e-4);
    };
    check(image, 300, 0.01, 8, {}, 3, 3, false);
    check(image, 0, 0.001, 0, {}, 2, 1, false);
    check(image, 60, 1e-5, 30.5, {}, 7, 5, false);
    check(image, 0, 0.001, 2.5, mask, 5, -1, true);
    check(Mat1f(image) * 300, 100, 0.01, 5, mask, 3, 7, false);
}

TEST_P(Corners, TiesComeInOpenCVsOrder)
{
    enterSide();
    // More equal peaks than the device first makes room for.
    Mat1b dots(120, 160, uchar(0));
    for (int i = 0; i < 18 * 24; i++)
        dots(6 + i / 24 * 6, 6 + i % 24 * 6) = 255;
    Points expected, found;
    cv::goodFeaturesToTrack(dots, expected, 20, 0.5, 7);
    xflow::goodFeaturesToTrack(onSide(dots), found, 20, 0.5, 7);
    EXPECT_EQ(expected, found);
}

TEST_P(Corners, TakeAnyImageAndGiveAnyList)
{
    enterSide();
    const UMat image = onSide(whale(1));
    Points points, others;
    std::vector<Point> whole;
    UMat onDevice;
    xflow::goodFeaturesToTrack(image, points, 50, 0.01, 8);
    xflow::goodFeaturesToTrack(image, whole, 50, 0.01, 8);
    xflow::goodFeaturesToTrack(image, onDevice, 50, 0.01, 8);
    EXPECT_TRUE(hasSameBits(Mat(points), onDevice));
    EXPECT_EQ(points, Points(whole.begin(), whole.end()));

    Mat deep;
    whale(1).convertTo(deep, CV_16U, 16, 3000);
    for (const Mat& other : {whale(1, IMREAD_COLOR), deep})
    {
        xflow::goodFeaturesToTrack(onSide(other), others, 50, 0.01, 8);
        EXPECT_GE(shareInCommon(points, others), 0.8);
    }
    Mat1f holed = whale(1);
    holed(Rect(100, 100, 30, 30)) = NAN;
    xflow::goodFeaturesToTrack(onSide(holed), others, 0, 0.01, 1);
    EXPECT_GT(others.size(), 50U);
    for (const Point2f& point : others)
        EXPECT_FALSE(Rect2f(98, 98, 34, 34).contains(point));

    for (const Mat& plain : {Mat(), Mat(1, 1, CV_8UC1, 5), Mat(40, 30, CV_8UC1, 5)})
    {
        xflow::goodFeaturesToTrack(onSide(plain), others = points, 50, 0.01, 8);
        EXPECT_EQ(0U, others.size());
    }
    EXPECT_TRUE(
        isRefused([&] { xflow::goodFeaturesToTrack(image, others, -1, 0.01, 8); }, {"maxCorners", "-1"}));
    EXPECT_TRUE(isRefused([&] { xflow::goodFeaturesToTrack(image, others, 9, 0.01, 8, noArray(), 3, 4); },
                          {"gradientSize", "4"}));
    EXPECT_TRUE(isRefused([&] { xflow::goodFeaturesToTrack(image, others, 9, 0.01, 8, Mat1b(3, 4)); },
                          {"mask", "4x3"}));
}

INSTANTIATE_EITHER_SIDE(Corners);

class LucasKanade : public EitherSide
{
protected:
    //! Corners, and a grid that reaches past the frame and over its plain parts.
    Points makePoints() const
    {
        Points points;
        cv::goodFeaturesToTrack(first, points, 100, 0.01, 8);
        for (int i = 0; i < 100; i++)
        {
            const int column = i % 10, row = i / 10;
            points.emplace_back(column * 40.3f - 17, row * 31.7f - 15);
        }
        return points;
    }

    static void expectAlike(const Tracked& expected, const Tracked& actual)
    {
        const Agreement agreement = compareTracks(expected, actual);
        EXPECT_GE(agreement.sameStatus, 0.99);
        EXPECT_LT(agreement.distance95, 0.005);
        EXPECT_LT(agreement.errorDifference95, 0.005);
    }

    void enterWithFrames()
    {
        enterSide();
        first = whale(1);
        second = whale(2);
    }

    Mat first, second;
};

TEST_P(LucasKanade, GivesOpenCVsPoints)
{
    enterWithFrames();
    const Points points = makePoints();
    const auto check = [&](Size window, int levels, TermCriteria criteria, int flags, double threshold) {
        SCOPED_TRACE(window);
        Tracked expected, actual;
        cv::add(points, Scalar(1.5, -1), expected.points);
        actual.points = expected.points;
        cv::calcOpticalFlowPyrLK(first, second, points, expected.points, expected.status, expected.errors,
                                 window, levels, criteria, flags, threshold);
        xflow::calcOpticalFlowPyrLK(onSide(first), onSide(second), points, actual.points, actual.status,
                                    actual.errors, window, levels, criteria, flags, threshold);
        expectAlike(expected, actual);
    };
    check({21, 21}, 3, {3, 30, 0.01}, 0, 1e-4);
    check({15, 8}, 9, {TermCriteria::COUNT, 2, 5}, OPTFLOW_USE_INITIAL_FLOW, 1e-2);
    check({31, 41}, 0, {TermCriteria::EPS, 0, 0.1}, OPTFLOW_LK_GET_MIN_EIGENVALS, 1e-3);
}

TEST_P(LucasKanade, TakesPyramidsColourAndDeepFrames)
{
    enterWithFrames();
    const Points points = makePoints();
    const auto track = [&](InputArray from, InputArray to) {
        Tracked result;
        xflow::calcOpticalFlowPyrLK(from, to, onSide(Mat(points)), result.points, result.status,
                                    result.errors);
        return result;
    };
    const Tracked expected = track(first, second);
    std::vector<Mat> withGradients, without;
    buildOpticalFlowPyramid(first, withGradients, {21, 21}, 5);
    buildOpticalFlowPyramid(second, without, {21, 21}, 3, false);
    const Mat before = without[1].clone();
    EXPECT_EQ(expected.points, track(withGradients, without).points);
    EXPECT_EQ(expected.points, track(withGradients, second).points);
    track(second, first);
    EXPECT_TRUE(hasSameBits(before, without[1]));
    std::swap(without[1], without[2]);
    EXPECT_TRUE(isRefused([&] { track(first, without); }, {"nextImg", "pyramid"}));

    Mat colour, deep[2];
    cvtColor(first, colour, COLOR_GRAY2BGRA);
    EXPECT_EQ(expected.points, track(colour, second).points);
    for (const int depth : {CV_16U, CV_32F})
    {
        first.convertTo(deep[0], depth, depth == CV_16U ? 40 : 1.0 / 255);
        second.convertTo(deep[1], depth, depth == CV_16U ? 40 : 1.0 / 255);
        const Agreement agreement = compareTracks(expected, track(deep[0], deep[1]));
        EXPECT_GE(agreement.sameStatus, 0.95);
        EXPECT_LT(agreement.medianDistance, 0.01);
    }
}

TEST_P(LucasKanade, TakesAnyListOfPoints)
{
    enterWithFrames();
    const UMat from = onSide(first);
    const Points points = {{100, 90}, {NAN, 5}, {1e30f, -1e30f}, {INFINITY, 0}, {-500, 40}, {200.5f, 60}};
    Tracked result;
    xflow::calcOpticalFlowPyrLK(from, second, points, result.points, result.status, result.errors);
    EXPECT_EQ(std::vector<uchar>({1, 0, 0, 0, 0, 1}), result.status);
    for (const Mat& shaped : {Mat(points), Mat(points).reshape(2, 1), Mat(points).reshape(1)})
    {
        UMat next, status;
        xflow::calcOpticalFlowPyrLK(from, second, shaped, next, status, noArray());
        EXPECT_TRUE(sameValues(Mat(result.points).reshape(shaped.channels(), shaped.rows), next));
        EXPECT_TRUE(hasSameBits(Mat(result.status), status));
    }

    Mat1f asColumns;
    std::array<Point2f, 6> asArray;
    xflow::calcOpticalFlowPyrLK(from, second, Mat(points).reshape(1), asColumns, noArray(), noArray());
    xflow::calcOpticalFlowPyrLK(from, second, points, asArray, noArray(), noArray());
    EXPECT_TRUE(sameValues(Mat(result.points).reshape(1), asColumns));
    EXPECT_EQ(result.points[5], asArray[5]);

    const auto refuses = [&](InputArray starts, int flags, const std::vector<std::string>& words) {
        return isRefused(
            [&] {
                xflow::calcOpticalFlowPyrLK(from, second, starts, result.points, result.status, noArray(),
                                            {21, 21}, 3, {}, flags);
            },
            words);
    };
    EXPECT_TRUE(refuses(std::vector<Point>(3), 0, {"prevPts", "CV_32SC2"}));
    EXPECT_TRUE(refuses(Points(3), OPTFLOW_USE_INITIAL_FLOW, {"nextPts", "6", "3"}));
    xflow::calcOpticalFlowPyrLK(from, second, Points(), result.points, result.status, result.errors);
    EXPECT_TRUE(result.points.empty() && result.status.empty() && result.errors.empty());
}

INSTANTIATE_EITHER_SIDE(LucasKanade);

using Tracker = EitherSide;

TEST_P(Tracker, DriftsNoMoreThanOpenCVsCalls)
{
    enterSide();
    const DriftingClip clip(whale(1), {200, 140}, 12);
    const Drift ours = clip.driftOfTracker(GetParam(), 60), theirs = clip.driftOfOpenCV(60);
    EXPECT_GT(ours.survivors, 35);
    EXPECT_NEAR(theirs.survivors, ours.survivors, 1);
    EXPECT_LT(ours.median, 1.05 * theirs.median);
}

TEST_P(Tracker, DropsTheLostAndRefills)
{
    enterSide();
    const Mat1b scene = makeTexture({260, 120}, 1), cover = makeTexture({60, 120}, 2);
    const Ptr<PointTracker> tracker = PointTracker::create(80);
    Mat1b mask(120, 200, 255);
    mask.rowRange(0, 20) = 0;
    std::map<int, Point2f> last;
    int newest = -1;
    for (int i = 0; i < 5; i++)
    {
        const Mat frame = scene.colRange(5 * i, 5 * i + 200).clone();
        if (i >= 3)
            Mat1b(255 - cover).colRange(5 * (i - 3), 5 * (i - 3) + 50).copyTo(frame.colRange(70, 120));
        if (i == 2)
        {
            tracker->collectGarbage();
            EXPECT_TRUE(isRefused([&] { tracker->track(cover, noArray(), noArray()); }, {"60x120", "clear"}));
        }
        Points points;
        std::vector<int> ids;
        tracker->track(onSide(frame), points, ids, mask);
        ASSERT_EQ(80U, ids.size());
        EXPECT_EQ(GetParam(), tracker->getLastBackend());
        std::map<int, Point2f> now;
        int kept = 0, strayed = 0;
        for (size_t k = 0; k < ids.size(); k++)
        {
            EXPECT_TRUE(Rect2f(0, 19.5f, 199.01f, 99.51f).contains(points[k])) << points[k];
            const bool isOld = last.count(ids[k]) != 0;
            kept += isOld ? 1 : 0;
            strayed += isOld && cv::norm(points[k] - last[ids[k]] + Point2f(5, 0)) > 2 ? 1 : 0;
            EXPECT_TRUE(isOld || ids[k] == ++newest);
            for (const auto& other : now)
                EXPECT_TRUE(isOld || cv::norm(other.second - points[k]) > 7.2);
            now[ids[k]] = points[k];
        }
        EXPECT_TRUE(i == 0 || kept > (i == 3 ? 25 : 60)) << kept;
        EXPECT_TRUE(i != 3 || kept < 70) << kept;
        EXPECT_LE(strayed, i < 3 ? 0 : 3);
        last = now;
    }

    tracker->clear();
    std::vector<int> ids;
    tracker->track(onSide(cover), noArray(), ids);
    EXPECT_EQ(0, ids.at(0));
    tracker->track(onSide(Mat1b(cover.size(), 9)), noArray(), ids);
    EXPECT_EQ(0U, ids.size());
}

INSTANTIATE_EITHER_SIDE(Tracker);

} // namespace
} // namespace opencv_test
