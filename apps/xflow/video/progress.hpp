// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_PROGRESS_HPP
#define XFLOW_APP_VIDEO_PROGRESS_HPP

#include <chrono>
#include <string>

namespace app {

//! A bar on a terminal, and plain lines otherwise. For one thread at a time.
class Progress
{
public:
    //! `unit` is what advance() counts, in the plural.
    Progress(size_t clips, std::string unit);

    //! One more item is written, which makes `share` of the current clip.
    void advance(double share);
    //! On a terminal, only a failure's message stays on the screen.
    void finishClip(const std::string& message, bool hasFailed);
    //! Removes the bar, and gives the count, the time and the rate.
    std::string finish();

    size_t items() const { return items_; }
    double seconds() const;

private:
    void clearBar() const;

    size_t clips_, finishedClips_ = 0, items_ = 0;
    std::string unit_;
    bool isTerminal_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    double shownAt_ = 0;
    double firstShare_ = -1; //!< Where a resumed run began.
};

} // namespace app

#endif
