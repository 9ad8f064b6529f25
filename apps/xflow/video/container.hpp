// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_CONTAINER_HPP
#define XFLOW_APP_VIDEO_CONTAINER_HPP

// What a video file's own structure says of its end, which the decoder does not tell.

#include <filesystem>

namespace app {

enum class Ending
{
    WHOLE, //!< Nothing that the file states is missing from it.
    CUT,
    UNKNOWN,
};

//! Follows the sizes that an MP4, QuickTime, Matroska, WebM, AVI, ASF or FLV file states for its parts.
Ending endingOf(const std::filesystem::path& path);

//! Whether an MP4 file holds frames as usual and then goes on in fragments, which its frame count leaves out.
bool hasUncountedFragments(const std::filesystem::path& path);

} // namespace app

#endif
