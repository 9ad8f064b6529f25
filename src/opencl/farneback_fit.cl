// SPDX-License-Identifier: Apache-2.0
// Fits a quadratic round each pixel. Options: RADIUS. A work-item filters FIT_ROWS pixels of its column, and
// then those rows through local memory.

// The smooth, the slope and the curve of the values at[-RADIUS] to at[RADIUS].
#define FILTER(result, at)                                                                                   \
    float3 result = (float3)((at)[0] * filters.smooth[0], 0, 0);                                             \
    UNROLL                                                                                                   \
    for (int d = 1; d <= RADIUS; d++)                                                                        \
    {                                                                                                        \
        const float before = (at)[-d], after = (at)[d];                                                      \
        result += (float3)(before + after, after - before, before + after - 2 * (at)[0]) *                   \
                  (float3)(filters.smooth[d], filters.slope[d], filters.curve[d]);                           \
    }

__kernel GROUP(ROW_ITEMS, 1) void fitPolynomials(IMAGE(const float, level), Filters filters,
                                                 IMAGE(float4, four), IMAGE(float, fifth))
{
    __local float smooth[FIT_ROWS][ROW_ITEMS], slope[FIT_ROWS][ROW_ITEMS], curve[FIT_ROWS][ROW_ITEMS];
    const int item = get_local_id(0), top = get_group_id(1) * FIT_ROWS;
    const int x = (int)get_group_id(0) * (ROW_ITEMS - 2 * RADIUS) + item - RADIUS;

    float column[FIT_ROWS + 2 * RADIUS];
    UNROLL
    for (int r = 0; r < FIT_ROWS + 2 * RADIUS; r++)
        column[r] = CLAMPED(level, x, top + r - RADIUS);
    UNROLL
    for (int r = 0; r < FIT_ROWS; r++)
    {
        FILTER(down, column + r + RADIUS)
        smooth[r][item] = down.x;
        slope[r][item] = down.y;
        curve[r][item] = down.z;
    }
    SYNC;

    if (item < RADIUS || item >= ROW_ITEMS - RADIUS || x >= COLS(level))
        return;
    for (int r = 0; r < min(FIT_ROWS, ROWS(level) - top); r++)
    {
        FILTER(ofSmooth, smooth[r] + item)
        FILTER(ofSlope, slope[r] + item)
        FILTER(ofCurve, curve[r] + item)
        AT(four, x, top + r) = (float4)(ofSmooth.y, ofSlope.x, ofSmooth.z, ofCurve.x);
        AT(fifth, x, top + r) = ofSlope.y;
    }
}
