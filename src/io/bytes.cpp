// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "io/bytes.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

namespace cv::xflow::io {
namespace {

//! Converts between the host's order and `order`, in either direction.
void reorder(uchar* data, size_t size, size_t valueSize, ByteOrder order)
{
    if (order != nativeOrder())
        for (size_t i = 0; i < size; i += valueSize)
            std::reverse(data + i, data + i + valueSize);
}

} // namespace

ByteView take(ByteView& bytes, size_t count)
{
    if (bytes.size() < count)
        CV_Error(Error::StsParseError, "the file is truncated within its header");
    const ByteView front = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return front;
}

uint32_t takeUnsigned(ByteView& bytes, size_t count, ByteOrder order)
{
    const ByteView digits = take(bytes, count);
    uint32_t value = 0;
    for (size_t i = 0; i < count; i++)
        value = value << 8 | static_cast<uchar>(digits[order == ByteOrder::Big ? i : count - 1 - i]);
    return value;
}

int64 takeDecimal(ByteView& bytes, const char* what)
{
    skip(bytes, WHITE_SPACE);
    int64 value = 0;
    const auto [end, error] = std::from_chars(bytes.data(), bytes.data() + bytes.size(), value);
    if (error != std::errc())
        CV_Error_(Error::StsParseError, ("the header has no valid %s", what));
    bytes.remove_prefix(end - bytes.data());
    return value;
}

void skip(ByteView& bytes, std::string_view characters)
{
    bytes.remove_prefix(std::min(bytes.find_first_not_of(characters), bytes.size()));
}

Size checkedSize(int64 width, int64 height)
{
    constexpr int maxPixels = INT_MAX / 3;
    if (width < 1 || height < 1 || width > maxPixels / height)
        CV_Error_(Error::StsParseError,
                  ("the size is %lldx%lld, but a flow file holds 1 to %d pixels",
                   static_cast<long long>(width), static_cast<long long>(height), maxPixels));
    return {static_cast<int>(width), static_cast<int>(height)};
}

Size checkedSize(int64 width, int64 height, size_t fileBytes, size_t leastBytesPerPixel)
{
    const Size size = checkedSize(width, height);
    if (static_cast<uint64>(size.area()) * leastBytesPerPixel > BEST_DEFLATE_RATIO * fileBytes)
        CV_Error_(Error::StsParseError,
                  ("the file is too short to hold %dx%d pixels", size.width, size.height));
    return size;
}

std::string quotedList(const std::vector<std::string>& names)
{
    constexpr size_t longest = 200;
    std::string list;
    for (const std::string& name : names)
        list.append(list.empty() ? "'" : ", '").append(name).append("'");
    // The names come from a file, and a message must be one line of valid text.
    std::replace_if(
        list.begin(), list.end(), [](uchar letter) { return letter < ' ' || letter > '~'; }, '?');
    return list.size() > longest ? list.substr(0, longest) + "..." : list;
}

Mat loadMatrix(ByteView bytes, Size size, int type, ByteOrder order)
{
    const uint64 needed = static_cast<uint64>(size.width) * size.height * CV_ELEM_SIZE(type);
    if (bytes.size() != needed)
        CV_Error_(Error::StsParseError,
                  ("the file is %s: its header promises %llu bytes of data, and %zu follow",
                   bytes.size() < needed ? "truncated" : "too long", static_cast<unsigned long long>(needed),
                   bytes.size()));
    Mat matrix(size, type);
    std::memcpy(matrix.data, bytes.data(), bytes.size());
    reorder(matrix.data, bytes.size(), matrix.elemSize1(), order);
    return matrix;
}

void appendMatrix(Bytes& bytes, const Mat& matrix)
{
    CV_Assert(matrix.isContinuous());
    const size_t start = bytes.size(), size = matrix.total() * matrix.elemSize();
    bytes.insert(bytes.end(), matrix.data, matrix.data + size);
    reorder(bytes.data() + start, size, matrix.elemSize1(), ByteOrder::Little);
}

} // namespace cv::xflow::io
