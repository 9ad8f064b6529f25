// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "horn_schunck/stages.hpp"

#include "profile/profile.hpp"

#include "horn_schunck/iterate.simd.hpp"

#include "horn_schunck/iterate.simd_declarations.hpp"

namespace cv::xflow::horn_schunck {

void CpuStages::iterate(const Field& terms, const Field& flow, int iterations, Field& next) const
{
    const Size size = flow.size();
    const StageTimer timer("horn-schunck round", size);
    allocate(next, size, 2);
    parallelTiles(size, columnWidth(size.width, warping::SOLVER_TILE_WIDTH), 3 * warping::ROUND,
                  [&](Rect tile) {
                      XFLOW_SIMD(isa, iterate)
                      (terms, flow, iterations, next, tile);
                  });
}

void OpenCLStages::iterate(const Field& terms, const Field& flow, int iterations, Field& next) const
{
    allocate(next, flow.size(), 2);
    static const KernelFile file = {"horn_schunck", BuildOptions().define("HALO", warping::ROUND)};
    const SquareTiling tilings[] = {{&file, 64, {1, 16}}, {&file, 48, {1, 16}}, {&file, 32, {1, 16}}};
    const SquareTiling tiling = device.firstThatFits(tilings, "jacobi");
    device.launch(tiling.program(), "jacobi", tiling.gridFor(flow.size(), warping::ROUND), reads(terms),
                  reads(flow), iterations, writes(next));
}

} // namespace cv::xflow::horn_schunck
