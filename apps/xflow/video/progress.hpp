// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_PROGRESS_HPP
#define XFLOW_APP_VIDEO_PROGRESS_HPP

#include <chrono>
#include <mutex>
#include <string>
#include <vector>

namespace app {

//! A bar on a terminal, and plain lines otherwise. Threads may share it.
class Progress
{
public:
    //! Each lane works on one clip at a time. `unit` is what advance() counts, in the plural.
    Progress(size_t clips, int lanes, std::string unit);

    //! One more item is written, which makes `share` of the lane's clip. That is 0 if its length is unknown.
    void advance(int lane, double share);
    //! On a terminal, only a failure's message stays on the screen.
    void finishClip(int lane, const std::string& message, bool hasFailed);
    //! report(), clear of the bar.
    void say(const std::string& message);
    //! Removes the bar, and gives the count, the time and the rate.
    std::string finish();

    size_t items() const { return items_; }

private:
    double seconds() const;
    void show();
    void clearBar() const;

    const size_t clips_;
    const std::string unit_;
    const bool isTerminal_;
    const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();

    std::mutex mutex_;
    std::vector<double> shares_; //!< For each lane; -1 before its clip's first item.
    size_t finishedClips_ = 0, items_ = 0;
    double skipped_ = 0; //!< In clips: what earlier runs had done of those that were resumed.
    double shownAt_ = 0;
};

} // namespace app

#endif
