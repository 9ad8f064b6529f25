// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "io/file.hpp"

#include "opencv2/xflow/pending_file.hpp"

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <random>

namespace cv::xflow {
namespace {

namespace fs = std::filesystem;

using io::lastError;
using io::pathOf;

void copyPermissions(const fs::path& from, const fs::path& to)
{
    std::error_code ignored;
    if (fs::exists(from, ignored))
        fs::permissions(to, fs::status(from, ignored).permissions(), ignored);
}

fs::path resolveLinks(const fs::path& path, std::error_code& error)
{
    std::error_code ignored;
    fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
    // That stops at a link to a file that does not exist yet.
    for (int links = 0; !error && fs::is_symlink(target, ignored); links++)
    {
        target = fs::weakly_canonical(target.parent_path() / fs::read_symlink(target, error), error);
        if (links == 40)
            error = std::make_error_code(std::errc::too_many_symbolic_link_levels);
    }
    return target;
}

} // namespace

fs::path io::pathOf(const String& name)
{
    try
    {
        return fs::u8path(name);
    }
    catch (const std::system_error&)
    {
        // Only Windows converts names. One that is not UTF-8 is in the system's code page there.
        return name;
    }
}

std::string io::lastError()
{
    return std::generic_category().message(errno);
}

io::Bytes io::readFile(const std::string& path)
{
    // Not every system gives an error for the size of a folder.
    std::error_code error = std::make_error_code(std::errc::is_a_directory), ignored;
    const auto size = fs::is_directory(pathOf(path), ignored) ? 0 : fs::file_size(pathOf(path), error);
    if (error)
        CV_Error(Error::StsError, error.message());
    std::ifstream stream(pathOf(path), std::ios::binary);
    Bytes bytes(stream ? size : 0);
    if (!stream ||
        stream.read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(size)).bad())
        CV_Error(Error::StsError, lastError());
    bytes.resize(stream.gcount());
    return bytes;
}

PendingFile::PendingFile(const String& path, Naming naming)
    : name(path), keepsPermissions(naming == UNIQUE_NAME)
{
    fs::path place = pathOf(path);
    String hidden = "." + place.filename().u8string() + ".part";
    if (naming == UNIQUE_NAME)
    {
        std::error_code error, ignored;
        const fs::file_status old = fs::status(place, ignored);
        if (fs::exists(old) && !fs::is_regular_file(old))
            fail(fs::is_directory(old) ? "it is a folder, not a regular file" : "it is not a regular file");
        place = resolveLinks(place, error);
        if (error)
            fail(error.message());
        // Renaming would get round write protection.
        if (fs::exists(old) && !std::ofstream(place, std::ios::app))
            fail(lastError());
        std::random_device random;
        hidden = format(".xflow-%08x%08x.tmp", random(), random());
    }
    target = place.u8string();
    temporary = (place.parent_path() / pathOf(hidden)).u8string();
}

PendingFile::~PendingFile()
{
    std::error_code ignored;
    if (!temporary.empty())
        fs::remove(pathOf(temporary), ignored);
}

void PendingFile::write(const void* bytes, size_t size)
{
    std::ofstream stream(pathOf(temporary), std::ios::binary);
    if (!stream)
        fail(lastError());
    if (keepsPermissions)
        copyPermissions(pathOf(target), pathOf(temporary));
    stream.write(static_cast<const char*>(bytes), static_cast<std::streamsize>(size));
    // A full disk may show only on closing.
    stream.close();
    if (!stream)
        fail(lastError());
}

void PendingFile::commit()
{
    // The caller may have written the file itself.
    if (keepsPermissions)
        copyPermissions(pathOf(target), pathOf(temporary));
    std::error_code error;
    fs::rename(pathOf(temporary), pathOf(target), error);
    if (error)
        fail(error.message());
    temporary.clear();
}

void PendingFile::fail(const String& cause) const
{
    CV_Error(Error::StsError, "cannot write '" + name + "': " + cause);
}

} // namespace cv::xflow
