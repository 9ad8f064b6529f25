// SPDX-License-Identifier: Apache-2.0
#include "video/frames.hpp"

#include "inputs.hpp"
#include "messages.hpp"
#include "paths.hpp"
#include "video/container.hpp"

#include <opencv2/opencv_modules.hpp>
#ifdef HAVE_OPENCV_VIDEOIO
#include <opencv2/videoio.hpp>
#include <opencv2/videoio/registry.hpp>
#endif

#include <algorithm>
#include <cstdlib>
#include <set>

namespace app {
namespace {

namespace fs = std::filesystem;

//! Pads each run of digits to one width, so that 2 sorts before 10.
std::string naturalKey(const std::string& name)
{
    constexpr size_t width = 32;
    const char* const digits = "0123456789";
    std::string key;
    for (size_t i = 0; i < name.size();)
    {
        const size_t run = std::min(name.find_first_not_of(digits, i), name.size()) - i;
        if (run > 0 && run < width)
            key.append(width - run, '0');
        key.append(name, i, std::max<size_t>(run, 1));
        i += std::max<size_t>(run, 1);
    }
    return key;
}

std::vector<fs::path> listFrames(const Clip& clip)
{
    static const std::set<std::string> extensions = {".bmp", ".exr", ".jp2", ".jpeg", ".jpg",  ".pfm", ".pgm",
                                                     ".png", ".pnm", ".ppm", ".tif",  ".tiff", ".webp"};
    std::error_code error;
    // Data sets often keep the flow beside the frames. Such names count only where there are no others.
    std::set<std::pair<std::string, fs::path>> sorted, flows;
    for (const fs::directory_entry& entry : fs::directory_iterator(pathOf(clip.input), error))
    {
        const std::string name = entry.path().filename().string();
        const bool isImage = extensions.count(cv::toLowerCase(entry.path().extension().string())) != 0;
        if (isImage && name[0] != '.')
            (name.rfind("flow_", 0) == 0 ? flows : sorted).emplace(naturalKey(name), entry.path());
    }
    if (error)
        throw std::runtime_error(error.message());
    if (sorted.empty() && !fs::equivalent(pathOf(clip.input), clip.output, error))
        sorted.swap(flows);

    std::vector<fs::path> paths;
    paths.reserve(sorted.size());
    for (const auto& entry : sorted)
        paths.push_back(entry.second);
    return paths;
}

class Folder : public FrameSource
{
public:
    explicit Folder(const Clip& clip) : paths_(listFrames(clip))
    {
        if (paths_.empty())
            throw std::runtime_error("the folder has no images");
    }

    std::optional<Frame> next() override
    {
        if (position_ == paths_.size())
            return {};
        const std::string path = paths_[position_++].string();
        return Frame{quote(path), [path] { return readImage(path); }};
    }

    double statedFrames() const override { return static_cast<double>(paths_.size()); }
    double framesPerSecond() const override { return 0; }

private:
    std::vector<fs::path> paths_;
    size_t position_ = 0;
};

#ifdef HAVE_OPENCV_VIDEOIO
cv::Mat turned(const cv::Mat& image, int degreesClockwise)
{
    const int degrees = (degreesClockwise % 360 + 360) % 360;
    if (degrees == 0 || degrees % 90 != 0)
        return image;
    const cv::RotateFlags turns[] = {cv::ROTATE_90_CLOCKWISE, cv::ROTATE_180, cv::ROTATE_90_COUNTERCLOCKWISE};
    cv::Mat result;
    cv::rotate(image, result, turns[degrees / 90 - 1]);
    return result;
}

class Video : public FrameSource
{
public:
    explicit Video(const fs::path& path) : path_(path)
    {
        // CAP_ANY would go on to take a bad file's name for a pipeline or a numbered image sequence.
        const bool hasFFmpeg = cv::videoio_registry::hasBackend(cv::CAP_FFMPEG);
        for (const cv::VideoCaptureAPIs api : cv::videoio_registry::getStreamBackends())
            if (!capture_.isOpened() && (hasFFmpeg ? api == cv::CAP_FFMPEG : api != cv::CAP_IMAGES))
                capture_.open(fs::absolute(path).string(), api);
        if (!capture_.isOpened() && endingOf(path) == Ending::CUT)
            throw std::runtime_error("the file is truncated");
        if (!capture_.isOpened())
            throw std::runtime_error(std::string("not a video that this build can decode") +
                                     (hasFFmpeg ? "" : "; it has no FFmpeg, so give a folder of frames"));
        stated_ = std::max(0.0, capture_.get(cv::CAP_PROP_FRAME_COUNT));
        // FFmpeg states this count or more in a file that it writes to a pipe.
        constexpr double unknownCount = 1 << 30;
        if (stated_ >= unknownCount)
            stated_ = 0;
        rate_ = std::max(0.0, capture_.get(cv::CAP_PROP_FPS));

        // Left to itself, OpenCV 4.11 does not turn frames upright, and 4.6 turns them the wrong way.
        constexpr int clockwise = CV_VERSION_MAJOR == 4 && CV_VERSION_MINOR == 6 ? -1 : 1;
        if (capture_.set(cv::CAP_PROP_ORIENTATION_AUTO, 0))
            degrees_ = clockwise * cvRound(capture_.get(cv::CAP_PROP_ORIENTATION_META));
    }

    std::optional<Frame> next() override
    {
        cv::Mat image;
        if (!capture_.read(image))
        {
            checkEnd();
            return {};
        }
        // The stated length counts dropped frames, which only the time stamps show.
        reached_ = std::max(reached_, std::round(capture_.get(cv::CAP_PROP_POS_MSEC) * rate_ / 1000) + 1);
        return Frame{cv::format("frame %d", decoded_++),
                     [image, degrees = degrees_] { return turned(image, degrees); }};
    }

    double statedFrames() const override { return stated_; }
    double framesPerSecond() const override { return rate_; }

private:
    void checkEnd()
    {
        const double missing = stated_ - std::max<double>(reached_, decoded_);
        const std::string shortfall =
            cv::format("ends after %d of its stated %.0f frames", decoded_, stated_);
        // Outside AVI, an edit list or a longer sound track can make a whole file state too many.
        const bool isAvi = cv::toLowerCase(path_.extension().string()) == ".avi";
        const bool isShort = missing > (isAvi && reached_ <= decoded_ ? 0 : rate_ / 4);
        const Ending ending = endingOf(path_);
        if ((ending == Ending::CUT && missing > 0) || (isShort && isAvi))
            throw std::runtime_error("the video " + shortfall);
        if (isShort && ending != Ending::WHOLE)
            throw std::runtime_error("the video " + shortfall + "; if it is whole, convert it to Matroska");

        // OpenCV 4.6 stops one frame past the count.
        if (decoded_ == stated_ + 1 && hasUncountedFragments(path_))
            throw std::runtime_error("OpenCV reads only its first fragment; copy it into a plain MP4 file");

        // A read fails on a damaged frame as it does at the end, but a later one succeeds.
        for (int tries = cvRound(std::clamp(missing + 1, 16.0, 1000.0)); tries > 0; tries--)
            if (capture_.grab())
                throw std::runtime_error(cv::format("the video is damaged after %d frames", decoded_));

        if (ending == Ending::CUT)
            report("warning: " + quote(path_.string()) + " seems to be truncated");
        else if (isShort)
            report("warning: " + quote(path_.string()) + " " + shortfall + ", but the file seems whole");
    }

    fs::path path_;
    cv::VideoCapture capture_;
    int decoded_ = 0, degrees_ = 0;
    double stated_ = 0, rate_ = 0, reached_ = 0;
};
#endif

} // namespace

std::unique_ptr<FrameSource> openFrames(const Clip& clip)
{
    std::error_code error;
    const fs::file_status status = fs::status(pathOf(clip.input), error);
    if (error)
        throw std::runtime_error(error.message());
    if (fs::is_directory(status))
        return std::make_unique<Folder>(clip);
    if (isList(clip.input))
        throw std::runtime_error("a list cannot name another list");
#ifdef HAVE_OPENCV_VIDEOIO
    return std::make_unique<Video>(pathOf(clip.input));
#else
    throw std::runtime_error("this build has no video decoder, so give a folder of frames");
#endif
}

uintmax_t inputBytes(const Clip& clip)
{
    try
    {
        if (!fs::is_directory(pathOf(clip.input)))
            return fs::file_size(pathOf(clip.input));
        uintmax_t total = 0;
        for (const fs::path& path : listFrames(clip))
            total += fs::file_size(path);
        return total;
    }
    catch (const std::runtime_error&)
    {
        return 0;
    }
}

void quietenDecoders()
{
#ifndef _WIN32
    setenv("OPENCV_FFMPEG_LOGLEVEL", "-8", 0);
#endif
}

} // namespace app
