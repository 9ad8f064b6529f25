// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "scene_flow/stages.hpp"

#include "profile/profile.hpp"

#include "scene_flow/finish.simd.hpp"
#include "scene_flow/iterate.simd.hpp"
#include "scene_flow/levels.simd.hpp"
#include "scene_flow/warp.simd.hpp"

#include "scene_flow/finish.simd_declarations.hpp"
#include "scene_flow/iterate.simd_declarations.hpp"
#include "scene_flow/levels.simd_declarations.hpp"
#include "scene_flow/warp.simd_declarations.hpp"

#include <atomic>

namespace cv::xflow::scene {

bool CpuStages::loadDepth(const Mat& given, float unitsPerMetre, float maxDepth, Field& depth) const
{
    allocate(depth, given.size(), 1);
    std::atomic<bool> anyValid = false;
    runStage("scene depth", given.size(), 2, [&](Range rows) {
        given.rowRange(rows).convertTo(depth.mat().rowRange(rows), CV_32F, 1 / unitsPerMetre);
        int valid = 0;
        for (int y = rows.start; y < rows.end; y++)
        {
            float* z = depth.plane()[y];
            for (int x = 0, cols = given.cols; x < cols; x++)
            {
                const int isValid = static_cast<int>(z[x] >= MIN_DEPTH) & static_cast<int>(z[x] <= maxDepth);
                z[x] = isValid != 0 ? z[x] : 0;
                valid |= isValid;
            }
        }
        if (valid != 0)
            anyValid = true;
    });
    return anyValid;
}

void CpuStages::halve(const Level<Field>& finer, Level<Field>& level) const
{
    const Size size = halved(finer.image.size());
    allocate(level.image, size, 1);
    allocate(level.depth, size, 1);
    finer.image.replicateBorder();
    finer.depth.replicateBorder();
    runStage("scene halve", size, 20, [&](Range rows) { XFLOW_SIMD(isa, halve)(finer, level, rows); });
}

void CpuStages::connect(const Field& depth, const Camera& camera, Field& links) const
{
    allocate(links, depth.size(), 2);
    runStage("scene connect", depth.size(), 3, [&](Range rows) {
        XFLOW_SIMD(isa, connect)(depth, camera, links, rows);
    });
}

void CpuStages::makeTexels(const Level<Field>& level, const Field& links, Texels<Field>& texels) const
{
    const Size size = links.size();
    for (Field* field : {&texels.image, &texels.depth})
        field->create(Size(4 * (size.width + MAX_LANES), size.height), 1);
    level.image.replicateBorder();
    level.depth.replicateBorder();
    runStage("scene texels", size, 6, [&](Range rows) {
        XFLOW_SIMD(isa, makeTexels)(level, links, texels, rows);
    });
}

void CpuStages::seed(const Mat& flow, int level, Size size, Field& values) const
{
    zero(values, size, 4);
    const Plane<float> u = values.plane(0), v = values.plane(1);
    for (int y = 0; y < size.height; y++)
    {
        for (int x = 0; x < size.width; x++)
        {
            const Vec2f vector = flow.at<Vec2f>(y << level, x << level) / (1 << level);
            u[y][x] = vector[0];
            v[y][x] = vector[1];
        }
    }
}

void CpuStages::enlarge(const Field& coarser, Size size, float gain, Field& field) const
{
    allocate(field, size, coarser.count());
    coarser.replicateBorder();
    runStage("scene enlarge", size, 3, [&](Range rows) {
        XFLOW_SIMD(isa, enlarge)(coarser, gain, field, rows);
    });
}

void CpuStages::linearise(const Level<Field>& first, const Texels<Field>& texels, const Field& links,
                          const Field& values, float mu, bool dropUnseen, Terms<Field>& terms) const
{
    for (Field* field : {&terms.brightness, &terms.range, &terms.anchor})
        allocate(*field, values.size(), 4);
    runStage("scene linearise", values.size(), 25, [&](Range rows) {
        XFLOW_SIMD(isa, linearise)(first, texels, links, values, mu, dropUnseen, terms, rows);
    });
}

void CpuStages::iterate(const Terms<Field>& terms, const Field& links, const Field& values,
                        const Duals<Field>& duals, const Round& round, Field& nextValues,
                        Duals<Field>& nextDuals) const
{
    const Size size = values.size();
    const StageTimer timer("scene round", size);
    allocate(nextValues, size, 4);
    allocate(nextDuals.ofFlow, size, 4);
    allocate(nextDuals.ofDepth, size, 2);
    parallelTiles(size, columnWidth(size.width, CPU_TILE_WIDTH), 2 * ROUND, [&](Rect tile) {
        XFLOW_SIMD(isa, iterate)(terms, links, values, duals, round, nextValues, nextDuals, tile);
    });
}

void CpuStages::filter(const Field& anchor, const Field& values, bool skipHoles, Field& filtered) const
{
    allocate(filtered, values.size(), 4);
    anchor.replicateBorder();
    values.replicateBorder();
    runStage("scene median", values.size(), 40, [&](Range rows) {
        XFLOW_SIMD(isa, filter)(anchor, values, skipHoles, filtered, rows);
    });
}

void CpuStages::finish(const Field& values, const Field& anchor, int level, const Field& depth,
                       const Field& secondDepth, const Camera& camera, const Mat& motion,
                       const Mat& flow) const
{
    anchor.replicateBorder();
    values.replicateBorder();
    runStage("scene finish", depth.size(), 10, [&](Range rows) {
        XFLOW_SIMD(isa, finish)(values, anchor, level, depth, secondDepth, camera, motion, flow, rows);
    });
}

void CpuStages::fillUnknown(const Mat& output) const
{
    if (!output.empty())
        output.reshape(1).setTo(NAN);
}

} // namespace cv::xflow::scene
