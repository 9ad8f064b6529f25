// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_IO_FILE_HPP
#define OPENCV_XFLOW_IO_FILE_HPP

#include "io/bytes.hpp"

// These throw cv::Exception with the cause alone; the caller adds the file's name.

namespace cv::xflow::io {

Bytes readFile(const std::string& path);

//! Writes beside `path`, then renames. A link is followed, and an existing file's permissions are kept.
void replaceFile(const std::string& path, const Bytes& bytes);

} // namespace cv::xflow::io

#endif
