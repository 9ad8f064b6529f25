// SPDX-License-Identifier: Apache-2.0
#include "video/progress.hpp"

#include "messages.hpp"

#include <opencv2/core.hpp>

#include <cstdio>
#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace app {

Progress::Progress(size_t clips, std::string unit)
    : clips_(clips), unit_(std::move(unit)), isTerminal_(isatty(fileno(stderr)) != 0)
{}

double Progress::seconds() const
{
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Progress::advance(double share)
{
    items_++;
    const double done = (finishedClips_ + std::min(share, 1.0)) / clips_, now = seconds();
    if (firstShare_ < 0)
        firstShare_ = done;
    const double interval = isTerminal_ ? 0.1 : 10;
    if (now - shownAt_ < interval)
        return;
    shownAt_ = now;

    std::string text = cv::format("%3d%%, %zu %s, %.1f/s", static_cast<int>(100 * done), items_,
                                  unit_.c_str(), items_ / now);
    if (done > firstShare_)
    {
        const int left = cvRound(std::min(now * (1 - done) / (done - firstShare_), 1e9));
        text += cv::format(", %d:%02d:%02d left", left / 3600, left / 60 % 60, left % 60);
    }
    if (!isTerminal_)
        return report(text);
    constexpr int width = 24;
    const std::string bar(static_cast<size_t>(done * width), '#');
    std::fprintf(stderr, "\r[%-*s] %s\033[K", width, bar.c_str(), text.c_str());
}

void Progress::finishClip(const std::string& message, bool hasFailed)
{
    finishedClips_++;
    if (isTerminal_ && !hasFailed)
        return;
    clearBar();
    report(message);
}

std::string Progress::finish()
{
    clearBar();
    const double elapsed = seconds();
    return cv::format("%zu %s in %.2f s, %.1f a second", items_, unit_.c_str(), elapsed, items_ / elapsed);
}

void Progress::clearBar() const
{
    if (isTerminal_)
        std::fputs("\r\033[K", stderr);
}

} // namespace app
