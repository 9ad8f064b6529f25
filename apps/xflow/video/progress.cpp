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

Progress::Progress(size_t clips, int lanes, std::string unit)
    : clips_(clips), unit_(std::move(unit)), isTerminal_(isatty(fileno(stderr)) != 0), shares_(lanes, -1)
{}

double Progress::seconds() const
{
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Progress::advance(int lane, double share)
{
    const std::lock_guard lock(mutex_);
    items_++;
    share = std::min(share, 1.0);
    skipped_ += shares_[lane] < 0 ? share : 0;
    shares_[lane] = share;
    if (seconds() - shownAt_ >= (isTerminal_ ? 0.1 : 10))
        show();
}

void Progress::show()
{
    shownAt_ = seconds();
    auto clipsDone = static_cast<double>(finishedClips_);
    for (const double share : shares_)
        clipsDone += std::max(share, 0.0);
    const double done = clipsDone / clips_;

    std::string text = cv::format("%zu %s, %.1f/s", items_, unit_.c_str(), items_ / shownAt_);
    if (done > 0)
        text = cv::format("%3d%%, ", static_cast<int>(100 * done)) + text;
    if (clipsDone > skipped_)
    {
        const int left = cvRound(std::min(shownAt_ * (clips_ - clipsDone) / (clipsDone - skipped_), 1e9));
        text += cv::format(", %d:%02d:%02d left", left / 3600, left / 60 % 60, left % 60);
    }
    if (!isTerminal_)
        return report(text);
    constexpr int width = 24;
    const std::string bar(static_cast<size_t>(done * width), '#');
    std::fprintf(stderr, "\r[%-*s] %s\033[K", width, bar.c_str(), text.c_str());
}

void Progress::finishClip(int lane, const std::string& message, bool hasFailed)
{
    if (!isTerminal_ || hasFailed)
        say(message);
    const std::lock_guard lock(mutex_);
    finishedClips_++;
    shares_[lane] = -1;
}

void Progress::say(const std::string& message)
{
    const std::lock_guard lock(mutex_);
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
