// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_PATHS_HPP
#define XFLOW_APP_PATHS_HPP

#include <filesystem>

namespace app {

//! Use it on every name from the user. They are UTF-8 on Windows, where MinGW's own conversion takes Latin-1.
inline std::filesystem::path pathOf(const std::string& name)
{
    return std::filesystem::u8path(name);
}

} // namespace app

#endif
