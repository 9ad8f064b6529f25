// SPDX-License-Identifier: Apache-2.0
#include "track_video.hpp"

#include <opencv2/imgproc.hpp>

namespace app {
namespace {

constexpr int FRACTION_BITS = 4;
constexpr size_t TRAIL_FRAMES = 15;

cv::Mat asCanvas(const cv::Mat& frame)
{
    cv::Mat canvas = frame.clone();
    if (canvas.depth() == CV_32F)
        cv::patchNaNs(canvas);
    if (canvas.depth() != CV_8U)
        cv::normalize(canvas, canvas, 0, 255, cv::NORM_MINMAX, CV_8U);
    if (canvas.channels() == 1)
        cv::cvtColor(canvas, canvas, cv::COLOR_GRAY2BGR);
    return canvas;
}

//! A bright colour. Consecutive ids get distant hues.
cv::Scalar colorOf(int id)
{
    constexpr double goldenAngle = 2.39996;
    const auto channel = [&](int index) {
        return 150 + 105 * std::cos(id * goldenAngle + index * CV_2PI / 3);
    };
    return {channel(0), channel(1), channel(2)};
}

} // namespace

void TrackVideo::append(const cv::Mat& frame, const std::vector<cv::Point2f>& points,
                        const std::vector<int>& ids)
{
    cv::Mat canvas = asCanvas(frame);
    const int thickness = cv::divUp(std::min(frame.cols, frame.rows), 800);
    std::map<int, std::vector<cv::Point>> trails;
    for (size_t i = 0; i < points.size(); i++)
    {
        std::vector<cv::Point>& trail = trails[ids[i]] = std::move(trails_[ids[i]]);
        if (trail.size() == TRAIL_FRAMES)
            trail.erase(trail.begin());
        trail.emplace_back(points[i] * (1 << FRACTION_BITS));
        cv::polylines(canvas, trail, false, colorOf(ids[i]), thickness, cv::LINE_AA, FRACTION_BITS);
        cv::circle(canvas, trail.back(), 2 * thickness << FRACTION_BITS, colorOf(ids[i]), cv::FILLED,
                   cv::LINE_AA, FRACTION_BITS);
    }
    trails_.swap(trails);
    (file_ ? *file_ : file_.emplace(pathOf(path_), frame.size(), rate_, PendingFile::UNIQUE_NAME))
        .append(encodePicture(".jpg", canvas));
}

void TrackVideo::commit()
{
    if (file_)
        file_->commit();
}

} // namespace app
