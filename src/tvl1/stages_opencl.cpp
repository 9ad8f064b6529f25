// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "tvl1/stages.hpp"

#include <algorithm>

namespace cv::xflow::tvl1 {
namespace {

//! Each adds at most twice OPEN_GATE to a tally, which must not overflow.
constexpr int MAX_GROUPS = 1000;

//! A Round for unknowns multiplied by its dualStep, which saves the kernel some multiplications.
XFLOW_KERNEL_STRUCT(ScaledRound, int iterations;
                    float scale, unscale, dataStep, valueStep, gamma, settledChange; unsigned dualMask);

ScaledRound scaled(const Round& round)
{
    const float scale = round.dualStep;
    return {round.iterations,
            scale,
            1 / scale,
            round.dataStep * scale,
            round.theta * scale / DUAL_SCALE,
            round.gamma,
            round.settledChange,
            round.resetDuals != 0 ? 0U : 0xffffU};
}

//! Work-items keep two columns each.
struct Tiling
{
    Size items;
    int itemRows;
    int cost; //!< Of one tile: tenths of a microsecond on an H100.
    bool hasLighting = false, isAligned = false;

    Program program() const
    {
        static const KernelFile file = {"tvl1",
                                        BuildOptions()
                                            .define("HALO", warping::ROUND)
                                            .define("DUAL_SCALE", DUAL_SCALE)
                                            .define("OPEN_GATE", OpenCLStages::OPEN_GATE),
                                        {ScaledRound::kernelText()}};
        return {file, BuildOptions()
                          .define("GROUP_W", items.width)
                          .define("GROUP_H", items.height)
                          .define("BLOCK_H", itemRows)
                          .define("IS_ALIGNED", static_cast<int>(isAligned))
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
Tiling chooseTiling(Device& device, Size image, bool hasLighting, bool isAligned)
{
    const DeviceLimits& limits = device.limits();
    std::vector<Tiling> tilings;
    if (limits.isGpu && limits.groupSize >= 1024)
    {
        // 64x48, 64x72, 64x80 and 68x75 pixels. Only the first leaves registers for the lighting.
        tilings = {{{32, 16}, 3, 108}, {{32, 12}, 6, 146}, {{32, 8}, 10, 170}, {{34, 15}, 5, 185}};
        tilings.resize(hasLighting ? 1 : tilings.size());
        const auto total = [&](const Tiling& tiling) {
            return std::make_pair(int64(tiling.cost) * divUp(tiling.tiles(image).area(), limits.computeUnits),
                                  tiling.cost);
        };
        std::sort(tilings.begin(), tilings.end(),
                  [&](const Tiling& a, const Tiling& b) { return total(a) < total(b); });
    }
    tilings.insert(tilings.end(), {{{32, 8}, hasLighting ? 6 : 8, 0}, {{16, 4}, 8, 0}});
    for (Tiling& tiling : tilings)
    {
        tiling.hasLighting = hasLighting;
        tiling.isAligned = isAligned;
    }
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
    if (isTested && tallies.empty())
        zero(tallies, Size(TALLIES, 1), 1);

    // Duals that are reset may not exist yet, so the kernel reads and discards a field with pixels of their
    // size.
    const UMat& ofFlow = round.resetDuals != 0 ? flow : duals.ofFlow;
    const UMat& ofLighting = round.resetDuals != 0 ? duals.lighting : duals.ofLighting;
    const bool isAligned = hasAlignedRows(flow) && hasAlignedRows(ofFlow) && hasAlignedRows(nextFlow) &&
                           hasAlignedRows(nextDuals.ofFlow);
    const Tiling tiling = chooseTiling(device, flow.size(), hasLighting, isAligned);
    // A group fills the registers of a compute unit.
    const Size tiles = tiling.tiles(flow.size());
    const Grid grid = {Size(std::min({tiles.area(), device.limits().computeUnits, MAX_GROUPS}), 1),
                       tiling.group()};
    const Vec4i tallyIndices(rounds > 0 ? tallyIndex(rounds - 1) : -1, tallyIndex(rounds),
                             tallyIndex(rounds + 1), 0);
    device.launch(tiling.program(), "iterate", grid, reads(terms), reads(flow), reads(ofFlow),
                  reads(duals.lighting), reads(ofLighting), scaled(round), writes(nextFlow),
                  writes(nextDuals.ofFlow), writes(nextDuals.lighting), writes(nextDuals.ofLighting),
                  writes(tallies), tallyIndices, tiles);
    rounds += isTested ? 1 : 0;
}

void OpenCLStages::medianUnlessSettled(const Field& flow, int side, Field& filtered) const
{
    median(flow, side, filtered, rounds > 0 ? tallies.col(tallyIndex(rounds - 1)) : UMat());
}

int OpenCLStages::takeVerdict()
{
    int results[TALLIES];
    device.download(tallies, Mat(tallies.size(), tallies.type(), results));
    int settled = NOT_SETTLED;
    for (int round = rounds - 1; round >= 0; round--)
    {
        if (results[tallyIndex(round)] < OPEN_GATE)
            settled = round;
    }
    firstTally = tallyIndex(rounds);
    rounds = 0;
    return settled;
}

} // namespace cv::xflow::tvl1
