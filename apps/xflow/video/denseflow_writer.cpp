// SPDX-License-Identifier: Apache-2.0
#include "video/denseflow_writer.hpp"

#include "paths.hpp"
#include "video/quantise.hpp"

namespace app {

namespace fs = std::filesystem;

DenseflowWriter::DenseflowWriter(const Clip& clip, const DenseflowLayout& layout, fs::path marker)
    : folder_(clip.output), marker_(std::move(marker)), layout_(layout)
{
    if (layout.step != 1)
        stepTag_ = cv::format("_%c%d", layout.step > 0 ? 'p' : 'm', std::abs(layout.step));
    std::error_code ignored;
    if (layout.step == 0 && fs::equivalent(pathOf(clip.input), folder_, ignored))
        throw std::runtime_error("the frames would be written over themselves; use another -o");
    const bool isOneFile = layout.step != 0 && layout.type == SaveType::H5;
    makeFolder(isOneFile ? folder_.parent_path() : folder_);
    // Runs with other steps or types write other names, and may share the folder.
    if (isOneFile)
        lock_.emplace(folder_.parent_path(), folder_.filename().u8string() + stepTag_ + ".h5");
    else
        lock_.emplace(folder_, layout.step == 0
                                   ? "img"
                                   : "flow" + stepTag_ + (layout.type == SaveType::JPG ? ".jpg" : ".png"));
}

ClipWriter::OrderedStep DenseflowWriter::write(const PairResult& pair)
{
    // A flow has the number of the frame that it starts from.
    const std::string number = cv::format("_%05d", pair.index - std::min(layout_.step, 0));
    const cv::Mat& result = pair.backward.empty() ? pair.forward : pair.backward;
    if (layout_.step == 0)
        writePicture(folder_ / ("img" + number + ".jpg"), result);
    else if (layout_.type == SaveType::JPG)
    {
        writePicture(folder_ / ("flow_x" + stepTag_ + number + ".jpg"),
                     quantiseToBound(result, 0, layout_.bound));
        writePicture(folder_ / ("flow_y" + stepTag_ + number + ".jpg"),
                     quantiseToBound(result, 1, layout_.bound));
    }
    else if (layout_.type == SaveType::PNG)
        writePicture(folder_ / ("flow" + stepTag_ + number + ".png"), quantiseAdaptively(result));
    else
    {
        std::vector<cv::Mat> planes;
        cv::split(result, planes);
        return [this, number, planes] {
            if (!archive_)
                archive_.emplace(pathOf(folder_.string() + stepTag_ + ".h5"));
            archive_->add("/flow_x" + stepTag_ + number, planes[0]);
            archive_->add("/flow_y" + stepTag_ + number, planes[1]);
        };
    }
    return {};
}

std::vector<std::string> DenseflowWriter::finish()
{
    if (archive_)
        archive_->commit();
    if (!marker_.empty())
    {
        makeFolder(marker_.parent_path());
        writeWhole(marker_, std::string_view());
    }
    return {};
}

} // namespace app
