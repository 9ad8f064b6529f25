// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_FRAME_LIMITS_HPP
#define XFLOW_APP_FRAME_LIMITS_HPP

#include <string>

namespace app {

//! Throws, naming the size and the limits, if no algorithm takes such a frame.
void requireFrameLimits(double width, double height);

//! The end of that message, for a size that is not known.
std::string describeFrameLimits();

//! Makes LimitedAllocation work. Call it before any thread starts.
void installFrameLimits();

/** While it lives, requireFrameLimits() applies to each new Mat of its thread.

OpenCV has no call that reads only an image's size, but it allocates the image before it decodes it.
*/
class LimitedAllocation
{
public:
    LimitedAllocation();
    ~LimitedAllocation();
    LimitedAllocation(const LimitedAllocation&) = delete;
    LimitedAllocation& operator=(const LimitedAllocation&) = delete;
};

} // namespace app

#endif
