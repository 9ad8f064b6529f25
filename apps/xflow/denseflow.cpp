// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "hardware.hpp"
#include "inputs.hpp"
#include "messages.hpp"
#include "methods.hpp"
#include "paths.hpp"
#include "video/denseflow_writer.hpp"
#include "video/pipeline.hpp"

namespace app {
namespace {

namespace fs = std::filesystem;

Options denseflowOptions()
{
    const Options own = {
        {"-o", "DIR", "the results go to DIR/[CLASS/]NAME/ (default: .)", "--outputDir"},
        {"-a", "NAME", "tvl1, farn, dis or hs (default: tvl1)", "--algorithm"},
        {"-s", "N", "pair frame i with i+N; 0 writes only the frames (default: 0)", "--step"},
        {"-b", "N", "the flow, in pixels, that a jpg shows as white (default: 32)", "--bound"},
        {"-nw", "N", "resize to this width", "--newWidth"},
        {"-nh", "N", "resize to this height", "--newHeight"},
        {"-ns", "N", "shrink until the short side is this long", "--newShort"},
        {"-st", "TYPE", "jpg, png or h5 (default: jpg)", "--saveType"},
        {"-cf", "", "keep the folder that each entry of a list is in, as its class", "--classFolder"},
        {"-if", "", "the inputs are folders of frames, which is also seen without it", "--inputFrames"},
        {"-f", "", "redo the entries of a list that are marked done", "--force"},
        {"--preset", "NAME", "as in 'xflow flow' (default for tvl1: denseflow)"},
        {"--set", "NAME=VALUE", "change one of the preset's settings; repeatable", "", true}};
    return own + shardOptions() + hardwareOptions() + pipelineOptions();
}

//! denseflow takes one dash or two before any name, and a truth value after a switch.
std::vector<std::string> respell(const std::vector<std::string>& words)
{
    const auto bare = [](const std::string& name) {
        return name.substr(std::min(name.find_first_not_of('-'), name.size()));
    };
    const Options options = denseflowOptions();
    std::vector<std::string> result;
    for (auto word = words.begin(); word != words.end(); ++word)
    {
        if (*word == "--")
        {
            result.insert(result.end(), word, words.end());
            break;
        }
        const size_t equals = std::min(word->find('='), word->size());
        const std::string key = bare(word->substr(0, equals)), value = word->substr(equals);
        const auto option = std::find_if(options.begin(), options.end(), [&](const Option& candidate) {
            return key == bare(candidate.name) || key == bare(candidate.alias);
        });
        if (key.empty() || word->front() != '-' || option == options.end())
            result.push_back(*word == "-help" ? "--help" : *word);
        else if (option->value.empty() && (value == "=true" || value == "=1"))
            result.push_back(option->name);
        else if (!option->value.empty() || (value != "=false" && value != "=0"))
            result.push_back(option->name + value);
    }
    return result;
}

//! For `-s=0`: the frame as a viewer shows it.
cv::Mat asPicture(const cv::Mat& frame)
{
    requireUnitFloats(frame, "save them with 8 or 16 bits");
    cv::Mat picture = frame;
    if (frame.depth() != CV_8U)
        frame.convertTo(picture, CV_8U, frame.elemSize1() == 2 ? 1.0 / 257 : 255,
                        frame.depth() == CV_16S ? 127.5 : 0);
    return picture;
}

void chooseSize(const Arguments& arguments, Preparation& preparation)
{
    const auto side = [&](const char* name) {
        return parseInteger(name, arguments.get(name, "0"), 0, cv::xflow::MAX_FRAME_SIDE);
    };
    preparation.width = side("-nw");
    preparation.height = side("-nh");
    preparation.shortSide = side("-ns");
    preparation.onlyShrinks = true;
    if (preparation.shortSide > 0 && (preparation.width > 0 || preparation.height > 0))
        throw UsageError("-ns does not go with -nw or -nh");
}

void chooseAlgorithm(const Arguments& arguments, int step, Job& job)
{
    const std::string name = arguments.get("-a", "tvl1");
    if (name == "nv")
        throw UsageError("-a=nv needs NVIDIA's flow hardware and CUDA; the nearest choice is -a=dis");
    if (name == "brox")
        throw UsageError("-a=brox exists only for CUDA; the nearest choice is -a=tvl1");
    if (name != "tvl1" && name != "farn" && name != "dis" && name != "hs")
        throw UsageError("unknown algorithm " + quote(name) + "; use tvl1, farn, dis or hs");

    std::vector<std::string> words = {"--method=" + (name == "farn" ? "farneback" : name)};
    if (name == "tvl1" || arguments.has("--preset"))
        words.push_back("--preset=" + arguments.get("--preset", "denseflow"));
    for (const std::string& setting : arguments.all("--set"))
        words.push_back("--set=" + setting);
    const Arguments method(words, methodOptions());
    job.preparation.convert = prepareForMethod(method);
    job.createMethod = [method](bool /*isOfVersion1*/) { return createMethod(method); };
    job.products = step > 0 ? cv::xflow::FlowStream::FORWARD : cv::xflow::FlowStream::BACKWARD;
}

DenseflowLayout chooseLayout(const Arguments& arguments)
{
    struct NamedType
    {
        const char* name;
        SaveType value;
    };
    const std::vector<NamedType> types = {
        {"jpg", SaveType::JPG}, {"png", SaveType::PNG}, {"h5", SaveType::H5}};
    const DenseflowLayout layout = {parseInteger("-s", arguments.get("-s", "0"), -MOST_GAP, MOST_GAP),
                                    parseInteger("-b", arguments.get("-b", "32"), 1, INT_MAX),
                                    choose(types, arguments.get("-st", "jpg"), "save type").value};
    if (layout.type == SaveType::H5 && layout.step != 0)
        Hdf5File::requireSupport();
    return layout;
}

void runDenseflow(const Arguments& arguments)
{
    const std::string input = arguments.operands({"the input"})[0];
    const fs::path root = pathOf(arguments.get("-o", "."));
    const DenseflowLayout layout = chooseLayout(arguments);
    const PipelineSettings pipeline(arguments);
    Job job;
    job.gap = std::abs(layout.step);
    chooseAlgorithm(arguments, layout.step, job);
    chooseSize(arguments, job.preparation);
    // Models were trained on frames that were converted without their colour tags.
    job.conversion = layout.step != 0 ? Conversion::UNTAGGED : Conversion::UNTAGGED_8U;
    if (layout.step == 0)
        job.preparation.convert = asPicture;

    const bool isListed = isList(input), hasClasses = isListed && arguments.has("-cf");
    const auto nameOf = [&](const std::string& entry) {
        const fs::path path = fullPath(entry);
        return hasClasses ? path.parent_path().filename() / stemOf(path) : stemOf(path);
    };
    const auto markerOf = [&](const Clip& clip) {
        // A marker stands for the flow, which may follow the frames into the same folder.
        return isListed && layout.step != 0 ? root / ".done" / nameOf(clip.input) : fs::path();
    };
    std::vector<Clip> clips;
    for (const std::string& entry : expandLists({input}))
        clips.push_back({entry, root / nameOf(entry)});
    clips = takeShard(clips, arguments);

    const cv::xflow::Backend backend = selectHardware(arguments);
    if (layout.step != 0)
        job.backend = backend;
    for (const Clip& clip : clips)
    {
        // All at once, so that after an interruption a run without -f takes up the rest.
        if (arguments.has("-f") && isPresent(markerOf(clip)))
            fs::remove(markerOf(clip));
        if (!isPresent(markerOf(clip)))
            job.clips.push_back(clip);
    }
    if (job.clips.size() < clips.size())
        report(cv::format("%zu input(s) already done; -f redoes them", clips.size() - job.clips.size()));

    job.createWriter = [&](const Clip& clip, const FrameSource&) -> std::unique_ptr<ClipWriter> {
        auto writer = std::make_unique<DenseflowWriter>(clip, layout, markerOf(clip));
        // Another run may have been here since the look above.
        return isPresent(markerOf(clip)) ? nullptr : std::move(writer);
    };
    runPipeline(job, pipeline);
}

} // namespace

Command denseflowCommand()
{
    return {
        "denseflow",        "INPUT",      "Extract frames or flow images with denseflow's flags and layout.",
        denseflowOptions(), runDenseflow, respell};
}

} // namespace app
