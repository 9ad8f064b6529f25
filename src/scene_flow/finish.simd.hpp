// SPDX-License-Identifier: Apache-2.0
// From the last level's values to motion in metres at full size.
#include "cpu/simd.hpp"
#include "scene_flow/params.hpp"

namespace cv::xflow::scene {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

void finish(const Planes& values, const Planes& anchor, int level, const Planes& depth,
            const Planes& secondDepth, const Camera& camera, const Mat& motion, const Mat& flow, Range rows);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY
namespace {

//! Blends the four nearest pixels of the level, favouring those at the depth `z`. w is NaN if all are holes.
void enlargeAlongDepth(const Planes& values, const Planes& anchor, int level, const v_float32& column, int y,
                       const v_float32& z, v_float32* result)
{
    const Size size = values.size();
    const float factor = 1 << level;
    const v_float32 position = v_min(column * splat(1 / factor), splat(size.width - 1)), zero = splat(0);
    const v_float32 shareX = position - v_cvt_f32(v_trunc(position)), inverseZ = splat(1) / (z + splat(TINY));
    const float shareY = y / factor - (y >> level);
    v_float32 totals[] = {zero, zero, zero};
    result[0] = result[1] = result[2] = zero;
    for (int below = 0; below < 2; below++)
    {
        const int row = std::min((y >> level) + below, size.height - 1);
        v_float32 taps[4][2];
        for (int i = 0; i < 4; i++)
            v_lut_deinterleave((i < 3 ? values : anchor).plane(i)[row], v_trunc(position), taps[i][0],
                               taps[i][1]);
        for (int right = 0; right < 2; right++)
        {
            const v_float32 difference = ((taps[3][right] - z) * inverseZ) & (z > zero);
            const v_float32 weight = (right == 1 ? shareX : splat(1) - shareX) *
                                     splat(below == 1 ? shareY : 1 - shareY) /
                                     v_fma(difference, difference, splat(ENLARGE_FLOOR));
            for (int i = 0; i < 3; i++)
            {
                const v_float32 own = i < 2 ? weight : weight & (taps[3][right] > zero);
                result[i] = v_fma(own, taps[i][right], result[i]);
                totals[i] = totals[i] + own;
            }
        }
    }
    for (int i = 0; i < 3; i++)
        result[i] = result[i] * splat(i < 2 ? factor : 1) / totals[i];
}

//! Gives points that the level lacks the change of depth that their flow leads to, if that is plausible.
void measureUnsolved(const Planes& secondDepth, int x, int y, const v_float32& z, v_float32* uvw)
{
    const Plane<const float> second = secondDepth.plane<const float>();
    float u[LANES], v[LANES], w[LANES], own[LANES];
    v_store(u, uvw[0]), v_store(v, uvw[1]), v_store(w, uvw[2]), v_store(own, z);
    for (int lane = 0; lane < std::min(LANES, second.cols - x); lane++)
    {
        if (!std::isnan(w[lane]))
            continue;
        const float moved = second[std::min(std::max(y + cvRound(v[lane]), 0), second.rows - 1)]
                                  [std::min(std::max(x + lane + cvRound(u[lane]), 0), second.cols - 1)];
        w[lane] = moved > 0 && std::abs(moved - own[lane]) <= DEPTH_REACH ? moved - own[lane] : 0;
    }
    uvw[2] = vx_load(w);
}

} // namespace

void finish(const Planes& values, const Planes& anchor, int level, const Planes& depth,
            const Planes& secondDepth, const Camera& camera, const Mat& motion, const Mat& flow, Range rows)
{
    const int cols = depth.size().width;
    const ScratchRows packed(3 * (cols + LANES), 2);
    for (int y = rows.start; y < rows.end; y++)
    {
        for (int x = 0; x < cols; x += LANES)
        {
            const v_float32 z = vx_load(depth.plane()[y] + x), column = laneIndices() + splat(x);
            v_float32 uvw[3];
            for (int i = 0; level == 0 && i < 3; i++)
                uvw[i] = vx_load(values.plane(i)[y] + x);
            if (level > 0)
                enlargeAlongDepth(values, anchor, level, column, y, z, uvw);
            if (v_check_any(v_select(v_abs(uvw[2]) >= splat(0), splat(0), z > splat(0))))
                measureUnsolved(secondDepth, x, y, z, uvw);
            const v_float32 w = v_select(z > splat(0), uvw[2], splat(NAN)), movedZ = z + w;
            v_store_interleave(packed[0] + 3 * x,
                               v_fma(uvw[0], movedZ, (column - splat(camera[2])) * w) * splat(1 / camera[0]),
                               v_fma(uvw[1], movedZ, splat(y - camera[3]) * w) * splat(1 / camera[1]), w);
            v_store_interleave(packed[1] + 2 * x, uvw[0], uvw[1]);
        }
        std::memcpy(Plane<float>(motion)[y], packed[0], 3 * sizeof(float) * cols);
        if (flow.data != nullptr)
            std::memcpy(Plane<float>(flow)[y], packed[1], 2 * sizeof(float) * cols);
    }
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::scene
