// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_FRAMES_HPP
#define XFLOW_APP_VIDEO_FRAMES_HPP

#include "video/clips.hpp"

#include <opencv2/core.hpp>

#include <functional>
#include <memory>
#include <optional>

namespace app {

struct Frame
{
    std::string name; //!< For messages.
    //! Does whatever part of the decoding need not be done in order. Any thread may call it.
    std::function<cv::Mat()> load;
};

class FrameSource
{
public:
    virtual ~FrameSource() = default;

    //! Nothing at the end. Throws if that comes early, in a truncated or damaged video.
    virtual std::optional<Frame> next() = 0;
    //! 0 if unknown.
    virtual double statedFrames() const = 0;
    //! 0 if unknown.
    virtual double framesPerSecond() const = 0;
};

//! Opens a video or a folder of images, or throws with the cause.
std::unique_ptr<FrameSource> openFrames(const Clip& clip);

//! The bytes in the video, or in all the folder's frames. 0 if the input cannot be read.
uintmax_t inputBytes(const Clip& clip);

//! Keeps the decoders from printing beside our messages. Call it before any thread starts.
void quietenDecoders();

} // namespace app

#endif
