// SPDX-License-Identifier: Apache-2.0
#include "video/avi_file.hpp"

namespace app {
namespace {

//! Little-endian.
std::string words(std::initializer_list<uint32_t> values)
{
    std::string bytes;
    for (const uint32_t value : values)
        for (int shift = 0; shift < 32; shift += 8)
            bytes += static_cast<char>(value >> shift);
    return bytes;
}

//! `following` counts the chunk's bytes that come after `body`.
std::string chunk(const char* tag, const std::string& body, size_t following = 0)
{
    return tag + words({static_cast<uint32_t>(body.size() + following)}) + body;
}

constexpr uint32_t HAS_INDEX = 0x10, KEY_FRAME = 0x10;
constexpr uint32_t CHUNK_HEAD = 8;

} // namespace

AviFile::AviFile(const std::filesystem::path& path, cv::Size size, double framesPerSecond,
                 PendingFile::Naming naming)
    : file_(path.string(), naming), stream_(openStream(file_)), size_(size),
      rate_(framesPerSecond >= 0.01 && framesPerSecond <= 1000 ? framesPerSecond : 25)
{
    put(header());
}

void AviFile::append(const std::vector<uchar>& jpeg)
{
    constexpr uint64_t mostBytes = UINT32_MAX - 1024;
    if (uint64_t{frameBytes_} + index_.size() + jpeg.size() > mostBytes)
        file_.fail("an AVI file holds at most 4 GiB; split the input");
    std::string bytes = chunk("00dc", {jpeg.begin(), jpeg.end()});
    bytes.resize((bytes.size() + 1) / 2 * 2);
    put(bytes);
    // Offsets count from the "movi" tag.
    index_ += "00dc" + words({KEY_FRAME, 4 + frameBytes_, static_cast<uint32_t>(jpeg.size())});
    frameBytes_ += static_cast<uint32_t>(bytes.size());
    frames_++;
}

void AviFile::commit()
{
    put(chunk("idx1", index_));
    stream_.seekp(0);
    put(header());
    stream_.close();
    file_.check(stream_.good());
    file_.commit();
}

std::string AviFile::header() const
{
    constexpr uint32_t scale = 1000, onePlaneOf24Bits = 1 | 24 << 16;
    const uint32_t width = size_.width, height = size_.height;
    const uint32_t rate = cvRound(rate_ * scale), microseconds = cvRound(1e6 / rate_);
    const std::string file =
        words({microseconds, 0, 0, HAS_INDEX, frames_, 0, 1, 0, width, height, 0, 0, 0, 0});
    const std::string stream =
        "vidsMJPG" + words({0, 0, 0, scale, rate, 0, frames_, 0, UINT32_MAX, 0, 0, width | height << 16});
    const std::string bitmap =
        words({40, width, height, onePlaneOf24Bits}) + "MJPG" + words({3 * width * height, 0, 0, 0, 0});
    const std::string streams = chunk("LIST", "strl" + chunk("strh", stream) + chunk("strf", bitmap));
    const std::string headers = chunk("LIST", "hdrl" + chunk("avih", file) + streams);
    return chunk("RIFF", "AVI " + headers + chunk("LIST", "movi", frameBytes_),
                 frameBytes_ + CHUNK_HEAD + index_.size());
}

void AviFile::put(std::string_view bytes)
{
    stream_.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    file_.check(stream_.good());
}

} // namespace app
