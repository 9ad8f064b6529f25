// SPDX-License-Identifier: Apache-2.0
// The stages of the corner detector and of Lucas-Kanade against the reference.
#include "test_precomp.hpp"

#include "corners/stages.hpp"
#include "reference/tracking.hpp"
#include "support/stage_harness.hpp"
#include "tracking/stages.hpp"

namespace opencv_test {
namespace {

STAGE_TEST(TrackingStages, Peaks)
{
    auto stages = rig.template stages<corners::CpuStages, corners::OpenCLStages>();
    using Image = decltype(rig.image(Mat()));
    for (const Size size : awkwardSizes())
    {
        for (const corners::Rules& rules : {corners::Rules(), corners::Rules{0.1, 0, 0.05, 4, -1, true},
                                            corners::Rules{0.3, 0, 0, 5, 5, false}})
        {
            const Mat grey = randomImage(size, rules.blockSize == 4 ? CV_32FC1 : CV_8UC1, 0, 255, rng);
            const Mat mask = rules.blockSize == 5 ? randomImage(size, CV_8UC1, 0, 3, rng) : Mat();
            const Image allowed = mask.empty() ? Image() : rig.image(mask);
            stages.findPeaks(rig.image(grey), allowed, rules.gradient(), rules.response(255));
            const Mat1f expected = reference::cornerPeaks(grey, mask, rules.gradient(), rules.response(255));
            Mat1f found(size, 0);
            for (const corners::Peak& peak : stages.strongestPeaks(allowed, size.area()))
                found(peak.y, peak.x) = peak.response;
            // Mirroring makes ties on the smallest images, and in an even block's first row and column.
            const int tied = rules.blockSize % 2 == 0 ? 2 : 0;
            const Rect part(Point(tied, tied), Point(size));
            if (std::min(size.width, size.height) > 2 * rules.blockSize)
            {
                EXPECT_TRUE(isClose(expected(part), found(part), 1e-5, 0.001))
                    << size << " block " << rules.blockSize;
            }

            const std::vector<corners::Peak> few = stages.strongestPeaks(allowed, 5);
            float weakest = FLT_MAX;
            for (const corners::Peak& peak : few)
                weakest = std::min(weakest, peak.response);
            EXPECT_GE(static_cast<int>(few.size()), std::min(5, countNonZero(found)));
            EXPECT_EQ(static_cast<int>(few.size()), countNonZero(found >= weakest));
        }
    }
}

STAGE_TEST(TrackingStages, Pyramid)
{
    auto stages = rig.template stages<tracking::CpuStages, tracking::OpenCLStages>();
    std::vector<decltype(rig.image(Mat()))> levels;
    for (const Size size : awkwardSizes())
    {
        for (const int type : {CV_8UC1, CV_32FC1})
        {
            levels.resize(rng.uniform(2, 7));
            levels[0] = rig.image(randomImage(size, type, 0, 256, rng));
            stages.fillPyramid(levels);
            for (size_t i = 1; i < levels.size(); i++)
            {
                Mat expected;
                // Halves round up.
                reference::halveLevel(rig.fetch(levels[i - 1]))
                    .convertTo(expected, type, 1, type == CV_8UC1 ? 0.001 : 0);
                EXPECT_TRUE(isClose(expected, rig.fetch(levels[i]), 1e-5)) << size << ", level " << i;
            }
        }
    }
}

Mat1f numbersOf(const std::vector<tracking::Track>& tracks)
{
    Mat1f rows;
    for (const tracking::Track& track : tracks)
        rows.push_back(Mat1f(
            {1, 4}, {track.toX - track.fromX, track.toY - track.fromY, track.error, track.isFound * 1.f}));
    return rows.reshape(1);
}

STAGE_TEST(TrackingStages, Follow)
{
    using namespace tracking;
    auto stages = rig.template stages<CpuStages, OpenCLStages>();
    // A device goes through the last two windows in chunks.
    for (const Search& search :
         {Search{21, 21, 30, 1e-4f, 1e-4f, MEAN_DIFFERENCE}, Search{4, 9, 2, 0, 0.01f, MIN_EIGENVALUE},
          Search{67, 17, 0, 1e-4f, 0, MEAN_DIFFERENCE}, Search{47, 45, 5, 1e-2f, 1e-4f, NO_ERROR_WANTED}})
    {
        for (const Size size : {Size(97, 61), Size(9, 5)})
        {
            const FlowCase pair = makeFlowCase(size, {1.2f, -0.7f}, rng.next());
            // A device takes five levels in two launches. The second frame's are floats.
            std::vector<Mat> first, second;
            buildPyramid(pair.frame0, first,
                         search.width == 4 && size.width > 9 ? 4
                         : search.width == 47                ? 1
                                                             : 0);
            buildPyramid(pair.frame1, second, static_cast<int>(first.size()) - 1);
            std::vector<Track> tracks(50);
            for (Track& track : tracks)
            {
                const float x = rng.uniform(-15.f, size.width + 15.f),
                            y = rng.uniform(-15.f, size.height + 15.f);
                track = {x, y, x + 0.5f, y, 0, 0};
            }
            std::vector<Track> expected = tracks;
            std::vector<decltype(rig.image(Mat()))> from(first.size()), to(first.size());
            for (int level = static_cast<int>(first.size()) - 1; level >= 0; level--)
            {
                for (Track& track : expected)
                    track = reference::followTrack(first[level], second[level], level, search, track);
                from[level] = rig.image(first[level]);
                to[level] = rig.image(Mat1f(second[level]));
            }
            stages.follow(from, to, search, {}, tracks);
            EXPECT_TRUE(isClose(numbersOf(expected), numbersOf(tracks), 5e-3, 0.03))
                << size << " window " << search.width;
        }
    }
}

} // namespace
} // namespace opencv_test
