// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "horn_schunck/stages.hpp"

#include "profile/profile.hpp"

#include "horn_schunck/iterate.simd.hpp"

#include "horn_schunck/iterate.simd_declarations.hpp"

namespace cv::xflow::horn_schunck {
namespace {

struct Tiling : SquareTiling
{
    int isAccelerated;

    Program program() const
    {
        return {*file, SquareTiling::program().variant.define("IS_ACCELERATED", isAccelerated)};
    }
};

} // namespace

void CpuStages::iterate(const Field& terms, const Field& flow, const Round& round, Field& next) const
{
    const Size size = flow.size();
    const StageTimer timer("horn-schunck round", size);
    allocate(next, size, 2);
    parallelTiles(size, columnWidth(size.width, warping::SOLVER_TILE_WIDTH), 3 * warping::ROUND,
                  [&](Rect tile) {
                      XFLOW_SIMD(isa, iterate)
                      (terms, flow, round, next, tile);
                  });
}

void OpenCLStages::iterate(const Field& terms, const Field& flow, const Round& round, Field& next) const
{
    allocate(next, flow.size(), 2);
    static const KernelFile file = {
        "horn_schunck", BuildOptions().define("ROUND", ROUND).define("HALO", ROUND), {Round::kernelText()}};
    const auto tilingOf = [&](int side) { return Tiling{{&file, side, {1, 16}}, round.isAccelerated}; };
    const Tiling tilings[] = {tilingOf(64), tilingOf(48), tilingOf(32)};
    const Tiling tiling = device.firstThatFits(tilings, "jacobi");
    device.launch(tiling.program(), "jacobi", tiling.gridFor(flow.size(), ROUND), reads(terms), reads(flow),
                  round, writes(next));
}

} // namespace cv::xflow::horn_schunck
