// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_HARDWARE_HPP
#define XFLOW_APP_HARDWARE_HPP

#include "arguments.hpp"

#include <opencv2/xflow.hpp>

namespace app {

using Device = cv::xflow::OpenCLDevice;

//! For when there are no devices: says so, with the cause.
std::string describeNoDevice();

//! The device to take when none is named: a discrete GPU, any GPU, or anything. Null if there is none.
const Device* preferredDevice(const std::vector<Device>& devices);

//! The one that `--device` names, or else preferredDevice().
const Device* chosenDevice(const std::vector<Device>& devices, const Arguments& arguments);

//! `--backend`, `--device` and `--threads`.
Options hardwareOptions();

/** Applies hardwareOptions() to the calling thread, and returns the backend to set on an algorithm.

BACKEND_AUTO means that a GPU is bound: a UMat argument then selects it, and the library falls back by itself.
*/
cv::xflow::Backend selectHardware(const Arguments& arguments);

//! Names what getLastBackend() returned.
std::string describeBackend(cv::xflow::Backend backend);

} // namespace app

#endif
