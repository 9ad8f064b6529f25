// SPDX-License-Identifier: Apache-2.0
#include "inputs.hpp"

#include "file_bytes.hpp"
#include "frame_limits.hpp"
#include "messages.hpp"
#include "paths.hpp"
#include "video/tiff_stack.hpp"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/xflow.hpp>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <mutex>
#include <string_view>

namespace app {
namespace {

//! Segments are stepped over, because an EXIF thumbnail has an end marker of its own.
bool reachesJpegEnd(std::string_view bytes)
{
    const auto at = [&](size_t i) -> size_t { return i < bytes.size() ? static_cast<uchar>(bytes[i]) : 0; };
    for (size_t i = 2; i < bytes.size(); i = bytes.find('\xff', i + 1))
    {
        const size_t marker = at(i + 1);
        if (marker == 0xd9)
            return true;
        const bool isRestart = marker >= 0xd0 && marker <= 0xd7;
        if (marker >= 0xc0 && marker != 0xff && !isRestart)
            i += 1 + at(i + 2) * 256 + at(i + 3);
    }
    return false;
}

//! imread fills the rest of a cut JPEG with grey, and gives no cause for a cut PNG.
bool isTruncated(std::string_view bytes)
{
    if (bytes.substr(0, 2) == "\xff\xd8")
        return !reachesJpegEnd(bytes);
    return bytes.substr(0, 4) == "\x89PNG" && bytes.rfind("IEND\xae\x42\x60\x82") == std::string_view::npos;
}

//! Whether the first image of a TIFF or BigTIFF file keeps each channel in a plane of its own.
bool isPlanarTiff(const std::string& path)
{
    FileBytes file(pathOf(path));
    const std::string order = file.text(0, 2);
    if (order != "II" && order != "MM")
        return false;
    const auto number = [&](uint64_t offset, size_t length) {
        return order == "II" ? file.littleEndian(offset, length) : file.bigEndian(offset, length);
    };
    const size_t word = number(2, 2) == 43 ? 8 : 4, countLength = word == 8 ? 8 : 2;
    const uint64_t directory = number(word, word);
    uint64_t entry = directory + countLength;
    for (uint64_t left = number(directory, countLength); left > 0 && entry < file.size();
         left--, entry += 4 + 2 * word)
    {
        constexpr uint64_t planarConfiguration = 284, separatePlanes = 2;
        if (number(entry, 2) == planarConfiguration)
            return number(entry + 4 + word, 2) == separatePlanes;
    }
    return false;
}

void checkImageFile(const std::string& path)
{
    std::error_code error;
    const auto size = std::filesystem::file_size(pathOf(path), error);
    if (error)
        throw std::runtime_error(error.message());
    if (size == 0)
        throw std::runtime_error("the file is empty");
    std::ifstream file(pathOf(path), std::ios::binary);
    if (!file)
        throw std::runtime_error(std::generic_category().message(errno));
    if (!cv::haveImageReader(path))
        throw std::runtime_error("not an image in a format that this build reads");

    // A TIFF may be a stack of gigabytes.
    if (const int first = file.peek(); first != 0xff && first != 0x89)
        return;
    std::string bytes(size, '\0');
    file.read(bytes.data(), static_cast<std::streamsize>(size));
    if (isTruncated(bytes))
        throw std::runtime_error("the file is truncated");
}

//! imread dumps its decoders' exceptions on std::cerr. It stays muted while any thread holds one of these.
class MutedErrorStream
{
public:
    MutedErrorStream() { addHolders(1); }
    ~MutedErrorStream() { addHolders(-1); }
    MutedErrorStream(const MutedErrorStream&) = delete;
    MutedErrorStream& operator=(const MutedErrorStream&) = delete;

private:
    static void addHolders(int change)
    {
        static std::mutex mutex;
        static int holders = 0;
        const std::lock_guard lock(mutex);
        if (holders == 0)
            std::cerr.setstate(std::ios::failbit);
        holders += change;
        if (holders == 0)
            std::cerr.clear();
    }
};

[[noreturn]] void refuse(const std::string& path, const std::string& cause)
{
    throw std::runtime_error("cannot read " + quote(path) + ": " + cause);
}

//! The samples keep the type that the file has.
cv::Mat decodeImage(const std::string& path)
{
    try
    {
        const MutedErrorStream muted;
        checkImageFile(path);
        const LimitedAllocation limited;
        // IMREAD_UNCHANGED would ignore the EXIF orientation.
        cv::Mat image = cv::imread(path, cv::IMREAD_ANYDEPTH | cv::IMREAD_ANYCOLOR);
        if (image.empty())
            throw std::runtime_error(
                "the image is truncated, damaged or of a kind that OpenCV cannot decode");
        if (image.channels() > 1 && image.elemSize1() > 1 && isPlanarTiff(path))
            throw std::runtime_error("OpenCV scrambles a deep TIFF whose channels are in separate planes; "
                                     "save it with them interleaved");
        return image;
    }
    catch (const std::exception& error)
    {
        // OpenCV has a higher limit of its own, which it words as an assertion.
        const std::string cause = causeOf(error);
        refuse(path, cause.find("CV_IO_MAX_IMAGE") == std::string::npos
                         ? cause
                         : "it is too large; " + describeFrameLimits());
    }
}

cv::Mat readAndReport(const std::string& path, int channels, int pngKind = cv::xflow::FLOW_PNG_UNSTATED)
{
    std::string warning;
    cv::Mat field = cv::xflow::readField(path, channels, pngKind, warning);
    if (!warning.empty())
        report("warning: " + warning);
    return field;
}

} // namespace

cv::Mat readImage(const std::string& path)
{
    const cv::Mat image = decodeImage(path);
    // A folder may hold thousands.
    static std::atomic<int> warnings{0};
    if (isStack(path) && warnings++ < 2)
        report("warning: " + quote(path) +
               " has several pages, of which only the first is read; name the file itself to "
               "'xflow video' to take them all");
    return widened(image);
}

cv::Mat widened(cv::Mat image)
{
    if (image.depth() == CV_8S)
        image.convertTo(image, CV_16S);
    else if (image.depth() == CV_32S || image.depth() > CV_64F)
        image.convertTo(image, CV_32F);
    return image;
}

cv::Mat readMask(const std::string& path)
{
    cv::Mat image = readImage(path);
    if (image.depth() == CV_64F)
        image.convertTo(image, CV_32F);
    if (image.depth() == CV_32F)
        cv::patchNaNs(image);
    cv::Mat isEmpty;
    cv::inRange(image, cv::Scalar::all(0), cv::Scalar::all(0), isEmpty);
    if (storesWhiteAsZero(path))
        report("warning: the mask " + quote(path) +
               " stores white as 0, so its true values are black and are left out");
    return ~isEmpty;
}

void requireUnitFloats(const cv::Mat& image, const std::string& advice)
{
    if (image.depth() != CV_32F && image.depth() != CV_64F)
        return;
    // Highlights, and the overshoot of a filter, may lie outside.
    const cv::Mat values = image.reshape(1);
    const size_t outside = cv::countNonZero((values < -0.5) | (values > 1.5));
    if (outside > values.total() / 10)
        throw std::runtime_error("float and 32-bit frames must span 0 to 1 here, but these do not; " +
                                 advice);
}

cv::Mat readDepth(const std::string& path)
{
    if (cv::xflow::haveFlowFormat(path, 1) || hasExtension(path, ".npz"))
        return readAndReport(path, 1);
    cv::Mat depth = decodeImage(path);
    const std::string wanted =
        "depth must be one channel of unsigned 16-bit integers, or of floats in metres";
    std::vector<cv::Mat> channels;
    cv::split(depth, channels);
    if (std::all_of(channels.begin(), channels.end(), [&](const cv::Mat& channel) {
            return std::equal(channel.datastart, channel.dataend, channels[0].datastart);
        }))
        depth = channels[0];
    if (depth.channels() != 1)
        refuse(path, "it is a colour image, but " + wanted);
    if (depth.elemSize() == 1)
        refuse(path, "it is an 8-bit image, but " + wanted);
    if (depth.depth() == CV_64F || depth.depth() == CV_16F)
        depth.convertTo(depth, CV_32F);
    if (depth.depth() != CV_16U && depth.depth() != CV_32F)
        refuse(path, "it is " + cv::typeToString(depth.type()) + ", but " + wanted);
    return depth;
}

std::vector<std::string> trueMotionFiles(const std::string& path)
{
    if (!hasExtension(path, ".png"))
        return {path};
    return {path, pathOf(path).replace_filename("flow.png").string()};
}

cv::Mat readFlowFile(const std::string& path, int pngKind)
{
    return readAndReport(path, 2, pngKind);
}

cv::Mat readTrueFlow(const std::string& path, int pngKind, const std::string& likePath, const cv::Mat& like)
{
    cv::Mat truth = readFlowFile(path, pngKind);
    if (hasExtension(path, ".flo5") && truth.size() == like.size() * 2)
        report(quote(path) + " has four vectors for each pixel, as in Spring; the nearest one is scored");
    else
        requireSameSize(likePath, like, path, truth);
    return truth;
}

cv::Mat readMotionFile(const std::string& path)
{
    return readAndReport(path, 3);
}

cv::Mat readTrueMotion(const std::string& path)
{
    const std::vector<std::string> files = trueMotionFiles(path);
    if (files.size() == 1)
        return readMotionFile(path);

    const cv::Mat codes = decodeImage(path);
    if (codes.type() != CV_16UC3)
        refuse(path, "this is a picture, not 3-D motion, which is a 16-bit RGB PNG");
    std::error_code ignored;
    if (std::filesystem::equivalent(pathOf(path), pathOf(files[1]), ignored))
        refuse(path, "this is the image flow; name the PNG of 3-D motion beside it");
    if (!std::filesystem::exists(pathOf(files[1]), ignored))
        refuse(path, "there is no " + quote(files[1]) + " to say where the motion is valid");
    const cv::Mat2f flow = readFlowFile(files[1]);
    requireSameSize(path, codes, files[1], flow);

    constexpr float zero = 32768, stepsPerMetre = 10000;
    cv::Mat3f motion(codes.size());
    for (int y = 0; y < motion.rows; y++)
        for (int x = 0; x < motion.cols; x++)
        {
            const cv::Vec3f bgr = codes.at<cv::Vec3w>(y, x);
            motion(y, x) = std::isnan(flow(y, x)[0])
                               ? cv::Vec3f::all(NAN)
                               : cv::Vec3f(bgr[2] - zero, bgr[1] - zero, bgr[0] - zero) / stepsPerMetre;
        }
    return motion;
}

bool hasExtension(const std::string& path, const std::string& extension)
{
    return cv::toLowerCase(pathOf(path).extension().string()) == extension;
}

void requireSameSize(const std::string& pathA, const cv::Mat& a, const std::string& pathB, const cv::Mat& b)
{
    if (a.size() != b.size())
        throw std::runtime_error(cv::format("the sizes differ: '%s' is %dx%d and '%s' is %dx%d",
                                            pathA.c_str(), a.cols, a.rows, pathB.c_str(), b.cols, b.rows));
}

} // namespace app
