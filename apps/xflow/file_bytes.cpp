// SPDX-License-Identifier: Apache-2.0
#include "file_bytes.hpp"

#include <numeric>

namespace app {
namespace {

uint64_t appendByte(uint64_t value, char byte)
{
    return value << 8 | static_cast<unsigned char>(byte);
}

} // namespace

FileBytes::FileBytes(const std::filesystem::path& path)
{
    std::error_code error;
    const uintmax_t size = std::filesystem::file_size(path, error);
    if (!error)
        stream_.open(path, std::ios::binary);
    if (stream_.is_open())
        size_ = size;
}

std::string FileBytes::text(uint64_t offset, size_t length)
{
    std::string bytes(length, '\0');
    stream_.clear();
    if (offset < size_)
        stream_.seekg(static_cast<std::streamoff>(offset))
            .read(bytes.data(), static_cast<std::streamsize>(length));
    return bytes;
}

uint64_t FileBytes::bigEndian(uint64_t offset, size_t length)
{
    const std::string bytes = text(offset, length);
    return std::accumulate(bytes.begin(), bytes.end(), uint64_t{0}, appendByte);
}

uint64_t FileBytes::littleEndian(uint64_t offset, size_t length)
{
    const std::string bytes = text(offset, length);
    return std::accumulate(bytes.rbegin(), bytes.rend(), uint64_t{0}, appendByte);
}

} // namespace app
