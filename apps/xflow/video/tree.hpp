// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_TREE_HPP
#define XFLOW_APP_VIDEO_TREE_HPP

#include "video/clips.hpp"

namespace app {

/** Finds the videos and the folders of frames under `root`, in one order on every machine.

Each clip's output has the same place under `mirror`. Frames in `root` itself go to `ownOutput`.
*/
std::vector<Clip> findClips(const std::filesystem::path& root, const std::filesystem::path& mirror,
                            const std::filesystem::path& ownOutput);

} // namespace app

#endif
