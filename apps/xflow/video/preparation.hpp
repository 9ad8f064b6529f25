// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_PREPARATION_HPP
#define XFLOW_APP_VIDEO_PREPARATION_HPP

#include "masks.hpp"

#include <opencv2/imgproc.hpp>

#include <functional>

namespace app {

struct PreparedImage
{
    cv::Mat image, mask = {};
    cv::Mat original = {}; //!< With its own channels, at the new size. It is kept only if asked for.
};

//! What is done to each frame between its decoding and the method.
struct Preparation
{
    //! Any thread may call it. It throws if the frame would give a wrong result.
    std::function<cv::Mat(const cv::Mat&)> convert;

    //! The new size, after the conversion. If one side is 0, it keeps the aspect.
    int width = 0, height = 0;
    int shortSide = 0;                //!< In place of those two.
    bool onlyShrinks = false;         //!< For `shortSide`.
    int shrinking = cv::INTER_LINEAR; //!< The interpolation. Enlarging is always bilinear.
    bool takesOtherSizes = false;     //!< Whether a later frame may differ in size, if not in shape.
    Masks masks;
    bool keepsOriginals = false;

    //! Throws if that is past the limits.
    cv::Size newSize(cv::Size size) const;

    //! Prepares a frame of a clip whose first frame had the size `first`. `name` is for messages.
    PreparedImage apply(const cv::Mat& frame, const std::string& name, cv::Size first,
                        bool isReference = false) const;
};

//! Throws unless the frame of this name has the size of its clip's first.
void requireFirstSize(const std::string& name, cv::Size size, cv::Size first);

//! The conversion for the method that methodOptions() describe.
std::function<cv::Mat(const cv::Mat&)> prepareForMethod(const Arguments& arguments);

//! cv::cvtColor's grey, made on the calling thread and in memory that a GPU reads at full speed.
cv::Mat asGrey(const cv::Mat& frame);

} // namespace app

#endif
