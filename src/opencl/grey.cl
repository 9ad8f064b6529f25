// SPDX-License-Identifier: Apache-2.0
// Input conversion; common/grey.hpp states the rules. Options: CHANNEL (a type) and CHANNELS.

#define REDUCTION_GROUP 256
#define NO_EXTREMES (float4)(INFINITY, -INFINITY, INFINITY, -INFINITY)

// Frames of four channels are counted in pixels, the others in channels.
#define PIXEL(name, x, y)                                                                                    \
    (name##Data + (name##Shape.w + (y)*name##Shape.z) * (CHANNELS == 4 ? 4 : 1) + (x)*CHANNELS)

float lumaAt(IMAGE(const CHANNEL, frame), int x, int y)
{
    __global const CHANNEL* pixel = PIXEL(frame, x, y);
#if CHANNELS == 1
    return pixel[0];
#else
    return 0.114f * pixel[0] + 0.587f * pixel[1] + 0.299f * pixel[2];
#endif
}

// Extremes are (robust low, robust high, lowest, highest).
float4 join(float4 a, float4 b)
{
    return (float4)(fmin(a.x, b.x), fmax(a.y, b.y), fmin(a.z, b.z), fmax(a.w, b.w));
}

float4 joinGroup(__local float4* shared, float4 own)
{
    const int item = get_local_id(0);
    shared[item] = own;
    SYNC;
    for (int reach = REDUCTION_GROUP / 2; reach > 0; reach /= 2)
    {
        if (item < reach)
            shared[item] = join(shared[item], shared[item + reach]);
        SYNC;
    }
    return shared[0];
}

float3 keepLowestThree(float3 lowest, float value)
{
    return fmin(lowest, (float3)(value, fmax(lowest.xy, value)));
}

__kernel GROUP(REDUCTION_GROUP, 1) void measureRange(IMAGE(const CHANNEL, frame), IMAGE(float4, extremes))
{
    __local float4 shared[REDUCTION_GROUP];
    const int2 blocks = (SIZE(frame) + 2) / 3;
    float4 own = NO_EXTREMES;
    for (int block = get_global_id(0); block < blocks.x * blocks.y; block += get_global_size(0))
    {
        const int2 end = min((int2)(block % blocks.x, block / blocks.x) * 3 + 3, SIZE(frame));
        float3 dark = INFINITY, bright = INFINITY;
        for (int y = max(end.y - 3, 0); y < end.y; y++)
        {
            for (int x = max(end.x - 3, 0); x < end.x; x++)
            {
                const float luma = lumaAt(PASS(frame), x, y);
                if (!isfinite(luma))
                    continue;
                dark = keepLowestThree(dark, luma);
                bright = keepLowestThree(bright, -luma);
            }
        }
        own = join(own, (float4)(dark.z, -bright.z, dark.x, -bright.x));
    }
    own = joinGroup(shared, own);
    if (get_local_id(0) == 0)
        AT(extremes, get_group_id(0), 0) = own;
}

// `range` is (black, white, lowest grey, highest grey). Halves keep the difference from overflowing.
float toGrey(float luma, float4 range)
{
    if (!(range.y > range.x))
        return 0;
    const float gain = fmin(255 / (0.5f * range.y - 0.5f * range.x), FLT_MAX);
    return clamp((0.5f * luma - 0.5f * range.x) * gain, range.z, range.w);
}

float fillMissing(IMAGE(const CHANNEL, frame), int x, int y, float4 range)
{
    float sum = 0;
    int count = 0;
    for (int j = max(y - 1, 0); j < min(y + 2, ROWS(frame)); j++)
    {
        for (int i = max(x - 1, 0); i < min(x + 2, COLS(frame)); i++)
        {
            const float luma = lumaAt(PASS(frame), i, j);
            if (!isfinite(luma))
                continue;
            sum += toGrey(luma, range);
            count++;
        }
    }
    return count > 0 ? sum / count : 127.5f;
}

__kernel GROUP(REDUCTION_GROUP, 1) void deepToGrey(IMAGE(const CHANNEL, frame), IMAGE(const float4, own),
                                                   IMAGE(const float4, other), float4 given, int rowsPerGroup,
                                                   IMAGE(float, grey))
{
    __local float4 shared[REDUCTION_GROUP];
    const int item = get_local_id(0), x = get_global_id(0), top = get_group_id(1) * rowsPerGroup;
    const bool measured = COLS(own) > 0;
    const float4 seen =
        joinGroup(shared, measured ? join(AT(own, item, 0), AT(other, item, 0)) : NO_EXTREMES);
    const float4 range = measured ? (float4)(seen.y > seen.x ? seen.xy : seen.zw, 0.f, 255.f) : given;
    if (x >= COLS(grey))
        return;
    for (int y = top; y < min(top + rowsPerGroup, ROWS(grey)); y++)
    {
        const float luma = lumaAt(PASS(frame), x, y);
        AT(grey, x, y) = isfinite(luma) ? toGrey(luma, range) : fillMissing(PASS(frame), x, y, range);
    }
}

#if CHANNELS > 1
// The 15-bit weights give the bits of cv::cvtColor.
__kernel void colourToGrey(IMAGE(const CHANNEL, frame), IMAGE(uchar, grey))
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= COLS(grey) || y >= ROWS(grey))
        return;
    __global const CHANNEL* pixel = PIXEL(frame, x, y);
    AT(grey, x, y) = (3735 * (int)pixel[0] + 19235 * (int)pixel[1] + 9798 * (int)pixel[2] + (1 << 14)) >> 15;
}
#endif
