// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_FILES_HPP
#define XFLOW_APP_VIDEO_FILES_HPP

#include <opencv2/xflow/pending_file.hpp>

#include <filesystem>
#include <fstream>
#include <string_view>

// Unlike Outputs, these use fixed temporary names: a rerun then overwrites what a killed run left.

namespace app {

class PendingFile : public cv::xflow::PendingFile
{
public:
    explicit PendingFile(const std::filesystem::path& path)
        : cv::xflow::PendingFile(path.string(), FIXED_NAME)
    {}

    //! fail() with errno's cause, unless `succeeded`.
    void check(bool succeeded) const;
};

// The file appears whole or not at all. Errors name it and the cause.

void writeWhole(const std::filesystem::path& path, std::string_view bytes);
void writeWhole(const std::filesystem::path& path, const std::vector<uchar>& bytes);
void writePicture(const std::filesystem::path& path, const cv::Mat& picture);

std::vector<uchar> encodePicture(const std::string& extension, const cv::Mat& picture);
std::string readText(const std::filesystem::path& path);
void makeFolder(const std::filesystem::path& path);
bool isPresent(const std::filesystem::path& path);

} // namespace app

#endif
