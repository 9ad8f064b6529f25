// SPDX-License-Identifier: Apache-2.0
#include "settings.hpp"

#include "arguments.hpp"
#include "messages.hpp"

#include <opencv2/xflow/settings.hpp>

#include <set>

namespace app {
namespace {

using cv::xflow::SettingInfo;

std::vector<SettingInfo> offeredSettings(const cv::Algorithm& algorithm)
{
    // Other options set the backend and the camera, and no command has a guess to give.
    static const std::set<std::string> hidden = {
        "backend", "fx", "fy", "cx", "cy", "depthScale", "maxDepth", "useInitialFlow", "useWarmStart"};
    std::vector<SettingInfo> settings;
    for (const SettingInfo& setting : cv::xflow::listSettings(algorithm))
        if (hidden.count(setting.name) == 0)
            settings.push_back(setting);
    return settings;
}

double parseValue(const SettingInfo& setting, const std::string& text)
{
    if (!setting.isWhole)
        return parseReal(setting.name, text);
    const std::string word = cv::toLowerCase(text);
    return word == "true" ? 1 : word == "false" ? 0 : parseInteger(setting.name, text);
}

} // namespace

void applySettings(cv::Algorithm& algorithm, const std::vector<std::string>& assignments)
{
    const std::vector<SettingInfo> settings = offeredSettings(algorithm);
    std::map<const SettingInfo*, std::string> texts;
    for (const std::string& assignment : assignments)
    {
        const size_t equals = assignment.find('=');
        if (equals == std::string::npos)
            throw UsageError("--set is " + quote(assignment) + ", but must be NAME=VALUE, where NAME is " +
                             listNames(settings));
        texts[&choose(settings, assignment.substr(0, equals), "setting")] = assignment.substr(equals + 1);
    }

    std::map<std::string, double> values;
    for (const auto& [setting, text] : texts)
        values[setting->name] = parseValue(*setting, text);
    try
    {
        cv::xflow::setSettings(algorithm, values);
        cv::xflow::checkSettings(algorithm);
    }
    catch (const cv::Exception& error)
    {
        throw UsageError(causeOf(error));
    }
}

} // namespace app
