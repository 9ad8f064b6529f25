// SPDX-License-Identifier: Apache-2.0
#include "support/dials.hpp"

namespace opencv_test {
namespace {

void cornerSettings(Dials dials)
{
    dials.real("qualityLevel", 1e-4, 0.5);
    dials.real("minDistance", 0.5, 12);
    dials.integer("blockSize", 2, 6);
    dials.set("gradientSize", 2 * dials.draw.integer("gradientRadius", -1, 3) + 1);
    dials.flag("useHarrisDetector");
}

void searchSettings(Dials dials)
{
    for (const char* side : {"winWidth", "winHeight"})
        dials.integer(side, 3, dials.draw.variesKernels ? 40 : 21);
    dials.effort("maxLevel", 0, 1, 4);
    dials.effort("maxCount", 0, 3, 30);
    dials.real("epsilon", 0.001, 0.5);
}

Mat drawMask(Draw& draw, Size size)
{
    RNG rng(draw.rng.next());
    return draw.flag("hasMask", 0.4) ? randomImage(size, CV_8UC1, 0, 5, rng) : Mat();
}

//! Points and a number for each, as rows of three.
template <typename Number>
Mat pack(const std::vector<Point2f>& points, const std::vector<Number>& numbers)
{
    Mat3f rows;
    EXPECT_EQ(points.size(), numbers.size());
    for (size_t i = 0; i < points.size(); i++)
        rows.push_back(Vec3f(points[i].x, points[i].y, static_cast<float>(numbers.at(i))));
    return rows;
}

//! Expects at most `most` rows of pack(), all on the mask, whose numbers rise or fall as `sign` says.
void expectListed(const Mat3f& rows, int most, Size size, const Mat1b& mask, int sign)
{
    EXPECT_LE(rows.rows, most);
    for (int i = 0; i < rows.rows; i++)
    {
        const Point pixel(cvRound(rows(i)[0]), cvRound(rows(i)[1]));
        ASSERT_TRUE(Rect({}, size).contains(pixel)) << rows(i);
        EXPECT_TRUE(mask.empty() || mask(pixel) != 0) << rows(i);
        EXPECT_GE(sign * (rows(i)[2] - rows(std::max(i - 1, 0))[2]), 0);
    }
}

Job cornersJob(Draw& draw, Size size)
{
    Job job;
    Dials dials = {draw, job};
    cornerSettings(dials);
    const int most = draw.integer("maxCorners", 1, 60);
    dials.set("maxCorners", most);
    Mat image = makeFlowCase(size, {}, draw.rng.next()).frame0;
    drawTypes(draw, {&image});
    job.inputs = {image, drawMask(draw, size)};
    job.call = [](Algorithm* algorithm, const Arrays& a) {
        std::vector<Point2f> points;
        std::vector<float> responses;
        dynamic_cast<CornerDetector&>(*algorithm).detect(a[0], points, a[1], responses);
        return pack(points, responses);
    };
    job.check = [=, mask = job.inputs[1]](const Results& results) {
        expectListed(results[0], most, size, mask, -1);
    };
    return job;
}

Job lucasKanadeJob(Draw& draw, Size size)
{
    Job job;
    Dials dials = {draw, job};
    searchSettings(dials);
    dials.flag("useInitialFlow");
    dials.flag("reportMinEigenvalues");
    FlowCase pair = makeFlowCase(size, {1.3f, -0.6f}, draw.rng.next());
    drawTypes(dials, {&pair.frame0, &pair.frame1});
    RNG rng(draw.rng.next());
    Mat starts = randomImage({1, draw.integer("points", 4, 20)}, CV_32FC2, -20, 20 + size.width, rng);
    spoil(starts, draw);
    job.inputs = {pair.frame0, pair.frame1};
    job.call = [starts](Algorithm* algorithm, const Arrays& a) {
        std::vector<Point2f> points = starts;
        std::vector<uchar> status;
        std::vector<float> errors;
        dynamic_cast<PyrLKFlow&>(*algorithm).calc(a[0], a[1], starts, points, status, errors);
        for (size_t i = 0; i < points.size(); i++)
        {
            EXPECT_TRUE(status.at(i) == 0 || checkRange(Vec3f(points[i].x, points[i].y, errors.at(i))));
            points[i] = status[i] != 0 ? points[i] : Point2f();
        }
        return pack(points, errors);
    };
    job.check = [count = starts.rows](const Results& results) { EXPECT_EQ(count, results[0].rows); };
    return job;
}

Job trackerJob(Draw& draw, Size size)
{
    Job job;
    Dials dials = {draw, job};
    cornerSettings(dials);
    searchSettings(dials);
    const int most = draw.integer("maxPoints", 1, 30);
    dials.set("maxPoints", most);
    FlowCase pair = makeFlowCase(size, {1.3f, -0.6f}, draw.rng.next());
    drawTypes(dials, {&pair.frame0, &pair.frame1});
    job.inputs = {pair.frame0, pair.frame1, drawMask(draw, size)};
    const bool isSecondFrame = draw.inTurn("isSecondFrame", 2) != 0;
    if (isSecondFrame)
        job.prelude = [](Algorithm* algorithm, const Arrays& a) {
            algorithm->clear();
            dynamic_cast<PointTracker&>(*algorithm).track(a[0], noArray(), noArray());
        };
    job.call = [isSecondFrame](Algorithm* algorithm, const Arrays& a) {
        if (!isSecondFrame)
            algorithm->clear();
        std::vector<Point2f> points;
        std::vector<int> ids;
        dynamic_cast<PointTracker&>(*algorithm).track(a[1], points, ids, a[2]);
        return pack(points, ids);
    };
    job.check = [=, mask = job.inputs[2]](const Results& results) {
        expectListed(results[0], most, size, mask, 1);
    };
    return job;
}

} // namespace

std::vector<Subject> trackingSubjects()
{
    return {subjectOf<CornerDetector>(
                "corners", [] { return CornerDetector::create(); }, cornersJob),
            subjectOf<PyrLKFlow>(
                "pyrlk", [] { return PyrLKFlow::create(); }, lucasKanadeJob),
            subjectOf<PointTracker>(
                "tracker", [] { return PointTracker::create(); }, trackerJob)};
}

} // namespace opencv_test
