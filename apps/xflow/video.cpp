// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "hardware.hpp"
#include "messages.hpp"
#include "methods.hpp"
#include "paths.hpp"
#include "video/avi_file.hpp"
#include "video/pipeline.hpp"
#include "video/record.hpp"

namespace app {
namespace {

namespace fs = std::filesystem;

struct FlowFormat
{
    const char* name;
};

std::vector<FlowFormat> flowFormats()
{
    return {{"flo"}, {"npy"}, {"png"}, {"pfm"}};
}

struct Products
{
    std::string format; //!< Empty for no flow files.
    bool hasColorVideo = false;
    double maxLength = 0; //!< 0 follows the frame's size.
};

Products chooseProducts(const Arguments& arguments)
{
    Products products;
    products.hasColorVideo = arguments.has("--color-video");
    if (arguments.has("--format") || !products.hasColorVideo)
        products.format = choose(flowFormats(), arguments.get("--format", "flo"), "format").name;
    if (arguments.has("--max-length"))
    {
        products.maxLength = parseReal("--max-length", arguments.get("--max-length"));
        if (!products.hasColorVideo || products.maxLength <= 0)
            throw UsageError("--max-length must be positive, and goes with --color-video");
    }
    return products;
}

std::string describeSettings(const Arguments& arguments, const Products& products)
{
    const cv::Ptr<cv::xflow::DenseFlow> method = createMethod(arguments);
    cv::FileStorage storage(".yml", cv::FileStorage::WRITE | cv::FileStorage::MEMORY);
    method->write(storage);
    const std::string yaml = storage.releaseAndGetString();
    return cv::format("format: %s\ncolorVideo: %d\nmaxLength: %.17g\n",
                      products.format.empty() ? "none" : products.format.c_str(), products.hasColorVideo,
                      products.maxLength) +
           yaml.substr(yaml.find("---\n") + 4);
}

class FlowWriter : public ClipWriter
{
public:
    FlowWriter(const Clip& clip, Record record, Products products, double framesPerSecond)
        : folder_(clip.output), record_(std::move(record)), products_(std::move(products)),
          rate_(framesPerSecond >= 0.01 && framesPerSecond <= 1000 ? framesPerSecond : 25)
    {}

    bool has(int index) const override { return !products_.hasColorVideo && isPresent(flowPath(index)); }

    OrderedStep write(int index, const cv::Mat& flow) override
    {
        if (!products_.format.empty())
        {
            std::vector<uchar> bytes;
            cv::xflow::encodeFlow("." + products_.format, flow, bytes);
            writeWhole(flowPath(index), bytes);
        }
        if (!products_.hasColorVideo)
            return {};

        // One scale for the whole video: each frame's own longest vector would make it flicker.
        const double usualLength = std::max(flow.cols, flow.rows) / 100.0;
        cv::Mat picture;
        cv::xflow::flowToColor(flow, picture, products_.maxLength > 0 ? products_.maxLength : usualLength);
        return [this, size = flow.size(), jpeg = encodePicture(".jpg", picture)] {
            if (!video_)
                video_.emplace(folder_ / "flow_color.avi", size, rate_);
            video_->append(jpeg);
        };
    }

    void finish() override
    {
        if (video_)
            video_->commit();
        record_.markDone();
    }

private:
    fs::path flowPath(int index) const
    {
        return folder_ / cv::format("flow_%05d.%s", index, products_.format.c_str());
    }

    fs::path folder_;
    Record record_;
    Products products_;
    double rate_;
    std::optional<AviFile> video_;
};

std::vector<Clip> listVideoClips(const Arguments& arguments)
{
    const std::vector<std::string> inputs = arguments.operandList("an input");
    const fs::path root = pathOf(arguments.require("-o"));
    std::vector<Clip> clips;
    for (const std::string& input : expandLists(inputs))
    {
        std::error_code ignored;
        const fs::path path = fullPath(input);
        clips.push_back({input, root / (fs::is_directory(path, ignored) ? path.filename() : stemOf(path))});
    }
    return takeShard(clips, arguments);
}

void runVideo(const Arguments& arguments)
{
    quietenDecoders();
    const Products products = chooseProducts(arguments);
    const FrameCheck checkFrame = checkMethod(arguments);
    const std::string settings = describeSettings(arguments, products);
    const bool isForced = arguments.has("--force");
    const std::vector<Clip> clips = listVideoClips(arguments);

    Job job;
    job.backend = selectHardware(arguments);
    for (const Clip& clip : clips)
        if (isForced || !isPresent(clip.output) || Record(clip, settings).state() != Record::State::DONE)
            job.clips.push_back(clip);
    if (job.clips.size() < clips.size())
        report(cv::format("%zu input(s) already done; --force redoes them", clips.size() - job.clips.size()));

    job.prepare = [&](const cv::Mat& frame) {
        checkFrame(frame);
        return frame;
    };
    job.createMethod = [&] { return createMethod(arguments); };
    job.createWriter = [&](const Clip& clip, const FrameSource& source) {
        const Record record(clip, settings);
        if (isForced || record.state() == Record::State::FRESH)
            record.restart();
        return std::make_unique<FlowWriter>(clip, record, products, source.framesPerSecond());
    };
    runPipeline(job, arguments);
}

} // namespace

Command videoCommand()
{
    const Options files = {
        {"-o", "DIR", "the results go to DIR/NAME/, for each video or folder NAME", "--output"},
        {"--format", "NAME", listNames(flowFormats()) + " (default: flo)"},
        {"--color-video", "", "write a colour-coded video; flow files too only with --format"},
        {"--max-length", "PX", "the length that is fully saturated (default: 1% of the longer side)"},
        {"--force", "", "start again, replacing earlier results whatever their settings"}};
    return {"video", "INPUT... -o DIR",
            "Compute the flow through videos, folders of frames or lists of them.",
            files + shardOptions() + methodOptions() + hardwareOptions() + pipelineOptions(), runVideo};
}

} // namespace app
