// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_IO_FILE_HPP
#define OPENCV_XFLOW_IO_FILE_HPP

#include "io/bytes.hpp"

namespace cv::xflow::io {

//! Throws cv::Exception with the cause alone; the caller adds the file's name.
Bytes readFile(const std::string& path);

} // namespace cv::xflow::io

#endif
