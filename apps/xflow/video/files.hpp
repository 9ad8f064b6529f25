// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_FILES_HPP
#define XFLOW_APP_VIDEO_FILES_HPP

#include "pending_file.hpp"

#include <filesystem>
#include <fstream>
#include <string_view>

namespace app {

// The file appears whole or not at all. Errors name it and the cause.

void writeWhole(const std::filesystem::path& path, std::string_view bytes);
void writeWhole(const std::filesystem::path& path, const std::vector<uchar>& bytes);
void writePicture(const std::filesystem::path& path, const cv::Mat& picture);

//! Opens the temporary file, for a result that is written bit by bit.
std::ofstream openStream(const PendingFile& file);

std::vector<uchar> encodePicture(const std::string& extension, const cv::Mat& picture);
std::string readText(const std::filesystem::path& path);
void makeFolder(const std::filesystem::path& path);
bool isPresent(const std::filesystem::path& path);

} // namespace app

#endif
