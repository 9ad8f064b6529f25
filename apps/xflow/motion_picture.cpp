// SPDX-License-Identifier: Apache-2.0
#include "motion_picture.hpp"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <cmath>

namespace app {
namespace {

constexpr int MARGIN = 8, LINE_HEIGHT = 24;
constexpr int LEAST_PANEL_WIDTH = 200; // Room for a title.

//! A percentile, as the few wild vectors on depth edges would leave everything else white.
double fitLimit(const cv::Mat3f& motion)
{
    std::vector<float> sizes;
    for (const cv::Vec3f& vector : motion)
        if (!std::isnan(vector[0]))
            sizes.push_back(std::max({std::abs(vector[0]), std::abs(vector[1]), std::abs(vector[2])}));
    constexpr double least = 1e-4;
    if (sizes.empty())
        return least;
    const auto percentile = sizes.begin() + static_cast<std::ptrdiff_t>(sizes.size() * 99 / 100);
    std::nth_element(sizes.begin(), percentile, sizes.end());
    return std::max<double>(*percentile, least);
}

//! Blue at -1, white at 0 and red at 1.
cv::Vec3b colorOf(double value)
{
    if (std::isnan(value))
        return {};
    const uchar pale = cv::saturate_cast<uchar>(255 * (1 - std::min(std::abs(value), 1.0)));
    return value < 0 ? cv::Vec3b(255, pale, pale) : cv::Vec3b(pale, pale, 255);
}

//! `anchor` is the share of the text that lies left of `x`.
void label(cv::Mat3b& picture, const std::string& text, int x, int top, double anchor)
{
    constexpr int font = cv::FONT_HERSHEY_SIMPLEX;
    constexpr double scale = 0.5;
    const cv::Size size = cv::getTextSize(text, font, scale, 1, nullptr);
    const cv::Point origin(x - cvRound(anchor * size.width), top + (LINE_HEIGHT + size.height) / 2);
    cv::putText(picture, text, origin, font, scale, cv::Scalar::all(0), 1, cv::LINE_AA);
}

//! Takes two lines.
void drawScale(cv::Mat3b& picture, int top, double limit)
{
    cv::Mat3b bar = picture(cv::Rect(MARGIN, top, picture.cols - 2 * MARGIN, LINE_HEIGHT));
    for (int x = 0; x < bar.cols; x++)
        bar.col(x) = colorOf(2.0 * x / (bar.cols - 1) - 1);
    top += LINE_HEIGHT;
    label(picture, cv::format("%+.4g mm", -1000 * limit), MARGIN, top, 0);
    label(picture, "0", picture.cols / 2, top, 0.5);
    label(picture, cv::format("%+.4g mm", 1000 * limit), picture.cols - MARGIN, top, 1);
}

} // namespace

cv::Mat paintMotion(const cv::Mat3f& motion, double limit)
{
    if (limit == 0)
        limit = fitLimit(motion);
    const int pitch = std::max(motion.cols, LEAST_PANEL_WIDTH) + MARGIN;
    const int legendTop = LINE_HEIGHT + motion.rows + MARGIN;
    cv::Mat3b picture(legendTop + 3 * LINE_HEIGHT, MARGIN + 3 * pitch, cv::Vec3b::all(210));

    const char* const titles[] = {"X: + is right", "Y: + is down", "Z: + is forward (away)"};
    for (int axis = 0; axis < 3; axis++)
    {
        const int left = MARGIN + axis * pitch;
        label(picture, titles[axis], left, 0, 0);
        for (int y = 0; y < motion.rows; y++)
            for (int x = 0; x < motion.cols; x++)
                picture(LINE_HEIGHT + y, left + x) = colorOf(motion(y, x)[axis] / limit);
    }
    drawScale(picture, legendTop, limit);
    label(picture, "Motion between the frames, in the first camera. Black: no depth.", picture.cols / 2,
          legendTop + 2 * LINE_HEIGHT, 0.5);
    return picture;
}

} // namespace app
