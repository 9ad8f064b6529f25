// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_FRAMES_HPP
#define XFLOW_APP_VIDEO_FRAMES_HPP

#include "video/clips.hpp"

#include <opencv2/core.hpp>

#include <functional>
#include <memory>
#include <optional>

namespace app {

//! How a video's pixels become an image. Images from a folder need no conversion.
enum class Conversion
{
    TAGGED,      //!< By the video's colour range and matrix, at its full depth.
    UNTAGGED,    //!< As denseflow does, whatever the range and matrix are, but at full depth.
    UNTAGGED_8U, //!< The same in 8 bits.
    VERSION_1    //!< As OpenCV does, and so xflow 1.0: UNTAGGED_8U, and never mirrored.
};

//! Where a frame is in its input.
struct FramePlace
{
    int64_t number = 0;
    double time = NAN; //!< Seconds since the first frame. NaN in a folder or a stack.
};

struct Frame
{
    FramePlace place;
    std::string name; //!< For messages.
    //! Does whatever part of the decoding need not be done in order. Any thread may call it.
    std::function<cv::Mat(Conversion)> load;
};

class FrameSource
{
public:
    virtual ~FrameSource() = default;

    //! Nothing at the end. Throws if frames are missing, in a truncated or damaged video.
    virtual std::optional<Frame> next() = 0;
    //! 0 if unknown.
    virtual double statedFrames() const = 0;
    //! 0 if unknown.
    virtual double framesPerSecond() const = 0;
    //! What the user should know about the frames so far. Each follows the input's name in a sentence.
    virtual std::vector<std::string> warnings() const { return {}; }
};

//! Opens a video, a TIFF stack or a folder of images, or throws with the cause. A video is decoded on up to
//! `threads`.
std::unique_ptr<FrameSource> openFrames(const Clip& clip, int threads);

// The files in ffmpeg/ define these two. In a build without FFmpeg's libraries, plain_video.cpp does.

std::unique_ptr<FrameSource> openVideo(const Clip& clip, int threads);
//! The most faithful one that this build has.
Conversion bestConversion();

} // namespace app

#endif
