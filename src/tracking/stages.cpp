// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "tracking/stages.hpp"

#include "opencv2/imgproc.hpp"
#include "profile/profile.hpp"

#include "tracking/follow.simd.hpp"
#include "tracking/halve.simd.hpp"

#include "tracking/follow.simd_declarations.hpp"
#include "tracking/halve.simd_declarations.hpp"

namespace cv::xflow::tracking {
namespace {

Size halved(Size size)
{
    return {divUp(size.width, 2), divUp(size.height, 2)};
}

Program programFor(Size window)
{
    static const KernelFile file = {"lucas_kanade",
                                    BuildOptions()
                                        .define("WINDOW_ITEMS", WINDOW_ITEMS)
                                        .define("TENSOR_SCALE", TENSOR_SCALE)
                                        .define("VALUE_BITS", VALUE_BITS)
                                        .define("SHARE_BITS", SHARE_BITS)
                                        .define("LEVEL_BITS", LEVEL_BITS)
                                        .define("SWING", SWING)
                                        .define("MEAN_DIFFERENCE", MEAN_DIFFERENCE)
                                        .define("MIN_EIGENVALUE", MIN_EIGENVALUE),
                                    {Track::kernelText(), Search::kernelText()},
                                    true};
    return {file, BuildOptions().define("RUN", runLengthFor(window))};
}

} // namespace

void CpuStages::fillPyramid(std::vector<Mat>& levels) const
{
    for (size_t i = 1; i < levels.size(); i++)
    {
        const Mat& finer = levels[i - 1];
        const Size size = halved(finer.size());
        levels[i].create(size, finer.type());
        if (finer.depth() != CV_8U)
            pyrDown(finer, levels[i], size);
        else
            runStage("tracking halve", size, 1, [&](Range rows) {
                XFLOW_SIMD(isa, halveRows)(finer, levels[i], rows);
            });
    }
}

void CpuStages::follow(const std::vector<Mat>& first, const std::vector<Mat>& second, const Search& search,
                       const Mat& mask, std::vector<Track>& tracks) const
{
    const int count = static_cast<int>(tracks.size()), area = search.width * search.height;
    const int levels = static_cast<int>(std::min(first.size(), second.size()));
    const StageTimer timer("tracking follow", Size(area * levels, count));
    parallelStripes(count, divUp(1 << 13, area), [&](Range part) {
        for (int level = levels - 1; level >= 0; level--)
            XFLOW_SIMD(isa, followTracks)
        (first[level], second[level], level, search, &tracks[part.start], part.size());
    });
    if (mask.empty())
        return;
    for (Track& track : tracks)
    {
        const Point2f to(std::rint(track.toX), std::rint(track.toY));
        if (!Rect2f(Point2f(), mask.size()).contains(to) || mask.at<uchar>(to) == 0)
            track.isFound = 0;
    }
}

void OpenCLStages::fillPyramid(std::vector<ImageStack>& levels) const
{
    constexpr int LEAST_SIDE = 8, GROUP_ITEMS = 256;
    static const KernelFile file = {
        "halve", BuildOptions().define("LEAST_SIDE", LEAST_SIDE).define("GROUP_ITEMS", GROUP_ITEMS)};
    for (size_t i = 1; i < levels.size(); i++)
        device.create(levels[i], halved(levels[i - 1].size()), levels[0].type());
    const ImageStack none;
    const auto result = [&](size_t i) { return writes(i < levels.size() ? levels[i] : none); };
    for (size_t i = 1; i < levels.size(); i += 3)
        device.launch(
            file, "halveThrice",
            Grid::tiles(levels[i].size(), Size(4 * LEAST_SIDE, 4 * LEAST_SIDE), Size(GROUP_ITEMS, 1)),
            reads(levels[i - 1]), isFloat(levels[0]), result(i), result(i + 1), result(i + 2));
}

// A launch lasts as long as its slowest point. So one takes four levels, as few points are slow on all of
// them.
void OpenCLStages::follow(const std::vector<ImageStack>& first, const std::vector<ImageStack>& second,
                          const Search& search, const ImageStack& mask, std::vector<Track>& tracks)
{
    const Mat words(static_cast<int>(tracks.size()), TRACK_WORDS, CV_32SC1, tracks.data());
    device.reuse(onDevice, words.size(), words.type());
    device.roundTrip(words, onDevice, [&] {
        for (int top = static_cast<int>(std::min(first.size(), second.size())) - 1; top >= 0; top -= 4)
        {
            const auto of = [&](const std::vector<ImageStack>& levels, int down) {
                return reads(levels[std::max(top - down, 0)]);
            };
            device.launch(programFor({search.width, search.height}), "followTracks",
                          {Size(words.rows, 1), Size(WINDOW_ITEMS, 1)}, of(first, 0), of(first, 1),
                          of(first, 2), of(first, 3), isFloat(first[0]), of(second, 0), of(second, 1),
                          of(second, 2), of(second, 3), isFloat(second[0]), top, search, reads(mask),
                          writes(onDevice));
        }
    });
}

} // namespace cv::xflow::tracking
