// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "io/file.hpp"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <random>

namespace cv::xflow::io {
namespace {

namespace fs = std::filesystem;

struct Closer
{
    void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Closer>;

std::error_code lastError()
{
    return {errno, std::generic_category()};
}

void check(const std::error_code& error)
{
    if (error)
        CV_Error(Error::StsError, error.message());
}

File openFile(const fs::path& path, const char* mode)
{
    File file(std::fopen(path.string().c_str(), mode));
    if (!file)
        CV_Error(Error::StsError, lastError().message());
    return file;
}

//! A full disk may show only on closing.
std::error_code writeAndClose(File file, const Bytes& bytes)
{
    if (std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
        std::fclose(file.release()) != 0)
        return lastError();
    return {};
}

} // namespace

Bytes readFile(const std::string& path)
{
    std::error_code error;
    const auto size = fs::file_size(path, error);
    check(error);
    const File file = openFile(path, "rb");
    Bytes bytes(size);
    if (!bytes.empty())
        bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file.get()));
    if (std::ferror(file.get()))
        check(lastError());
    return bytes;
}

void replaceFile(const std::string& path, const Bytes& bytes)
{
    std::error_code error, ignored;
    const fs::path target = fs::weakly_canonical(path, error);
    check(error);
    const fs::file_status old = fs::status(target, ignored);
    if (fs::exists(old))
    {
        if (!fs::is_regular_file(old))
            CV_Error(Error::StsError, "it exists and is not a regular file");
        openFile(target, "ab"); // Renaming would get round write protection.
    }

    std::random_device random;
    const fs::path temporary = target.parent_path() / format(".xflow-%08x%08x.tmp", random(), random());
    error = writeAndClose(openFile(temporary, "wbx"), bytes);
    if (fs::exists(old))
        fs::permissions(temporary, old.permissions(), ignored);
    if (!error)
        fs::rename(temporary, target, error);
    if (error)
        fs::remove(temporary, ignored);
    check(error);
}

} // namespace cv::xflow::io
