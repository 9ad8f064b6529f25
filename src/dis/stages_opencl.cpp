// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "dis/stages.hpp"

namespace cv::xflow::dis {
namespace {

// These match dis_pyramid.cl.
constexpr int PYRAMID_TILE = 128, LEVELS_PER_LAUNCH = 7;
// This matches dis_snap.cl: the part of a tile that is not halo.
constexpr int SNAP_TILE = 28;

//! Pass of dis_search.cl.
struct KernelPass
{
    int stride, steps, removeMean, level, neighbourDistance, randomCandidates, seed, penaliseJumps;
    float damping;
};

//! A refinement tile; each work-item keeps two columns of `rowsPerItem` rows in registers.
struct RefineTile
{
    Size size;
    int rowsPerItem;

    Grid gridFor(Size image) const
    {
        return Grid::tiles(image, size - Size(2 * REFINE_HALO, 2 * REFINE_HALO),
                           Size(size.width / 2, size.height / rowsPerItem));
    }
};

RefineTile chooseRefineTile(Size image, const DeviceLimits& limits)
{
    // Small tiles waste more on their halo, but finish sooner while the device has units to spare.
    const RefineTile small = {Size(32, 32), 2};
    if (small.gridFor(image).groups.area() <= 2 * limits.computeUnits)
        return small;
    return {Size(64, 48), limits.groupSize >= 768 ? 2 : 6};
}

} // namespace

OpenCLStages::OpenCLStages(Device& owner)
    : device(owner), constants(BuildOptions()
                                   .define("GREY_SCALE", GREY_SCALE)
                                   .define("SUBPIXEL_BITS", SUBPIXEL_BITS)
                                   .define("MAX_VECTOR", MAX_VECTOR)
                                   .define("OUTSIDE_COST", OUTSIDE_COST)
                                   .define("DAMPING", DAMPING)
                                   .define("RANDOM_RADIUS", RANDOM_RADIUS)
                                   .define("FULL_JUMP", FULL_JUMP)
                                   .define("JUMP_PENALTY", JUMP_PENALTY)
                                   .define("JUMP_FLOOR", JUMP_FLOOR)
                                   .define("CONTRAST_RADIUS", CONTRAST_RADIUS)
                                   .define("CONTRAST_FLOOR", CONTRAST_FLOOR)
                                   .define("CONTRAST_GAIN", CONTRAST_GAIN)
                                   .define("PROPOSAL_BITS", PROPOSAL_BITS)
                                   .define("NO_PROPOSAL", NO_PROPOSAL)
                                   .define("SNAP_LIMIT", SNAP_LIMIT)
                                   .define("SNAP_MARGIN", SNAP_MARGIN)
                                   .define("DOUBT_BITS", DOUBT_BITS)
                                   .define("MAX_DOUBT", MAX_DOUBT)
                                   .define("REFILL_DOUBT", REFILL_DOUBT)
                                   .define("TOLERANCE", TOLERANCE)
                                   .define("RELATIVE_TOLERANCE", RELATIVE_TOLERANCE)
                                   .define("VOTERS", VOTERS)
                                   .define("SWEEPS", SWEEPS)
                                   .define("OMEGA", OMEGA)
                                   .define("GRADIENT_FLOOR", GRADIENT_FLOOR)
                                   .define("DATA_FLOOR", DATA_FLOOR)
                                   .define("SMOOTHNESS_FLOOR", SMOOTHNESS_FLOOR))
{
    if (device.limits().canRoundExactly)
        constants.text += " -cl-fp32-correctly-rounded-divide-sqrt";
}

void OpenCLStages::buildPyramid(const UMat& grey, Range wanted, const PatchGrid& /*grid*/,
                                Pyramid& pyramid) const
{
    const int first = std::min(wanted.start, 2);
    int rows = 0;
    for (int level = first; level < wanted.end; level++)
        rows += levelSize(grey.size(), level).height;
    device.create(pyramid.atlas, Size(levelSize(grey.size(), first).width, rows), CV_16SC1);
    pyramid.levels.assign(wanted.end, UMat());
    for (int level = first, top = 0; level < wanted.end; top += pyramid.levels[level++].rows)
        pyramid.levels[level] = pyramid.atlas(Rect(Point(0, top), levelSize(grey.size(), level)));

    // The kernel writes `to` and the levels after it, which lie below it in the atlas.
    const auto descend = [&](const UMat& source, int from, int to) {
        const int depth = source.depth();
        device.launch(
            {"dis_pyramid", BuildOptions(constants).define("SOURCE_DEPTH", depth).define("STEP", 2)},
            "buildPyramid", Grid::tiles(source.size(), Size(PYRAMID_TILE, PYRAMID_TILE), Size(32, 8)),
            reads(source), writes(pyramid.levels[to]), to - from,
            std::min(wanted.end - 1 - from, LEVELS_PER_LAUNCH));
    };
    descend(grey, 0, first);
    for (int from = LEVELS_PER_LAUNCH; from + 1 < wanted.end; from += LEVELS_PER_LAUNCH)
        descend(pyramid.levels[from], from, from + 1);
}

void OpenCLStages::buildAntialiasedPyramid(const UMat& grey, Range wanted, const PatchGrid& /*grid*/,
                                           Pyramid& pyramid) const
{
    pyramid.levels.resize(wanted.end);
    const int first = std::min(wanted.start, 1);
    for (int level = first; level < wanted.end; level++)
    {
        const UMat& source = level == first ? grey : pyramid.levels[level - 1];
        device.create(pyramid.levels[level], levelSize(grey.size(), level), CV_16SC1);
        const Program program = {
            "dis_pyramid",
            BuildOptions(constants).define("SOURCE_DEPTH", source.depth()).define("STEP", level > 0 ? 2 : 1)};
        const auto filter = [&](const auto& taps) {
            device.launch(program, "antialias", Grid::pixels(pyramid.levels[level].size()), reads(source),
                          taps, writes(pyramid.levels[level]));
        };
        level == 0 ? filter(SMOOTHING_TAPS) : filter(HALVING_TAPS);
    }
}

void OpenCLStages::normalise(const Level& level, const PatchGrid& /*grid*/, Level& normalised) const
{
    device.reuse(normalised, level.size(), CV_16SC1);
    device.launch({"dis_dense", constants}, "normalise", Grid::pixels(level.size()), reads(level),
                  writes(normalised));
}

template <typename... Starts>
void OpenCLStages::search(const char* kernel, const Level& I0, const Level& I1, const SearchPass& pass,
                          Field& patches, const Starts&... starts) const
{
    const Size count = pass.grid.countIn(I0.size());
    device.reuse(patches, count, CV_32FC4);
    const int patchesPerGroup = pass.grid.size < 8 ? 16 : 8;
    device.launch(
        {"dis_search",
         BuildOptions(constants).define("PATCH", pass.grid.size).define("PATCHES", patchesPerGroup)},
        kernel, Grid::tiles(count, Size(patchesPerGroup, 1), Size(patchesPerGroup, pass.grid.size)),
        reads(I0), reads(I1), reads(starts)...,
        KernelPass{pass.grid.stride, pass.steps, pass.removeMean, pass.level, pass.neighbourDistance,
                   pass.randomCandidates, pass.seed, pass.penaliseJumps, pass.damping},
        writes(patches));
}

void OpenCLStages::searchFromCoarser(const Level& I0, const Level& I1, const Field& coarser,
                                     const UMat& guess, const SearchPass& pass, Field& patches) const
{
    search("searchFromCoarser", I0, I1, pass, patches, coarser, guess);
}

void OpenCLStages::propose(const Field& opposite, int stride, Field& proposals) const
{
    device.reuse(proposals, opposite.size(), CV_32SC1);
    device.launch({"dis_vote", constants}, "clearProposals", Grid::pixels(opposite.size()),
                  writes(proposals));
    device.launch({"dis_vote", constants}, "propose", Grid::pixels(opposite.size()), reads(opposite), stride,
                  writes(proposals));
}

void OpenCLStages::searchFromNeighbours(const Level& I0, const Level& I1, const Field& previous,
                                        const Field& proposals, const SearchPass& pass, Field& patches) const
{
    search("searchFromNeighbours", I0, I1, pass, patches, previous, proposals);
}

void OpenCLStages::densify(const Level& I0, const Level& I1, const Field& patches, const PatchGrid& grid,
                           Field& flow) const
{
    device.reuse(flow, I0.size(), CV_32FC2);
    device.launch({"dis_dense", constants}, "densify", Grid::pixels(flow.size()), reads(I0), reads(I1),
                  reads(patches), grid.size, grid.stride, writes(flow));
}

void OpenCLStages::snap(const Level& I0, const Level& I1, const Field& flow, int distance,
                        Field& snapped) const
{
    device.reuse(snapped, flow.size(), CV_32FC2);
    device.launch({"dis_snap", constants}, "snap",
                  Grid::tiles(flow.size(), Size(SNAP_TILE, SNAP_TILE), Size(32, 8)), reads(I0), reads(I1),
                  reads(flow), distance, writes(snapped));
}

void OpenCLStages::check(const Field& flow, const Field& opposite, Field& doubt) const
{
    device.reuse(doubt, flow.size(), CV_8UC1);
    device.launch({"dis_vote", constants}, "check", Grid::pixels(flow.size()), reads(flow), reads(opposite),
                  writes(doubt));
}

void OpenCLStages::vote(const Level& I0, const Field& flow, const Field& doubt, int spacing, Field& voted,
                        Field* newDoubt) const
{
    device.reuse(voted, flow.size(), CV_32FC2);
    if (newDoubt != nullptr)
        device.reuse(*newDoubt, flow.size(), CV_8UC1);
    device.launch({"dis_vote", constants}, "vote", Grid::pixels(flow.size()), reads(I0), reads(flow),
                  reads(doubt), spacing, writes(voted), writes(newDoubt != nullptr ? *newDoubt : UMat()));
}

void OpenCLStages::refine(const Level& I0, const Level& I1, const Field& flow, const RefineWeights& weights,
                          Field& refined) const
{
    device.reuse(refined, flow.size(), CV_32FC2);
    const RefineTile tile = chooseRefineTile(flow.size(), device.limits());
    device.launch({"dis_refine", BuildOptions(constants)
                                     .define("TILE_W", tile.size.width)
                                     .define("TILE_H", tile.size.height)
                                     .define("ITEM_ROWS", tile.rowsPerItem)},
                  "refine", tile.gridFor(flow.size()), reads(I0), reads(I1), reads(flow), weights,
                  writes(refined));
}

void OpenCLStages::enlarge(const Field& flow, int level, const UMat& result) const
{
    device.launch({"dis_dense", constants}, "enlarge", Grid::pixels(result.size()), reads(flow), level,
                  writes(result));
}

} // namespace cv::xflow::dis
