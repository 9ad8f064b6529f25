// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_SETTINGS_HPP
#define XFLOW_APP_SETTINGS_HPP

#include <opencv2/core.hpp>

#include <string>
#include <vector>

namespace app {

//! Applies each `NAME=VALUE`, of which the last for a name wins. Throws UsageError unless all go together.
void applySettings(cv::Algorithm& algorithm, const std::vector<std::string>& assignments);

} // namespace app

#endif
