// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_IO_BYTES_HPP
#define OPENCV_XFLOW_IO_BYTES_HPP

#include "opencv2/core.hpp"

#include <string_view>
#include <vector>

namespace cv::xflow::io {

using Bytes = std::vector<uchar>;
using ByteView = std::string_view;

enum class ByteOrder
{
    Little,
    Big
};

inline ByteOrder nativeOrder()
{
    const uint16_t one = 1;
    return *reinterpret_cast<const uchar*>(&one) ? ByteOrder::Little : ByteOrder::Big;
}

constexpr std::string_view WHITE_SPACE = " \t\r\n";

inline ByteView viewOf(const uchar* data, size_t size)
{
    return {reinterpret_cast<const char*>(data), size};
}

// The take functions remove what they return from the front of `bytes`, and throw if too little is there.

ByteView take(ByteView& bytes, size_t count);
//! `count` is at most 4.
uint32_t takeUnsigned(ByteView& bytes, size_t count, ByteOrder order);
//! Skips white space and reads a decimal number; `what` names it in the error.
int64 takeDecimal(ByteView& bytes, const char* what);
//! Removes any run of `characters`.
void skip(ByteView& bytes, std::string_view characters);

//! Refuses a size that is empty, or whose three-channel values would be too many to count in an int.
Size checkedSize(int64 width, int64 height);

//! Deflate cannot shrink data by more than this.
constexpr uint64 BEST_DEFLATE_RATIO = 1032;

//! checkedSize() for compressed data. It also refuses more pixels than `fileBytes` can have been made from.
Size checkedSize(int64 width, int64 height, size_t fileBytes, size_t leastBytesPerPixel);

//! "'a', 'b', 'c'", cut short if it grows long.
std::string quotedList(const std::vector<std::string>& names);

//! Copies `bytes`, which must be exactly that long, into a new matrix. The length is checked first.
Mat loadMatrix(ByteView bytes, Size size, int type, ByteOrder order);
//! Appends a continuous matrix, little-endian.
void appendMatrix(Bytes& bytes, const Mat& matrix);

} // namespace cv::xflow::io

#endif
