// SPDX-License-Identifier: Apache-2.0
// Corner responses and their peaks. The float operations are those of corners/peaks.simd.hpp, so that both
// backends rank the corners alike.
#pragma OPENCL FP_CONTRACT OFF

float2 gradientAt(GREY_IMAGE(grey), int x, int y, const Gradient* filter, int radius)
{
    float2 gradient = 0;
    for (int i = 0; i <= 2 * radius; i++)
    {
        const int column = mirrored(x + i - radius, COLS(grey));
        float2 down = 0;
        for (int j = 0; j <= 2 * radius; j++)
        {
            const float value = GREY_AT(grey, column, mirrored(y + j - radius, ROWS(grey)));
            down = fma((float2)(value), (float2)(filter->smooth[j], filter->slope[j]), down);
        }
        gradient = fma(down, (float2)(filter->slope[i], filter->smooth[i]), gradient);
    }
    return gradient;
}

// It also clears the tally.
__kernel void findGradients(GREY_IMAGE(grey), Gradient filter, IMAGE(float2, gradients), IMAGE(uint, tally))
{
    for (int i = get_global_id(0); get_global_id(1) == 0 && i < COLS(tally); i += get_global_size(0))
        AT(tally, i, 0) = 0;
    EACH_PIXEL_OF(grey);
    // Constants let the compiler unroll the usual case.
    AT(gradients, x, y) = filter.radius == 1 && !greyIsFloat
                              ? gradientAt(PASS(grey), 0, x, y, &filter, 1)
                              : gradientAt(PASS_GREY(grey), x, y, &filter, filter.radius);
}

float3 sumProducts(IMAGE(const float2, gradients), int x, int y, int side)
{
    float3 sum = 0;
    for (int i = 0; i < side; i++)
    {
        const int column = mirrored(x + i - side / 2, COLS(gradients));
        float3 down = 0;
        for (int j = 0; j < side; j++)
        {
            const float2 g = AT(gradients, column, mirrored(y + j - side / 2, ROWS(gradients)));
            down += g.xxy * g.xyy;
        }
        sum += down;
    }
    return sum;
}

bool isAllowed(IMAGE(const uchar, mask), int x, int y)
{
    return COLS(mask) == 0 || AT(mask, x, y) != 0;
}

__kernel void findResponses(IMAGE(const float2, gradients), IMAGE(const uchar, mask), Response rule,
                            IMAGE(float, responses), IMAGE(uint, tally))
{
    __local uint strongest;
    const int x = get_global_id(0), y = get_global_id(1);
    const bool isFirst = get_local_id(0) + get_local_id(1) == 0;
    if (isFirst)
        strongest = 0;
    SYNC;
    if (x < COLS(responses) && y < ROWS(responses))
    {
        const float3 sums =
            rule.scale * (rule.blockSize == 3 ? sumProducts(PASS(gradients), x, y, 3)
                                              : sumProducts(PASS(gradients), x, y, rule.blockSize));
        const float trace = sums.x + sums.z;
        float value =
            rule.isHarris
                ? fma(-rule.k * trace, trace, fma(sums.x, sums.z, -(sums.y * sums.y)))
                : trace * 0.5f - sqrt(fusedSquaredLength((float2)((sums.x - sums.z) * 0.5f, sums.y)));
        value = value > 0 && value <= FLT_MAX ? value : 0;
        AT(responses, x, y) = value;
        if (isAllowed(PASS(mask), x, y))
            atomic_max(&strongest, as_uint(value));
    }
    SYNC;
    if (isFirst)
        atomic_max(&AT(tally, STRONGEST, 0), strongest);
}

// The bits of the weakest response that passes the quality level.
uint leastByQuality(uint strongest, float qualityLevel)
{
    return as_uint(as_float(strongest) * qualityLevel) + 1;
}

bool isPeak(IMAGE(const float, responses), IMAGE(const uchar, mask), int x, int y, uint least)
{
    const float value = AT(responses, x, y);
    if (as_uint(value) < least || x == 0 || y == 0 || x == COLS(responses) - 1 || y == ROWS(responses) - 1)
        return false;
    float around = value;
    for (int row = y - 1; row <= y + 1; row++)
        around = fmax(fmax(around, AT(responses, x, row)),
                      fmax(AT(responses, x - 1, row), AT(responses, x + 1, row)));
    return value == around && isAllowed(PASS(mask), x, y);
}

__kernel void countPeaks(IMAGE(const float, responses), IMAGE(const uchar, mask), float qualityLevel,
                         IMAGE(uint, tally))
{
    EACH_PIXEL_OF(responses);
    if (isPeak(PASS(responses), PASS(mask), x, y, leastByQuality(AT(tally, STRONGEST, 0), qualityLevel)))
        atomic_inc(&AT(tally, as_uint(AT(responses, x, y)) >> BIN_SHIFT, 0));
}

// Finds the highest bin from which on there are `wanted` peaks, and empties the list.
__kernel GROUP(CUT_ITEMS, 1) void chooseLeast(IMAGE(uint, tally), int wanted, float qualityLevel,
                                              IMAGE(uint2, list))
{
    __local uint sums[CUT_ITEMS];
    const int item = get_local_id(0), run = BINS / CUT_ITEMS;
    uint own = 0;
    for (int i = 0; i < run; i++)
        own += AT(tally, item * run + i, 0);
    sums[item] = own;
    SYNC;
    uint total = 0;
    for (int i = item + 1; i < CUT_ITEMS; i++)
        total += sums[i];
    if (total >= (uint)wanted || (total + own < (uint)wanted && item > 0))
        return;
    uint bin = (item + 1) * run;
    while (bin > (uint)(item * run) && total < (uint)wanted)
    {
        bin--;
        total += AT(tally, bin, 0);
    }
    AT(tally, LEAST, 0) = max(bin << BIN_SHIFT, leastByQuality(AT(tally, STRONGEST, 0), qualityLevel));
    AT(list, 0, 0) = 0;
}

// Peaks for which the list has no room are still counted.
__kernel void listPeaks(IMAGE(const float, responses), IMAGE(const uchar, mask), IMAGE(const uint, tally),
                        IMAGE(uint2, list))
{
    EACH_PIXEL_OF(responses);
    if (!isPeak(PASS(responses), PASS(mask), x, y, AT(tally, LEAST, 0)))
        return;
    const int place = 1 + atomic_inc((__global uint*)&AT(list, 0, 0));
    if (place < ROWS(list))
        AT(list, 0, place) = (uint2)(as_uint(AT(responses, x, y)), as_uint((ushort2)(x, y)));
}
