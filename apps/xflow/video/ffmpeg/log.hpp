// SPDX-License-Identifier: Apache-2.0
// FFmpeg tells of some damage only in its log. These hear it, and nothing of it is printed.

#ifndef XFLOW_APP_VIDEO_FFMPEG_LOG_HPP
#define XFLOW_APP_VIDEO_FFMPEG_LOG_HPP

#include "video/ffmpeg/libraries.hpp"

#include <atomic>
#include <functional>

namespace app {

//! While it lives, `hear(speaker, words)` gets each error that FFmpeg logs on the calling thread.
class ErrorListener
{
public:
    using Function = std::function<void(const void* speaker, const std::string& words)>;

    explicit ErrorListener(Function function);
    ~ErrorListener();
    ErrorListener(const ErrorListener&) = delete;
    ErrorListener& operator=(const ErrorListener&) = delete;

    const Function hear;
};

/** Sets `flag` whenever any thread of the decoder makes up a part of a picture. Call it before opening that.

The frames have flags for this too, but on several threads those are sometimes lost.
*/
void watchForConcealment(AVCodecContext& decoder, std::atomic<bool>& flag);

} // namespace app

#endif
