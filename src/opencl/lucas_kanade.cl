// SPDX-License-Identifier: Apache-2.0
// Lucas-Kanade on one level, with a work-group for each point. Options: KEPT, as keptPixels() gives it.
// Only the products that OpenCV does not round are fused.
#pragma OPENCL FP_CONTRACT OFF

// As cv::pyrDown. `smaller` has the type of `level`.
__kernel void halveLevel(GREY_IMAGE(level), IMAGE(uchar, smaller))
{
    EACH_PIXEL_OF(smaller);
    const float taps[] = {1, 4, 6, 4, 1};
    float sum = 0;
    UNROLL
    for (int j = 0; j < 5; j++)
    {
        const int row = mirrored(2 * y + j - 2, ROWS(level));
        UNROLL
        for (int i = 0; i < 5; i++)
            sum = fma(taps[i] * taps[j], GREY_AT(level, mirrored(2 * x + i - 2, COLS(level)), row), sum);
    }
    if (levelIsFloat)
        ((__global float*)smallerData)[ROW_START(smaller, y) + x] = sum / 256;
    else
        AT(smaller, x, y) = ((int)sum + 128) >> 8;
}

float levelAt(GREY_IMAGE(image), int x, int y)
{
    const float level = GREY_AT(image, x, y);
    return imageIsFloat ? rint(clamp(level, 0.f, 255.f) * LEVEL_UNITS) * (1.f / LEVEL_UNITS) : level;
}

// The bilinear shares of a pixel and of those to its right, below it, and both.
float4 sharesAt(float2 position)
{
    const float2 far = position - floor(position), near = 1 - far;
    const float3 three =
        rint((float3)(near.x * near.y, far.x * near.y, near.x * far.y) * SHARE_UNITS) / SHARE_UNITS;
    return (float4)(three, 1 - three.x - three.y - three.z);
}

// The value and Scharr's gradient, which is 0 outside the image, between pixel p and the next ones. They
// are rounded as tracking/params.hpp says.
float3 valueAndGradient(GREY_IMAGE(image), int2 p, float4 shares)
{
    float around[4][4];
    UNROLL
    for (int i = 0; i < 16; i++)
        around[i / 4][i % 4] = levelAt(PASS_GREY(image), mirrored(p.x + i % 4 - 1, COLS(image)),
                                       mirrored(p.y + i / 4 - 1, ROWS(image)));
    const float weights[] = {shares.s0, shares.s1, shares.s2, shares.s3};
    float3 sum = 0;
    UNROLL
    for (int k = 0; k < 4; k++)
    {
        const int x = k % 2, y = k / 2;
        const float falling = around[y + 2][x + 2] - around[y][x],
                    rising = around[y][x + 2] - around[y + 2][x];
        const float2 gradient =
            3 * (float2)(falling + rising, falling - rising) +
            10 * (float2)(around[y + 1][x + 2] - around[y + 1][x], around[y + 2][x + 1] - around[y][x + 1]);
        const bool isInside = (uint)(p.x + x) < (uint)COLS(image) && (uint)(p.y + y) < (uint)ROWS(image);
        sum = fma((float3)(weights[k]),
                  (float3)(VALUE_UNITS * around[y + 1][x + 1], isInside ? gradient : (float2)(0)), sum);
    }
    return floor(sum + 0.5f);
}

float valueAt(GREY_IMAGE(image), int2 p, float4 shares, bool isInside)
{
    int2 q = p + 1;
    if (!isInside)
    {
        p = (int2)(mirrored(p.x, COLS(image)), mirrored(p.y, ROWS(image)));
        q = (int2)(mirrored(q.x, COLS(image)), mirrored(q.y, ROWS(image)));
    }
    const float above =
        fma(shares.s0, levelAt(PASS_GREY(image), p.x, p.y), shares.s1 * levelAt(PASS_GREY(image), q.x, p.y));
    const float value = fma(shares.s2, levelAt(PASS_GREY(image), p.x, q.y),
                            fma(shares.s3, levelAt(PASS_GREY(image), q.x, q.y), above));
    return floor(fma(value, VALUE_UNITS, 0.5f));
}

// Gives every work-item the group's sum, which is taken in a fixed order.
float3 sumOverGroup(__local float4* shared, float3 own)
{
    const int item = get_local_id(0);
    shared[item].xyz = own;
    SYNC;
    if (item < 8)
    {
        float3 part = 0;
        for (int i = 0; i < WINDOW_ITEMS; i += 8)
            part += shared[item + i].xyz;
        shared[WINDOW_ITEMS + item].xyz = part;
    }
    SYNC;
    float3 sum = 0;
    for (int i = 0; i < 8; i++)
        sum += shared[WINDOW_ITEMS + i].xyz;
    return sum;
}

bool touchesImage(float2 corner, int2 window, int2 size)
{
    return all((corner >= convert_float2(-window)) & (corner < convert_float2(size)));
}

#define OFFSET_OF(index) ((int2)((index) % window.x, (index) / window.x))

// Runs `statement` for this work-item's pixels of the window, with their `offset` in it, and with their value
// and gradient in the first frame as `own`.
#define FOR_OWN_PIXELS(statement)                                                                            \
    UNROLL                                                                                                   \
    for (int k = 0; k < KEPT; k++)                                                                           \
    {                                                                                                        \
        const int2 offset = offsets[k];                                                                      \
        const float3 own = kept[k];                                                                          \
        if (item + k * WINDOW_ITEMS < area)                                                                  \
            statement;                                                                                       \
    }                                                                                                        \
    for (int index = item + KEPT * WINDOW_ITEMS; index < area; index += WINDOW_ITEMS)                        \
    {                                                                                                        \
        const int2 offset = OFFSET_OF(index);                                                                \
        const float3 own = valueAndGradient(PASS_GREY(first), origin + offset, originShares);                \
        statement;                                                                                           \
    }

// All work-items hold the same sums, so they take the same branches.
__kernel GROUP(WINDOW_ITEMS, 1) void followTracks(GREY_IMAGE(first), GREY_IMAGE(second), int level,
                                                  Search search, IMAGE(const uchar, mask), IMAGE(int, tracks))
{
    __local float4 shared[WINDOW_ITEMS + 8];
    __global Track* stored = (__global Track*)ROW(tracks, (int)get_group_id(0));
    Track track = *stored;
    const int item = get_local_id(0), area = search.width * search.height;
    const int2 window = (int2)(search.width, search.height), size = SIZE(first);
    const float2 centre = 0.5f * convert_float2(window - 1);
    const float2 start = ldexp((float2)(track.fromX, track.fromY), -level) - centre;
    const bool startsInside = touchesImage(start, window, size);
    const int2 origin = startsInside ? convert_int2_rtn(start) : (int2)(0);
    const float4 originShares = startsInside ? sharesAt(start) : (float4)(0);

    int2 offsets[KEPT];
    float3 kept[KEPT];
    UNROLL
    for (int k = 0; k < KEPT; k++)
    {
        const int index = item + k * WINDOW_ITEMS;
        offsets[k] = OFFSET_OF(index);
        kept[k] = index < area ? valueAndGradient(PASS_GREY(first), origin + offsets[k], originShares)
                               : (float3)(0);
    }
    float3 sum = 0;
    FOR_OWN_PIXELS(((void)offset, sum += own.yyz * own.yzz))
    barrier(CLK_GLOBAL_MEM_FENCE);
    const float3 tensor = TENSOR_SCALE * sumOverGroup(shared, sum);
    const float xx = tensor.x, xy = tensor.y, yy = tensor.z, determinant = xx * yy - xy * xy;
    const float eigenvalue = (xx + yy - sqrt((xx - yy) * (xx - yy) + 4 * xy * xy)) / (2.f * area);
    if (level == 0 && search.errorKind == MIN_EIGENVALUE)
        track.error = eigenvalue;
    bool isFound = eigenvalue >= search.minEigenvalue && determinant >= FLT_EPSILON;

    // After the last step, one more turn measures the difference, if that is wanted.
    const bool wantsDifference = level == 0 && search.errorKind == MEAN_DIFFERENCE;
    float2 corner = ldexp((float2)(track.toX, track.toY), -level) - centre, lastStep = 0;
    int stepsLeft = search.maxSteps;
    while (isFound && stepsLeft >= (wantsDifference ? 0 : 1))
    {
        isFound = touchesImage(corner, window, size);
        const int2 pixel = isFound ? convert_int2_rtn(corner) : (int2)(0);
        const float4 shares = sharesAt(corner);
        const bool isInside = all((pixel >= 0) & (pixel + window < size));
        sum = 0;
        FOR_OWN_PIXELS({
            const float difference = valueAt(PASS_GREY(second), pixel + offset, shares, isInside) - own.x;
            sum = (float3)(fma((float2)(difference), own.yz, sum.xy), sum.z + fabs(difference));
        })
        sum = sumOverGroup(shared, sum);
        if (isFound && stepsLeft == 0)
            track.error = sum.z / (VALUE_UNITS * area);
        else if (isFound)
        {
            const float2 step =
                (float2)(xy * sum.y - yy * sum.x, xy * sum.x - xx * sum.y) * (TENSOR_SCALE / determinant);
            const bool isShort = squaredLength(step) <= search.lastStepSquared;
            const bool swings = !isShort && stepsLeft < search.maxSteps && all(fabs(step + lastStep) < SWING);
            corner += step;
            lastStep = step;
            const float2 to = corner + centre - (swings ? 0.5f * step : (float2)(0));
            track.toX = ldexp(to.x, level);
            track.toY = ldexp(to.y, level);
            stepsLeft = isShort || swings ? 1 : stepsLeft;
            corner = stepsLeft == 1 ? to - centre : corner;
        }
        stepsLeft--;
    }

    if (item > 0)
        return;
    if (level == 0)
    {
        const float2 to = rint((float2)(track.toX, track.toY));
        track.isFound = isFound && (COLS(mask) == 0 ||
                                    (touchesImage(to, 0, size) && AT(mask, (int)to.x, (int)to.y) != 0));
    }
    *stored = track;
}
