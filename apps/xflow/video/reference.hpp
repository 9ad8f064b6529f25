// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_REFERENCE_HPP
#define XFLOW_APP_VIDEO_REFERENCE_HPP

#include "video/job.hpp"

namespace app {

//! The frame that `--reference` names.
struct Reference
{
    FramePlace place;
    PreparedImage frame;
    cv::Mat guess; //!< The flow to expect from it to the first frame that is used. It may be empty.
};

/** Reads a clip up to its reference, or throws with the cause.

`start` and `first` are the first frame that is used. The motion between that and the reference is followed
through the frames in between, as it may be too large to find in one step.
*/
Reference findReference(const Job& job, const Clip& clip, const FramePlace& start, const cv::Mat& first,
                        bool prefersDevice);

} // namespace app

#endif
