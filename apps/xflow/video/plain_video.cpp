// SPDX-License-Identifier: Apache-2.0
// Video in a build without FFmpeg's libraries: whatever cv::VideoCapture gives.
#include "messages.hpp"
#include "video/frames.hpp"

#include <opencv2/opencv_modules.hpp>
#ifdef HAVE_OPENCV_VIDEOIO
#include <opencv2/videoio.hpp>
#include <opencv2/videoio/registry.hpp>
#endif

namespace app {

#ifndef XFLOW_HAVE_FFMPEG

Conversion bestConversion()
{
    return Conversion::VERSION_1;
}

#ifdef HAVE_OPENCV_VIDEOIO

namespace {

class PlainVideo : public FrameSource
{
public:
    explicit PlainVideo(const std::string& path)
    {
        // CAP_ANY would go on to take a bad file's name for a pipeline or a numbered image sequence.
        const bool hasFFmpeg = cv::videoio_registry::hasBackend(cv::CAP_FFMPEG);
        for (const cv::VideoCaptureAPIs api : cv::videoio_registry::getStreamBackends())
            if (!capture_.isOpened() && (hasFFmpeg ? api == cv::CAP_FFMPEG : api != cv::CAP_IMAGES))
                capture_.open(path, api);
        if (!capture_.isOpened())
            throw std::runtime_error("not a video that this build can decode; it lacks FFmpeg's libraries");
        // Left to itself, OpenCV 4.11 does not turn frames upright, and 4.6 turns them the wrong way.
        constexpr int clockwise = CV_VERSION_MAJOR == 4 && CV_VERSION_MINOR == 6 ? -1 : 1;
        if (capture_.set(cv::CAP_PROP_ORIENTATION_AUTO, 0))
            degrees_ = (clockwise * cvRound(capture_.get(cv::CAP_PROP_ORIENTATION_META)) % 360 + 360) % 360;
    }

    std::optional<Frame> next() override
    {
        cv::Mat image;
        hasEnded_ = !capture_.read(image);
        if (hasEnded_)
            return {};
        const cv::RotateFlags turns[] = {cv::ROTATE_90_CLOCKWISE, cv::ROTATE_180,
                                         cv::ROTATE_90_COUNTERCLOCKWISE};
        if (degrees_ != 0 && degrees_ % 90 == 0)
            cv::rotate(image.clone(), image, turns[degrees_ / 90 - 1]);
        const int number = decoded_++;
        const auto load = [image](Conversion conversion) -> cv::Mat {
            if (conversion == Conversion::TAGGED)
                throw std::runtime_error("a build with FFmpeg's libraries began it; use that, or --force");
            return image;
        };
        const double rate = framesPerSecond();
        return Frame{{number, rate > 0 ? number / rate : NAN}, cv::format("frame %d", number), load};
    }

    double statedFrames() const override { return std::max(0.0, capture_.get(cv::CAP_PROP_FRAME_COUNT)); }
    double framesPerSecond() const override { return std::max(0.0, capture_.get(cv::CAP_PROP_FPS)); }

    std::vector<std::string> warnings() const override
    {
        if (!hasEnded_ || decoded_ >= statedFrames())
            return {};
        return {cv::format("ends after %d of its stated %.0f frames", decoded_, statedFrames())};
    }

private:
    cv::VideoCapture capture_;
    int decoded_ = 0, degrees_ = 0;
    bool hasEnded_ = false;
};

} // namespace

std::unique_ptr<FrameSource> openVideo(const Clip& clip, int /*threads*/)
{
    return std::make_unique<PlainVideo>(clip.input == STANDARD_INPUT ? "/dev/stdin"
                                                                     : fullPath(clip.input).string());
}

#else

std::unique_ptr<FrameSource> openVideo(const Clip& /*clip*/, int /*threads*/)
{
    throw std::runtime_error("this build has no video decoder, so give a folder of frames");
}

#endif
#endif

} // namespace app
