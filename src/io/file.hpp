// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_IO_FILE_HPP
#define OPENCV_XFLOW_IO_FILE_HPP

#include "io/bytes.hpp"

#include <filesystem>

namespace cv::xflow::io {

//! `name` is UTF-8.
std::filesystem::path pathOf(const String& name);

//! The cause that errno holds.
std::string lastError();

//! Throws cv::Exception with the cause alone; the caller adds the file's name.
Bytes readFile(const std::string& path);

} // namespace cv::xflow::io

#endif
