// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_TIMELINE_HPP
#define XFLOW_APP_VIDEO_TIMELINE_HPP

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

namespace app {

/** Gives a video's frames their times, and finds out from those whether any are lost.

A jump in the time stamps may be a variable frame rate, and trouble that a decoder reports may be harmless.
Together they mean lost frames. All times are in seconds, and a missing time stamp is NaN.
*/
class Timeline
{
public:
    //! `tick` is the unit that the stamps are rounded to. `framesPerSecond` is 0 if unknown.
    Timeline(double framesPerSecond, double tick);

    //! A frame with this stamp has gone into the decoder.
    void expect(double stamp, bool isKeyFrame);
    void noteTrouble();
    //! A frame has come out. Returns its time since the first, or throws if frames before it are lost.
    double add(double stamp);
    //! Throws if the last frames never came out.
    void finish() const;

    int64_t frames() const { return frames_; }
    std::vector<std::string> warnings() const;

private:
    bool isJump(double interval) const;
    [[noreturn]] void reportLoss() const;

    double usualInterval_, tick_;
    int64_t frames_ = 0, firstTrouble_ = -1, lastTrouble_ = -1, afterLongest_ = 0;
    double firstKeyStamp_ = NAN, latestExpected_ = NAN, lastStamp_ = NAN, time_ = 0;
    double shortestInterval_ = INFINITY, longestInterval_ = 0;
};

} // namespace app

#endif
