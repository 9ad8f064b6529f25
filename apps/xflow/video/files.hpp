// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_FILES_HPP
#define XFLOW_APP_VIDEO_FILES_HPP

#include <opencv2/core.hpp>

#include <filesystem>
#include <fstream>
#include <string_view>

// Unlike Outputs, these use fixed temporary names: a rerun then overwrites what a killed run left.

namespace app {

//! A file that has a hidden name until commit(). Destruction removes it otherwise.
class PendingFile
{
public:
    explicit PendingFile(const std::filesystem::path& target);
    ~PendingFile();
    PendingFile(const PendingFile&) = delete;
    PendingFile& operator=(const PendingFile&) = delete;

    const std::filesystem::path& temporary() const { return temporary_; }
    void commit();

    //! Throws with the final name and the cause.
    [[noreturn]] void fail(const std::string& cause) const;
    //! fail() with errno's cause, unless `succeeded`.
    void check(bool succeeded) const;

private:
    std::filesystem::path target_, temporary_;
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
