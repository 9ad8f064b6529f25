// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "tvl1/stages.hpp"

#include "profile/profile.hpp"

#include "tvl1/iterate.simd.hpp"

#include "tvl1/iterate.simd_declarations.hpp"

namespace cv::xflow::tvl1 {

void CpuStages::iterate(const Field& terms, const Field& flow, const Duals<Field>& duals, const Round& round,
                        Field& nextFlow, Duals<Field>& nextDuals)
{
    if (settledRound != NOT_SETTLED)
        return;
    const Size size = flow.size();
    const StageTimer timer("tvl1 round", size);
    allocate(nextFlow, size, 2);
    allocateDuals(*this, size, round.gamma != 0, nextDuals);
    const int width = columnWidth(size.width, warping::SOLVER_TILE_WIDTH);
    changes.create(divUp(size.width, width), size.height);
    parallelTiles(size, width, 2 * warping::ROUND, [&](Rect tile) {
        XFLOW_SIMD(isa, iterate)
        (terms, flow, duals, round, nextFlow, nextDuals, tile, changes[tile.x / width]);
    });
    if (round.settledChange == 0)
        return;
    if (sum(changes)[0] <= round.settledChange)
        settledRound = rounds;
    rounds++;
}

void CpuStages::medianUnlessSettled(const Field& flow, int side, Field& filtered) const
{
    if (settledRound == NOT_SETTLED)
        median(flow, side, filtered);
}

std::vector<int> CpuStages::takeVerdict()
{
    rounds = 0;
    return {settledRound};
}

} // namespace cv::xflow::tvl1
