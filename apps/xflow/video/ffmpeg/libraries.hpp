// SPDX-License-Identifier: Apache-2.0
// FFmpeg's headers, and owners for its objects.

#ifndef XFLOW_APP_VIDEO_FFMPEG_LIBRARIES_HPP
#define XFLOW_APP_VIDEO_FFMPEG_LIBRARIES_HPP

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <memory>
#include <new>
#include <string>

namespace app {

struct FFmpegDeleter
{
    void operator()(AVIOContext* file) const { avio_close(file); }
    void operator()(AVFormatContext* format) const { avformat_close_input(&format); }
    void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
    void operator()(AVPacket* packet) const { av_packet_free(&packet); }
    void operator()(AVFrame* frame) const { av_frame_free(&frame); }
    void operator()(SwsContext* scaler) const { sws_freeContext(scaler); }
};

template <typename Object>
using Owned = std::unique_ptr<Object, FFmpegDeleter>;

//! Takes what one of FFmpeg's allocating functions returned.
template <typename Object>
Owned<Object> own(Object* object)
{
    if (object == nullptr)
        throw std::bad_alloc();
    return Owned<Object>(object);
}

inline std::string describeStatus(int status)
{
    char text[AV_ERROR_MAX_STRING_SIZE] = {};
    av_strerror(status, text, sizeof(text));
    return text;
}

} // namespace app

#endif
