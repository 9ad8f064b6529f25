// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_FRAMES_GREY_MAP_HPP
#define OPENCV_XFLOW_FRAMES_GREY_MAP_HPP

namespace cv::xflow {

//! Grey is `(luma / 2 - halfBlack) * gain + base`, within the limits. A difference of halves cannot overflow.
struct GreyMap
{
    float halfBlack, gain, base, lowest, highest;
    //! If not 0, grey is stored as a short that counts this many steps to a level.
    int fixedScale = 0;
};

} // namespace cv::xflow

#endif
