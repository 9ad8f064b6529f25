// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_SELECTION_HPP
#define XFLOW_APP_VIDEO_SELECTION_HPP

#include "video/frames.hpp"

namespace app {

//! A frame's number, or a time in seconds.
struct Moment
{
    double value;
    bool isTime = false;

    std::string text() const;
};

//! Which of an input's frames to use. The default is all.
struct Selection
{
    Moment start = {0}, end = {INFINITY};
    int every = 1;
    double framesPerSecond = 0; //!< 0 for the input's own.
};

Options selectionOptions();
Selection parseSelection(const Arguments& arguments);

//! The chosen frames of `source`. Its rate and stated length are those of the choice.
std::unique_ptr<FrameSource> selectFrames(std::unique_ptr<FrameSource> source, const Selection& selection);

} // namespace app

#endif
