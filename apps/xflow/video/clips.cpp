// SPDX-License-Identifier: Apache-2.0
#include "video/clips.hpp"

#include "messages.hpp"
#include "paths.hpp"
#include "video/files.hpp"

#include <opencv2/core.hpp>

#include <algorithm>
#include <sstream>

namespace app {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> readList(const std::string& path)
{
    std::string text = readText(pathOf(path));
    if (text.find('\0') != std::string::npos)
        throw std::runtime_error("cannot read " + quote(path) + ": a list must be UTF-8 text, not UTF-16");
    if (text.rfind("\xef\xbb\xbf", 0) == 0)
        text.erase(0, 3);
    std::replace(text.begin(), text.end(), '\r', '\n');

    std::vector<std::string> entries;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);)
        if (const size_t first = line.find_first_not_of(" \t"); first != std::string::npos)
            entries.push_back(line.substr(first, line.find_last_not_of(" \t") + 1 - first));
    std::replace(entries.begin(), entries.end(), std::string(STANDARD_INPUT), std::string("./-"));
    if (entries.empty())
        throw std::runtime_error("the list " + quote(path) + " is empty");
    return entries;
}

} // namespace

bool isList(const std::string& path)
{
    const std::string extension = cv::toLowerCase(pathOf(path).extension().string());
    return extension == ".txt" || extension == ".list" || extension == ".lst";
}

std::vector<std::string> expandLists(const std::vector<std::string>& inputs)
{
    std::vector<std::string> expanded;
    for (const std::string& input : inputs)
    {
        if (input.empty())
            throw UsageError("the name of an input is empty");
        const std::vector<std::string> entries = isList(input) ? readList(input) : std::vector{input};
        expanded.insert(expanded.end(), entries.begin(), entries.end());
    }
    return expanded;
}

fs::path fullPath(const std::string& input)
{
    const fs::path path = fs::absolute(pathOf(input == STANDARD_INPUT ? "stdin" : input)).lexically_normal();
    return path.has_filename() ? path : path.parent_path();
}

fs::path stemOf(const fs::path& path)
{
    return path.stem() == "." || path.stem() == ".." ? path.filename() : path.stem();
}

bool isHidden(const fs::path& path)
{
    return path.filename().string().rfind('.', 0) == 0;
}

Options shardOptions()
{
    return {{"--shard", "K/N", "take every Nth input, starting at input K (from 0)"}};
}

std::vector<Clip> takeShard(const std::vector<Clip>& clips, const Arguments& arguments)
{
    const std::string shard = arguments.get("--shard", "0/1");
    const size_t slash = shard.find('/');
    if (slash == std::string::npos)
        throw UsageError("--shard is " + quote(shard) + ", but must be K/N, such as 0/4");
    const int count = parseInteger("N in --shard", shard.substr(slash + 1), 1, INT_MAX);
    const int first = parseInteger("K in --shard", shard.substr(0, slash), 0, count - 1);

    std::map<fs::path, const Clip*> owners;
    for (const Clip& clip : clips)
        if (const auto [owner, isNew] = owners.emplace(clip.output, &clip); !isNew)
            throw UsageError(quote(owner->second->input) + " and " + quote(clip.input) +
                             " would share the output folder " + quote(clip.output.string()));

    std::vector<Clip> taken;
    for (size_t i = first; i < clips.size(); i += count)
        taken.push_back(clips[i]);
    return taken;
}

} // namespace app
