// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_CONTAINER_HPP
#define XFLOW_APP_VIDEO_CONTAINER_HPP

#include <filesystem>

namespace app {

/** Whether a video file has lost its end, which the decoder does not tell.

That shows in the sizes that an MP4, QuickTime, Matroska, WebM, AVI, ASF or FLV file states for its parts, and
in the zeros that a stopped download leaves.
*/
bool isTruncatedVideo(const std::filesystem::path& path);

//! Whether an MP4 file holds frames as usual and then goes on in fragments, which its frame count leaves out.
bool hasUncountedFragments(const std::filesystem::path& path);

} // namespace app

#endif
