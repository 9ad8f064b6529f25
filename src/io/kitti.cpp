// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "io/formats.hpp"
#include "opencv2/imgcodecs.hpp"

#include <cmath>
#include <limits>

namespace cv::xflow::io {
namespace {

constexpr float STEPS_PER_PIXEL = 64;
constexpr int ZERO = 32768;
static_assert(KITTI_MAX_COMPONENT == ZERO / STEPS_PER_PIXEL);
constexpr ByteView SIGNATURE = "\x89PNG\r\n\x1a\n";

/** The file without its optional chunks, none of which bears on flow.

libpng allocates whatever length a chunk claims, and inflates text and colour profiles.
*/
Bytes criticalChunks(ByteView bytes)
{
    if (take(bytes, SIGNATURE.size()) != SIGNATURE)
        CV_Error(Error::StsParseError, "not a PNG file");
    Bytes kept(SIGNATURE.begin(), SIGNATURE.end());
    kept.reserve(kept.size() + bytes.size());
    for (ByteView name; name != "IEND";)
    {
        constexpr uint64 framing = 12; // The length, the name and a checksum.
        ByteView front = bytes;
        const uint64 length = framing + (bytes.size() < framing ? 0 : takeUnsigned(front, 4, ByteOrder::Big));
        if (length > bytes.size())
            CV_Error(Error::StsParseError, "the file is truncated");
        const ByteView chunk = take(bytes, static_cast<size_t>(length));
        name = chunk.substr(4, 4);
        if (name[0] < 'a' || name[0] > 'z')
            kept.insert(kept.end(), chunk.begin(), chunk.end());
    }
    return kept;
}

//! imdecode allocates whatever a header asks for, and keeps the cause of a failure to itself.
void checkHeader(ByteView bytes)
{
    if (take(bytes, SIGNATURE.size() + 8).substr(SIGNATURE.size() + 4) != "IHDR")
        CV_Error(Error::StsParseError, "not a PNG file");
    const uint32_t width = takeUnsigned(bytes, 4, ByteOrder::Big);
    const uint32_t height = takeUnsigned(bytes, 4, ByteOrder::Big);
    const uint32_t bitDepth = takeUnsigned(bytes, 1, ByteOrder::Big);
    const uint32_t colorType = takeUnsigned(bytes, 1, ByteOrder::Big);

    constexpr uint32_t rgb = 2, rgba = 6;
    if (bitDepth != 16 || (colorType != rgb && colorType != rgba))
        CV_Error(Error::StsParseError, "this is a picture, not KITTI flow, which is a 16-bit RGB PNG");

    constexpr uint64 bestDeflateRatio = 1032;
    const Size size = checkedSize(width, height);
    if (static_cast<uint64>(size.area()) * sizeof(Vec3w) > bestDeflateRatio * bytes.size())
        CV_Error_(Error::StsParseError,
                  ("the file is too short to hold %dx%d pixels", size.width, size.height));
}

ushort quantize(float component)
{
    return saturate_cast<ushort>(cvRound(component * STEPS_PER_PIXEL) + ZERO);
}

float restore(ushort code)
{
    return static_cast<float>(code - ZERO) / STEPS_PER_PIXEL;
}

} // namespace

Mat decodeKitti(ByteView bytes, int /*channels*/)
{
    const Bytes png = criticalChunks(bytes);
    checkHeader(viewOf(png.data(), png.size()));
    if (png.size() > INT_MAX)
        CV_Error(Error::StsParseError, "a PNG file may be at most 2 GiB long");
    const Mat image = imdecode(png, IMREAD_COLOR | IMREAD_ANYDEPTH);
    if (image.empty() || image.type() != CV_16UC3)
        CV_Error(Error::StsParseError, "the PNG data is damaged");

    Mat_<Vec2f> flow(image.size());
    flow.forEach([&](Vec2f& vector, const int* position) {
        const Vec3w& bgr = image.at<Vec3w>(position[0], position[1]);
        vector = bgr[0] ? Vec2f(restore(bgr[2]), restore(bgr[1]))
                        : Vec2f::all(std::numeric_limits<float>::quiet_NaN());
    });
    return flow;
}

Bytes encodeKitti(const Mat& flow)
{
    Mat_<Vec3w> image(flow.size());
    for (int y = 0; y < flow.rows; y++)
        for (int x = 0; x < flow.cols; x++)
        {
            const Vec2f& vector = flow.at<Vec2f>(y, x);
            const float u = vector[0], v = vector[1];
            if (std::abs(u) > KITTI_MAX_COMPONENT || std::abs(v) > KITTI_MAX_COMPONENT)
                CV_Error_(
                    Error::StsOutOfRange,
                    ("the vector at (%d, %d) is (%g, %g), but KITTI's PNG holds at most %g px each way; "
                     "use .flo, .pfm or .npy",
                     x, y, u, v, KITTI_MAX_COMPONENT));
            image(y, x) = std::isnan(u) ? Vec3w() : Vec3w(1, quantize(v), quantize(u));
        }

    Bytes bytes;
    if (!imencode(".png", image, bytes))
        CV_Error(Error::StsError, "the PNG encoder failed");
    return bytes;
}

} // namespace cv::xflow::io
