// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_SETTINGS_SETTINGS_HPP
#define OPENCV_XFLOW_SETTINGS_SETTINGS_HPP

// An algorithm lists its settings once; checking, writing and reading all follow from that list.

#include "opencv2/core.hpp"

#include <variant>

namespace cv::xflow {

struct Setting
{
    const char* name;
    std::variant<bool*, int*, float*, double*> value;
    double lowest = 0, highest = 1; //!< Both allowed.
};

using Settings = std::vector<Setting>;

//! Throws Error::StsOutOfRange, naming the first setting that is out of its range.
void checkSettings(const Settings& settings);

void writeSettings(FileStorage& storage, const Settings& settings);

//! Assigns those that `node` names. On an error some may have been assigned, so read into a copy.
void readSettings(const FileNode& node, const Settings& settings);

//! Throws Error::StsOutOfRange with the message "NAME is VALUE; it must be ALLOWED".
[[noreturn]] void refuseValue(const char* name, double value, const std::string& allowed);

} // namespace cv::xflow

#endif
