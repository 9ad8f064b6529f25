// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "tvl1/stages.hpp"

namespace cv::xflow::tvl1 {

void OpenCLStages::iterate(const Field& terms, const Field& flow, const Duals<Field>& duals,
                           const Round& round, Field& nextFlow, Duals<Field>& nextDuals)
{
    const bool hasLighting = round.gamma != 0, isTested = round.settledChange > 0;
    allocate(nextFlow, flow.size(), 2);
    allocateDuals(*this, flow.size(), hasLighting, nextDuals);
    if (isTested && tallies.empty())
        zero(tallies, Size(TALLIES, 1), 2);

    // Large tiles waste the least on their halo; small ones finish sooner while there are units to spare.
    const DeviceLimits& limits = device.limits();
    const bool isSmall =
        Grid::haloTiles(flow.size(), Size(48, 48), warping::ROUND, Size(1, 1)).groups.area() <=
        limits.computeUnits;
    const int side = hasLighting || isSmall ? 48 : 64;
    // Columns of four load best, but need 1024 work-items and 40 KB.
    const bool isLargeDevice = limits.groupSize >= 1024 && limits.localMemory >= 48 * 1024 && limits.isGpu;
    const Size block = isLargeDevice ? Size(1, 4) : Size(side / 16, side / 16);
    const Program program = {"tvl1", BuildOptions()
                                         .define("TILE", side)
                                         .define("TALLY_BITS", TALLY_BITS)
                                         .define("HALO", warping::ROUND)
                                         .define("BLOCK_W", block.width)
                                         .define("BLOCK_H", block.height)
                                         .define("HAS_LIGHTING", static_cast<int>(hasLighting))};
    const int tally = (firstTally + rounds) % TALLIES;
    const Vec4i tallyIndices(rounds > 0 ? (tally + TALLIES - 1) % TALLIES : -1, tally, (tally + 1) % TALLIES,
                             0);
    device.launch(program, "iterate", Grid::haloTiles(flow.size(), Size(side, side), warping::ROUND, block),
                  reads(terms), reads(flow), reads(duals.ofFlow), reads(duals.lighting),
                  reads(duals.ofLighting), round, writes(nextFlow), writes(nextDuals.ofFlow),
                  writes(nextDuals.lighting), writes(nextDuals.ofLighting), writes(tallies), tallyIndices);
    rounds += isTested ? 1 : 0;
}

int OpenCLStages::takeVerdict()
{
    Vec2i results[TALLIES];
    device.download(tallies, Mat(tallies.size(), tallies.type(), results));
    int settled = NOT_SETTLED;
    for (int round = rounds - 1; round >= 0; round--)
    {
        const Vec2i& tally = results[(firstTally + round) % TALLIES];
        if (static_cast<unsigned>(tally[0]) + (static_cast<unsigned>(tally[1]) >> TALLY_BITS) <
            1U << TALLY_BITS)
            settled = round;
    }
    firstTally = (firstTally + rounds) % TALLIES;
    rounds = 0;
    return settled;
}

} // namespace cv::xflow::tvl1
