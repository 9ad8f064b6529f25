// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "hardware.hpp"
#include "messages.hpp"
#include "methods.hpp"
#include "paths.hpp"
#include "video/files.hpp"
#include "video/fingerprint.hpp"
#include "video/flow_writer.hpp"
#include "video/pipeline.hpp"
#include "video/tree.hpp"

namespace app {
namespace {

namespace fs = std::filesystem;

const char* const LOCK_NAME = "xflow";

std::vector<Clip> listVideoClips(const Arguments& arguments)
{
    const std::vector<std::string> operands = arguments.operandList("an input");
    const fs::path root = pathOf(arguments.require("-o"));
    const std::vector<std::string> inputs = expandLists(operands);
    std::vector<Clip> clips;
    for (const std::string& input : inputs)
    {
        std::error_code ignored;
        const fs::path path = fullPath(input);
        const bool isFolder = input != STANDARD_INPUT && fs::is_directory(path, ignored);
        const fs::path output = root / (isFolder ? path.filename() : stemOf(path));
        const std::vector<Clip> found =
            isFolder && arguments.has("--recursive")
                ? findClips(pathOf(input), inputs.size() == 1 ? root : output, output)
                : std::vector<Clip>{{input, output}};
        clips.insert(clips.end(), found.begin(), found.end());
    }
    return takeShard(clips, arguments);
}

std::vector<Setting> describeSettings(const Arguments& arguments, const Products& products, const Job& job)
{
    std::vector<Setting> settings = products.settings();
    const cv::Ptr<cv::xflow::DenseFlow> method = createMethod(arguments),
                                        earlier = createMethodOfVersion1(arguments),
                                        earlierPreset = createPresetOfVersion1(arguments);
    settings.insert(settings.end(),
                    {{"start", job.selection.start.text(), "0"},
                     {"end", job.selection.end.text(), "none"},
                     {"every", std::to_string(job.selection.every), "1"},
                     {"fps", cv::format("%.15g", job.selection.framesPerSecond), "0"},
                     {"gap", std::to_string(job.gap), "1"},
                     {"shortSide", std::to_string(job.preparation.shortSide), "0"},
                     {"reference", job.reference ? std::to_string(*job.reference) : "none", "none"},
                     {"noData", arguments.get("--no-data", "none"), "none"},
                     {"name", method->getDefaultName(), "none"}});
    for (const std::string mask : {"mask", "mask0", "mask1"})
        settings.push_back(
            {mask,
             arguments.has("--" + mask) ? Fingerprint({arguments.get("--" + mask), {}}).digest() : "none",
             "none"});
    for (const cv::xflow::SettingInfo& setting : cv::xflow::listSettings(*method))
    {
        const auto textOf = [&](const cv::Algorithm& algorithm) {
            return cv::format("%.17g", cv::xflow::getSetting(algorithm, setting.name));
        };
        settings.push_back({setting.name, textOf(*method), textOf(*earlierPreset), textOf(*earlier)});
    }
    return settings;
}

//! An input that cannot be read is not done. It fails when its turn comes, and keeps its results.
bool isDone(const Clip& clip, const std::vector<Setting>& settings)
{
    try
    {
        return Record(clip, settings).state() == Record::State::DONE;
    }
    catch (const UsageError&)
    {
        throw;
    }
    catch (const std::runtime_error&)
    {
        return false;
    }
}

//! For all clips before any work, so that after an interruption a run without --force takes up the rest.
void orderRestarts(const std::vector<Clip>& clips, const std::vector<Setting>& settings)
{
    for (const Clip& clip : clips)
    {
        try
        {
            if (!isPresent(clip.output))
                continue;
            const OutputLock lock(clip.output, LOCK_NAME);
            Record(clip, settings).orderRestart();
        }
        catch (const std::exception&) // NOLINT(bugprone-empty-catch)
        {
            // The clip meets the same error when its turn comes, and the others are spared.
        }
    }
}

//! Throws unless all the frames that the job needs can be read.
void readThrough(const Clip& clip, const Job& job)
{
    const std::unique_ptr<FrameSource> source =
        selectFrames(openFrames(clip, cv::getNumThreads()), job.selection);
    int count = 0;
    cv::Size first;
    for (std::optional<Frame> frame = source->next(); frame; frame = source->next(), count++)
    {
        const cv::Mat image = frame->load(job.conversion);
        first = count == 0 ? image.size() : first;
        job.preparation.apply(image, frame->name, first);
    }
    if (count <= job.lead())
        throw std::runtime_error(cv::format("it has only %d frame(s) now", count));
}

void runVideo(const Arguments& arguments)
{
    const Products products(arguments);
    const PipelineSettings pipeline(arguments);
    Job job;
    job.selection = parseSelection(arguments);
    job.gap = parseInteger("--gap", arguments.get("--gap", "1"), 1, MOST_GAP);
    if (arguments.has("--reference"))
        job.reference = parseInteger("--reference", arguments.get("--reference"), 0, INT_MAX);
    if (job.reference && arguments.has("--gap"))
        throw UsageError("--reference does not go with --gap");
    if (!job.reference && (arguments.has("--mask0") || arguments.has("--mask1")))
        throw UsageError("--mask0 and --mask1 need --reference, as a frame is otherwise both first and "
                         "second; use --mask");
    job.products = products.streamProducts();
    job.downscale = products.downscale;
    job.createMethod = [&](bool isOfVersion1) {
        cv::Ptr<cv::xflow::DenseFlow> method =
            isOfVersion1 ? createMethodOfVersion1(arguments) : createMethod(arguments);
        method->setUseWarmStart(job.reference.has_value());
        return method;
    };
    job.preparation.convert = prepareForMethod(arguments);
    job.preparation.masks = Masks(arguments);
    job.preparation.keepsOriginals = products.hasRegistered;
    if (arguments.has("--short-side"))
    {
        job.preparation.shortSide =
            parseInteger("--short-side", arguments.get("--short-side"), 1, cv::xflow::MAX_FRAME_SIDE);
        job.preparation.shrinking = cv::INTER_AREA;
        job.preparation.takesOtherSizes = true;
    }
    const std::vector<Setting> settings = describeSettings(arguments, products, job);
    const std::vector<Clip> clips = listVideoClips(arguments);
    job.backend = selectHardware(arguments);

    const bool isForced = arguments.has("--force");
    if (isForced)
        orderRestarts(clips, settings);
    std::copy_if(clips.begin(), clips.end(), std::back_inserter(job.clips),
                 [&](const Clip& clip) { return isForced || !isDone(clip, settings); });
    if (job.clips.size() < clips.size())
        report(cv::format("%zu input(s) already done; --force redoes them", clips.size() - job.clips.size()));

    job.createWriter = [&](const Clip& clip, const FrameSource& source) -> std::unique_ptr<ClipWriter> {
        makeFolder(clip.output);
        auto lock = std::make_unique<OutputLock>(clip.output, LOCK_NAME);
        // Another run may have been here since the look above.
        Record record(clip, settings);
        Record::State state = isForced ? Record::State::FRESH : record.state();
        if (state == Record::State::DONE)
            return nullptr;
        // OpenCV would have counted the frames of a bad beginning, which are now passed over.
        if (state == Record::State::STARTED && record.conversion() != job.conversion &&
            !source.warnings().empty())
            state = Record::State::FRESH;
        if (state == Record::State::CHANGED)
        {
            // A truncated or damaged copy looks changed too, and must not cost the results.
            readThrough(clip, job);
            report(quote(clip.input) + " has changed, so its results are replaced");
        }
        if (state != Record::State::STARTED)
            record.restart();
        return createFlowWriter(clip, products, record, std::move(lock), state == Record::State::STARTED,
                                source, job);
    };
    runPipeline(job, pipeline);
}

} // namespace

Command videoCommand()
{
    const Options files = {
        {"-o", "DIR", "the results go to DIR/NAME/, for each video or folder NAME", "--output"},
        {"--recursive", "", "take the videos and folders of frames in a tree, and mirror it in DIR"},
        {"--force", "", "start again, replacing earlier results whatever their settings"}};
    const Options pairs = {
        {"--gap", "N", "pair each frame that is used with the Nth after it (default: 1)"},
        {"--reference", "N", "give the flow from frame N to each frame, following motion that builds up"},
        {"--short-side", "PX", "resize the frames, so that vectors are in the new pixels"}};
    return {"video", "INPUT... -o DIR",
            "Compute the flow through videos, TIFF stacks, folders of frames or lists of them; - is standard "
            "input.",
            files + selectionOptions() + pairs + Masks::options() + productOptions() + shardOptions() +
                methodOptions() + hardwareOptions() + pipelineOptions(),
            runVideo};
}

} // namespace app
