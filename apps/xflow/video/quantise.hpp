// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_QUANTISE_HPP
#define XFLOW_APP_VIDEO_QUANTISE_HPP

#include <opencv2/core.hpp>

#include <algorithm>

// The 8-bit forms of flow that denseflow defines. Inline, because the benchmark measures them too.

namespace app {

//! Maps one component from -bound..bound to 0..255.
inline cv::Mat1b quantiseToBound(const cv::Mat2f& flow, int axis, int bound)
{
    cv::Mat1b grey(flow.size());
    for (int y = 0; y < flow.rows; y++)
    {
        const cv::Vec2f* vectors = flow[y];
        uchar* levels = grey[y];
        for (int x = 0; x < flow.cols; x++)
        {
            const double level = 255 * (static_cast<double>(vectors[x][axis]) + bound) / (2.0 * bound);
            levels[x] = static_cast<uchar>(cvRound(std::clamp(level, 0.0, 255.0)));
        }
    }
    return grey;
}

//! Blue and green are x and y, each within a bound that fits it. Red is a quarter of x's bound, then of y's.
inline cv::Mat quantiseAdaptively(const cv::Mat2f& flow)
{
    std::vector<cv::Mat> planes;
    cv::split(flow, planes);
    cv::Mat1b bounds(flow.size());
    for (int axis = 0; axis < 2; axis++)
    {
        const double side = axis == 0 ? flow.cols : flow.rows;
        const double longest = std::min(side, cv::norm(planes[axis], cv::NORM_INF));
        int bound = std::min(1020, 4 * cvCeil(longest * 128 / 127 / 4));
        if (bound % 8 == 0)
            bound += 4;
        planes[axis].convertTo(planes[axis], CV_8U, 128.0 / bound, 128);
        const int quarter = bound / 4;
        bounds.rowRange(axis == 0 ? 0 : flow.rows / 2 + 1, flow.rows).setTo(quarter);
    }
    planes.push_back(bounds);
    cv::Mat picture;
    cv::merge(planes, picture);
    return picture;
}

} // namespace app

#endif
