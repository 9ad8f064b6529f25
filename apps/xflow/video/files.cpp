// SPDX-License-Identifier: Apache-2.0
#include "video/files.hpp"

#include "messages.hpp"

#include <opencv2/imgcodecs.hpp>

#include <cerrno>

namespace app {

namespace fs = std::filesystem;

std::ofstream openStream(const PendingFile& file)
{
    const Uninterrupted guard;
    std::ofstream stream(pathOf(file.temporaryPath()), std::ios::binary);
    file.check(stream.good());
    return stream;
}

void writeWhole(const fs::path& path, std::string_view bytes)
{
    PendingFile file(path);
    file.write(bytes.data(), bytes.size());
    file.commit();
}

void writeWhole(const fs::path& path, const std::vector<uchar>& bytes)
{
    writeWhole(path, std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
}

void writePicture(const fs::path& path, const cv::Mat& picture)
{
    writeWhole(path, encodePicture(path.extension().string(), picture));
}

std::vector<uchar> encodePicture(const std::string& extension, const cv::Mat& picture)
{
    std::vector<uchar> bytes;
    if (!cv::imencode(extension, picture, bytes))
        throw std::runtime_error(
            cv::format("%s cannot hold a %dx%d picture", extension.c_str(), picture.cols, picture.rows));
    return bytes;
}

std::string readText(const fs::path& path)
{
    std::error_code ignored;
    const bool isFolder = fs::is_directory(path, ignored);
    std::ifstream stream(path, std::ios::binary);
    if (!stream || isFolder)
        throw std::runtime_error("cannot read " + quote(path.string()) + ": " +
                                 std::generic_category().message(isFolder ? EISDIR : errno));
    return {std::istreambuf_iterator<char>(stream), {}};
}

void makeFolder(const fs::path& path)
{
    std::error_code error;
    fs::create_directories(path, error);
    if (error)
        throw std::runtime_error("cannot make the folder " + quote(path.string()) + ": " + error.message());
}

bool isPresent(const fs::path& path)
{
    std::error_code ignored;
    return fs::exists(path, ignored);
}

} // namespace app
