// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_PERF_STAGE_COSTS_HPP
#define OPENCV_XFLOW_PERF_STAGE_COSTS_HPP

#include <map>
#include <string>

namespace opencv_test {

//! What one run of a stage needs for each pixel of the size that it gives the CPU's profile.
struct StageCost
{
    double operations; //!< Every add, multiply, comparison, division and root is one. Halos are not counted.
    double bytes;      //!< Each input read once, and each output written once.
};

//! By the stage's name in the profile.
const std::map<std::string, StageCost>& stageCosts();

} // namespace opencv_test

#endif
