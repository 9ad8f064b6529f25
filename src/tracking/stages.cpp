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

Mat wordsOf(std::vector<Track>& tracks)
{
    return {static_cast<int>(tracks.size()), TRACK_WORDS, CV_32SC1, tracks.data()};
}

Program followProgram(Size window)
{
    static const KernelFile file = {"lucas_kanade",
                                    BuildOptions()
                                        .define("WINDOW_ITEMS", WINDOW_ITEMS)
                                        .define("TENSOR_SCALE", TENSOR_SCALE)
                                        .define("VALUE_UNITS", static_cast<float>(1 << VALUE_BITS))
                                        .define("SHARE_UNITS", 1 << SHARE_BITS)
                                        .define("LEVEL_UNITS", 1 << LEVEL_BITS)
                                        .define("SWING", SWING)
                                        .define("MEAN_DIFFERENCE", MEAN_DIFFERENCE)
                                        .define("MIN_EIGENVALUE", MIN_EIGENVALUE),
                                    {Track::kernelText(), Search::kernelText()},
                                    true};
    return {file, BuildOptions().define("KEPT", keptPixels(window))};
}

} // namespace

void CpuStages::halve(const Mat& level, Mat& half) const
{
    const Size size = halved(level.size());
    half.create(size, level.type());
    if (level.depth() != CV_8U)
        return pyrDown(level, half, size);
    runStage("tracking halve", size, 1, [&](Range rows) { XFLOW_SIMD(isa, halveRows)(level, half, rows); });
}

void CpuStages::follow(const Mat& first, const Mat& second, int level, const Search& search,
                       const Mat& mask) const
{
    const int count = static_cast<int>(tracks->size()), area = search.width * search.height;
    const StageTimer timer("tracking follow", Size(area, count));
    parallelStripes(count, divUp(1 << 14, area), [&](Range part) {
        XFLOW_SIMD(isa, followTracks)(first, second, level, search, tracks->data() + part.start, part.size());
    });
    if (level > 0 || mask.empty())
        return;
    for (Track& track : *tracks)
    {
        const Point2f to(std::rint(track.toX), std::rint(track.toY));
        if (!Rect2f(Point2f(), mask.size()).contains(to) || mask.at<uchar>(to) == 0)
            track.isFound = 0;
    }
}

void OpenCLStages::halve(const ImageStack& level, ImageStack& half) const
{
    device.create(half, halved(level.size()), level.type());
    device.launch(followProgram({}), "halveLevel", Grid::pixels(half.size()), reads(level), isFloat(level),
                  writes(half));
}

void OpenCLStages::begin(std::vector<Track>& all)
{
    const Mat words = wordsOf(all);
    device.reuse(tracks, words.size(), words.type());
    device.upload(words, tracks);
}

void OpenCLStages::follow(const ImageStack& first, const ImageStack& second, int level, const Search& search,
                          const ImageStack& mask) const
{
    device.launch(followProgram({search.width, search.height}), "followTracks",
                  {Size(tracks.rows, 1), Size(WINDOW_ITEMS, 1)}, reads(first), isFloat(first), reads(second),
                  isFloat(second), level, search, reads(mask), writes(tracks));
}

void OpenCLStages::finish(std::vector<Track>& all) const
{
    device.download(tracks, wordsOf(all));
}

} // namespace cv::xflow::tracking
