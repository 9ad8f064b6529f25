// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_SETTINGS_HPP
#define OPENCV_XFLOW_SETTINGS_HPP

#include "opencv2/core.hpp"

#include <map>

namespace cv {
namespace xflow {

//! @addtogroup xflow
//! @{

//! A setting of one of xflow's algorithms, under the name that Algorithm::write gives it.
struct SettingInfo
{
    String name;
    double value;
    double lowest, highest; //!< Both are allowed.
    bool isWhole;           //!< It takes whole numbers only.
    bool isSwitch;          //!< It takes 0 for off and 1 for on.
};

//! All the settings of an algorithm that xflow created, with their present values.
CV_EXPORTS std::vector<SettingInfo> listSettings(const Algorithm& algorithm);

//! Throws if there is no such setting, with the names that there are.
CV_EXPORTS double getSetting(const Algorithm& algorithm, const String& name);

//! Throws, and changes nothing, if there is no such setting or it cannot take the value.
CV_EXPORTS void setSetting(Algorithm& algorithm, const String& name, double value);

//! Changes all of these or none. Use it for settings that limit each other, as inputBlack and inputWhite do.
CV_EXPORTS void setSettings(Algorithm& algorithm, const std::map<String, double>& values);

//! Throws what the next call would if the settings, though each is valid, do not go together.
CV_EXPORTS void checkSettings(const Algorithm& algorithm);

//! @}

} // namespace xflow
} // namespace cv

#endif
