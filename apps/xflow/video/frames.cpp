// SPDX-License-Identifier: Apache-2.0
#include "video/frames.hpp"

#include "inputs.hpp"
#include "messages.hpp"
#include "paths.hpp"
#include "video/frame_files.hpp"
#include "video/tiff_stack.hpp"

namespace app {
namespace {

namespace fs = std::filesystem;

class Folder : public FrameSource
{
public:
    explicit Folder(const Clip& clip) : paths_(listFrames(clip))
    {
        if (paths_.empty())
            throw std::runtime_error(
                "the folder has no images; for a tree of inputs, use 'xflow video --recursive'");
    }

    std::optional<Frame> next() override
    {
        if (position_ == static_cast<int64_t>(paths_.size()))
            return {};
        const std::string path = paths_[position_].string();
        return Frame{{position_++}, quote(path), [path](Conversion) { return readImage(path); }};
    }

    double statedFrames() const override { return static_cast<double>(paths_.size()); }
    double framesPerSecond() const override { return 0; }

private:
    std::vector<fs::path> paths_;
    int64_t position_ = 0;
};

} // namespace

std::unique_ptr<FrameSource> openFrames(const Clip& clip, int threads)
{
    if (clip.input == STANDARD_INPUT)
        return openVideo(clip, threads);
    std::error_code error;
    const fs::file_status status = fs::status(pathOf(clip.input), error);
    if (error)
        throw std::runtime_error(error.message());
    if (fs::is_directory(status))
        return std::make_unique<Folder>(clip);
    if (isList(clip.input))
        throw std::runtime_error("a list cannot name another list");
    return isTiff(pathOf(clip.input)) ? openStack(clip.input) : openVideo(clip, threads);
}

} // namespace app
