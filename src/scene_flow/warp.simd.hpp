// SPDX-License-Identifier: Apache-2.0
// What comes before and after the iterations of a warp.
#include "cpu/simd.hpp"
#include "scene_flow/params.hpp"

namespace cv::xflow::scene {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

void linearise(const Level<Planes>& first, const Texels<Planes>& texels, const Planes& links,
               const Planes& values, float mu, bool dropUnseen, const Terms<Planes>& terms, Range rows);
//! Both inputs must have their border filled.
void filter(const Planes& anchor, const Planes& values, bool skipHoles, const Planes& filtered, Range rows);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY
namespace {

//! Samples positions inside the frame into four floats each, for the image and for the depth.
void sampleTexels(const Texels<Planes>& texels, Size size, const v_float32& x, const v_float32& y,
                  float* ofImage, float* ofDepth)
{
    const Plane<const float> image = texels.image.plane<const float>(),
                             depth = texels.depth.plane<const float>();
    int lefts[LANES], tops[LANES];
    float sharesX[LANES], sharesY[LANES];
    v_store(lefts, v_trunc(x));
    v_store(tops, v_trunc(y));
    v_store(sharesX, x - v_cvt_f32(v_trunc(x)));
    v_store(sharesY, y - v_cvt_f32(v_trunc(y)));
    for (int lane = 0; lane < LANES; lane++)
    {
        const ptrdiff_t at = tops[lane] * image.stride + 4 * lefts[lane];
        const ptrdiff_t right = lefts[lane] + 1 < size.width ? 4 : 0,
                        below = tops[lane] + 1 < size.height ? image.stride : 0;
        const v_float32x4 shareX = v_setall_f32(sharesX[lane]), shareY = v_setall_f32(sharesY[lane]);
        const auto bilinear = [&](const float* first) {
            const auto line = [&](const float* tap) {
                return v_fma(v_load(tap + right) - v_load(tap), shareX, v_load(tap));
            };
            return v_fma(line(first + below) - line(first), shareY, line(first));
        };
        v_store(ofImage + 4 * lane, bilinear(image.data + at));
        v_store(ofDepth + 4 * lane, bilinear(depth.data + at));
        if (ofDepth[4 * lane + 3] > 0)
            ofDepth[4 * lane] =
                depth.data[at + (sharesX[lane] >= 0.5f ? right : 0) + (sharesY[lane] >= 0.5f ? below : 0)];
    }
}

//! The lowest value at which the weights of those up to it reach `half`.
inline v_float32 weightedMedian(const v_float32* values, const v_float32* weights, const v_float32& half)
{
    v_float32 median = splat(FLT_MAX);
    for (int i = 0; i < 9; i++)
    {
        v_float32 upTo = splat(0);
        XFLOW_UNROLL
        for (int j = 0; j < 9; j++)
            upTo = upTo + (weights[j] & (values[j] <= values[i]));
        median = v_min(median, v_select(upTo >= half, values[i], median));
    }
    return median;
}

} // namespace

void linearise(const Level<Planes>& first, const Texels<Planes>& texels, const Planes& links,
               const Planes& values, float mu, bool dropUnseen, const Terms<Planes>& terms, Range rows)
{
    const Size size = values.size();
    const v_float32 zero = splat(0), always = zero < splat(1);
    const ScratchRows samples(4 * (size.width + LANES), 2);
    for (int y = rows.start; y < rows.end; y++)
    {
        const auto load = [&](const Planes& field, int channel, int x, int dy = 0) {
            return vx_load(field.plane(channel)[y + dy] + x);
        };
        const auto targetX = [&](int x) { return laneIndices() + splat(x) + load(values, 0, x); };
        const auto targetY = [&](int x) { return splat(y) + load(values, 1, x); };
        const auto kept = [&](const v_float32& target, int length) {
            return clampLanes(target, zero, splat(length - 1));
        };
        for (int x = 0; x < size.width; x += LANES)
        {
            // Lanes past the row hold anything, and must not steer a read.
            const v_float32 exists = laneIndices() < splat(size.width - x);
            sampleTexels(texels, size, kept(targetX(x) & exists, size.width),
                         kept(targetY(x) & exists, size.height), samples[0] + 4 * x, samples[1] + 4 * x);
        }
        for (int x = 0; x < size.width; x += LANES)
        {
            v_float32 grey, ix, iy, z, zx, zy, unused;
            v_load_deinterleave(samples[0] + 4 * x, grey, ix, iy, unused);
            v_load_deinterleave(samples[1] + 4 * x, z, zx, zy, unused);
            const v_float32 u = load(values, 0, x), v = load(values, 1, x), ownZ = load(first.depth, 0, x);
            const v_float32 excess = v_max(v_abs(targetX(x) - kept(targetX(x), size.width)),
                                           v_abs(targetY(x) - kept(targetY(x), size.height)));
            const v_float32 isSeen = dropUnseen ? excess <= splat(0.5f) : always;
            const v_float32 hasRange = dropUnseen ? isSeen & (z > zero) & (ownZ > zero) : always;
            const v_float32 zt = (z - ownZ) & (z > zero) & hasRange;
            const v_float32 weight =
                splat(mu) / v_fma(v_fma(zt, zt, squaredLength(zx, zy)), splat(STEEPNESS), splat(1));
            const v_float32 west = load(links, 0, x - 1) & (laneIndices() + splat(x) > zero);
            const v_float32 linkSum =
                (west + load(links, 0, x)) + ((y > 0 ? load(links, 1, x, -1) : zero) + load(links, 1, x));

            const auto store = [&](const Planes& field, std::initializer_list<v_float32> channels) {
                for (int channel = 0; channel < 4; channel++)
                    v_store(field.plane(channel)[y] + x, channels.begin()[channel]);
            };
            const v_float32 residual = grey - load(first.image, 0, x) - v_fma(ix, u, iy * v);
            store(terms.brightness, {ix & isSeen, iy & isSeen, residual & isSeen, weight & hasRange});
            store(terms.range, {zx, zy, zt - v_fma(zx, u, zy * v), linkSum});
            store(terms.anchor, {u, v, zt, ownZ});
        }
    }
}

void filter(const Planes& anchor, const Planes& values, bool skipHoles, const Planes& filtered, Range rows)
{
    const v_float32 one = splat(1), zero = splat(0);
    const ptrdiff_t anchorStride = anchor.plane().stride, valueStride = values.plane().stride;
    for (int y = rows.start; y < rows.end; y++)
    {
        const float* const anchors[] = {anchor.plane(0)[y], anchor.plane(1)[y], anchor.plane(2)[y],
                                        anchor.plane(3)[y]};
        for (int x = 0; x < values.size().width; x += LANES)
        {
            const auto tap = [&](const float* row, ptrdiff_t stride, int i) {
                return vx_load(row + x + (i / 3 - 1) * stride + i % 3 - 1);
            };
            const auto anchorAt = [&](int channel, int i) { return tap(anchors[channel], anchorStride, i); };
            const v_float32 centre = anchorAt(3, 4);
            v_float32 weights[9], window[9], total = zero;
            XFLOW_UNROLL
            for (int i = 0; i < 9; i++)
            {
                const v_float32 dz = anchorAt(3, i) - centre, zt = anchorAt(2, i);
                weights[i] =
                    one / v_fma(dz * dz, splat(MEDIAN_DEPTH), v_fma(zt * zt, splat(MEDIAN_RESIDUAL), one));
                if (skipHoles)
                    weights[i] = weights[i] & (anchorAt(3, i) > zero);
                total = total + weights[i];
            }
            for (int channel = 0; channel < 3; channel++)
            {
                const float* row = values.plane(channel)[y];
                XFLOW_UNROLL
                for (int i = 0; i < 9; i++)
                {
                    const v_float32 value = tap(row, valueStride, i), start = anchorAt(channel, i);
                    window[i] = channel < 2 ? clampLanes(value, start - one, start + one)
                                            : value & (anchorAt(3, i) > zero);
                }
                v_store(
                    filtered.plane(channel)[y] + x,
                    v_select(centre > zero, weightedMedian(window, weights, total * splat(0.5f)), window[4]));
            }
            v_store(filtered.plane(3)[y] + x, vx_load(values.plane(3)[y] + x));
        }
    }
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::scene
