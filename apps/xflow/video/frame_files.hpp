// SPDX-License-Identifier: Apache-2.0
// Which files of a folder are its frames, and their order.

#ifndef XFLOW_APP_VIDEO_FRAME_FILES_HPP
#define XFLOW_APP_VIDEO_FRAME_FILES_HPP

#include "video/clips.hpp"

namespace app {

//! By its name: whether a file is an image that is not hidden.
bool isImage(const std::filesystem::path& path);

//! Whether an image is named like a flow. Data sets often keep those beside the frames.
bool isNamedLikeFlow(const std::filesystem::path& path);

//! The frames of a clip that is a folder, in their order. Throws the cause if it cannot be read.
std::vector<std::filesystem::path> listFrames(const Clip& clip);

//! Whether these are in the order that version 1.0 gave them, which took every number for a whole one.
bool isInVersion1Order(const std::vector<std::filesystem::path>& frames);

} // namespace app

#endif
