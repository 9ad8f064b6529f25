// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "tvl1/stages.hpp"

#include <algorithm>

namespace cv::xflow::tvl1 {
namespace {

//! A Round for unknowns multiplied by its dualStep, which saves the kernel some multiplications.
XFLOW_KERNEL_STRUCT(ScaledRound, int iterations; float scale, unscale, dataStep, valueStep, gamma, toTally;
                    unsigned dualMask);

ScaledRound scaled(const Round& round)
{
    const float scale = round.dualStep;
    const double toTally =
        round.settledChange > 0 ? warping::TALLY_LIMIT / round.settledChange / scale / scale : 0;
    return {round.iterations,
            scale,
            1 / scale,
            round.dataStep * scale,
            round.theta * scale / DUAL_SCALE,
            round.gamma,
            static_cast<float>(std::min<double>(toTally, FLT_MAX)),
            round.resetDuals != 0 ? 0U : 0xffffU};
}

//! Work-items keep two columns each.
struct Tiling
{
    Size items;
    int itemRows;
    int cost; //!< Of one tile: tenths of a microsecond on an H100.
    bool hasLighting = false;

    Program program() const
    {
        static const KernelFile file = {"tvl1",
                                        BuildOptions()
                                            .define("HALO", warping::ROUND)
                                            .define("DUAL_SCALE", DUAL_SCALE)
                                            .define("MAX_LAYERS", MAX_LAYERS),
                                        {ScaledRound::kernelText()}};
        return {file, BuildOptions()
                          .define("GROUP_W", items.width)
                          .define("GROUP_H", items.height)
                          .define("BLOCK_H", itemRows)
                          .define("HAS_LIGHTING", static_cast<int>(hasLighting))};
    }
    Size group() const { return items; }
    Size tiles(Size image) const
    {
        const Size block(2, itemRows), tile(items.width * block.width, items.height * block.height);
        return Grid::haloTiles(image, tile, warping::ROUND, block).groups;
    }
};

//! Large tiles waste the least on their halo. Small ones finish sooner, unless a compute unit must then take
//! more.
Tiling chooseTiling(Device& device, Size image, int layers, bool hasLighting)
{
    const DeviceLimits& limits = device.limits();
    std::vector<Tiling> tilings;
    if (limits.isGpu && limits.groupSize >= 1024)
    {
        // 64x48, 64x72, 64x80 and 68x75 pixels. Only the first leaves registers for the lighting.
        tilings = {{{32, 16}, 3, 108}, {{32, 12}, 6, 146}, {{32, 8}, 10, 170}, {{34, 15}, 5, 185}};
        tilings.resize(hasLighting ? 1 : tilings.size());
        const auto total = [&](const Tiling& tiling) {
            return std::make_pair(int64(tiling.cost) *
                                      divUp(tiling.tiles(image).area() * layers, limits.computeUnits),
                                  tiling.cost);
        };
        std::sort(tilings.begin(), tilings.end(),
                  [&](const Tiling& a, const Tiling& b) { return total(a) < total(b); });
    }
    tilings.insert(tilings.end(), {{{32, 8}, hasLighting ? 6 : 8, 0}, {{16, 4}, 8, 0}});
    for (Tiling& tiling : tilings)
        tiling.hasLighting = hasLighting;
    return device.firstThatFits(tilings, "iterate");
}

bool hasAlignedRows(const UMat& field)
{
    return field.offset % 16 == 0 && field.step[0] % 16 == 0;
}

} // namespace

void OpenCLStages::iterate(const Field& terms, const Field& flow, const Duals<Field>& duals,
                           const Round& round, Field& nextFlow, Duals<Field>& nextDuals)
{
    const bool hasLighting = round.gamma != 0, isTested = round.settledChange > 0;
    allocate(nextFlow, flow.size(), 2);
    allocateDuals(*this, flow.size(), hasLighting, nextDuals);
    const int layers = device.layers().size();
    if (isTested && talliedLayers != layers)
    {
        zero(tallies, Size(TALLIES, 1), 2);
        talliedLayers = layers;
    }

    // Duals that are reset may not exist yet, so the kernel reads and discards a field with pixels of their
    // size.
    const Field& ofFlow = round.resetDuals != 0 ? flow : duals.ofFlow;
    const Field& ofLighting = round.resetDuals != 0 ? duals.lighting : duals.ofLighting;
    CV_Assert(hasAlignedRows(flow) && hasAlignedRows(ofFlow));
    const Tiling tiling = chooseTiling(device, flow.size(), layers - settledLayers, hasLighting);
    // A group fills the registers of a compute unit.
    const Size tiles = tiling.tiles(flow.size());
    const int groups = std::min(tiles.area() * (layers - settledLayers), device.limits().computeUnits);
    const Grid grid = {Size(groups, 1), tiling.group(), false};
    const Vec4i tallyIndices(isTested && isGated ? tallyIndex(rounds - 1) : -1, tallyIndex(rounds),
                             tallyIndex(rounds + 1), 0);
    device.launch(tiling.program(), "iterate", grid, reads(terms), reads(flow), reads(ofFlow),
                  reads(duals.lighting), reads(ofLighting), scaled(round), writes(nextFlow),
                  writes(nextDuals.ofFlow), writes(nextDuals.lighting), writes(nextDuals.ofLighting),
                  writes(tallies), tallyIndices, tiles, layers);
    rounds += isTested ? 1 : 0;
    isGated = isTested;
}

void OpenCLStages::medianUnlessSettled(const Field& flow, int side, Field& filtered) const
{
    median(flow, side, filtered, isGated ? tallies.region(Rect(tallyIndex(rounds - 1), 0, 1, 1)) : Field());
}

std::vector<int> OpenCLStages::takeVerdict()
{
    const UMat all = tallies.joined(device.layers());
    Mat results(all.size(), all.type());
    device.download(all, results);
    std::vector<int> verdict(results.rows, NOT_SETTLED);
    for (int layer = 0; layer < results.rows; layer++)
    {
        for (int round = rounds - 1; round >= 0; round--)
        {
            if (!results.ptr<warping::Tally>(layer)[tallyIndex(round)].reachesLimit())
                verdict[layer] = round;
        }
    }
    settledLayers = results.rows - static_cast<int>(std::count(verdict.begin(), verdict.end(), NOT_SETTLED));
    firstTally = tallyIndex(rounds);
    rounds = 0;
    return verdict;
}

void OpenCLStages::copyLayers(const Field& from, const std::vector<int>& layers, const Field& to) const
{
    std::vector<LayerCopy> copies;
    copies.reserve(layers.size());
    for (const int layer : layers)
        copies.push_back({from.from(layer), layer});
    device.copyToLayers(copies, to);
}

} // namespace cv::xflow::tvl1
