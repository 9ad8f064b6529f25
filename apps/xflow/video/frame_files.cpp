// SPDX-License-Identifier: Apache-2.0
#include "video/frame_files.hpp"

#include "paths.hpp"
#include "video/files.hpp"
#include "video/result_names.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>

namespace app {
namespace {

namespace fs = std::filesystem;

const char* const DIGITS = "0123456789";

//! A name, cut at the first dot that is between digits.
struct Decimal
{
    std::string before, whole, fraction, after;

    explicit Decimal(const std::string& name)
    {
        const auto isDigit = [&](size_t i) { return name[i] >= '0' && name[i] <= '9'; };
        size_t dot = name.find('.', 1);
        while (dot != std::string::npos && !(isDigit(dot - 1) && isDigit(dot + 1)))
            dot = name.find('.', dot + 1);
        if (dot == std::string::npos)
        {
            before = name;
            return;
        }
        const size_t start = name.find_last_not_of(DIGITS, dot - 1) + 1;
        const size_t end = std::min(name.find_first_not_of(DIGITS, dot + 1), name.size());
        before = name.substr(0, start);
        whole = name.substr(start, dot - start);
        fraction = name.substr(dot + 1, end - dot - 1);
        after = name.substr(end);
    }
};

//! The widest step within any of these runs of numbers, over the narrowest. 1 is even.
double unevenness(const std::map<std::string, std::set<double>>& runs)
{
    double narrowest = INFINITY, widest = 0;
    for (const auto& [name, numbers] : runs)
    {
        for (auto number = std::next(numbers.begin()); number != numbers.end(); ++number)
        {
            narrowest = std::min(narrowest, *number - *std::prev(number));
            widest = std::max(widest, *number - *std::prev(number));
        }
    }
    return std::max(widest / narrowest, 1.0);
}

//! Tells times, such as 1.0, 1.05, 1.1, from two counters, such as cam1.9, cam1.10.
bool hasDecimalNumbers(const std::vector<fs::path>& paths)
{
    // The numbers as each reading has them.
    std::map<std::string, std::set<double>> times, counters;
    size_t shortest = SIZE_MAX, longestAfterZero = 0;
    bool hasTrailingZero = false, areBare = true;
    for (const fs::path& path : paths)
    {
        const Decimal name(path.stem().string());
        const size_t length = name.fraction.size();
        if (length == 0)
            continue;
        times[name.before].insert(std::strtod((name.whole + "." + name.fraction).c_str(), nullptr));
        counters[name.before + name.whole].insert(std::strtod(name.fraction.c_str(), nullptr));
        shortest = std::min(shortest, length);
        if (length > 1 && name.fraction.front() == '0')
            longestAfterZero = std::max(longestAfterZero, length);
        hasTrailingZero = hasTrailingZero || (length > 1 && name.fraction.back() == '0');
        areBare = areBare && name.before.empty() && name.after.empty();
    }
    if (times.empty())
        return false;
    // A counter is padded with zeros in all names or in none.
    if (shortest < longestAfterZero)
        return true;
    // It passes 10, where a time would drop the zero.
    if (hasTrailingZero)
        return false;
    // Frames come in even steps.
    const double ratio = unevenness(counters) / unevenness(times);
    if (ratio > 1.01 || ratio < 0.99)
        return ratio > 1;
    return longestAfterZero > 0 || areBare || counters.size() > times.size();
}

constexpr size_t KEY_WIDTH = 32;

//! Pads each run of digits to one width, so that 2 sorts before 10.
std::string naturalKey(const std::string& name)
{
    std::string key;
    for (size_t i = 0; i < name.size();)
    {
        const size_t run = std::min(name.find_first_not_of(DIGITS, i), name.size()) - i;
        if (run > 0 && run < KEY_WIDTH)
            key.append(KEY_WIDTH - run, '0');
        key.append(name, i, std::max<size_t>(run, 1));
        i += std::max<size_t>(run, 1);
    }
    return key;
}

std::string decimalKey(const fs::path& path)
{
    Decimal name(path.stem().string());
    // The space puts 1 before 1.05.
    if (name.fraction.empty())
        return naturalKey(name.before + ". " + path.extension().string());
    name.fraction.resize(KEY_WIDTH, '0');
    return naturalKey(name.before + name.whole + "." + name.fraction + name.after +
                      path.extension().string());
}

std::vector<fs::path> sorted(const std::vector<fs::path>& paths, bool asDecimals)
{
    std::set<std::pair<std::string, fs::path>> byKey;
    for (const fs::path& path : paths)
        byKey.emplace(asDecimals ? decimalKey(path) : naturalKey(path.filename().string()), path);
    std::vector<fs::path> result;
    result.reserve(paths.size());
    for (const auto& entry : byKey)
        result.push_back(entry.second);
    return result;
}

} // namespace

bool isImage(const fs::path& path)
{
    static const std::set<std::string> extensions = {".bmp", ".exr", ".jp2", ".jpeg", ".jpg",  ".pfm", ".pgm",
                                                     ".png", ".pnm", ".ppm", ".tif",  ".tiff", ".webp"};
    return extensions.count(cv::toLowerCase(path.extension().string())) != 0 && !isHidden(path);
}

bool isNamedLikeFlow(const fs::path& path)
{
    return path.filename().string().rfind("flow_", 0) == 0;
}

std::vector<fs::path> listFrames(const Clip& clip)
{
    const fs::path folder = pathOf(clip.input);
    std::error_code error;
    const bool isOwnOutput = fs::equivalent(folder, clip.output, error);
    const bool hasResults = isOwnOutput || isPresent(folder / SETTINGS_FILE);
    std::vector<fs::path> frames, flows;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error))
    {
        if (isImage(entry.path()) && isNamedLikeFlow(entry.path()))
            flows.push_back(entry.path());
        else if (isImage(entry.path()) && !(hasResults && !kindOfResult(entry.path()).empty()))
            frames.push_back(entry.path());
    }
    if (error)
        throw std::runtime_error(error.message());
    if (frames.empty() && !isOwnOutput)
        frames.swap(flows);
    return sorted(frames, hasDecimalNumbers(frames));
}

bool isInVersion1Order(const std::vector<fs::path>& frames)
{
    return frames == sorted(frames, false);
}

} // namespace app
