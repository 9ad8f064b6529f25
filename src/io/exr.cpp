// SPDX-License-Identifier: Apache-2.0
// OpenEXR files. OpenCV's codec wraps the same library, but sees only channels with a few fixed names, and
// many builds of it refuse the format unless an environment variable is set.
#include "precomp.hpp"

#include "io/formats.hpp"

#ifdef XFLOW_HAVE_OPENEXR

#include <IexBaseExc.h>
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputPart.h>
#include <ImfMultiPartInputFile.h>
#include <ImfOutputFile.h>
#include <ImfStdIO.h>
#include <algorithm>
#include <functional>
#include <openexr.h>

namespace cv::xflow::io {
namespace {

using Names = std::vector<std::string>;

//! In lower case, and without its layer: "z" for "ViewLayer.Depth.Z".
std::string leafOf(const std::string& name)
{
    return toLowerCase(name.substr(name.rfind('.') + 1));
}

//! Keeps the names that pass, unless none does.
template <typename Test>
void prefer(Names& names, const Test& passes)
{
    if (std::any_of(names.begin(), names.end(), passes))
        names.erase(std::remove_if(names.begin(), names.end(), std::not_fn(passes)), names.end());
}

//! The channels to read, in the order R, G, B, or else that of the alphabet.
Names chooseChannels(const Imf::ChannelList& stored, int wanted)
{
    Names names;
    for (auto channel = stored.begin(); channel != stored.end(); ++channel)
        names.emplace_back(channel.name());
    prefer(names, [](const std::string& name) { return leafOf(name) != "a"; });
    prefer(names, [&](const std::string& name) {
        return toLowerCase(name).find(wanted == 1 ? "depth" : "flow") != std::string::npos;
    });
    // Beside R, G and B, a Z is the depth. Beside X, it is a vector's.
    if (std::none_of(names.begin(), names.end(), [](const std::string& name) { return leafOf(name) == "x"; }))
        prefer(names, [&](const std::string& name) { return (leafOf(name) == "z") == (wanted == 1); });
    if (wanted == 2)
    {
        prefer(names, [](const std::string& name) { return name.rfind("forward.", 0) == 0; });
        prefer(names, [](const std::string& name) { return leafOf(name) == "u" || leafOf(name) == "v"; });
    }
    if (wanted > 1)
        prefer(names,
               [](const std::string& name) { return leafOf(name) >= "u" && leafOf(name).size() == 1; });

    if (names.size() != 3 && static_cast<int>(names.size()) != wanted)
        CV_Error_(Error::StsParseError,
                  ("its channels are %s, but %s; save those that you mean in a file of their own",
                   quotedList(names).c_str(),
                   wanted == 1   ? "depth is one channel, or three equal ones"
                   : wanted == 2 ? "a flow has two channels, or three"
                                 : "scene flow has three"));
    if (leafOf(names.back()) == "r")
        std::reverse(names.begin(), names.end());
    return names;
}

Imf::FrameBuffer frameBufferOf(const Mat& field, const Names& names, const Imath::Box2i& window)
{
    Imf::FrameBuffer buffer;
    for (size_t i = 0; i < names.size(); i++)
        buffer.insert(names[i], Imf::Slice::Make(Imf::FLOAT, field.ptr<float>() + i, window, field.elemSize(),
                                                 field.step));
    return buffer;
}

//! cv::imwrite puts an array's first channel in B, and so its padding or its mask in R.
void undoBlueFirst(Mat& rgb, Reading& reading)
{
    const Mat3f stored = rgb;
    const auto isZero = [&](int channel) {
        return std::none_of(stored.begin(), stored.end(),
                            [&](const Vec3f& pixel) { return std::abs(pixel[channel]) > 0; });
    };
    if (holdsMotion(stored, 0) || !(holdsMotion(stored, 2) || (isZero(0) && !isZero(2))))
        return;
    const int blueToRed[] = {2, 0, 0, 2};
    const Mat copy = rgb.clone();
    mixChannels(&copy, 1, &rgb, 1, blueToRed, 2);
    reading.warning = "seems to have no motion in R, so u is taken from B, where cv::imwrite puts it";
}

//! OpenEXR's C++ reader allocates whatever length an attribute claims. Its C reader holds each to the file's.
bool hasSoundHeader(ByteView bytes)
{
    exr_context_initializer_t source = EXR_DEFAULT_CONTEXT_INITIALIZER;
    source.user_data = &bytes;
    source.error_handler_fn = [](exr_const_context_t, exr_result_t, const char*) {};
    source.size_fn = [](exr_const_context_t, void* file) {
        return static_cast<int64_t>(static_cast<ByteView*>(file)->size());
    };
    source.read_fn = [](exr_const_context_t, void* file, void* into, uint64_t count, uint64_t offset,
                        exr_stream_error_func_ptr_t) {
        const ByteView all = *static_cast<ByteView*>(file);
        return static_cast<int64_t>(offset < all.size() ? all.copy(static_cast<char*>(into), count, offset)
                                                        : 0);
    };
    exr_context_t context = nullptr;
    const bool isSound = exr_start_read(&context, "memory", &source) == EXR_ERR_SUCCESS;
    exr_finish(&context);
    return isSound;
}

Mat readChannels(ByteView bytes, Reading& reading)
{
    Imf::StdISStream stream;
    stream.str(std::string(bytes));
    Imf::MultiPartInputFile file(stream, 0, false);
    const Imath::Box2i window = file.header(0).dataWindow();
    const Size size = checkedSize(int64{window.max.x} - window.min.x + 1,
                                  int64{window.max.y} - window.min.y + 1, bytes.size(), 1);
    const Names names = chooseChannels(file.header(0).channels(), reading.channels);
    Mat field(size, CV_32FC(static_cast<int>(names.size())));
    Imf::InputPart part(file, 0);
    part.setFrameBuffer(frameBufferOf(field, names, window));
    part.readPixels(window.min.y, window.max.y);
    if (reading.channels == 2 && names.size() == 3 && leafOf(names[0]) == "r")
        undoBlueFirst(field, reading);
    return field;
}

} // namespace

Mat decodeExr(ByteView bytes, Reading& reading)
{
    if (bytes.substr(0, 4) != "v/1\1")
        CV_Error(Error::StsParseError, "not an OpenEXR file");
    if (!hasSoundHeader(bytes))
        CV_Error(Error::StsParseError, "the OpenEXR header is truncated or damaged");
    try
    {
        return readChannels(bytes, reading);
    }
    catch (const Iex::BaseExc&)
    {
        CV_Error(Error::StsParseError, "the OpenEXR data is truncated, damaged, subsampled or deep");
    }
}

Bytes encodeExr(const Mat& flow)
{
    // A flow has B too, which OpenEXR fills with zeros, as some programs read only whole colours.
    Names names = flow.channels() == 1 ? Names{"Y"} : Names{"R", "G", "B"};
    Imf::Header header(flow.cols, flow.rows);
    for (const std::string& name : names)
        header.channels().insert(name, Imf::Channel(Imf::FLOAT));
    names.resize(flow.channels());

    Imf::StdOSStream stream;
    {
        // The file is complete only once it is closed.
        Imf::OutputFile file(stream, header, 0);
        file.setFrameBuffer(frameBufferOf(flow, names, header.dataWindow()));
        file.writePixels(flow.rows);
    }
    const std::string bytes = stream.str();
    return {bytes.begin(), bytes.end()};
}

} // namespace cv::xflow::io

#endif
