// SPDX-License-Identifier: Apache-2.0
// Input conversion; frames/grey.hpp and range.hpp state the rules. Options: CHANNEL (a type) and CHANNELS.

#define NO_EXTREMES ((float4)(INFINITY, -INFINITY, INFINITY, -INFINITY))

// Frames of four channels are counted in pixels, the others in channels.
#define PIXEL(name, x, y) (name##Data + (size_t)ROW_START(name, y) * (CHANNELS == 4 ? 4 : 1) + (x)*CHANNELS)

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

float4 medianOfBlock(IMAGE(const CHANNEL, frame), int2 block)
{
    const int2 start = max(min(3 * block, SIZE(frame) - 3), 0), last = SIZE(frame) - 1;
    float4 extremes = NO_EXTREMES;
    float low = -INFINITY, high = INFINITY, middles[3];
    int isWhole = 1;
    UNROLL
    for (int i = 0; i < 3; i++)
    {
        float column[3];
        UNROLL
        for (int j = 0; j < 3; j++)
        {
            column[j] = lumaAt(PASS(frame), min(start.x + i, last.x), min(start.y + j, last.y));
            if (isfinite(column[j]))
                extremes = join(extremes, (float4)(INFINITY, -INFINITY, column[j], column[j]));
            else
                isWhole = 0;
        }
        low = fmax(low, fmin(fmin(column[0], column[1]), column[2]));
        high = fmin(high, fmax(fmax(column[0], column[1]), column[2]));
        middles[i] = MEDIAN3(column[0], column[1], column[2]);
    }
    const float middle = MEDIAN3(middles[0], middles[1], middles[2]);
    return isWhole ? join(extremes, (float4)(MEDIAN3(low, middle, high))) : extremes;
}

// Each group writes the extremes of its blocks to row 0 of `parts`, and those of its set of samples to row 1.
__kernel GROUP(REDUCTION_GROUP, 1) void measureParts(IMAGE(const CHANNEL, frame), int setSize,
                                                     IMAGE(float4, parts))
{
    __local float4 shared[2][REDUCTION_GROUP];
    const int2 blocks = (SIZE(frame) + 2) / 3;
    float4 ofBlocks = NO_EXTREMES, ofSamples = NO_EXTREMES;
    for (int block = get_global_id(0); block < blocks.x * blocks.y; block += get_global_size(0))
        ofBlocks = join(ofBlocks, medianOfBlock(PASS(frame), (int2)(block % blocks.x, block / blocks.x)));
    for (int i = get_local_id(0); i < setSize; i += REDUCTION_GROUP)
    {
        const uint sample = get_group_id(0) * setSize + i;
        const float luma = lumaAt(PASS(frame), mul_hi(sample * (uint)(STEP_ACROSS), (uint)COLS(frame)),
                                  mul_hi(sample * (uint)(STEP_DOWN), (uint)ROWS(frame)));
        if (isfinite(luma))
            ofSamples = join(ofSamples, (float4)(luma));
    }
    ofBlocks = joinGroup(shared[0], ofBlocks);
    ofSamples = joinGroup(shared[1], ofSamples);
    if (get_local_id(0) == 0)
    {
        AT(parts, get_group_id(0), 0) = ofBlocks;
        AT(parts, get_group_id(0), 1) = ofSamples;
    }
}

__kernel GROUP(REDUCTION_GROUP, 1) void joinParts(IMAGE(const float4, parts), IMAGE(float4, extremes))
{
    __local float4 shared[REDUCTION_GROUP];
    const int item = get_local_id(0);
    const float2 set = AT(parts, item, 1).xy;
    int2 rank = 0;
    for (int i = 0; i < REDUCTION_GROUP; i++)
    {
        const float2 other = AT(parts, i, 1).xy;
        rank -= i < item ? other <= set : other < set;
    }
    const float2 median = select(NO_EXTREMES.xy, set, rank == REDUCTION_GROUP / 2);
    const float4 all = joinGroup(shared, join(AT(parts, item, 0), (float4)(median, NO_EXTREMES.zw)));
    if (item == 0)
        AT(extremes, 0, 0) = all;
}

float2 rangeOf(float4 extremes)
{
    return extremes.y > extremes.x ? extremes.xy : extremes.zw;
}

typedef struct
{
    float2 from, to, limits;
} GreyMap;

// Halves keep the difference from overflowing.
float toGrey(float luma, GreyMap map)
{
    if (!(map.from.y > map.from.x))
        return map.to.x;
    const float gain = fmin((map.to.y - map.to.x) / (0.5f * map.from.y - 0.5f * map.from.x), FLT_MAX);
    return clamp((0.5f * luma - 0.5f * map.from.x) * gain + map.to.x, map.limits.x, map.limits.y);
}

float fillMissing(IMAGE(const CHANNEL, frame), int x, int y, GreyMap map)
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
            sum += toGrey(luma, map);
            count++;
        }
    }
    return count > 0 ? sum / count : 127.5f;
}

// The range is `given` unless there are extremes: the frame's `own`, and others to join or to match.
__kernel void deepToGrey(IMAGE(const CHANNEL, frame), IMAGE(const float4, own), IMAGE(const float4, joined),
                         IMAGE(const float4, matched), float2 given, float2 limits, IMAGE(int, missing),
                         int stamp, IMAGE(float, grey))
{
    EACH_PIXEL_OF(grey);
    GreyMap map = {given, (float2)(0, 255), limits};
    if (COLS(own) > 0)
        map.from = rangeOf(join(AT(own, 0, 0), COLS(joined) > 0 ? AT(joined, 0, 0) : NO_EXTREMES));
    if (COLS(matched) > 0)
        map.to = rangeOf(AT(matched, 0, 0));
    const float luma = lumaAt(PASS(frame), x, y);
    AT(grey, x, y) = isfinite(luma) ? toGrey(luma, map) : fillMissing(PASS(frame), x, y, map);
    if (!isfinite(luma) && COLS(missing) > 0)
        AT(missing, 0, 0) = stamp;
}

__kernel void markHoles(IMAGE(const CHANNEL, frame), IMAGE(const uchar, mask), float blank,
                        IMAGE(int, hasHoles), int holeStamp, IMAGE(int, hasData), int dataStamp,
                        IMAGE(float, luma), IMAGE(uchar, valid))
{
    EACH_PIXEL_OF(luma);
    const float value = lumaAt(PASS(frame), x, y);
    const bool isValid = isfinite(value) && (COLS(mask) == 0 || AT(mask, x, y) != 0);
    AT(luma, x, y) = isValid ? value : blank;
    AT(valid, x, y) = isValid ? 255 : 0;
    if (isValid)
        AT(hasData, 0, 0) = dataStamp;
    else
        AT(hasHoles, 0, 0) = holeStamp;
}

#if CHANNELS > 1
// The 15-bit weights give the bits of cv::cvtColor.
__kernel void colourToGrey(IMAGE(const CHANNEL, frame), IMAGE(uchar, grey))
{
    EACH_PIXEL_OF(grey);
    __global const CHANNEL* pixel = PIXEL(frame, x, y);
    AT(grey, x, y) = (3735 * (int)pixel[0] + 19235 * (int)pixel[1] + 9798 * (int)pixel[2] + (1 << 14)) >> 15;
}
#endif
