// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_PERF_STAGE_COSTS_HPP
#define OPENCV_XFLOW_PERF_STAGE_COSTS_HPP

#include <map>
#include <string>

namespace opencv_test {

//! What one run of a stage, by its name in the CPU's profile, needs for each pixel. Every add, multiply,
//! comparison, division and root is one operation. Halos are not counted.
const std::map<std::string, double>& stageOperations();

} // namespace opencv_test

#endif
