// SPDX-License-Identifier: Apache-2.0
#include "settings.hpp"

#include "arguments.hpp"
#include "messages.hpp"

#include <set>

namespace app {
namespace {

struct Setting
{
    std::string name;
    bool isWhole; //!< Switches are stored as integers too.
};

template <typename Write>
cv::FileStorage writeAndReopen(const Write& write)
{
    cv::FileStorage storage(".yml", cv::FileStorage::WRITE | cv::FileStorage::MEMORY);
    write(storage);
    return {storage.releaseAndGetString(), cv::FileStorage::READ | cv::FileStorage::MEMORY};
}

std::vector<Setting> settingsOf(const cv::Algorithm& algorithm)
{
    const cv::FileStorage current =
        writeAndReopen([&](cv::FileStorage& storage) { algorithm.write(storage); });
    // Other options set the backend and the camera, and no command has a guess to give.
    static const std::set<std::string> hidden = {
        "format", "name", "backend", "fx", "fy", "cx", "cy", "depthScale", "useInitialFlow", "useWarmStart"};
    std::vector<Setting> settings;
    for (const cv::FileNode& node : current.root())
        if (hidden.count(node.name()) == 0)
            settings.push_back({node.name(), node.isInt()});
    return settings;
}

//! The text becomes a number here and is never pasted into YAML, where a colon or a quote would mean
//! something.
void writeValue(cv::FileStorage& storage, const Setting& setting, const std::string& text)
{
    const std::string word = cv::toLowerCase(text);
    if (!setting.isWhole)
        storage.write(setting.name, parseReal(setting.name, text));
    else
        storage.write(setting.name, word == "true"    ? 1
                                    : word == "false" ? 0
                                                      : parseInteger(setting.name, text));
}

} // namespace

void applySettings(cv::Algorithm& algorithm, const std::vector<std::string>& assignments)
{
    if (assignments.empty())
        return;
    const std::vector<Setting> settings = settingsOf(algorithm);
    std::map<const Setting*, std::string> values;
    for (const std::string& assignment : assignments)
    {
        const size_t equals = assignment.find('=');
        if (equals == std::string::npos)
            throw UsageError("--set is " + quote(assignment) + ", but must be NAME=VALUE, where NAME is " +
                             listNames(settings));
        values[&choose(settings, assignment.substr(0, equals), "setting")] = assignment.substr(equals + 1);
    }

    // One read for all of them, so that settings which limit each other may come in any order.
    const cv::FileStorage changes = writeAndReopen([&](cv::FileStorage& storage) {
        for (const auto& [setting, text] : values)
            writeValue(storage, *setting, text);
    });
    try
    {
        algorithm.read(changes.root());
    }
    catch (const cv::Exception& error)
    {
        throw UsageError(causeOf(error));
    }
}

} // namespace app
