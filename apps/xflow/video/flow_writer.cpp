// SPDX-License-Identifier: Apache-2.0
#include "video/flow_writer.hpp"

#include "video/avi_file.hpp"
#include "video/result_names.hpp"
#include "video/tiff_stack.hpp"

#include <atomic>

namespace app {
namespace {

namespace fs = std::filesystem;

class StackFile
{
public:
    explicit StackFile(const fs::path& path) : file_(path)
    {
        const Uninterrupted guard;
        stack_ = cv::xflow::NpyStack::create(file_);
    }

    void append(const cv::Mat& image) { stack_->append(image); }

    void commit()
    {
        const Uninterrupted guard;
        stack_->commit();
    }

private:
    PendingFile file_;
    cv::Ptr<cv::xflow::NpyStack> stack_;
};

class StatsFile
{
public:
    explicit StatsFile(const fs::path& path) : file_(path), stream_(openStream(file_))
    {
        stream_ << "frame0,frame1,time0,time1,motion,motion95,cut,object_motion,inliers,"
                   "h11,h12,h13,h21,h22,h23,h31,h32,h33\n";
    }

    void append(const PairResult& pair)
    {
        stream_ << pair.earlier.number << ',' << pair.later.number;
        const auto put = [&](std::initializer_list<double> values) {
            for (const double value : values)
                stream_ << (std::isnan(value) ? ",nan" : cv::format(",%.6f", value));
        };
        const cv::xflow::GlobalMotion& fit = pair.camera.camera;
        put({pair.earlier.time, pair.later.time, pair.motion.mean, pair.motion.percentile95});
        stream_ << ',' << (pair.camera.isCut ? 1 : 0);
        put({pair.camera.objectMotion, fit.inlierShare});
        for (const double entry : fit.matrix.val)
            stream_ << (fit.inlierShare > 0 ? cv::format(",%.9g", entry) : ",nan");
        stream_ << '\n';
        file_.check(stream_.good());
    }

    void commit()
    {
        stream_.close();
        file_.check(stream_.good());
        file_.commit();
    }

private:
    PendingFile file_;
    std::ofstream stream_;
};

//! A pair's later frame, warped onto the reference. Beside a hole the nearest pixel is taken, so that the
//! hole neither grows nor is mixed in.
cv::Mat registered(const PairResult& pair, const std::optional<double>& noData)
{
    const cv::Mat& frame = pair.laterFrame.original;
    cv::Mat warped, nearest, isBesideHole;
    cv::xflow::warpByFlow(frame, pair.forward, warped, cv::INTER_CUBIC);
    if (!noData && frame.depth() < CV_32F)
        return warped;
    cv::xflow::warpByFlow(frame, pair.forward, nearest, cv::INTER_NEAREST);
    // NaN lies in no range.
    cv::inRange(warped, cv::Scalar::all(-FLT_MAX), cv::Scalar::all(FLT_MAX), isBesideHole);
    nearest.copyTo(warped, ~isBesideHole);
    if (noData)
    {
        cv::dilate(pixelsOfValue(frame, *noData), isBesideHole, cv::Mat());
        cv::xflow::warpByFlow(cv::Mat1f(isBesideHole), pair.forward, isBesideHole);
        nearest.copyTo(warped, isBesideHole > 0);
    }
    return warped;
}

class FlowWriter : public ClipWriter
{
public:
    FlowWriter(const Clip& clip, const Products& products, Record record, std::unique_ptr<OutputLock> lock,
               bool isResumed, const FrameSource& source, const Job& job)
        : lock_(std::move(lock)), folder_(clip.output), products_(products), record_(std::move(record)),
          isResumed_(isResumed), rate_(source.framesPerSecond()), job_(job)
    {
        if (products.hasRegistered)
            registered_.emplace(folder_ / REGISTERED_FILE, source.statedFrames());
        if (!products.format.empty())
            series_.push_back({"flow", products.format, &PairResult::forward});
        if (products.hasBackward)
            series_.push_back({"backward", products.format, &PairResult::backward});
        if (products.hasOcclusions)
            series_.push_back({"occlusions", "png", &PairResult::occlusions});
    }

    Conversion conversion(Conversion /*usual*/) const override { return record_.conversion(); }
    bool hasMethodOfVersion1() const override { return record_.hasMethodOfVersion1(); }

    bool has(int index) const override
    {
        // A file that covers all pairs starts again, and so does motion that is followed from a reference.
        return !job_.reference && !products_.hasColorVideo && !products_.hasStats && !products_.isStacked &&
               std::all_of(series_.begin(), series_.end(),
                           [&](const Series& series) { return isKept(series, index); });
    }

    OrderedStep write(const PairResult& result) override
    {
        const std::vector<uchar> jpeg = products_.hasColorVideo ? paint(result) : std::vector<uchar>();
        std::vector<cv::Mat> layers;
        for (const Series& series : series_)
        {
            cv::Mat image = result.*series.member;
            if (products_.isHalf && image.depth() == CV_32F)
                image.convertTo(image, CV_16F);
            if (products_.isStacked)
                layers.push_back(image);
            else if (!isKept(series, result.index))
                writeFile(series, result.index, image);
        }
        PairResult numbers = result;
        numbers.forward = numbers.backward = numbers.occlusions = cv::Mat();
        numbers.laterFrame = {};
        const cv::Mat page = registered_ ? registered(result, job_.preparation.masks.noData()) : cv::Mat();
        return [this, layers, numbers, jpeg, page, size = result.forward.size()] {
            if (registered_)
                registered_->append(page);
            append(layers, numbers, jpeg, size);
        };
    }

    std::vector<std::string> finish() override
    {
        for (auto& entry : stacks_)
            entry.second.commit();
        if (stats_)
            stats_->commit();
        if (video_)
            video_->commit();
        if (registered_)
            registered_->commit();
        record_.markDone();
        if (tooLong_ == 0)
            return {};
        return {"has " + std::to_string(tooLong_) +
                " vector(s) that are too long for KITTI's PNG, which are stored as invalid"};
    }

private:
    //! A product with an image for each pair.
    struct Series
    {
        std::string kind, format;
        cv::Mat PairResult::*member;
    };

    fs::path fileOf(const Series& series, int index) const
    {
        return folder_ / pairFileName(series.kind, index, series.format);
    }

    bool isKept(const Series& series, int index) const
    {
        return isResumed_ && isPresent(fileOf(series, index));
    }

    void writeFile(const Series& series, int index, cv::Mat& image)
    {
        if (image.depth() == CV_8U)
            return writePicture(fileOf(series, index), image);
        if (series.format == "png")
            tooLong_ += cv::xflow::fitFlowToKitti(image);
        std::vector<uchar> bytes;
        cv::xflow::encodeFlow("." + series.format, image, bytes);
        writeWhole(fileOf(series, index), bytes);
    }

    std::vector<uchar> paint(const PairResult& result) const
    {
        // One scale for the whole video: each frame's own longest vector would make it flicker.
        const double usualLength = std::max(result.frameSize.width, result.frameSize.height) / 100.0;
        cv::Mat picture;
        cv::xflow::flowToColor(result.forward, picture,
                               products_.maxLength > 0 ? products_.maxLength : usualLength);
        return encodePicture(".jpg", picture);
    }

    void append(const std::vector<cv::Mat>& layers, const PairResult& numbers, const std::vector<uchar>& jpeg,
                cv::Size size)
    {
        for (size_t i = 0; i < layers.size(); i++)
            stacks_.try_emplace(i, folder_ / stackFileName(series_[i].kind)).first->second.append(layers[i]);
        if (products_.hasStats)
            (stats_ ? *stats_ : stats_.emplace(folder_ / STATS_FILE)).append(numbers);
        if (products_.hasColorVideo)
            (video_ ? *video_ : video_.emplace(folder_ / COLOR_VIDEO_FILE, size, rate_)).append(jpeg);
    }

    std::unique_ptr<OutputLock> lock_; //!< First, so that it outlasts the temporary files.
    const fs::path folder_;
    const Products& products_;
    const Record record_;
    const bool isResumed_;
    const double rate_;
    const Job& job_;
    std::vector<Series> series_;
    std::atomic<int64_t> tooLong_{0};
    std::map<size_t, StackFile> stacks_;
    std::optional<StatsFile> stats_;
    std::optional<AviFile> video_;
    std::optional<StackWriter> registered_;
};

} // namespace

std::unique_ptr<ClipWriter> createFlowWriter(const Clip& clip, const Products& products, const Record& record,
                                             std::unique_ptr<OutputLock> lock, bool isResumed,
                                             const FrameSource& source, const Job& job)
{
    return std::make_unique<FlowWriter>(clip, products, record, std::move(lock), isResumed, source, job);
}

} // namespace app
