// SPDX-License-Identifier: Apache-2.0
#include "video/timeline.hpp"

#include <opencv2/core.hpp>

namespace app {
namespace {

//! Trouble is reported when a packet goes in. Its frame comes out within this many, on any number of threads.
constexpr int MOST_DELAY = 64;

} // namespace

Timeline::Timeline(double framesPerSecond, double tick)
    : usualInterval_(1 / (framesPerSecond > 0 ? framesPerSecond : 25)), tick_(tick)
{}

void Timeline::expect(double stamp, bool isKeyFrame)
{
    if (isKeyFrame && frames_ == 0 && std::isnan(firstKeyStamp_))
        firstKeyStamp_ = stamp;
    // Where two recordings are joined, the stamps may start again.
    const bool startsAgain = isKeyFrame && stamp < latestExpected_;
    latestExpected_ = startsAgain ? stamp : std::fmax(latestExpected_, stamp);
}

void Timeline::noteTrouble()
{
    if (firstTrouble_ < 0)
        firstTrouble_ = frames_;
    lastTrouble_ = frames_;
}

bool Timeline::isJump(double interval) const
{
    return lastTrouble_ >= 0 && frames_ - lastTrouble_ <= MOST_DELAY &&
           interval > 1.5 * std::max(usualInterval_, longestInterval_);
}

void Timeline::reportLoss() const
{
    throw std::runtime_error(cv::format("the video is damaged after %lld frames, and some are lost there",
                                        static_cast<long long>(frames_)));
}

double Timeline::add(double stamp)
{
    const double interval = frames_ > 0 ? stamp - lastStamp_ : stamp - firstKeyStamp_ + usualInterval_;
    if (isJump(interval))
        reportLoss();
    if (frames_ > 0 && interval > 0)
    {
        shortestInterval_ = std::min(shortestInterval_, interval);
        afterLongest_ = interval > longestInterval_ ? frames_ : afterLongest_;
        longestInterval_ = std::max(longestInterval_, interval);
    }
    if (frames_++ > 0)
        time_ += interval > 0 ? interval : usualInterval_;
    lastStamp_ = std::isnan(stamp) ? lastStamp_ + usualInterval_ : stamp;
    return time_;
}

void Timeline::finish() const
{
    if (isJump(latestExpected_ + usualInterval_ - lastStamp_))
        reportLoss();
}

std::vector<std::string> Timeline::warnings() const
{
    std::vector<std::string> found;
    if (firstTrouble_ >= 0)
        found.push_back(cv::format("is damaged near frame %lld, so the flow there may be wrong",
                                   static_cast<long long>(firstTrouble_)));
    // Many containers round to milliseconds, and a camera's clock wavers.
    if (longestInterval_ > 1.1 * shortestInterval_ + 1.01 * std::min(tick_, 0.001))
        found.push_back(cv::format("has a variable frame rate: its frames are %.4g to %.4g ms apart. The "
                                   "longest gap is before frame %lld, where some may be missing",
                                   1000 * shortestInterval_, 1000 * longestInterval_,
                                   static_cast<long long>(afterLongest_)));
    return found;
}

} // namespace app
