// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_FILE_BYTES_HPP
#define XFLOW_APP_FILE_BYTES_HPP

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

namespace app {

//! Reads the fields of a file's headers. Bytes past the end are zeros, and a pipe is empty and left unread.
class FileBytes
{
public:
    explicit FileBytes(const std::filesystem::path& path);

    uint64_t size() const { return size_; }
    std::string text(uint64_t offset, size_t length);
    uint64_t bigEndian(uint64_t offset, size_t length);
    uint64_t littleEndian(uint64_t offset, size_t length);

private:
    std::ifstream stream_;
    uint64_t size_ = 0;
};

} // namespace app

#endif
