// SPDX-License-Identifier: Apache-2.0
#include "video/fingerprint.hpp"

#include "messages.hpp"
#include "paths.hpp"
#include "video/frame_files.hpp"

#include <opencv2/core.hpp>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <numeric>
#include <sys/stat.h>

namespace app {
namespace {

namespace fs = std::filesystem;

//! Records store its results, so it must never change, as std::hash may. It is no defence against forgery.
class Hash
{
public:
    void add(uint64_t word)
    {
        state_ = (state_ ^ word) * 0x9e3779b97f4a7c15;
        state_ ^= state_ >> 29;
    }

    void add(std::string_view bytes)
    {
        for (size_t i = 0; i < bytes.size(); i += 8)
        {
            uint64_t word = 0;
            std::memcpy(&word, &bytes[i], std::min<size_t>(8, bytes.size() - i));
            add(word);
        }
        add(bytes.size());
    }

    //! The letter keeps it from being compared as a number.
    std::string text() const { return cv::format("h%016llx", static_cast<unsigned long long>(state_)); }

private:
    uint64_t state_ = 1;
};

[[noreturn]] void refuse(const fs::path& file, const std::string& cause)
{
    throw std::runtime_error("cannot read " + quote(file.string()) + ": " + cause);
}

} // namespace

Fingerprint::Fingerprint(const Clip& clip)
{
    std::error_code error;
    const fs::file_status status = clip.input == STANDARD_INPUT ? fs::file_status(fs::file_type::fifo)
                                                                : fs::status(pathOf(clip.input), error);
    if (error)
        throw std::runtime_error(error.message());
    if (fs::is_directory(status))
        files_ = listFrames(clip);
    else if (fs::is_regular_file(status))
        files_ = {pathOf(clip.input)};
    else
        isPipe_ = true;
    for (const fs::path& file : files_)
    {
        sizes_.push_back(fs::file_size(file, error));
        if (error)
            refuse(file, error.message());
    }
}

std::string Fingerprint::bytes() const
{
    return std::to_string(std::accumulate(sizes_.begin(), sizes_.end(), uintmax_t{0}));
}

std::string Fingerprint::stamp() const
{
    Hash hash;
    for (size_t i = 0; i < files_.size(); i++)
    {
        hash.add(files_[i].filename().u8string());
        hash.add(sizes_[i]);
        hash.add(fs::last_write_time(files_[i]).time_since_epoch().count());
#ifdef __linux__
        // Unlike that time, this one is not carried over by `cp -p` or rsync.
        struct stat details = {};
        stat(files_[i].c_str(), &details);
        hash.add(details.st_ctim.tv_sec);
        hash.add(details.st_ctim.tv_nsec);
#endif
    }
    return hash.text();
}

std::string Fingerprint::digest() const
{
    constexpr uintmax_t blockSize = 1 << 16, mostBytes = 256 << 20;
    const uintmax_t blocksApart =
        std::accumulate(sizes_.begin(), sizes_.end(), uintmax_t{0}) / (mostBytes + 1) + 1;
    Hash hash;
    std::string block(blockSize, '\0');
    for (size_t i = 0; i < files_.size(); i++)
    {
        std::ifstream stream(files_[i], std::ios::binary);
        for (uintmax_t offset = 0; offset < sizes_[i]; offset += blocksApart * blockSize)
        {
            const auto length = static_cast<size_t>(std::min(blockSize, sizes_[i] - offset));
            if (!stream.seekg(static_cast<std::streamoff>(offset))
                     .read(block.data(), static_cast<std::streamsize>(length)))
                refuse(files_[i], stream.eof() ? "it is changing" : std::generic_category().message(errno));
            hash.add(std::string_view(block.data(), length));
        }
    }
    return hash.text();
}

} // namespace app
