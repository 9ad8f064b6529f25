// SPDX-License-Identifier: Apache-2.0
#include "video/result_names.hpp"

#include <opencv2/core.hpp>

namespace app {

std::string pairFileName(const std::string& kind, int index, const std::string& format)
{
    return cv::format("%s_%05d.%s", kind.c_str(), index, format.c_str());
}

std::string stackFileName(const std::string& kind)
{
    return kind + ".npy";
}

std::string kindOfResult(const std::filesystem::path& path)
{
    std::string name = path.filename().string();
    if (path.extension() == ".part" && name.front() == '.')
        name = path.stem().string().substr(1);
    if (name == COLOR_VIDEO_FILE)
        return "flow";
    if (name == STATS_FILE)
        return "stats";
    if (name == REGISTERED_FILE)
        return "registered";
    for (std::string kind : {"flow", "backward", "occlusions"})
    {
        if (name == stackFileName(kind))
            return kind == "flow" ? "stack" : kind;
        const size_t number = kind.size() + 1, end = name.find_first_not_of("0123456789", number);
        if (name.rfind(kind + "_", 0) != 0 || end == std::string::npos || end < number + 5)
            continue;
        for (const char* extension : {".flo", ".npy", ".png", ".pfm", ".flo5", ".exr"})
            if (name.substr(end) == extension)
                return kind;
    }
    return {};
}

} // namespace app
