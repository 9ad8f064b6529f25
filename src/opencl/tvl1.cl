// SPDX-License-Identifier: Apache-2.0
// A round of TV-L1 iterations in one launch. A group works on a TILE x TILE square, whose HALO the iterations
// use up. A work-item keeps BLOCK_W x BLOCK_H pixels in registers, and trades their edges with its
// neighbours.

// The unknowns of a pixel. A float3 would take four floats of local memory.
#if HAS_LIGHTING
typedef float3 Value;
typedef float Storage;
#define STORAGE_PER_VALUE 3
#define GET(slot) vload3(slot, slots)
#define PUT(slot, value) vstore3(value, slot, slots)
#define SLOPE(term) (float3)(term.xy, round.gamma)
#define TOTAL(value) (value.x + value.y + value.z)
#else
typedef float2 Value;
typedef float2 Storage;
#define STORAGE_PER_VALUE 1
#define GET(slot) slots[slot]
#define PUT(slot, value) slots[slot] = value
#define SLOPE(term) term.xy
#define TOTAL(value) (value.x + value.y)
#endif

typedef struct
{
    int iterations;
    float dataStep, dualStep, theta, gamma;
    int resetDuals;
    float settledChange;
} Round;

// 1 / (1 + root). Roots and reciprocals are the bottleneck, so u and v share one.
Value inverseScale(Value squares)
{
    const float2 scales = (float2)(fastSqrt(squares.x), fastSqrt(squares.y)) + 1;
#if HAS_LIGHTING
    return (float3)(scales.yx * fastRecip(scales.x * scales.y), fastRecip(fastSqrt(squares.z) + 1));
#else
    return scales.yx * fastRecip(scales.x * scales.y);
#endif
}

Value stepValue(Value value, Value divergence, float4 term, Round round)
{
    float residual = term.z + term.x * value.x + term.y * value.y;
#if HAS_LIGHTING
    residual += round.gamma * value.z;
#endif
    const float move = fmin(fmax(residual * term.w, -round.dataStep), round.dataStep);
    return value + round.theta * divergence - move * SLOPE(term);
}

// Whole numbers, so that the order in which groups finish does not matter.
void addToTally(__local float* sums, int item, float change, float limit, __global uint* tally)
{
    SYNC;
    sums[item] = change;
    SYNC;
    if (item < ITEMS_X)
    {
        for (int row = 1; row < ITEMS_Y; row++)
            change += sums[row * ITEMS_X + item];
        sums[item] = change;
    }
    SYNC;
    if (item > 0)
        return;
    for (int column = 1; column < ITEMS_X; column++)
        change += sums[column];
    const uint share = convert_uint_rte(fmin(change / limit, 2.f) * (1 << 2 * TALLY_BITS));
    atomic_add(tally, share >> TALLY_BITS);
    atomic_add(tally + 1, share & ((1 << TALLY_BITS) - 1));
}

bool hasSettled(__global const uint* tally)
{
    return tally[0] + (tally[1] >> TALLY_BITS) < 1 << TALLY_BITS;
}

// `tally` indexes the round before (or is -1), this round, and the next.
__kernel GROUP(ITEMS_X, ITEMS_Y) void iterate(IMAGE(const float4, terms), IMAGE(const float2, flow),
                                              IMAGE(const float4, duals), IMAGE(const float, lighting),
                                              IMAGE(const float2, lightingDuals), Round round,
                                              IMAGE(float2, nextFlow), IMAGE(float4, nextDuals),
                                              IMAGE(float, nextLighting), IMAGE(float2, nextLightingDuals),
                                              IMAGE(uint, tallies), int4 tally)
{
    __local Storage slots[(BLOCK_W + BLOCK_H) * ITEMS * STORAGE_PER_VALUE];
    const int itemX = get_local_id(0), itemY = get_local_id(1), item = itemY * ITEMS_X + itemX;
    const bool isTested = round.settledChange > 0;
    if (isTested && get_global_id(0) < 2 && get_global_id(1) == 0)
        talliesData[2 * tally.z + itemX] = 0;
    if (isTested && tally.x >= 0 && hasSettled(talliesData + 2 * tally.x))
        return;

    const int2 origin = tileOrigin((int2)(TILE), HALO);
    const int2 first = origin + (int2)(itemX * BLOCK_W, itemY * BLOCK_H), last = SIZE(flow) - 1;
    const int4 own = tileOwnArea(origin, (int2)(TILE), HALO, SIZE(flow));
    float4 term[BLOCK_H][BLOCK_W];
    Value value[BLOCK_H][BLOCK_W], dualX[BLOCK_H][BLOCK_W], dualY[BLOCK_H][BLOCK_W];
    EACH_ROW EACH_COLUMN
    {
        const int x = min(first.x + c, last.x), y = min(first.y + r, last.y);
        const float4 dual = round.resetDuals ? (float4)(0) : AT(duals, x, y);
        term[r][c] = AT(terms, x, y);
#if HAS_LIGHTING
        const float2 third = round.resetDuals ? (float2)(0) : AT(lightingDuals, x, y);
        value[r][c] = (float3)(AT(flow, x, y), AT(lighting, x, y));
        dualX[r][c] = (float3)(dual.xz, third.x);
        dualY[r][c] = (float3)(dual.yw, third.y);
#else
        value[r][c] = AT(flow, x, y);
        dualX[r][c] = dual.xz;
        dualY[r][c] = dual.yw;
#endif
    }
    // No gradient past the last column and row.
    float stepX[BLOCK_W], stepY[BLOCK_H];
    EACH_COLUMN stepX[c] = first.x + c < last.x ? round.dualStep : 0;
    EACH_ROW stepY[r] = first.y + r < last.y ? round.dualStep : 0;
    // Rows of the halo drop out as soon as they can no longer reach the group's own.
    const int lastIteration = round.iterations - max(own.y - (first.y + BLOCK_H), first.y - own.w);

    float change = 0;
    for (int iteration = 1; iteration <= round.iterations; iteration++)
    {
        const bool isNeeded = iteration <= lastIteration;
        if (isNeeded)
        {
            EACH_ROW PUT(EAST(r), dualX[r][BLOCK_W - 1]);
            EACH_COLUMN PUT(SOUTH(c), dualY[BLOCK_H - 1][c]);
        }
        SYNC;
#define STEP_VALUES(measure)                                                                                 \
    EACH_ROW EACH_COLUMN                                                                                     \
    {                                                                                                        \
        const Value west = c > 0 ? dualX[r][max(c - 1, 0)] : itemX > 0 ? GET(WEST(r)) : (Value)(0);          \
        const Value north = r > 0 ? dualY[max(r - 1, 0)][c] : itemY > 0 ? GET(NORTH(c)) : (Value)(0);        \
        const Value next =                                                                                   \
            stepValue(value[r][c], (dualX[r][c] - west) + (dualY[r][c] - north), term[r][c], round);         \
        if (measure && isWithin(own, first.x + c, first.y + r))                                              \
            change += TOTAL(((next - value[r][c]) * (next - value[r][c])));                                  \
        value[r][c] = next;                                                                                  \
        if (c == 0 && itemX > 0)                                                                             \
            PUT(WEST(r), next);                                                                              \
        if (r == 0 && itemY > 0)                                                                             \
            PUT(NORTH(c), next);                                                                             \
    }
        if (isNeeded && isTested && iteration == round.iterations)
        {
            STEP_VALUES(true)
        }
        else if (isNeeded)
        {
            STEP_VALUES(false)
        }
        SYNC;
        if (!isNeeded)
            continue;
        EACH_ROW EACH_COLUMN
        {
            const Value east = c < BLOCK_W - 1 ? value[r][min(c + 1, BLOCK_W - 1)] : GET(EAST(r));
            const Value south = r < BLOCK_H - 1 ? value[min(r + 1, BLOCK_H - 1)][c] : GET(SOUTH(c));
            const Value dx = stepX[c] * (east - value[r][c]), dy = stepY[r] * (south - value[r][c]);
            const Value inverse = inverseScale(dx * dx + dy * dy);
            dualX[r][c] = (dualX[r][c] + dx) * inverse;
            dualY[r][c] = (dualY[r][c] + dy) * inverse;
        }
    }

    EACH_ROW EACH_COLUMN
    {
        const int x = first.x + c, y = first.y + r;
        if (!isWithin(own, x, y))
            continue;
        AT(nextFlow, x, y) = value[r][c].xy;
        AT(nextDuals, x, y) = (float4)(dualX[r][c].x, dualY[r][c].x, dualX[r][c].y, dualY[r][c].y);
#if HAS_LIGHTING
        AT(nextLighting, x, y) = value[r][c].z;
        AT(nextLightingDuals, x, y) = (float2)(dualX[r][c].z, dualY[r][c].z);
#endif
    }
    if (isTested)
        addToTally((__local float*)slots, item, change, round.settledChange, talliesData + 2 * tally.y);
}
