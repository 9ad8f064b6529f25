// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "hardware.hpp"
#include "inputs.hpp"
#include "messages.hpp"
#include "methods.hpp"
#include "paths.hpp"
#include "video/denseflow_writer.hpp"

#include <opencv2/imgproc.hpp>

namespace app {
namespace {

namespace fs = std::filesystem;

constexpr int LONGEST_SIDE = 32768;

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

cv::Mat asGrey(const cv::Mat& frame)
{
    cv::Mat grey = frame;
    if (frame.channels() > 1)
        cv::cvtColor(frame, grey, cv::COLOR_BGR2GRAY);
    return grey;
}

//! Farneback takes floats, and needs at least the contrast of 8-bit frames.
cv::Mat forFarneback(const cv::Mat& frame)
{
    requireUnitFloats(frame, "save them with 8 or 16 bits, or use another -a");
    if (frame.depth() == CV_8U)
        return asGrey(frame);
    cv::Mat values;
    frame.convertTo(values, CV_32F, frame.elemSize1() == 2 ? 1 : 255);
    return asGrey(values);
}

class Preparation
{
public:
    using Conversion = std::function<cv::Mat(const cv::Mat&)>;

    Preparation(const Arguments& arguments, Conversion convert)
        : width_(side(arguments, "-nw")), height_(side(arguments, "-nh")), short_(side(arguments, "-ns")),
          convert_(std::move(convert))
    {
        if (short_ > 0 && (width_ > 0 || height_ > 0))
            throw UsageError("-ns does not go with -nw or -nh");
    }

    cv::Mat operator()(const cv::Mat& frame) const
    {
        cv::Mat image = convert_(frame);
        if (const cv::Size size = newSize(image.size()); size != image.size())
            cv::resize(image, image, size, 0, 0, cv::INTER_LINEAR);
        return image;
    }

private:
    static int side(const Arguments& arguments, const char* name)
    {
        return parseInteger(name, arguments.get(name, "0"), 0, LONGEST_SIDE);
    }

    cv::Size newSize(cv::Size size) const
    {
        cv::Size wanted(width_, height_);
        if (short_ > 0 && short_ < std::min(size.width, size.height))
            (size.width < size.height ? wanted.width : wanted.height) = short_;
        if (wanted == cv::Size())
            return size;
        const auto scaled = [](double length, int from, int to) {
            return std::max(1, static_cast<int>(std::lround(length / from * to)));
        };
        return {wanted.width > 0 ? wanted.width : scaled(size.width, size.height, wanted.height),
                wanted.height > 0 ? wanted.height : scaled(size.height, size.width, wanted.width)};
    }

    int width_, height_, short_;
    Conversion convert_;
};

struct Algorithm
{
    std::function<cv::Ptr<cv::DenseOpticalFlow>()> create;
    Preparation::Conversion convert;
};

Algorithm chooseAlgorithm(const Arguments& arguments)
{
    const std::string name = arguments.get("-a", "tvl1");
    if (name == "nv")
        throw UsageError("-a=nv needs NVIDIA's flow hardware and CUDA; the nearest choice is -a=dis");
    if (name == "brox")
        throw UsageError("-a=brox exists only for CUDA; the nearest choice is -a=tvl1");
    if (name == "farn")
    {
        if (arguments.has("--preset") || arguments.has("--set") || arguments.get("--backend") == "opencl")
            throw UsageError("-a=farn takes no --preset or --set, and runs on the CPU");
        return {[] { return cv::FarnebackOpticalFlow::create(); }, forFarneback};
    }
    if (name != "tvl1" && name != "dis" && name != "hs")
        throw UsageError("unknown algorithm " + quote(name) + "; use tvl1, farn, dis or hs");

    std::vector<std::string> words = {"--method=" + name};
    if (name == "tvl1" || arguments.has("--preset"))
        words.push_back("--preset=" + arguments.get("--preset", "denseflow"));
    for (const std::string& setting : arguments.all("--set"))
        words.push_back("--set=" + setting);
    const Arguments method(words, methodOptions());
    // Deeper frames stay as they are, so that the method can measure their range.
    const auto convert = [checkFrame = checkMethod(method)](const cv::Mat& frame) {
        checkFrame(frame);
        return frame.depth() == CV_8U ? asGrey(frame) : frame;
    };
    return {[method] { return createMethod(method); }, convert};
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
    const DenseflowLayout layout = {parseInteger("-s", arguments.get("-s", "0"), -1000000, 1000000),
                                    parseInteger("-b", arguments.get("-b", "32"), 1, INT_MAX),
                                    choose(types, arguments.get("-st", "jpg"), "save type").value};
    if (layout.type == SaveType::H5 && layout.step != 0)
        Hdf5File::requireSupport();
    return layout;
}

void runDenseflow(const Arguments& arguments)
{
    quietenDecoders();
    const std::string input = arguments.operands({"the input"})[0];
    const fs::path root = pathOf(arguments.get("-o", "."));
    const DenseflowLayout layout = chooseLayout(arguments);
    const Algorithm algorithm = chooseAlgorithm(arguments);
    Job job;
    job.step = layout.step;
    job.prepare = Preparation(arguments, layout.step != 0 ? algorithm.convert : asPicture);
    job.createMethod = algorithm.create;

    const bool isListed = isList(input), hasClasses = isListed && arguments.has("-cf");
    const auto nameOf = [&](const std::string& entry) {
        const fs::path path = fullPath(entry);
        return hasClasses ? path.parent_path().filename() / stemOf(path) : stemOf(path);
    };
    const auto markerOf = [&](const Clip& clip) {
        return isListed ? root / ".done" / nameOf(clip.input) : fs::path();
    };
    std::vector<Clip> clips;
    for (const std::string& entry : expandLists({input}))
        clips.push_back({entry, root / nameOf(entry)});
    clips = takeShard(clips, arguments);

    const cv::xflow::Backend backend = selectHardware(arguments);
    if (layout.step != 0 && arguments.get("-a") != "farn")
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

    job.createWriter = [&](const Clip& clip, const FrameSource&) {
        return std::make_unique<DenseflowWriter>(clip, layout, markerOf(clip));
    };
    runPipeline(job, arguments);
}

} // namespace

Command denseflowCommand()
{
    return {
        "denseflow",        "INPUT",      "Extract frames or flow images with denseflow's flags and layout.",
        denseflowOptions(), runDenseflow, respell};
}

} // namespace app
