// SPDX-License-Identifier: Apache-2.0
// Building the levels and moving between them. Inputs that are read at neighbours must have their border
// filled.
#include "cpu/simd.hpp"
#include "scene_flow/params.hpp"

namespace cv::xflow::scene {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

void halve(const Level<Planes>& finer, const Level<Planes>& level, Range rows);
void connect(const Planes& depth, const Camera& camera, const Planes& links, Range rows);
void makeTexels(const Level<Planes>& level, const Planes& links, const Texels<Planes>& texels, Range rows);
void enlarge(const Planes& coarser, float gain, const Planes& field, Range rows);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY

void halve(const Level<Planes>& finer, const Level<Planes>& level, Range rows)
{
    static const float BINOMIAL[] = {1.f / 16, 4.f / 16, 6.f / 16, 4.f / 16, 1.f / 16};
    const Plane<const float> image = finer.image.plane<const float>(),
                             depth = finer.depth.plane<const float>();
    const auto fiveTaps = [](const float* centre, v_float32* taps) {
        v_float32 unused;
        v_load_deinterleave(centre - 2, taps[0], taps[1]);
        v_load_deinterleave(centre, taps[2], taps[3]);
        v_load_deinterleave(centre + 2, taps[4], unused);
    };
    const v_float32 zero = splat(0);
    for (int y = rows.start; y < rows.end; y++)
    {
        for (int x = 0; x < level.image.size().width; x += LANES)
        {
            v_float32 greys[5], depths[5], grey = zero, sum = zero, total = zero;
            fiveTaps(depth[2 * y] + 2 * x, depths);
            const v_float32 centre = depths[2];
            for (int j = 0; j < 5; j++)
            {
                fiveTaps(image[2 * y + j - 2] + 2 * x, greys);
                fiveTaps(depth[2 * y + j - 2] + 2 * x, depths);
                XFLOW_UNROLL
                for (int i = 0; i < 5; i++)
                {
                    const v_float32 tap = splat(BINOMIAL[i] * BINOMIAL[j]), offset = depths[i] - centre;
                    const v_float32 weight =
                        (tap * v_max(splat(DEPTH_REACH) - v_abs(offset), zero)) & (depths[i] > zero);
                    grey = v_fma(tap, greys[i], grey);
                    sum = v_fma(weight, offset, sum);
                    total = total + weight;
                }
            }
            v_store(level.image.plane()[y] + x, grey);
            v_store(level.depth.plane()[y] + x, (centre + sum / (total + splat(TINY))) & (centre > zero));
        }
    }
}

void connect(const Planes& depth, const Camera& camera, const Planes& links, Range rows)
{
    const Plane<const float> z = depth.plane<const float>();
    // `slope` is the neighbour's X or Y over its Z, and `step` how much more that is than the pixel's own.
    const auto link = [](const v_float32& own, const v_float32& next, const v_float32& slope, float step) {
        const v_float32 dz = next - own, squared = squaredLength(v_fma(slope, dz, own * splat(step)), dz);
        return v_select(squared > splat(0), splat(2) / (v_sqrt(squared) + splat(TINY)), splat(1));
    };
    for (int y = rows.start; y < rows.end; y++)
    {
        const v_float32 slopeY = splat((y + 1 - camera[3]) / camera[1]),
                        hasBelow = splat(y) < splat(z.rows - 1);
        for (int x = 0; x < z.cols; x += LANES)
        {
            const v_float32 own = vx_load(z[y] + x), column = laneIndices() + splat(x + 1);
            const v_float32 slopeX = (column - splat(camera[2])) * splat(1 / camera[0]);
            v_store(links.plane(0)[y] + x,
                    link(own, vx_load(z[y] + x + 1), slopeX, 1 / camera[0]) & (column < splat(z.cols)));
            v_store(links.plane(1)[y] + x,
                    link(own, vx_load(z[y + 1] + x), slopeY, 1 / camera[1]) & hasBelow);
        }
    }
}

void makeTexels(const Level<Planes>& level, const Planes& links, const Texels<Planes>& texels, Range rows)
{
    const Plane<const float> image = level.image.plane<const float>(),
                             depth = level.depth.plane<const float>();
    const Plane<const float> across = links.plane<const float>(0), down = links.plane<const float>(1);
    const v_float32 zero = splat(0);
    for (int y = rows.start; y < rows.end; y++)
    {
        for (int x = 0; x < image.cols; x += LANES)
        {
            const v_float32 west = vx_load(across[y] + x - 1) & (laneIndices() + splat(x) > zero),
                            east = vx_load(across[y] + x);
            const v_float32 north = y > 0 ? vx_load(down[y - 1] + x) : zero, south = vx_load(down[y] + x);
            const v_float32 inverseX = splat(1) / (west + east + splat(TINY)),
                            inverseY = splat(1) / (north + south + splat(TINY));
            const auto store = [&](const Plane<const float>& plane, const v_float32& exists,
                                   const Planes& out) {
                const float* at = plane[y] + x;
                const v_float32 own = vx_load(at);
                const v_float32 dx = v_fma(west, own - vx_load(at - 1), east * (vx_load(at + 1) - own));
                const v_float32 dy = v_fma(north, own - vx_load(at - plane.stride),
                                           south * (vx_load(at + plane.stride) - own));
                v_store_interleave(out.plane()[y] + 4 * x, own, (dx * inverseX) & exists,
                                   (dy * inverseY) & exists, v_select(exists, zero, splat(1)));
            };
            store(image, zero < splat(1), texels.image);
            store(depth, vx_load(depth[y] + x) > zero, texels.depth);
        }
    }
}

void enlarge(const Planes& coarser, float gain, const Planes& field, Range rows)
{
    const auto onSample = [](const v_float32& before, const v_float32& at, const v_float32& after) {
        return v_fma(before + after, splat(0.125f), at * splat(0.75f));
    };
    const auto between = [](const v_float32& at, const v_float32& after) {
        return (at + after) * splat(0.5f);
    };
    for (int channel = 0; channel < coarser.count(); channel++)
    {
        const Plane<const float> in = coarser.plane<const float>(channel);
        const v_float32 scale = splat(channel < 2 ? gain : 1);
        for (int y = rows.start; y < rows.end; y++)
        {
            const auto column = [&](int x) {
                const v_float32 at = vx_load(in[y / 2] + x), after = vx_load(in[y / 2 + 1] + x);
                return scale *
                       (y % 2 == 0 ? onSample(vx_load(in[y / 2 - 1] + x), at, after) : between(at, after));
            };
            float* out = field.plane(channel)[y];
            for (int x = 0; x < in.cols; x += LANES)
            {
                const v_float32 at = column(x), after = column(x + 1);
                v_store_interleave(out + 2 * x, onSample(column(x - 1), at, after), between(at, after));
            }
        }
    }
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::scene
