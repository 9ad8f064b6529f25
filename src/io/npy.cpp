// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "io/formats.hpp"

#include <algorithm>

namespace cv::xflow::io {
namespace {

constexpr ByteView SIGNATURE = "\x93NUMPY";

struct Header
{
    int depth = CV_32F;
    ByteOrder order = ByteOrder::Little;
    bool fortranOrder = false;
    bool isInt64 = false; //!< OpenCV has no such depth, so it is loaded as CV_64F, which is as wide.
    std::vector<int64> shape;
};

//! The text that follows `key:` in a Python dictionary, to the dictionary's end.
ByteView valueOf(ByteView dictionary, const char* key)
{
    const size_t colon = dictionary.find(':', dictionary.find(key));
    if (colon == ByteView::npos)
        CV_Error_(Error::StsParseError, ("the header has no '%s'", key));
    dictionary.remove_prefix(colon + 1);
    skip(dictionary, WHITE_SPACE);
    return dictionary;
}

void parseElementType(ByteView text, bool takesIntegers, Header& header)
{
    skip(text, "'\"");
    const ByteView name = text.substr(0, text.find_first_of("'\""));
    const std::pair<const char*, int> types[] = {{"f2", CV_16F}, {"f4", CV_32F}, {"f8", CV_64F},
                                                 {"u2", CV_16U}, {"i2", CV_16S}, {"i4", CV_32S},
                                                 {"u4", CV_32S}, {"i8", CV_64F}};
    for (const char order : {'<', '>'})
        for (const auto& [code, depth] : types)
            if (name == format("%c%s", order, code) && (takesIntegers || code[0] == 'f'))
            {
                header.depth = depth;
                header.isInt64 = depth == CV_64F && code[0] == 'i';
                header.order = order == '<' ? ByteOrder::Little : ByteOrder::Big;
                return;
            }
    CV_Error_(Error::StsParseError, ("the array's type is %s, but must be %sfloat16, float32 or float64",
                                     quotedList({std::string(name.substr(0, 8))}).c_str(),
                                     takesIntegers ? "of integers with 16 bits or more, " : ""));
}

bool parseBool(ByteView text)
{
    const bool value = text.substr(0, 4) == "True";
    if (!value && text.substr(0, 5) != "False")
        CV_Error(Error::StsParseError, "the header has no valid 'fortran_order'");
    return value;
}

std::vector<int64> parseShape(ByteView text)
{
    constexpr size_t maxDimensions = 64; // NumPy's own limit.
    std::vector<int64> shape;
    skip(text, "( ");
    while (text.substr(0, 1) != ")")
    {
        if (shape.size() == maxDimensions)
            CV_Error(Error::StsParseError, "the header has no valid 'shape'");
        shape.push_back(takeDecimal(text, "'shape'"));
        skip(text, "L, "); // Python 2 ends long integers with L.
    }
    return shape;
}

Header takeHeader(ByteView& bytes, bool takesIntegers)
{
    if (take(bytes, SIGNATURE.size()) != SIGNATURE)
        CV_Error(Error::StsParseError, "not a NumPy .npy file");
    const int version = static_cast<uchar>(take(bytes, 2)[0]);
    if (version < 1 || version > 3)
        CV_Error_(Error::StsParseError, ("the .npy version is %d, but must be 1, 2 or 3", version));
    const size_t length = takeUnsigned(bytes, version == 1 ? 2 : 4, ByteOrder::Little);
    const ByteView dictionary = take(bytes, length);

    Header header;
    parseElementType(valueOf(dictionary, "descr"), takesIntegers, header);
    header.fortranOrder = parseBool(valueOf(dictionary, "fortran_order"));
    header.shape = parseShape(valueOf(dictionary, "shape"));
    return header;
}

std::string joined(const std::vector<int64>& shape)
{
    std::string sides;
    for (const int64 side : shape)
        sides += (sides.empty() ? "" : ", ") + std::to_string(side);
    return sides;
}

[[noreturn]] void refuseShape(const std::vector<int64>& shape, int channels)
{
    if (channels == 1)
        CV_Error_(Error::StsParseError,
                  ("the array's shape is (%s), but a depth map is (H, W)", joined(shape).c_str()));
    CV_Error_(Error::StsParseError,
              ("the array's shape is (%s), but %s flow is (H, W, %d) or (%d, H, W)", joined(shape).c_str(),
               channels == 2 ? "optical" : "scene", channels, channels));
}

//! CV_32S from 64-bit integers.
Mat narrowed(const Mat& wide)
{
    Mat result(wide.size(), CV_32SC(wide.channels()));
    const int64* first = wide.ptr<int64>();
    std::transform(first, first + wide.total() * wide.channels(), result.ptr<int>(),
                   [](int64 value) { return static_cast<int>(std::clamp<int64>(value, INT_MIN, INT_MAX)); });
    return result;
}

//! `planes` holds the channels one below the other.
Mat interleave(const Mat& planes, int channels)
{
    const int height = planes.rows / channels;
    std::vector<Mat> parts(channels);
    for (int c = 0; c < channels; c++)
        parts[c] = planes.rowRange(c * height, (c + 1) * height);
    Mat field;
    merge(parts, field);
    return field;
}

} // namespace

Mat decodeNpy(ByteView bytes, Reading& reading)
{
    const bool isDepth = reading.channels == 1;
    const Header header = takeHeader(bytes, isDepth);
    std::vector<int64> shape = header.shape;
    if (shape.size() == 4 && shape[0] == 1) // A network's batch of one.
        shape.erase(shape.begin());
    if (isDepth && shape.size() == 2)
        shape.push_back(1);
    const int channels = isDepth && shape.size() == 3 && shape[2] == 3 ? 3 : reading.channels;
    if (shape.size() != 3 || (shape[0] != channels && shape[2] != channels))
        refuseShape(header.shape, channels);

    // Fortran order is C order with the axes reversed.
    const bool channelsLast = shape[2] == channels;
    const bool planar = channelsLast == header.fortranOrder;
    Size size = channelsLast ? checkedSize(shape[1], shape[0]) : checkedSize(shape[2], shape[1]);
    if (header.fortranOrder)
        std::swap(size.width, size.height);

    Mat field = planar
                    ? loadMatrix(bytes, Size(size.width, size.height * channels), header.depth, header.order)
                    : loadMatrix(bytes, size, CV_MAKETYPE(header.depth, channels), header.order);
    if (header.isInt64)
        field = narrowed(field);
    else if (header.depth == CV_16F || header.depth == CV_64F)
        field.convertTo(field, CV_32F);
    if (planar)
        field = interleave(field, channels);
    return header.fortranOrder ? Mat(field.t()) : field;
}

Bytes npyHeader(int depth, const std::vector<int64>& shape)
{
    // NumPy aligns the data to 64 bytes, and every shape fits in twice that.
    constexpr size_t dataOffset = 128;
    constexpr uchar headerLength = dataOffset - SIGNATURE.size() - 4;
    std::string header(SIGNATURE);
    header += {1, 0, headerLength, 0}; // Version 1.0, then the length as 16 bits.
    const char* const type = depth == CV_8U ? "|u1" : depth == CV_16F ? "<f2" : "<f4";
    header += format("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", type, joined(shape).c_str());
    header.resize(dataOffset, ' ');
    header.back() = '\n';
    return {header.begin(), header.end()};
}

Bytes encodeNpy(const Mat& flow)
{
    std::vector<int64> shape = {flow.rows, flow.cols, flow.channels()};
    if (flow.channels() == 1)
        shape.pop_back();
    Bytes bytes = npyHeader(flow.depth(), shape);
    appendMatrix(bytes, flow);
    return bytes;
}

} // namespace cv::xflow::io
