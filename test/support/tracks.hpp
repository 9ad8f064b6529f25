// SPDX-License-Identifier: Apache-2.0
// Measures of corners and tracks, for the tests and the benchmarks.
#ifndef OPENCV_XFLOW_TEST_SUPPORT_TRACKS_HPP
#define OPENCV_XFLOW_TEST_SUPPORT_TRACKS_HPP

#include "support/environment.hpp"

namespace opencv_test {

//! The share of the longer list that is in the other too.
double shareInCommon(const std::vector<Point2f>& a, const std::vector<Point2f>& b);

//! The value that this share of the values do not exceed, or NaN if there are none.
double percentile(std::vector<double> values, double share);

struct Tracked
{
    std::vector<Point2f> points;
    std::vector<uchar> status;
    std::vector<float> errors;
};

//! All but the first are over the points that both have found.
struct Agreement
{
    double sameStatus, medianDistance, distance95, errorDifference95;
};
Agreement compareTracks(const Tracked& a, const Tracked& b);

//! Of the first frame's points that last to the end.
struct Drift
{
    int survivors;
    double median;
};

//! A noisy pan over an image, by fractions of a pixel.
class DriftingClip
{
public:
    DriftingClip(const Mat& scene, Size size, int steps);

    Drift driftOfTracker(Backend backend, int points) const;
    //! The usual loop over OpenCV's calls, with the same check backwards.
    Drift driftOfOpenCV(int points) const;

private:
    std::vector<Mat> frames;
    Point2f wholeShift;
};

} // namespace opencv_test

#endif
