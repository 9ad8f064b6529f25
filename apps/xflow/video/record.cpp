// SPDX-License-Identifier: Apache-2.0
#include "video/record.hpp"

#include "messages.hpp"
#include "video/files.hpp"
#include "video/frames.hpp"

#include <cstdlib>
#include <optional>
#include <sstream>

namespace app {
namespace {

namespace fs = std::filesystem;

const char* const SETTINGS_FILE = ".xflow-settings";
const char* const DONE_FILE = ".xflow-done";
const char* const VERSION_LINE = "xflow-video-format: 1\n";

//! Whether `xflow video` writes this name, or is writing it.
bool isResult(fs::path name)
{
    if (name.extension() == ".part")
        name = name.stem().string().substr(1);
    const std::string stem = name.stem().string(), extension = name.extension().string();
    const bool isNumbered = stem.size() >= 10 && stem.rfind("flow_", 0) == 0 &&
                            stem.find_first_not_of("0123456789", 5) == std::string::npos;
    return name == "flow_color.avi" || (isNumbered && (extension == ".flo" || extension == ".npy" ||
                                                       extension == ".png" || extension == ".pfm"));
}

//! The name and value in a line such as `alpha: 2.5`, if the value is a number.
std::optional<std::pair<std::string, double>> numericSetting(const std::string& line)
{
    const size_t colon = line.find(": ");
    if (colon == std::string::npos)
        return {};
    const char* const text = line.c_str() + colon + 2;
    char* end = nullptr;
    const double value = std::strtod(text, &end);
    if (end == text || *end != '\0')
        return {};
    return std::pair(line.substr(0, colon), value);
}

//! Versions of OpenCV spell one number in different ways.
bool isSameSetting(const std::string& a, const std::string& b)
{
    return a == b || (numericSetting(a) && numericSetting(a) == numericSetting(b));
}

} // namespace

Record::Record(const Clip& clip, const std::string& settings)
    : folder_(clip.output),
      settings_(VERSION_LINE + ("input: " + fullPath(clip.input).string() + "\n") + settings),
      sizeLine_("inputBytes: " + std::to_string(inputBytes(clip)) + "\n")
{}

Record::State Record::state() const
{
    if (!isPresent(folder_ / SETTINGS_FILE))
    {
        std::error_code absent;
        for (const fs::directory_entry& entry : fs::directory_iterator(folder_, absent))
            if (isResult(entry.path().filename()))
                throw UsageError(
                    quote(entry.path().string()) +
                    " was not written by this command; use --force to replace it, or another -o");
        return State::FRESH;
    }
    std::istringstream oldLines(readText(folder_ / SETTINGS_FILE)), newLines(settings_);
    for (std::string was, is; std::getline(newLines, is);)
        if (!std::getline(oldLines, was) || !isSameSetting(was, is))
            throw UsageError(quote(folder_.string()) + " was made with " + quote(was) + ", not " + quote(is) +
                             "; use --force to replace it, or another -o");
    if (std::string(std::istreambuf_iterator<char>(oldLines), {}) != sizeLine_)
        return State::FRESH;
    return isPresent(folder_ / DONE_FILE) ? State::DONE : State::STARTED;
}

void Record::restart() const
{
    makeFolder(folder_);
    // In this order, a kill at any point leaves no record that vouches for the wrong files.
    fs::remove(folder_ / DONE_FILE);
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_))
        if (isResult(entry.path().filename()))
            fs::remove(entry.path());
    writeWhole(folder_ / SETTINGS_FILE, settings_ + sizeLine_);
}

void Record::markDone() const
{
    writeWhole(folder_ / DONE_FILE, VERSION_LINE);
}

} // namespace app
