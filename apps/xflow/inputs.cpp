// SPDX-License-Identifier: Apache-2.0
#include "inputs.hpp"

#include "messages.hpp"

#include <opencv2/imgcodecs.hpp>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iostream>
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

void checkImageFile(const std::string& path)
{
    std::error_code error;
    const auto size = std::filesystem::file_size(path, error);
    if (error)
        throw std::runtime_error(error.message());
    if (size == 0)
        throw std::runtime_error("the file is empty");
    std::ifstream file(path, std::ios::binary);
    if (!file)
        throw std::runtime_error(std::generic_category().message(errno));
    if (!cv::haveImageReader(path))
        throw std::runtime_error("not an image in a format that this build reads");

    std::string bytes(size, '\0');
    file.read(bytes.data(), static_cast<std::streamsize>(size));
    if (isTruncated(bytes))
        throw std::runtime_error("the file is truncated");
}

//! imread dumps its decoders' exceptions on std::cerr. Only one thread at a time may hold this.
class MutedErrorStream
{
public:
    MutedErrorStream() { std::cerr.setstate(std::ios::failbit); }
    ~MutedErrorStream() { std::cerr.clear(); }
    MutedErrorStream(const MutedErrorStream&) = delete;
    MutedErrorStream& operator=(const MutedErrorStream&) = delete;
};

} // namespace

cv::Mat readImage(const std::string& path)
{
    try
    {
        const MutedErrorStream muted;
        checkImageFile(path);
        // IMREAD_UNCHANGED would ignore the EXIF orientation.
        cv::Mat image = cv::imread(path, cv::IMREAD_ANYDEPTH | cv::IMREAD_ANYCOLOR);
        if (image.empty())
            throw std::runtime_error(
                "the image is truncated, damaged or of a kind that OpenCV cannot decode");
        if (image.depth() != CV_8U && image.depth() != CV_16U && image.depth() != CV_64F)
            image.convertTo(image, CV_32F);
        return image;
    }
    catch (const std::exception& error)
    {
        throw std::runtime_error("cannot read " + quote(path) + ": " + causeOf(error));
    }
}

void requireSameSize(const std::string& pathA, const cv::Mat& a, const std::string& pathB, const cv::Mat& b)
{
    if (a.size() != b.size())
        throw std::runtime_error(cv::format("the sizes differ: '%s' is %dx%d and '%s' is %dx%d",
                                            pathA.c_str(), a.cols, a.rows, pathB.c_str(), b.cols, b.rows));
}

} // namespace app
