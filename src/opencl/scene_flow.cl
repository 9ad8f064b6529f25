// SPDX-License-Identifier: Apache-2.0
// The stages of scene_flow/stages.hpp, but for the iterations. A camera is (fx, fy, cx, cy).

#define LOAD_DEPTH(name, type)                                                                               \
    __kernel void name(IMAGE(const type, given), float metresPerUnit, float maxDepth, IMAGE(float, depth),   \
                       IMAGE(int, anyValid))                                                                 \
    {                                                                                                        \
        EACH_PIXEL_OF(depth);                                                                                \
        const float z = AT(given, x, y) * metresPerUnit;                                                     \
        const bool isValid = z >= MIN_DEPTH && z <= maxDepth;                                                \
        AT(depth, x, y) = isValid ? z : 0;                                                                   \
        if (isValid)                                                                                         \
            AT(anyValid, 0, 0) = 1;                                                                          \
    }
LOAD_DEPTH(loadWholeDepth, ushort)
LOAD_DEPTH(loadFloatDepth, float)

__kernel void halve(IMAGE(const float, finerImage), IMAGE(const float, finerDepth), IMAGE(float, image),
                    IMAGE(float, depth))
{
    EACH_PIXEL_OF(image);
    const float binomial[] = {1.f / 16, 4.f / 16, 6.f / 16, 4.f / 16, 1.f / 16},
                centre = AT(finerDepth, 2 * x, 2 * y);
    float grey = 0, sum = 0, total = 0;
    UNROLL
    for (int i = 0; i < 25; i++)
    {
        const int column = 2 * x + i % 5 - 2, row = 2 * y + i / 5 - 2;
        const float tap = binomial[i % 5] * binomial[i / 5], z = CLAMPED(finerDepth, column, row);
        const float weight = z > 0 ? tap * fmax(DEPTH_REACH - fabs(z - centre), 0.f) : 0;
        grey += tap * CLAMPED(finerImage, column, row);
        sum += weight * (z - centre);
        total += weight;
    }
    AT(image, x, y) = grey;
    AT(depth, x, y) = centre > 0 ? centre + sum / (total + TINY) : 0;
}

__kernel void connect(IMAGE(const float, depth), float4 camera, IMAGE(float2, links))
{
    EACH_PIXEL_OF(links);
    const int2 next = (int2)(x, y) + 1;
    const float z = AT(depth, x, y);
    const float2 dz = (float2)(CLAMPED(depth, next.x, y), CLAMPED(depth, x, next.y)) - z;
    const float2 sideways = ((convert_float2(next) - camera.zw) * dz + z) / camera.xy,
                 squared = sideways * sideways + dz * dz;
    AT(links, x, y) =
        select((float2)(0), select((float2)(1), 2 / (sqrt(squared) + TINY), squared > 0), next < SIZE(links));
}

// East, south, west and north.
float4 linksAround(IMAGE(const float2, links), int x, int y)
{
    return (float4)(AT(links, x, y), x > 0 ? AT(links, x - 1, y).x : 0.f,
                    y > 0 ? AT(links, x, y - 1).y : 0.f);
}

float4 texelAt(IMAGE(const float, image), int x, int y, float4 links)
{
    const float own = AT(image, x, y);
    const float2 forward = (float2)(CLAMPED(image, x + 1, y), CLAMPED(image, x, y + 1)) - own;
    const float2 backward = own - (float2)(CLAMPED(image, x - 1, y), CLAMPED(image, x, y - 1));
    return (float4)(own, (links.xy * forward + links.zw * backward) / (links.xy + links.zw + TINY), 0.f);
}

__kernel void makeTexels(IMAGE(const float, image), IMAGE(const float, depth), IMAGE(const float2, links),
                         IMAGE(float4, imageTexels), IMAGE(float4, depthTexels))
{
    EACH_PIXEL_OF(links);
    const float4 around = linksAround(PASS(links), x, y);
    AT(imageTexels, x, y) = texelAt(PASS(image), x, y, around);
    AT(depthTexels, x, y) = AT(depth, x, y) > 0 ? texelAt(PASS(depth), x, y, around) : (float4)(0, 0, 0, 1);
}

__kernel void seed(IMAGE(const float2, flow), int level, IMAGE(float4, values))
{
    EACH_PIXEL_OF(values);
    AT(values, x, y) = (float4)(AT(flow, x << level, y << level) / (float)(1 << level), 0.f, 0.f);
}

// The binomial's taps that meet a sample when zeros are put between them, doubled.
float enlargingTap(int position, int offset)
{
    return position % 2 == 0 ? (offset == 0 ? 0.75f : 0.125f) : (offset < 0 ? 0 : 0.5f);
}

#define ENLARGE(name, type)                                                                                  \
    __kernel void name(IMAGE(const type, coarser), float gain, IMAGE(type, field))                           \
    {                                                                                                        \
        EACH_PIXEL_OF(field);                                                                                \
        type sum = 0;                                                                                        \
        UNROLL                                                                                               \
        for (int i = 0; i < 9; i++)                                                                          \
            sum += enlargingTap(x, i % 3 - 1) * enlargingTap(y, i / 3 - 1) *                                 \
                   CLAMPED(coarser, x / 2 + i % 3 - 1, y / 2 + i / 3 - 1);                                   \
        sum.xy *= gain;                                                                                      \
        AT(field, x, y) = sum;                                                                               \
    }
ENLARGE(enlargeFour, float4)
ENLARGE(enlargeTwo, float2)

__kernel void linearise(IMAGE(const float, image), IMAGE(const float, depth),
                        IMAGE(const float4, imageTexels), IMAGE(const float4, depthTexels),
                        IMAGE(const float2, links), IMAGE(const float4, values), float mu, int dropUnseen,
                        IMAGE(float4, brightness), IMAGE(float4, range), IMAGE(float4, anchor))
{
    EACH_PIXEL_OF(values);
    const float2 flow = AT(values, x, y).xy, target = (float2)(x, y) + flow;
    const float2 kept = clamp(target, (float2)(0), convert_float2(SIZE(values) - 1));
    const int2 p = convert_int2(kept), q = min(p + 1, SIZE(values) - 1);
    const float2 share = kept - convert_float2(p);
#define BILINEAR(name)                                                                                       \
    mix(mix(AT(name, p.x, p.y), AT(name, q.x, p.y), share.x),                                                \
        mix(AT(name, p.x, q.y), AT(name, q.x, q.y), share.x), share.y)
    const float4 grey = BILINEAR(imageTexels), z = BILINEAR(depthTexels);
    const int2 nearest = select(p, q, share >= 0.5f);
    const float warpedZ = z.w > 0 ? AT(depthTexels, nearest.x, nearest.y).x : z.x, ownZ = AT(depth, x, y);

    const bool isSeen = !dropUnseen || fmax(fabs(target.x - kept.x), fabs(target.y - kept.y)) <= 0.5f;
    const bool hasRange = !dropUnseen || (isSeen && warpedZ > 0 && ownZ > 0);
    const float zt = warpedZ > 0 && hasRange ? warpedZ - ownZ : 0;
    const float4 around = linksAround(PASS(links), x, y);
    const float3 term = (float3)(grey.yz, grey.x - AT(image, x, y) - (grey.y * flow.x + grey.z * flow.y));
    AT(brightness, x, y) = (float4)(isSeen ? term : (float3)(0),
                                    hasRange ? mu / (1 + STEEPNESS * (squaredLength(z.yz) + zt * zt)) : 0.f);
    AT(range, x, y) =
        (float4)(z.yz, zt - (z.y * flow.x + z.z * flow.y), (around.x + around.z) + (around.y + around.w));
    AT(anchor, x, y) = (float4)(flow, zt, ownZ);
}

__kernel void filter(IMAGE(const float4, anchor), IMAGE(const float4, values), int skipHoles,
                     IMAGE(float4, filtered))
{
    EACH_PIXEL_OF(values);
    const float centre = AT(anchor, x, y).w;
    float3 window[9];
    float weights[9], total = 0;
    UNROLL
    for (int i = 0; i < 9; i++)
    {
        const float4 start = CLAMPED(anchor, x + i % 3 - 1, y + i / 3 - 1),
                     value = CLAMPED(values, x + i % 3 - 1, y + i / 3 - 1);
        window[i] = (float3)(clamp(value.xy, start.xy - 1, start.xy + 1), start.w > 0 ? value.z : 0.f);
        weights[i] = 1 / (1 + MEDIAN_RESIDUAL * start.z * start.z +
                          MEDIAN_DEPTH * (start.w - centre) * (start.w - centre));
        if (skipHoles && start.w == 0)
            weights[i] = 0;
        total += weights[i];
    }
    // The lowest value at which the weights of those up to it reach half.
    float3 median = FLT_MAX;
    UNROLL
    for (int i = 0; i < 9; i++)
    {
        float3 upTo = 0;
        UNROLL
        for (int j = 0; j < 9; j++)
            upTo += select((float3)(0), (float3)(weights[j]), window[j] <= window[i]);
        median = select(median, fmin(median, window[i]), upTo >= 0.5f * total);
    }
    AT(filtered, x, y) = (float4)(centre > 0 ? median : window[4], AT(values, x, y).w);
}

__kernel void finish(IMAGE(const float4, values), IMAGE(const float4, anchor), int level,
                     IMAGE(const float, depth), IMAGE(const float, secondDepth), float4 camera,
                     IMAGE(float, motion), IMAGE(float2, flow))
{
    EACH_PIXEL_OF(depth);
    const float z = AT(depth, x, y), factor = 1 << level;
    const int2 p = (int2)(x, y) >> level;
    const float2 share = (float2)(x, y) * (1 / factor) - convert_float2(p);
    float3 sum = 0, total = 0;
    UNROLL
    for (int i = 0; i < 4; i++)
    {
        const float tapZ = CLAMPED(anchor, p.x + i % 2, p.y + i / 2).w,
                    difference = z > 0 ? (tapZ - z) / (z + TINY) : 0;
        const float weight = (i % 2 ? share.x : 1 - share.x) * (i / 2 ? share.y : 1 - share.y) /
                             (difference * difference + ENLARGE_FLOOR);
        const float3 weights = (float3)(weight, weight, tapZ > 0 ? weight : 0.f);
        sum += weights * CLAMPED(values, p.x + i % 2, p.y + i / 2).xyz;
        total += weights;
    }
    const float2 vector = sum.xy * factor / total.xy;
    // A point that the level lacks gets the change of depth that its flow leads to, if that is plausible.
    const float moved = CLAMPED(secondDepth, x + convert_int_rte(vector.x), y + convert_int_rte(vector.y));
    const float measured = moved > 0 && fabs(moved - z) <= DEPTH_REACH ? moved - z : 0;
    const float w = z == 0 ? NAN : total.z > 0 ? sum.z / total.z : measured;
    vstore3((float3)((vector * (z + w) + ((float2)(x, y) - camera.zw) * w) / camera.xy, w), x,
            ROW(motion, y));
    if (COLS(flow) > 0)
        AT(flow, x, y) = vector;
}
