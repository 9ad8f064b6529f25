// SPDX-License-Identifier: Apache-2.0
// Farneback's pyramid and iteration. farneback/params.hpp has the order of the five terms.

float weightAt(Window window, int distance)
{
    const float exponent = -window.falloff * distance * distance;
    const float weight = window.peak * (IS_GPU ? native_exp(exponent) : exp(exponent));
    return (int)abs(distance) > window.radius ? 0 : weight;
}

// Where a pixel of a resized axis lies in the source. Whole numbers keep it exact on the largest frames.
int sampleFor(int index, int length, int sourceLength, float* share)
{
    *share = 0;
    if (length == sourceLength)
        return index;
    const uint centre = (uint)(2 * index + 1) * sourceLength, unit = 2 * length;
    const uint position = min(max(centre, (uint)length) - length, (sourceLength - 1) * unit);
    const uint whole = position / unit;
    *share = (float)(position - whole * unit) / unit;
    return whole;
}

// The blur of radius 1 round a point, in both directions at once.
float blurBoth(GREY_IMAGE(source), int2 at, float2 share, Window blur)
{
    const float middle = blur.peak, side = weightAt(blur, 1);
    const float2 taps[] = {side * (1 - share), LERP(middle, (float2)(side), share),
                           LERP(side, (float2)(middle), share), side * share};
    float sum = 0;
    UNROLL
    for (int i = 0; i < 16; i++)
        sum += taps[i % 4].x * taps[i / 4].y *
               GREY_AT(source, mirrored(at.x + i % 4 - 1, COLS(source)),
                       mirrored(at.y + i / 4 - 1, ROWS(source)));
    return sum;
}

float blurAlong(GREY_IMAGE(source), int2 at, float share, Window blur, bool isDown)
{
    float sum = 0, last = 0;
    UNROLL_BY_4
    for (int d = -blur.radius; d <= blur.radius + 1; d++)
    {
        const float weight = weightAt(blur, d);
        sum += LERP(weight, last, share) * GREY_AT(source, isDown ? at.x : mirrored(at.x + d, COLS(source)),
                                                   isDown ? mirrored(at.y + d, ROWS(source)) : at.y);
        last = weight;
    }
    return sum;
}

// Blurs and resizes. A wider blur takes two launches: one down the columns, and then one along the rows.
__kernel void shrink(GREY_IMAGE(source), Window blur, int isDown, IMAGE(float, result))
{
    EACH_PIXEL_OF(result);
    float across, down;
    const int2 at = (int2)(sampleFor(x, COLS(result), COLS(source), &across),
                           sampleFor(y, ROWS(result), ROWS(source), &down));
    // With a constant flag, the loads of 8-bit images need no branch.
    if (blur.radius == 1)
        AT(result, x, y) = sourceIsFloat ? blurBoth(PASS(source), 1, at, (float2)(across, down), blur)
                                         : blurBoth(PASS(source), 0, at, (float2)(across, down), blur);
    else if (isDown)
        AT(result, x, y) = sourceIsFloat ? blurAlong(PASS(source), 1, at, down, blur, true)
                                         : blurAlong(PASS(source), 0, at, down, blur, true);
    else
        AT(result, x, y) = blurAlong(PASS(source), 1, at, across, blur, false);
}

__kernel void startFlow(IMAGE(const float2, guess), float gain, IMAGE(float2, flow))
{
    EACH_PIXEL_OF(flow);
    // The pixel's edges in the guess, in units of which a pixel of the guess has SIZE(flow).
    const int2 unit = SIZE(flow), start = (int2)(x, y) * SIZE(guess), end = start + SIZE(guess);
    float2 sum = 0;
    float total = 0;
    for (int row = start.y / unit.y; row * unit.y < end.y; row++)
    {
        for (int column = start.x / unit.x; column * unit.x < end.x; column++)
        {
            const int2 corner = (int2)(column, row) * unit;
            const float2 sides = convert_float2(min(end, corner + unit) - max(start, corner));
            const float2 vector = AT(guess, column, row);
            if (isKnown(vector))
            {
                sum += sides.x * sides.y * vector;
                total += sides.x * sides.y;
            }
        }
    }
    AT(flow, x, y) = total > 0 ? gain * (sum / total) : sum;
}

__kernel void enlargeFlow(IMAGE(const float2, coarse), float gain, IMAGE(float2, flow))
{
    EACH_PIXEL_OF(flow);
    float across, down;
    const int2 p = (int2)(sampleFor(x, COLS(flow), COLS(coarse), &across),
                          sampleFor(y, ROWS(flow), ROWS(coarse), &down));
    const int2 q = min(p + 1, SIZE(coarse) - 1);
    const float2 above = LERP(AT(coarse, p.x, p.y), AT(coarse, q.x, p.y), (float2)(across));
    const float2 below = LERP(AT(coarse, p.x, q.y), AT(coarse, q.x, q.y), (float2)(across));
    AT(flow, x, y) = gain * LERP(above, below, (float2)(down));
}

float edgeWeight(int gap)
{
    return gap < 2 ? OUTER_EDGE_WEIGHT : gap < 5 ? INNER_EDGE_WEIGHT : 1;
}

#define BILINEAR(name, p, shares)                                                                            \
    (shares.s0 * AT(name, p.x, p.y) + shares.s1 * AT(name, p.x + 1, p.y) +                                   \
     shares.s2 * AT(name, p.x, p.y + 1) + shares.s3 * AT(name, p.x + 1, p.y + 1))

// Makes each pixel's equations, and sums them along the row. A group writes `outputs` pixels, and goes
// through the pixels that those need in runs of ROW_ITEMS. All but the widest windows need only one run.
__kernel GROUP(ROW_ITEMS, 1) void sumEquations(IMAGE(const float4, first), IMAGE(const float, firstXY),
                                               IMAGE(const float4, second), IMAGE(const float, secondXY),
                                               IMAGE(const float2, flow), Window window, int outputs,
                                               IMAGE(float4, sums), IMAGE(float, lastSums))
{
    __local float4 terms[ROW_ITEMS];
    __local float lastTerms[ROW_ITEMS], weights[2 * ROW_ITEMS];
    const int item = get_local_id(0), left = get_group_id(0) * outputs, y = get_group_id(1);
    const int2 last = SIZE(flow) - 1;
    float4 sum = 0;
    float lastSum = 0;
    for (int run = -window.radius; run < outputs + window.radius; run += ROW_ITEMS)
    {
        const int x = clamp(left + run + item, 0, last.x);
        const float2 vector = AT(flow, x, y), to = (float2)(x, y) + vector;
        const float4 own = AT(first, x, y);
        const float ownXY = AT(firstXY, x, y);
        // A pixel that leaves the frame keeps its own curvature, and meets no slope.
        float4 other = (float4)(0, 0, own.zw);
        float otherXY = ownXY;
        if (all((to >= 0) & (to < convert_float2(last))))
        {
            const int2 p = convert_int2(to);
            const float2 far = to - convert_float2(p), near = 1 - far;
            const float4 shares = (float4)(near.x * near.y, far.x * near.y, near.x * far.y, far.x * far.y);
            other = BILINEAR(second, p, shares);
            otherXY = BILINEAR(secondXY, p, shares);
        }
        const float weight =
            0.5f * edgeWeight(x) * edgeWeight(last.x - x) * edgeWeight(y) * edgeWeight(last.y - y);
        const float xx = (own.z + other.z) * weight, yy = (own.w + other.w) * weight,
                    xy = (ownXY + otherXY) * weight * 0.5f;
        const float2 d =
            (own.xy - other.xy) * weight + (float2)(xx, xy) * vector.x + (float2)(xy, yy) * vector.y;

        SYNC;
        terms[item] = (float4)(xx * xx + xy * xy, (xx + yy) * xy, yy * yy + xy * xy, xx * d.x + xy * d.y);
        lastTerms[item] = xy * d.x + yy * d.y;
        weights[item] = weightAt(window, run + item - ROW_ITEMS);
        weights[item + ROW_ITEMS] = weightAt(window, run + item);
        SYNC;
        const int end = min(item - run + window.radius + 1, ROW_ITEMS);
        for (int i = max(item - run - window.radius, 0); i < end; i++)
        {
            const float share = weights[ROW_ITEMS + i - item];
            sum += share * terms[i];
            lastSum += share * lastTerms[i];
        }
    }
    if (item < outputs && left + item <= last.x)
    {
        AT(sums, left + item, y) = sum;
        AT(lastSums, left + item, y) = lastSum;
    }
}

// Sums down the columns, and solves. A work-item takes SOLVE_ROWS pixels, which share their loads.
__kernel void solveEquations(IMAGE(const float4, sums), IMAGE(const float, lastSums), Window window,
                             float damping, IMAGE(float2, flow))
{
    const int x = get_global_id(0), top = get_global_id(1) * SOLVE_ROWS;
    if (x >= COLS(flow) || top >= ROWS(flow))
        return;
    float4 sum[SOLVE_ROWS] = {0};
    float lastSum[SOLVE_ROWS] = {0};
    for (int d = -window.radius; d < window.radius + SOLVE_ROWS; d++)
    {
        const int y = clamp(top + d, 0, ROWS(flow) - 1);
        const float4 value = AT(sums, x, y);
        const float lastValue = AT(lastSums, x, y);
        UNROLL
        for (int r = 0; r < SOLVE_ROWS; r++)
        {
            const float weight = weightAt(window, d - r);
            sum[r] += weight * value;
            lastSum[r] += weight * lastValue;
        }
    }
    UNROLL
    for (int r = 0; r < SOLVE_ROWS; r++)
    {
        const float xx = sum[r].x, xy = sum[r].y, yy = sum[r].z, dx = sum[r].w, dy = lastSum[r];
        const float2 vector =
            (float2)(yy * dx - xy * dy, xx * dy - xy * dx) / (fmax(xx * yy - xy * xy, 0.f) + damping);
        if (top + r < ROWS(flow))
            AT(flow, x, top + r) = clamp(vector, -MAX_COMPONENT, MAX_COMPONENT);
    }
}
