// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_SETTINGS_HPP
#define XFLOW_APP_SETTINGS_HPP

#include <opencv2/core.hpp>

#include <string>
#include <vector>

namespace app {

/** Applies each `NAME=VALUE` to any algorithm, or throws UsageError. The last value for a name wins.

The names and their types are those that Algorithm::write gives, and Algorithm::read judges the value.
*/
void applySettings(cv::Algorithm& algorithm, const std::vector<std::string>& assignments);

} // namespace app

#endif
