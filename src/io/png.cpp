// SPDX-License-Identifier: Apache-2.0
// Flow in 16-bit PNG files. Four data sets use them, each with an encoding of its own.
#include "precomp.hpp"

#include "io/formats.hpp"
#include "opencv2/imgcodecs.hpp"

#include <cmath>
#include <set>

namespace cv::xflow::io {
namespace {

constexpr float STEPS_PER_PIXEL = 64, DSEC_STEPS_PER_PIXEL = 128;
constexpr int ZERO = 32768;
static_assert(KITTI_MAX_COMPONENT == ZERO / STEPS_PER_PIXEL);
//! In TartanAir's red channel, this marks a vector that did not fit. Lower values mark occlusions.
constexpr ushort TARTANAIR_CLIPPED = 200;
constexpr int BLUE = 0, GREEN = 1, RED = 2;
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

    checkedSize(width, height, bytes.size(), sizeof(Vec3w));
}

ushort quantize(float component)
{
    return saturate_cast<ushort>(cvRound(component * STEPS_PER_PIXEL) + ZERO);
}

Mat3w decodeImage(ByteView bytes)
{
    const Bytes png = criticalChunks(bytes);
    checkHeader(viewOf(png.data(), png.size()));
    if (png.size() > INT_MAX)
        CV_Error(Error::StsParseError, "a PNG file may be at most 2 GiB long");
    Mat image = imdecode(png, IMREAD_COLOR | IMREAD_ANYDEPTH);
    if (image.empty() || image.type() != CV_16UC3)
        CV_Error(Error::StsParseError, "the PNG data is damaged");
    return image;
}

//! The signs of a file's kind.
struct Survey
{
    bool isBlueVaried = false, hasFullBlue = false;
    ushort mostBlue = 0, mostRed = 0;

    explicit Survey(const Mat3w& image)
    {
        constexpr size_t mostValuesInMask = 8;
        std::set<ushort> blues;
        for (const Vec3w& pixel : image)
        {
            if (blues.size() <= mostValuesInMask)
                blues.insert(pixel[BLUE]);
            mostBlue = std::max(mostBlue, pixel[BLUE]);
            mostRed = std::max(mostRed, pixel[RED]);
        }
        isBlueVaried = blues.size() > mostValuesInMask;
        hasFullBlue = mostBlue == USHRT_MAX;
    }

    bool isRedMask() const { return mostRed <= UCHAR_MAX; }
    //! An even flow has few values of blue, but TartanAir's mask still shows in red.
    bool isBlueMask() const
    {
        return !isBlueVaried && (!isRedMask() || mostBlue <= UCHAR_MAX || hasFullBlue);
    }
};

//! Refuses a file that cannot be of the kind that it is read as, and warns of one that may not be.
void checkKind(const Mat3w& image, Reading& reading)
{
    if (reading.pngKind == FLOW_PNG_KITTI)
        return;
    const Survey survey(image);
    constexpr const char* advice = "state its kind with --png-kind (pngKind in C++, png_kind in Python)";
    if (reading.pngKind == FLOW_PNG_TARTANAIR)
    {
        if (!survey.isRedMask())
            CV_Error_(Error::StsParseError,
                      ("its red channel is no mask, so it cannot be TartanAir's flow; %s", advice));
    }
    else if (!survey.isBlueMask())
        CV_Error_(Error::StsParseError,
                  ("its blue channel is no mask of valid pixels, so it cannot be flow in KITTI's layout, but "
                   "may be of the kind tartanair; %s",
                   advice));
    else if (reading.pngKind == FLOW_PNG_UNSTATED && survey.hasFullBlue)
        reading.warning = format(
            "marks valid pixels with 65535, as the kind vkitti does, but is read as kitti; %s", advice);
}

//! `decode` gives the vector of a pixel, and `isValid` says whether it has one.
template <typename IsValid, typename Decode>
Mat2f toFlow(const Mat3w& image, const IsValid& isValid, const Decode& decode)
{
    Mat2f flow(image.size());
    flow.forEach([&](Vec2f& vector, const int* position) {
        const Vec3w& pixel = image(position[0], position[1]);
        vector = isValid(pixel) ? decode(pixel) : Vec2f::all(NAN);
    });
    return flow;
}

Vec2f restore(ushort u, ushort v, float stepsPerPixel)
{
    return {static_cast<float>(u - ZERO) / stepsPerPixel, static_cast<float>(v - ZERO) / stepsPerPixel};
}

} // namespace

Mat decodePng(ByteView bytes, Reading& reading)
{
    const Mat3w image = decodeImage(bytes);
    checkKind(image, reading);
    if (reading.pngKind == FLOW_PNG_TARTANAIR)
        return toFlow(
            image, [](const Vec3w& pixel) { return pixel[RED] < TARTANAIR_CLIPPED; },
            [](const Vec3w& pixel) { return restore(pixel[BLUE], pixel[GREEN], STEPS_PER_PIXEL); });

    const auto hasBlue = [](const Vec3w& pixel) { return pixel[BLUE] != 0; };
    if (reading.pngKind == FLOW_PNG_VKITTI)
        return toFlow(image, hasBlue, [&](const Vec3w& pixel) -> Vec2f {
            return Vec2d((2.0 * pixel[RED] / USHRT_MAX - 1) * (image.cols - 1),
                         (2.0 * pixel[GREEN] / USHRT_MAX - 1) * (image.rows - 1));
        });
    const float steps = reading.pngKind == FLOW_PNG_DSEC ? DSEC_STEPS_PER_PIXEL : STEPS_PER_PIXEL;
    return toFlow(image, hasBlue,
                  [&](const Vec3w& pixel) { return restore(pixel[RED], pixel[GREEN], steps); });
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
