// SPDX-License-Identifier: Apache-2.0
#include "video/tree.hpp"

#include "video/frame_files.hpp"
#include "video/result_names.hpp"
#include "video/tiff_stack.hpp"

#include <opencv2/core.hpp>

#include <set>

namespace app {
namespace {

namespace fs = std::filesystem;

bool isVideo(const fs::path& path)
{
    static const std::set<std::string> extensions = {
        ".264",  ".265",  ".3g2",  ".3gp",  ".asf",  ".avi",  ".dv",   ".f4v", ".flv",
        ".gif",  ".h264", ".h265", ".hevc", ".ivf",  ".m2ts", ".m2v",  ".m4v", ".mjpeg",
        ".mjpg", ".mkv",  ".mov",  ".mp4",  ".mpeg", ".mpg",  ".mts",  ".mxf", ".nut",
        ".ogv",  ".qt",   ".rm",   ".rmvb", ".ts",   ".vob",  ".webm", ".wmv", ".y4m"};
    return kindOfResult(path).empty() &&
           (extensions.count(cv::toLowerCase(path.extension().string())) != 0 || isStack(path.u8string()));
}

class Search
{
public:
    //! Returns whether it found anything.
    bool visit(const fs::path& folder, const fs::path& mirror, const fs::path& ownOutput)
    {
        std::error_code error, ignored;
        const fs::path identity = fs::weakly_canonical(folder, ignored);
        // A link may lead back up the tree.
        if (!ancestors_.insert(identity).second)
            return false;
        std::set<fs::path> folders, videos;
        int frames = 0;
        for (const fs::directory_entry& entry : fs::directory_iterator(folder, error))
        {
            if (isHidden(entry.path()))
                continue;
            if (entry.is_directory(ignored))
                folders.insert(entry.path());
            else if (isVideo(entry.path()))
                videos.insert(entry.path());
            else if (isImage(entry.path()) && !isNamedLikeFlow(entry.path()) &&
                     kindOfResult(entry.path()).empty())
                frames++;
        }

        const size_t before = clips.size();
        // Images beside videos are their thumbnails. A folder that cannot be read fails as an input does.
        if (error || (videos.empty() && frames > 1))
            clips.push_back({folder.u8string(), ownOutput});
        std::multiset<fs::path> names;
        for (const fs::path& below : folders)
            if (visit(below, mirror / below.filename(), mirror / below.filename()))
                names.insert(below.filename());
        for (const fs::path& video : videos)
            names.insert(stemOf(video));
        for (const fs::path& video : videos)
            clips.push_back({video.u8string(),
                             mirror / (names.count(stemOf(video)) > 1 ? video.filename() : stemOf(video))});
        ancestors_.erase(identity);
        return clips.size() > before;
    }

    std::vector<Clip> clips;

private:
    std::set<fs::path> ancestors_;
};

} // namespace

std::vector<Clip> findClips(const fs::path& root, const fs::path& mirror, const fs::path& ownOutput)
{
    Search search;
    if (!search.visit(root, mirror, ownOutput))
        throw std::runtime_error("there are no videos or folders of frames in '" + root.string() + "'");
    return search.clips;
}

} // namespace app
