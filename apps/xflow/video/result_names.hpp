// SPDX-License-Identifier: Apache-2.0
// The names in an output folder of `xflow video`.

#ifndef XFLOW_APP_VIDEO_RESULT_NAMES_HPP
#define XFLOW_APP_VIDEO_RESULT_NAMES_HPP

#include <filesystem>
#include <string>

namespace app {

inline const char* const SETTINGS_FILE = ".xflow-settings";
inline const char* const COLOR_VIDEO_FILE = "flow_color.avi";
inline const char* const STATS_FILE = "stats.csv";
inline const char* const REGISTERED_FILE = "registered.tif";

//! `kind` is "flow", "backward" or "occlusions".
std::string pairFileName(const std::string& kind, int index, const std::string& format);
std::string stackFileName(const std::string& kind);

/** What `xflow video` writes under this name, or under its temporary one. Empty if nothing.

It is the option that asks for the file: "backward", "occlusions", "stack", "stats" or "registered". The files
that version 1.0 wrote are all "flow".
*/
std::string kindOfResult(const std::filesystem::path& path);

} // namespace app

#endif
