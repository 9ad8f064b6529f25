// SPDX-License-Identifier: Apache-2.0
#include "video/ffmpeg/log.hpp"

#include <algorithm>
#include <cstring>

namespace app {
namespace {

thread_local const ErrorListener* listener = nullptr;

//! Decoders also log errors about whole files, so the level alone would not do.
bool tellsOfConcealment(const char* format)
{
    const auto openings = {"concealing ", "error while decoding MB", "Could not find ref", "error count:"};
    return std::any_of(openings.begin(), openings.end(), [&](const char* words) {
        return std::strncmp(format, words, std::strlen(words)) == 0;
    });
}

void receive(void* speaker, int level, const char* format, va_list values)
{
    if (speaker != nullptr && *static_cast<const AVClass**>(speaker) == avcodec_get_class() &&
        tellsOfConcealment(format))
    {
        if (void* flag = static_cast<AVCodecContext*>(speaker)->opaque)
            *static_cast<std::atomic<bool>*>(flag) = true;
    }
    if (listener == nullptr || level > AV_LOG_ERROR)
        return;
    char text[200] = {};
    int printsPrefix = 0;
    av_log_format_line2(nullptr, level, format, values, text, sizeof(text), &printsPrefix);
    listener->hear(speaker, std::string(text, std::strcspn(text, "\n")));
}

[[maybe_unused]] const bool IS_INSTALLED = (av_log_set_callback(receive), true);

} // namespace

ErrorListener::ErrorListener(Function function) : hear(std::move(function))
{
    listener = this;
}

ErrorListener::~ErrorListener()
{
    listener = nullptr;
}

void watchForConcealment(AVCodecContext& decoder, std::atomic<bool>& flag)
{
    decoder.opaque = &flag;
}

} // namespace app
