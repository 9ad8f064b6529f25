// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "io/formats.hpp"

namespace cv::xflow::io {
namespace {

constexpr ByteView SIGNATURE = "PIEH";
constexpr double UNKNOWN = 1e10;

} // namespace

Mat decodeFlo(ByteView bytes, Reading& /*reading*/)
{
    if (take(bytes, SIGNATURE.size()) != SIGNATURE)
        CV_Error(Error::StsParseError, "not a .flo file: it does not start with PIEH");
    const auto width = static_cast<int32_t>(takeUnsigned(bytes, 4, ByteOrder::Little));
    const auto height = static_cast<int32_t>(takeUnsigned(bytes, 4, ByteOrder::Little));
    return loadMatrix(bytes, checkedSize(width, height), CV_32FC2, ByteOrder::Little);
}

Bytes encodeFlo(const Mat& flow)
{
    Bytes bytes(SIGNATURE.begin(), SIGNATURE.end());
    appendMatrix(bytes, Mat(Vec2i(flow.cols, flow.rows)));
    bytes.reserve(bytes.size() + flow.total() * flow.elemSize());
    Mat marked;
    for (int y = 0; y < flow.rows; y++)
    {
        flow.row(y).copyTo(marked);
        patchNaNs(marked, UNKNOWN);
        appendMatrix(bytes, marked);
    }
    return bytes;
}

} // namespace cv::xflow::io
