// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_CLIPS_HPP
#define XFLOW_APP_VIDEO_CLIPS_HPP

#include "arguments.hpp"

#include <filesystem>

namespace app {

//! The input that is read from standard input. A file of this name is `./-`.
inline const char* const STANDARD_INPUT = "-";

//! A video or a folder of frames, and the folder that its results go to.
struct Clip
{
    std::string input;
    std::filesystem::path output;
};

//! Whether the extension is that of a list of inputs.
bool isList(const std::string& path);

//! `inputs`, with each list replaced by its lines.
std::vector<std::string> expandLists(const std::vector<std::string>& inputs);

//! The absolute path, whose filename() is the input's own name even for `.` and `frames/`.
//! Standard input's name is `stdin`.
std::filesystem::path fullPath(const std::string& input);

//! The name without its extension, unless that leaves `.` or `..`, which are other folders.
std::filesystem::path stemOf(const std::filesystem::path& path);

bool isHidden(const std::filesystem::path& path);

Options shardOptions();

//! The clips of `--shard`. Throws UsageError if any two, in whichever shards, have one output folder.
std::vector<Clip> takeShard(const std::vector<Clip>& clips, const Arguments& arguments);

} // namespace app

#endif
