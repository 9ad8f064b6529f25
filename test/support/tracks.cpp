// SPDX-License-Identifier: Apache-2.0
#include "support/tracks.hpp"

namespace opencv_test {

double shareInCommon(const std::vector<Point2f>& a, const std::vector<Point2f>& b)
{
    const auto isInOther = [&](const Point2f& point) {
        return std::find(b.begin(), b.end(), point) != b.end();
    };
    return static_cast<double>(std::count_if(a.begin(), a.end(), isInOther)) /
           static_cast<double>(std::max(a.size(), b.size()));
}

double percentile(std::vector<double> values, double share)
{
    if (values.empty() || !checkRange(values))
        return NAN;
    const auto place = values.begin() + cvFloor(share * static_cast<double>(values.size() - 1));
    std::nth_element(values.begin(), place, values.end());
    return *place;
}

Agreement compareTracks(const Tracked& a, const Tracked& b)
{
    std::vector<double> distances, differences;
    double same = 0;
    for (size_t i = 0; i < a.status.size(); i++)
    {
        same += a.status[i] == b.status.at(i) ? 1 : 0;
        if (a.status[i] == 0 || b.status[i] == 0)
            continue;
        distances.push_back(cv::norm(a.points.at(i) - b.points.at(i)));
        differences.push_back(std::abs(a.errors.at(i) - b.errors.at(i)) / std::max(a.errors[i], 1e-6f));
    }
    return {same / static_cast<double>(a.status.size()), percentile(distances, 0.5),
            percentile(distances, 0.95), percentile(differences, 0.95)};
}

DriftingClip::DriftingClip(const Mat& scene, Size size, int steps)
{
    const Point2f step(1.37f, 0.61f);
    wholeShift = step * steps;
    RNG rng(1);
    for (int i = 0; i <= steps; i++)
    {
        const Point2f shift = step * (i - steps - 5);
        Mat frame, noise(size, CV_32FC1);
        warpAffine(scene, frame, Matx23f(1, 0, shift.x, 0, 1, shift.y), size, INTER_LANCZOS4);
        rng.fill(noise, RNG::NORMAL, 0, 2);
        cv::add(frame, noise, frames.emplace_back(), noArray(), CV_8U);
    }
}

Drift DriftingClip::driftOfTracker(Backend backend, int points) const
{
    const Ptr<PointTracker> tracker = PointTracker::create(points);
    tracker->setBackend(backend);
    std::vector<Point2f> starts, ends;
    std::vector<int> ids;
    for (const Mat& frame : frames)
        tracker->track(frame, starts.empty() ? starts : ends, ids);
    std::vector<double> drifts;
    for (size_t i = 0; i < ids.size() && ids[i] < static_cast<int>(starts.size()); i++)
        drifts.push_back(cv::norm(ends[i] - starts[ids[i]] - wholeShift));
    return {static_cast<int>(drifts.size()), percentile(drifts, 0.5)};
}

Drift DriftingClip::driftOfOpenCV(int points) const
{
    std::vector<Point2f> starts, next, back;
    cv::goodFeaturesToTrack(frames[0], starts, points, 0.01, 8);
    std::vector<Point2f> last = starts;
    std::vector<uchar> isKept(starts.size(), 1), there, home;
    const Rect2f inside(Point2f(), Size2f(frames[0].size() - Size(1, 1)));
    for (size_t i = 1; i < frames.size(); i++, last = next)
    {
        cv::calcOpticalFlowPyrLK(frames[i - 1], frames[i], last, next, there, noArray());
        cv::calcOpticalFlowPyrLK(frames[i], frames[i - 1], next, back, home, noArray());
        for (size_t k = 0; k < starts.size(); k++)
            if (there[k] == 0 || home[k] == 0 || cv::norm(back[k] - last[k]) > 0.5 ||
                !inside.contains(next[k]))
                isKept[k] = 0;
    }
    std::vector<double> drifts;
    for (size_t k = 0; k < starts.size(); k++)
        if (isKept[k] != 0)
            drifts.push_back(cv::norm(last[k] - starts[k] - wholeShift));
    return {static_cast<int>(drifts.size()), percentile(drifts, 0.5)};
}

} // namespace opencv_test
