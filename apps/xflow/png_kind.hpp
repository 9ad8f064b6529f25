// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_PNG_KIND_HPP
#define XFLOW_APP_PNG_KIND_HPP

#include "arguments.hpp"

namespace app {

//! `--png-kind`, for a command that reads the flow file which `what` describes.
Options pngKindOptions(const std::string& what);

/** The FlowPngKind of each of the flow files that a command reads. An empty path is no file.

The option has one kind for all of them, or one for each. It is refused if none of the files is a PNG.
*/
std::vector<int> pngKindsOf(const Arguments& arguments, const std::vector<std::string>& paths);

} // namespace app

#endif
