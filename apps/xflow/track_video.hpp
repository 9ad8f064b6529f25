// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_TRACK_VIDEO_HPP
#define XFLOW_APP_TRACK_VIDEO_HPP

#include "video/avi_file.hpp"

#include <map>
#include <optional>

namespace app {

//! A video's frames with each point drawn on them, and a trail of where it has lately been.
class TrackVideo
{
public:
    //! The rate is 0 if it is unknown.
    TrackVideo(const std::string& path, double framesPerSecond) : path_(path), rate_(framesPerSecond) {}

    void append(const cv::Mat& frame, const std::vector<cv::Point2f>& points, const std::vector<int>& ids);
    //! It must have a frame.
    void commit();

private:
    std::string path_;
    double rate_;
    std::optional<AviFile> file_;
    std::map<int, std::vector<cv::Point>> trails_; //!< In sixteenths of a pixel.
};

} // namespace app

#endif
