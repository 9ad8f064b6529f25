// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "tvl1/stages.hpp"

namespace cv::xflow::tvl1 {
namespace {

//! Each adds at most twice OPEN_GATE to a tally, which must not overflow.
constexpr int MAX_GROUPS = 1000;

//! A Round for unknowns multiplied by its dualStep, which spares the kernel's busy register ports some
//! operands.
struct ScaledRound
{
    int iterations;
    float scale, unscale, dataStep, valueStep, gamma, settledChange;
    unsigned dualMask;

    explicit ScaledRound(const Round& round)
        : iterations(round.iterations), scale(round.dualStep), unscale(1 / scale),
          dataStep(round.dataStep * scale), valueStep(round.theta * scale / DUAL_SCALE), gamma(round.gamma),
          settledChange(round.settledChange), dualMask(round.resetDuals != 0 ? 0 : 0xffff)
    {}
};

//! Work-items keep two columns each.
struct Tiling
{
    Size group;
    int itemRows;
    int cost; //!< Of one tile: tenths of a microsecond on an H100.

    Size tiles(Size image) const
    {
        const Size block(2, itemRows), tile(group.width * block.width, group.height * block.height);
        return Grid::haloTiles(image, tile, warping::ROUND, block).groups;
    }
};

//! Large tiles waste the least on their halo; small ones finish sooner if the compute units need no more
//! turns.
Tiling chooseTiling(const DeviceLimits& limits, Size image, bool hasLighting)
{
    if (!limits.isGpu || limits.groupSize < 1024)
        return {{32, 8}, hasLighting ? 6 : 8, 0};
    // 64x48, 64x72, 64x80 and 68x75 pixels. Only the first leaves registers for the lighting.
    const Tiling tilings[] = {{{32, 16}, 3, 108}, {{32, 12}, 6, 146}, {{32, 8}, 10, 170}, {{34, 15}, 5, 185}};
    const auto total = [&](const Tiling& tiling) {
        return int64(tiling.cost) * divUp(tiling.tiles(image).area(), limits.computeUnits);
    };
    return hasLighting
               ? tilings[0]
               : *std::min_element(std::begin(tilings), std::end(tilings),
                                   [&](const Tiling& a, const Tiling& b) { return total(a) < total(b); });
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

    const DeviceLimits& limits = device.limits();
    const Tiling tiling = chooseTiling(limits, flow.size(), hasLighting);
    // Duals that are reset may not exist yet, so the kernel reads and discards a field with pixels of their
    // size.
    const UMat& ofFlow = round.resetDuals != 0 ? flow : duals.ofFlow;
    const UMat& ofLighting = round.resetDuals != 0 ? duals.lighting : duals.ofLighting;
    const bool isAligned = hasAlignedRows(flow) && hasAlignedRows(ofFlow) && hasAlignedRows(nextFlow) &&
                           hasAlignedRows(nextDuals.ofFlow);
    const Program program = {"tvl1", BuildOptions()
                                         .define("GROUP_W", tiling.group.width)
                                         .define("GROUP_H", tiling.group.height)
                                         .define("BLOCK_H", tiling.itemRows)
                                         .define("HALO", warping::ROUND)
                                         .define("DUAL_SCALE", DUAL_SCALE)
                                         .define("OPEN_GATE", OPEN_GATE)
                                         .define("IS_ALIGNED", static_cast<int>(isAligned))
                                         .define("IS_GPU", static_cast<int>(limits.isGpu))
                                         .define("HAS_LIGHTING", static_cast<int>(hasLighting))};
    // A group fills the registers of a compute unit.
    const Size tiles = tiling.tiles(flow.size());
    const Grid grid = {Size(std::min({tiles.area(), limits.computeUnits, MAX_GROUPS}), 1), tiling.group};
    const Vec4i tallyIndices(rounds > 0 ? tallyIndex(rounds - 1) : -1, tallyIndex(rounds),
                             tallyIndex(rounds + 1), 0);
    device.launch(program, "iterate", grid, reads(terms), reads(flow), reads(ofFlow), reads(duals.lighting),
                  reads(ofLighting), ScaledRound(round), writes(nextFlow), writes(nextDuals.ofFlow),
                  writes(nextDuals.lighting), writes(nextDuals.ofLighting), writes(tallies), tallyIndices,
                  tiles);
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
