// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "hardware.hpp"
#include "inputs.hpp"
#include "messages.hpp"
#include "outputs.hpp"
#include "settings.hpp"
#include "track_video.hpp"
#include "video/preparation.hpp"
#include "video/selection.hpp"
#include "video/stage.hpp"

namespace app {
namespace {

class TrackTable
{
public:
    explicit TrackTable(const std::string& path)
        : file_(path, PendingFile::UNIQUE_NAME), stream_(openStream(file_))
    {
        stream_ << "frame,id,x,y\n";
    }

    void append(int64_t frame, const std::vector<cv::Point2f>& points, const std::vector<int>& ids)
    {
        for (size_t i = 0; i < points.size(); i++)
            stream_ << frame << cv::format(",%d,%.3f,%.3f\n", ids[i], points[i].x, points[i].y);
        file_.check(stream_.good());
    }

    void close()
    {
        stream_.close();
        file_.check(stream_.good());
    }

    void commit() { file_.commit(); }

private:
    PendingFile file_;
    std::ofstream stream_;
};

//! Gives a source's frames in order, while other threads convert the next few.
class ReadAhead
{
public:
    struct Loaded
    {
        Frame frame;
        cv::Mat picture, grey; //!< A deep frame stays in colour, so that the tracker can measure its range.
    };

    explicit ReadAhead(FrameSource& source) : source_(source), reader_(1, DEPTH), helpers_(2, DEPTH) {}

    std::optional<Loaded> next()
    {
        while (coming_.size() < DEPTH)
        {
            const auto decoded = reader_.submit([this] {
                // Nothing more is read after the end, or after an error.
                std::optional<Frame> frame = std::exchange(hasEnded_, true) ? std::nullopt : source_.next();
                hasEnded_ = !frame;
                return frame;
            });
            coming_.push_back(helpers_.submit([decoded]() -> std::optional<Loaded> {
                const std::optional<Frame>& frame = decoded.get();
                if (!frame)
                    return {};
                const cv::Mat picture = frame->load(bestConversion());
                return Loaded{*frame, picture, picture.depth() == CV_8U ? asGrey(picture) : picture};
            }));
        }
        const auto first = coming_.front();
        coming_.pop_front();
        return first.get();
    }

private:
    static constexpr size_t DEPTH = 4;

    FrameSource& source_;
    bool hasEnded_ = false;
    std::deque<std::shared_future<std::optional<Loaded>>> coming_;
    Stage reader_, helpers_; // Last, as their tasks use the rest.
};

void run(const Arguments& arguments)
{
    const std::string input = arguments.operands({"the input"})[0];
    const std::string tablePath = arguments.require("-o"), videoPath = arguments.get("--draw"),
                      maskPath = arguments.get("--mask");
    const Selection selection = parseSelection(arguments);
    const cv::Ptr<cv::xflow::PointTracker> tracker = cv::xflow::PointTracker::create(
        parseInteger("--max-points", arguments.get("--max-points", "1000"), 0, INT_MAX));
    applySettings(*tracker, arguments.all("--set"));
    tracker->setBackend(selectHardware(arguments));
    Outputs outputs({input, maskPath});
    outputs.declare(tablePath);
    if (arguments.has("--draw"))
    {
        if (cv::toLowerCase(pathOf(videoPath).extension().string()) != ".avi")
            throw UsageError("--draw is " + quote(videoPath) +
                             ", but must end in .avi; it is written as Motion JPEG");
        outputs.declare(videoPath);
    }
    const cv::Mat mask = arguments.has("--mask") ? readMask(maskPath) : cv::Mat();

    TrackTable table(tablePath);
    std::optional<TrackVideo> video;
    int64_t frameCount = 0, trackCount = 0;
    try
    {
        const auto source = selectFrames(openFrames({input, {}}, cv::getNumThreads()), selection);
        if (arguments.has("--draw"))
            video.emplace(videoPath, source->framesPerSecond());
        ReadAhead frames(*source);
        cv::Size size;
        // A UMat result lets BACKEND_AUTO take the GPU.
        cv::UMat found;
        std::vector<int> ids;
        for (auto loaded = frames.next(); loaded; loaded = frames.next(), frameCount++)
        {
            if (frameCount == 0 && !mask.empty())
                requireSameSize(input, loaded->grey, maskPath, mask);
            size = frameCount == 0 ? loaded->grey.size() : size;
            requireFirstSize(loaded->frame.name, loaded->grey.size(), size);
            tracker->track(loaded->grey, found, ids, mask);
            // Straight into a vector, OpenCV 4.6 writes past its end.
            cv::Mat onHost;
            found.copyTo(onHost);
            const std::vector<cv::Point2f> points = onHost;
            table.append(loaded->frame.place.number, points, ids);
            if (video)
                video->append(loaded->picture, points, ids);
            trackCount = ids.empty() ? trackCount : std::max<int64_t>(trackCount, ids.back() + int64_t(1));
        }
        if (frameCount == 0)
            throw std::runtime_error("it has no frames");
        for (const std::string& warning : source->warnings())
            report("warning: " + quote(input) + " " + warning);
    }
    catch (const UsageError&)
    {
        throw;
    }
    catch (const std::exception& error)
    {
        throw std::runtime_error(quote(input) + " failed: " + causeOf(error));
    }

    table.close();
    {
        const Uninterrupted allOrNone;
        if (video)
            video->commit();
        table.commit();
    }
    report("wrote " + quote(tablePath) + ", " + std::to_string(trackCount) + " tracks through " +
           std::to_string(frameCount) + " frames, computed on " + describeBackend(tracker->getLastBackend()));
}

} // namespace

Command trackCommand()
{
    const Options own = {{"-o", "CSV", "the tracks, as rows of frame,id,x,y", "--output"},
                         {"--max-points", "N", "the most points in a frame; 0 for no limit (default: 1000)"},
                         {"--mask", "PNG", "follow points only where this picture is not black"},
                         {"--draw", "AVI", "also write a video with the tracks drawn on it"},
                         {"--set", "NAME=VALUE",
                          "change one of the tracker's settings, such as minDistance=20; repeatable", "",
                          true}};
    return {"track", "INPUT -o CSV",
            "Follow corners through a video or a folder of frames; - is standard input.",
            own + selectionOptions() + hardwareOptions(), run};
}

} // namespace app
