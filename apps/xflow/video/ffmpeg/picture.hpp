// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_FFMPEG_PICTURE_HPP
#define XFLOW_APP_VIDEO_FFMPEG_PICTURE_HPP

#include "video/ffmpeg/libraries.hpp"
#include "video/frames.hpp"

namespace app {

//! The part of a video's display matrix that turns and mirrors it: (x, y) is shown at `matrix * (x, y)`.
cv::Matx22d displayMatrixOf(const AVStream& stream);

//! A decoded frame as a viewer shows it, in grey or BGR of 8 or 16 bits. Any thread may call it.
cv::Mat toImage(const AVFrame& frame, cv::Matx22d display, Conversion conversion);

} // namespace app

#endif
