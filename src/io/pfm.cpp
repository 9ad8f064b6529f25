// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "io/formats.hpp"

#include <algorithm>
#include <locale>
#include <sstream>

// imgcodecs reads PFM too, but it takes only one spelling of the header, swaps the channels and divides by
// the scale, which no flow tool does.

namespace cv::xflow::io {
namespace {

bool isBlank(ByteView bytes)
{
    return bytes.find_first_not_of(WHITE_SPACE) == ByteView::npos;
}

//! The scale's sign gives the byte order.
ByteOrder takeScale(ByteView& bytes)
{
    skip(bytes, WHITE_SPACE);
    std::istringstream word(std::string(take(bytes, bytes.find_first_of(WHITE_SPACE))));
    word.imbue(std::locale::classic());
    double scale = 0;
    if (!(word >> scale) || !word.eof() || scale == 0)
        CV_Error(Error::StsParseError, "the header has no valid scale");
    return scale < 0 ? ByteOrder::Little : ByteOrder::Big;
}

//! Drops white space around the data. A float may start with a byte that looks like it, so the length
//! decides.
ByteView trimToLength(ByteView bytes, uint64 length)
{
    char previous = take(bytes, 1)[0];
    while (previous != '\n' && bytes.size() > length && isBlank(bytes.substr(0, 1)))
        previous = take(bytes, 1)[0];
    if (bytes.size() <= length)
        return bytes;

    const size_t extra = bytes.size() - length;
    if (isBlank(bytes.substr(length)))
        bytes.remove_suffix(extra);
    else if (isBlank(bytes.substr(0, extra)))
        bytes.remove_prefix(extra);
    return bytes;
}

//! Turns the rows over, and adds zero channels up to this number.
Mat flipWithChannels(const Mat& source, int channels)
{
    const int sameOrder[] = {0, 0, 1, 1, 2, 2};
    Mat result(source.size(), CV_32FC(channels), Scalar());
    mixChannels(&source, 1, &result, 1, sameOrder, source.channels());
    flip(result, result, 0);
    return result;
}

} // namespace

Mat decodePfm(ByteView bytes, Reading& reading)
{
    const ByteView signature = take(bytes, 2);
    if (signature != "PF" && signature != "Pf")
        CV_Error(Error::StsParseError, "not a PFM file: it does not start with PF or Pf");
    const int stored = signature == "PF" ? 3 : 1;
    if (stored == 1 && reading.channels == 3)
        CV_Error(Error::StsParseError, "the file has 1 channel, but scene flow has 3");

    const int64 width = takeDecimal(bytes, "width");
    const int64 height = takeDecimal(bytes, "height");
    const Size size = checkedSize(width, height);
    const ByteOrder order = takeScale(bytes);
    const ByteView data = trimToLength(bytes, static_cast<uint64>(size.area()) * stored * sizeof(float));
    return flipWithChannels(loadMatrix(data, size, CV_32FC(stored), order),
                            std::max(stored, reading.channels));
}

Bytes encodePfm(const Mat& flow)
{
    const std::string header =
        format("%s\n%d %d\n-1.0\n", flow.channels() == 1 ? "Pf" : "PF", flow.cols, flow.rows);
    Bytes bytes(header.begin(), header.end());
    appendMatrix(bytes, flipWithChannels(flow, flow.channels() == 1 ? 1 : 3));
    return bytes;
}

} // namespace cv::xflow::io
