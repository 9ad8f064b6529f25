// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "settings/settings.hpp"

namespace cv::xflow {
namespace {

double valueOf(const Setting& setting)
{
    return std::visit([](auto* value) { return static_cast<double>(*value); }, setting.value);
}

bool isWhole(const Setting& setting)
{
    return std::holds_alternative<int*>(setting.value) || std::holds_alternative<bool*>(setting.value);
}

void checkValue(const Setting& setting, double value)
{
    if (value >= setting.lowest && value <= setting.highest &&
        (!isWhole(setting) || value == std::floor(value)))
        return;
    refuseValue(setting.name, value,
                format("a %snumber from %.10g to %.10g", isWhole(setting) ? "whole " : "", setting.lowest,
                       setting.highest));
}

const Setting& findSetting(const Settings& settings, const std::string& name)
{
    std::string known;
    for (const Setting& setting : settings)
    {
        if (name == setting.name)
            return setting;
        known += (known.empty() ? "" : ", ") + std::string(setting.name);
    }
    CV_Error(Error::StsBadArg, "there is no setting '" + name + "'; the settings are " + known);
}

} // namespace

void refuseValue(const char* name, double value, const std::string& allowed)
{
    CV_Error(Error::StsOutOfRange, format("%s is %.10g; it must be %s", name, value, allowed.c_str()));
}

void checkSettings(const Settings& settings)
{
    for (const Setting& setting : settings)
        checkValue(setting, valueOf(setting));
}

void writeSettings(FileStorage& storage, const Settings& settings)
{
    for (const Setting& setting : settings)
    {
        if (isWhole(setting))
            write(storage, setting.name, static_cast<int>(valueOf(setting)));
        else
            write(storage, setting.name, valueOf(setting));
    }
}

void readSettings(const FileNode& node, const Settings& settings)
{
    if (!node.isMap())
        CV_Error(Error::StsBadArg, "settings must be read from a map of names to numbers");
    for (const FileNode& entry : node)
    {
        const std::string name = entry.name();
        if (name == "format" || name == "name")
            continue;
        const Setting& setting = findSetting(settings, name);
        if (!entry.isInt() && !entry.isReal())
            CV_Error(Error::StsBadArg, name + " is '" + entry.string() + "'; it must be a number");
        const double number = entry.real();
        checkValue(setting, number);
        std::visit([&](auto* value) { *value = static_cast<std::decay_t<decltype(*value)>>(number); },
                   setting.value);
    }
}

} // namespace cv::xflow
