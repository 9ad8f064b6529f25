// SPDX-License-Identifier: Apache-2.0

#ifndef OPENCV_XFLOW_DRIVER_FRAME_HPP
#define OPENCV_XFLOW_DRIVER_FRAME_HPP

#include "opencv2/core.hpp"

namespace cv::xflow {

template <typename Image>
struct Frame
{
    Image image, depth = {}; //!< Only scene flow has a depth.
    Image mask = {};         //!< 0 where there are no data; empty if there are everywhere.
};

using FrameArgument = Frame<_InputArray>;

} // namespace cv::xflow

#endif
