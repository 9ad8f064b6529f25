// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "backend/transfer.hpp"
#include "io/file.hpp"
#include "io/formats.hpp"
#include "opencv2/core/utils/logger.hpp"
#include "opencv2/xflow/pending_file.hpp"
#include "opencv2/xflow/flow_io.hpp"
#include "tools/flow_field.hpp"

#include <algorithm>
#include <limits>

namespace cv::xflow {
namespace {

struct Format
{
    const char* extension;
    bool holdsAnyChannels, holdsHalves;
    Mat (*decode)(io::ByteView bytes, io::Reading& reading);
    io::Bytes (*encode)(const Mat& flow); //!< Null for a format that is only read.
    const char* missingLibrary = nullptr; //!< Named if this build lacks it.
};

constexpr Format FORMATS[] = {
    {".flo", false, false, io::decodeFlo, io::encodeFlo},
    {".png", false, false, io::decodePng, io::encodeKitti},
    {".pfm", true, false, io::decodePfm, io::encodePfm},
    {".npy", true, true, io::decodeNpy, io::encodeNpy},
#ifdef XFLOW_HAVE_HDF5
    {".flo5", false, false, io::decodeFlo5, io::encodeFlo5},
#else
    {".flo5", false, false, nullptr, nullptr, "HDF5"},
#endif
#ifdef XFLOW_HAVE_OPENEXR
    {".exr", true, false, io::decodeExr, io::encodeExr},
#else
    {".exr", true, false, nullptr, nullptr, "OpenEXR"},
#endif
#ifdef XFLOW_HAVE_ZIP
    {".npz", true, false, io::decodeNpz, nullptr},
#else
    {".npz", true, false, nullptr, nullptr, "libzip"},
#endif
};

//! `name` is a path or an extension.
String extensionOf(const String& name)
{
    const String leaf = name.substr(name.rfind('/') + 1);
    const size_t dot = leaf.rfind('.');
    return toLowerCase(dot == String::npos ? leaf : leaf.substr(dot));
}

const Format* findFormat(const String& extension, int channels)
{
    for (const Format& candidate : FORMATS)
        if (extension == candidate.extension && (channels == 2 || candidate.holdsAnyChannels))
            return &candidate;
    return nullptr;
}

const Format& formatOf(const String& name, int channels)
{
    const String extension = extensionOf(name);
    const Format* found = findFormat(extension, channels);
    if (!found)
        CV_Error_(Error::StsBadArg,
                  ("the extension is '%s', but that of a %s", extension.c_str(),
                   channels == 2 ? "flow file must be .flo, .png, .pfm or .npy, or else .flo5, .exr or .npz"
                   : channels == 3
                       ? "scene flow file must be .pfm or .npy, or else .exr or .npz"
                       : "file with a number for each pixel must be .pfm or .npy, or else .exr or "
                         ".npz; for an image, use imread or imwrite"));
    if (found->missingLibrary)
        CV_Error_(Error::StsBadArg, ("%s files need the library %s, and this xflow was built without it",
                                     found->extension, found->missingLibrary));
    return *found;
}

io::Bytes encodeAs(const Format& fileFormat, const Mat& field)
{
    if (!fileFormat.encode)
        CV_Error_(Error::StsBadArg, ("%s files are only read; write .npy", fileFormat.extension));
    return fileFormat.encode(field);
}

//! One unknown component makes all of them NaN.
void markUnknownVectors(Mat& field)
{
    const int channels = field.channels();
    forEachRowInParallel(field.size(), [&](int y) {
        float* vector = field.ptr<float>(y);
        for (int x = 0; x < field.cols; x++, vector += channels)
            if (!std::all_of(vector, vector + channels, [](float component) { return isKnown(component); }))
                std::fill_n(vector, channels, std::numeric_limits<float>::quiet_NaN());
    });
}

//! One channel, of floats or CV_16U, from what a decoder gave.
Mat toDepthMap(const Mat& field)
{
    std::vector<Mat> channels;
    split(field, channels);
    Mat depth = channels[0];
    for (const Mat& other : channels)
        if (!std::equal(depth.datastart, depth.dataend, other.datastart))
            CV_Error(Error::StsParseError,
                     "its three channels differ, but depth is one channel, or three equal ones");
    if (depth.depth() == CV_32F)
        return depth;
    if (countNonZero(depth > USHRT_MAX) > 0)
        CV_Error(Error::StsParseError,
                 "it has whole numbers above 65535; save such depth as floats in metres");
    depth.convertTo(depth, CV_16U);
    return depth;
}

Mat withoutThirdChannel(const Mat3f& field, io::Reading& reading)
{
    if (io::holdsMotion(field, 2))
        reading.warning =
            "seems to hold 3-D motion, but its first two channels are taken as a flow in pixels";
    const int firstTwo[] = {0, 0, 1, 1};
    Mat flow(field.size(), CV_32FC2);
    mixChannels(&field, 1, &flow, 1, firstTwo, 2);
    return flow;
}

Mat decode(const Format& fileFormat, io::ByteView bytes, io::Reading& reading)
{
    if (bytes.empty())
        CV_Error(Error::StsParseError, "the file is empty");
    Mat field = fileFormat.decode(bytes, reading);
    if (reading.channels == 1)
        return toDepthMap(field);
    if (field.channels() > reading.channels)
        field = withoutThirdChannel(field, reading);
    markUnknownVectors(field);
    return field;
}

//! `read` fills in a warning, which goes to OpenCV's log.
template <typename Read>
Mat loggingWarning(const Read& read)
{
    String warning;
    Mat field = read(warning);
    if (!warning.empty())
        CV_LOG_WARNING(nullptr, "xflow: " << warning);
    return field;
}

io::Bytes encode(const String& name, InputArray flow)
{
    const int channels = flow.channels() == 3 ? 3 : 2;
    const bool isHalf =
        !flow.empty() && flow.type() == CV_16FC(channels) && formatOf(name, channels).holdsHalves;
    Mat field;
    if (isHalf)
    {
        checkTwoDimensions(flow, "flow");
        fetchPixels(flow).convertTo(field, CV_32F);
    }
    else
        field = flowField(flow, "flow", channels);
    io::checkedSize(field.cols, field.rows);
    if (!field.isContinuous() || hasUnknown(field))
    {
        field = field.clone();
        markUnknownVectors(field);
    }
    if (isHalf)
        field.convertTo(field, CV_16F);
    return encodeAs(formatOf(name, channels), field);
}

io::Bytes encodeScalars(const String& name, InputArray values)
{
    const Format& fileFormat = formatOf(name, 1);
    return encodeAs(fileFormat, flowField(values, "values", 1).clone());
}

//! Runs `action`, and puts the file's name into any error.
template <typename Action>
auto namingFile(const char* verb, const String& path, const Action& action)
{
    try
    {
        return action();
    }
    catch (const Exception& e)
    {
        CV_Error(static_cast<Error::Code>(e.code),
                 format("cannot %s '%s': %s", verb, path.c_str(), e.err.c_str()));
    }
    catch (const std::bad_alloc&)
    {
        CV_Error(Error::StsNoMem, format("cannot %s '%s': out of memory", verb, path.c_str()));
    }
}

Mat readAndLog(const String& path, int channels, int pngKind = FLOW_PNG_UNSTATED)
{
    return loggingWarning([&](String& warning) { return readField(path, channels, pngKind, warning); });
}

void writeField(const String& path, InputArray field, io::Bytes (*encoder)(const String&, InputArray))
{
    const io::Bytes bytes = namingFile("write", path, [&] { return encoder(path, field); });
    PendingFile file(path);
    file.write(bytes.data(), bytes.size());
    file.commit();
}

io::Reading readingOf(int channels, int pngKind)
{
    if (channels < 1 || channels > 3)
        CV_Error_(Error::StsOutOfRange, ("channels is %d, but must be 2 or 3, or 1 for depth", channels));
    if (pngKind < FLOW_PNG_UNSTATED || pngKind > FLOW_PNG_DSEC)
        CV_Error_(Error::StsOutOfRange, ("pngKind is %d, but must be a FlowPngKind", pngKind));
    return {channels, pngKind};
}

} // namespace

bool io::holdsMotion(const Mat3f& field, int channel)
{
    return std::any_of(field.begin(), field.end(), [&](const Vec3f& vector) {
        return std::abs(vector[channel]) > 0 && vector[channel] != 1;
    });
}

bool haveFlowFormat(const String& extension, int channels)
{
    const Format* found = findFormat(extensionOf(extension), channels);
    return found && !found->missingLibrary;
}

Mat readField(const String& path, int channels, int pngKind, String& warning)
{
    io::Reading reading = readingOf(channels, pngKind);
    Mat field = namingFile("read", path, [&] {
        const Format& fileFormat = formatOf(path, channels);
        const io::Bytes bytes = io::readFile(path);
        return decode(fileFormat, io::viewOf(bytes.data(), bytes.size()), reading);
    });
    warning = reading.warning.empty() ? "" : "'" + path + "' " + reading.warning;
    return field;
}

Mat readFlow(const String& path)
{
    return readAndLog(path, 2);
}

Mat readFlowAs(const String& path, int pngKind)
{
    return readAndLog(path, 2, pngKind);
}

Mat readSceneFlow(const String& path)
{
    return readAndLog(path, 3);
}

Mat readDepthMap(const String& path)
{
    return readAndLog(path, 1);
}

void writeFlow(const String& path, InputArray flow)
{
    writeField(path, flow, encode);
}

void writeScalarField(const String& path, InputArray values)
{
    writeField(path, values, encodeScalars);
}

int fitFlowToKitti(InputOutputArray flow)
{
    checkField(flow, "flow");
    if (flow.depth() != CV_32F)
        CV_Error(Error::StsUnsupportedFormat, "flow is CV_64FC2, but must be CV_32FC2");
    Mat2f vectors = fetchPixels(flow);
    int count = 0;
    for (Vec2f& vector : vectors)
    {
        if (isKnown(vector) && std::max(std::abs(vector[0]), std::abs(vector[1])) > io::KITTI_MAX_COMPONENT)
        {
            vector = Vec2f::all(NAN);
            count++;
        }
    }
    storePixels(vectors, flow);
    return count;
}

Mat decodeField(const String& extension, InputArray bytes, int channels, int pngKind, String& warning)
{
    io::Reading reading = readingOf(channels, pngKind);
    const Mat buffer = fetchPixels(bytes);
    if (!buffer.empty() && (buffer.elemSize() != 1 || !buffer.isContinuous()))
        CV_Error(Error::StsBadArg, "bytes must be a continuous array of 8-bit values");
    Mat field = decode(formatOf(extension, channels), io::viewOf(buffer.data, buffer.total()), reading);
    warning = reading.warning.empty() ? "" : "the file " + reading.warning;
    return field;
}

Mat decodeFlow(const String& extension, InputArray bytes, int channels)
{
    return loggingWarning(
        [&](String& warning) { return decodeField(extension, bytes, channels, FLOW_PNG_UNSTATED, warning); });
}

void encodeFlow(const String& extension, InputArray flow, std::vector<uchar>& bytes)
{
    bytes = encode(extension, flow);
}

void encodeScalarField(const String& extension, InputArray values, std::vector<uchar>& bytes)
{
    bytes = encodeScalars(extension, values);
}

} // namespace cv::xflow
