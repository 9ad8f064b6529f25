// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "dis/stages.hpp"

#include <algorithm>
#include <array>

namespace cv::xflow::dis {
namespace {

//! A group of the pyramid kernel halves a square of the source until one pixel is left.
constexpr int LEVELS_PER_LAUNCH = 7, PYRAMID_TILE = 1 << LEVELS_PER_LAUNCH;
constexpr int SNAP_HALO = 2;

XFLOW_KERNEL_STRUCT(Pass, int stride, steps, removeMean, level, neighbourDistance, randomCandidates, seed,
                    penaliseJumps, isOversampled, modelShift;
                    float damping);
XFLOW_KERNEL_STRUCT(Taps, int at[6]);

KernelFile disFile(const char* name)
{
    return {name,
            BuildOptions()
                .define("GREY_SCALE", GREY_SCALE)
                .define("SUBPIXEL_BITS", SUBPIXEL_BITS)
                .define("MAX_VECTOR", MAX_VECTOR)
                .define("OUTSIDE_COST", OUTSIDE_COST)
                .define("DAMPING", DAMPING)
                .define("RANDOM_RADIUS", RANDOM_RADIUS)
                .define("FULL_JUMP", FULL_JUMP)
                .define("JUMP_PENALTY", JUMP_PENALTY)
                .define("JUMP_FLOOR", JUMP_FLOOR)
                .define("REST_POINTS", REST_POINTS)
                .define("REST_CHANGE", REST_CHANGE)
                .define("REST_TEXTURE", REST_TEXTURE)
                .define("STILL_COST", STILL_COST)
                .define("STILL_SHARE", STILL_SHARE)
                .define("STILL_MARGIN", STILL_MARGIN)
                .define("LEAVING_SHARE", LEAVING_SHARE)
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
                .define("PYRAMID_TILE", PYRAMID_TILE)
                .define("SNAP_HALO", SNAP_HALO)
                .define("REFINE_HALO", REFINE_HALO),
            {Pass::kernelText(), Taps::kernelText(), RefineWeights::kernelText()},
            true};
}

//! The variants that small levels of 8-bit frames take, in every preset but `best` and `precise`.
constexpr int USUAL_PATCH = 8, USUAL_PATCHES = 8, USUAL_TILE = 32, USUAL_ITEM_ROWS = 2;

//! NVIDIA's compiler takes 0.2 s for any program, however short, so the usual kernels are built as one.
KernelFile usualFiles()
{
    KernelFile file = disFile("dis_pyramid");
    file.moreFiles = {"dis_dense", "dis_search", "dis_refine"};
    file.constants.define("SOURCE_DEPTH", CV_8U).define("STEP", 2);
    file.constants.define("PATCH", USUAL_PATCH).define("PATCHES", USUAL_PATCHES);
    file.constants.define("TILE_W", USUAL_TILE)
        .define("TILE_H", USUAL_TILE)
        .define("ITEM_ROWS", USUAL_ITEM_ROWS);
    return file;
}

struct Files
{
    KernelFile usual = usualFiles(), pyramid = disFile("dis_pyramid"), search = disFile("dis_search"),
               snap = disFile("dis_snap"), vote = disFile("dis_vote"), refine = disFile("dis_refine");
};

const Files& files()
{
    static const Files all;
    return all;
}

Program pyramidProgram(int sourceDepth, int step)
{
    if (sourceDepth == CV_8U && step == 2)
        return files().usual;
    return {files().pyramid, BuildOptions().define("SOURCE_DEPTH", sourceDepth).define("STEP", step)};
}

//! A group searches for a row of patches, with a work-item for each line of each.
struct SearchTiling
{
    int patches, patchSize;

    Program program() const
    {
        if (patchSize == USUAL_PATCH && patches == USUAL_PATCHES)
            return files().usual;
        return {files().search, BuildOptions().define("PATCH", patchSize).define("PATCHES", patches)};
    }
    Size group() const { return {patches, patchSize}; }
};

//! A square tile, with a work-item for four pixels of a column.
struct SnapTiling
{
    static constexpr int ITEM_ROWS = 4;
    int side;

    Program program() const
    {
        return {files().snap, BuildOptions().define("SIDE", side).define("ITEM_ROWS", ITEM_ROWS)};
    }
    Size group() const { return {side, side / ITEM_ROWS}; }
};

//! Each work-item keeps two columns of `itemRows` rows in registers.
struct RefineTiling
{
    Size size;
    int itemRows;

    Program program() const
    {
        if (size == Size(USUAL_TILE, USUAL_TILE) && itemRows == USUAL_ITEM_ROWS)
            return files().usual;
        return {files().refine, BuildOptions()
                                    .define("TILE_W", size.width)
                                    .define("TILE_H", size.height)
                                    .define("ITEM_ROWS", itemRows)};
    }
    Size group() const { return {size.width / 2, size.height / itemRows}; }
    Grid gridFor(Size image) const
    {
        return Grid::tiles(image, size - Size(2 * REFINE_HALO, 2 * REFINE_HALO), group());
    }
};

RefineTiling chooseRefineTiling(Device& device, Size image)
{
    std::array<RefineTiling, 4> tilings = {{{{64, 48}, 2}, {{64, 48}, 6}, {{32, 32}, 2}, {{32, 32}, 8}}};
    // Small tiles waste more on their halo, but finish sooner while the device has units to spare.
    // They are also in the usual program, so a 1080p frame at quarter size needs no other.
    if (tilings[2].gridFor(image).groups.area() <= 4 * device.limits().computeUnits)
        std::rotate(tilings.begin(), tilings.begin() + 2, tilings.end());
    return device.firstThatFits(tilings, "refine");
}

} // namespace

void OpenCLStages::buildPyramid(const ImageStack& grey, Range wanted, const PatchGrid& /*grid*/,
                                Pyramid& pyramid) const
{
    const int first = std::min(wanted.start, 2);
    int rows = 0;
    for (int level = first; level < wanted.end; level++)
        rows += levelSize(grey.size(), level).height;
    device.create(pyramid.atlas, Size(levelSize(grey.size(), first).width, rows), CV_16SC1);
    pyramid.levels.assign(wanted.end, ImageStack());
    for (int level = first, top = 0; level < wanted.end; top += pyramid.levels[level++].rows)
        pyramid.levels[level] = pyramid.atlas.region(Rect(Point(0, top), levelSize(grey.size(), level)));

    // Only large frames need a launch that starts from a level, unless the self-check is to try it.
    static const Program fromLevel = pyramidProgram(CV_16S, 2);
    const int perLaunch =
        first <= 1 && Device::isUnderCheck(fromLevel, "buildPyramid") ? 1 : LEVELS_PER_LAUNCH;
    // The kernel writes `to` and the levels after it, which lie below it in the atlas.
    const auto descend = [&](const ImageStack& source, int from, int to) {
        device.launch(pyramidProgram(source.depth(), 2), "buildPyramid",
                      Grid::tiles(source.size(), Size(PYRAMID_TILE, PYRAMID_TILE), Size(32, 8)),
                      reads(source), writes(pyramid.levels[to]), to - from,
                      std::min(wanted.end - 1 - from, perLaunch));
    };
    descend(grey, 0, first);
    for (int from = perLaunch; from + 1 < wanted.end; from += perLaunch)
        descend(pyramid.levels[from], from, from + 1);
}

void OpenCLStages::buildAntialiasedPyramid(const ImageStack& grey, Range wanted, const PatchGrid& /*grid*/,
                                           Pyramid& pyramid) const
{
    pyramid.levels.resize(wanted.end);
    const int first = std::min(wanted.start, 1);
    for (int level = first; level < wanted.end; level++)
    {
        const ImageStack& source = level == first ? grey : pyramid.levels[level - 1];
        device.create(pyramid.levels[level], levelSize(grey.size(), level), CV_16SC1);
        const Program program = pyramidProgram(source.depth(), level > 0 ? 2 : 1);
        Taps taps = {};
        if (level == 0)
            std::copy(std::begin(SMOOTHING_TAPS), std::end(SMOOTHING_TAPS), taps.at);
        else
            std::copy(std::begin(HALVING_TAPS), std::end(HALVING_TAPS), taps.at);
        device.launch(program, "antialias", Grid::pixels(pyramid.levels[level].size()), reads(source), taps,
                      writes(pyramid.levels[level]));
    }
}

void OpenCLStages::oversample(const Level& finer, const PatchGrid& /*grid*/, Level& oversampled) const
{
    device.create(oversampled, oversampledSize(levelSize(finer.size(), 1)), CV_16SC1);
    device.launch(files().usual, "oversample", Grid::pixels(oversampled.size()), reads(finer),
                  writes(oversampled));
}

void OpenCLStages::judgeRest(const Level& I0, const Level& I1, Field& rest) const
{
    device.reuse(rest, Size(1, 1), CV_32SC1);
    device.launch(files().usual, "judgeRest", Grid{Size(1, 1), Size(REST_POINTS, 8)}, reads(I0), reads(I1),
                  writes(rest));
}

void OpenCLStages::normalise(const Level& level, const PatchGrid& /*grid*/, Level& normalised) const
{
    device.reuse(normalised, level.size(), CV_16SC1);
    device.launch(files().usual, "normalise", Grid::pixels(level.size()), reads(level), writes(normalised));
}

template <typename... Starts>
void OpenCLStages::search(const char* kernel, const Level& I0, const Level& I1, const SearchPass& pass,
                          Field& patches, const Starts&... starts) const
{
    const Size count = pass.grid.countIn(I0.size() / (pass.isOversampled ? 2 : 1));
    device.reuse(patches, count, CV_32FC4);
    const int size = pass.grid.size;
    const SearchTiling tilings[] = {{size < 8 ? 16 : 8, size}, {4, size}, {2, size}};
    const SearchTiling tiling = device.firstThatFits(tilings, kernel);
    device.launch(tiling.program(), kernel, Grid::tiles(count, Size(tiling.patches, 1), tiling.group()),
                  reads(I0), reads(I1), reads(starts)...,
                  Pass{pass.grid.stride, pass.steps, pass.removeMean, pass.level, pass.neighbourDistance,
                       pass.randomCandidates, pass.seed, pass.penaliseJumps, pass.isOversampled,
                       pass.modelShift, pass.damping},
                  writes(patches));
}

void OpenCLStages::searchFromCoarser(const Level& I0, const Level& I1, const Field& coarser,
                                     const Field& models, const Field& rest, const ImageStack& guess,
                                     const SearchPass& pass, Field& patches) const
{
    search("searchFromCoarser", I0, I1, pass, patches, coarser, models, rest, guess);
}

void OpenCLStages::propose(const Field& opposite, int stride, Field& proposals) const
{
    device.reuse(proposals, opposite.size(), CV_32SC1);
    device.launch(files().vote, "clearProposals", Grid::pixels(opposite.size()), writes(proposals));
    device.launch(files().vote, "propose", Grid::pixels(opposite.size()), reads(opposite), stride,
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
    device.launch(files().usual, "densify", Grid::pixels(flow.size()), reads(I0), reads(I1), reads(patches),
                  grid.size, grid.stride, writes(flow));
}

void OpenCLStages::snap(const Level& I0, const Level& I1, const Field& flow, int distance,
                        Field& snapped) const
{
    device.reuse(snapped, flow.size(), CV_32FC2);
    const SnapTiling tilings[] = {{32}, {16}};
    const SnapTiling tiling = device.firstThatFits(tilings, "snap");
    const int inner = tiling.side - 2 * SNAP_HALO;
    device.launch(tiling.program(), "snap", Grid::tiles(flow.size(), Size(inner, inner), tiling.group()),
                  reads(I0), reads(I1), reads(flow), distance, writes(snapped));
}

void OpenCLStages::check(const Field& flow, const Field& opposite, Field& doubt) const
{
    device.reuse(doubt, flow.size(), CV_8UC1);
    device.launch(files().vote, "check", Grid::pixels(flow.size()), reads(flow), reads(opposite),
                  writes(doubt));
}

void OpenCLStages::vote(const Level& I0, const Field& flow, const Field& doubt, int spacing, Field& voted,
                        Field* newDoubt) const
{
    device.reuse(voted, flow.size(), CV_32FC2);
    if (newDoubt != nullptr)
        device.reuse(*newDoubt, flow.size(), CV_8UC1);
    device.launch(files().vote, "vote", Grid::pixels(flow.size()), reads(I0), reads(flow), reads(doubt),
                  spacing, writes(voted), writes(newDoubt != nullptr ? *newDoubt : ImageStack()));
}

void OpenCLStages::refine(const Level& I0, const Level& I1, const Field& flow, const RefineWeights& weights,
                          Field& refined) const
{
    device.reuse(refined, flow.size(), CV_32FC2);
    const RefineTiling tiling = chooseRefineTiling(device, flow.size());
    device.launch(tiling.program(), "refine", tiling.gridFor(flow.size()), reads(I0), reads(I1), reads(flow),
                  weights, writes(refined));
}

void OpenCLStages::enlarge(const Field& flow, int level, const ImageStack& result) const
{
    device.launch(files().usual, "enlarge", Grid::pixels(result.size()), reads(flow), level, writes(result));
}

} // namespace cv::xflow::dis
