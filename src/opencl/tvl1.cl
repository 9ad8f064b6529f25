// SPDX-License-Identifier: Apache-2.0
// A round of TV-L1 iterations in one launch. A group takes one tile after another, whose HALO the iterations
// use up. Each of its GROUP_W x GROUP_H work-items keeps BLOCK_W x BLOCK_H pixels in registers, and trades
// their edges with its neighbours. The tiles of all layers that have not settled form one list, so the groups
// stay evenly loaded as the pairs of a batch drop out.

#undef LAYER
#define LAYER layer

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

#define INLINE static inline __attribute__((always_inline))

// PoCL would unroll these loops of its own accord, and take a minute over it.
#if !IS_GPU
#undef UNROLL
#define UNROLL _Pragma("nounroll")
#endif

#define BLOCK_W 2
#define GROUP_ITEMS (GROUP_W * GROUP_H)
#define TILE_SIZE ((int2)(GROUP_W * BLOCK_W, GROUP_H * BLOCK_H))

// One slot of local memory serves an edge in both directions: an item writes only a slot that it was the last
// to read. The slots on the rim of the tile stay zero.
#define BELOW(c) ((c)*GROUP_ITEMS + GROUP_W + item)
#define ABOVE(c) (BELOW(c) - GROUP_W)
#define RIGHT(r) BELOW(BLOCK_W + (r))
#define LEFT(r) (RIGHT(r) - 1)
#define SLOTS ((BLOCK_W + BLOCK_H) * GROUP_ITEMS + GROUP_W)

// The value and the residual are multiplied by ScaledRound's scale, and the duals by DUAL_SCALE.
typedef struct
{
    float4 term;
    Value value, dualX, dualY;
} Pixel;

// Adding this rounds a float to a whole number in its low bits, several times as fast as a conversion.
#define ROUNDER 0x1.8p23f

uint packShorts(float low, float high)
{
    return (as_uint(low + ROUNDER) & 0xffff) | as_uint(high + ROUNDER) << 16;
}

// Only the bits in `mask` count.
float2 unpackShorts(uint both, uint mask)
{
    return as_float2(((uint2)(both, both >> 16) & mask) ^ as_uint(ROUNDER + 0x8000)) - (ROUNDER + 0x8000);
}

// One access moves two pixels of eight bytes, which saves an eighth of a round. The host aligns the rows.
#define LOAD_PAIR(name, x, y) (*(__global const uint4*)&AT(name, x, y))
#define STORE_PAIR(name, x, y, left, right) *(__global uint4*)&AT(name, x, y) = (uint4)(left, right)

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

// Where a block lies in its tile and in the image. `last` is the image's last pixel and `measured` the area
// whose change counts, both from the block's first pixel.
typedef struct
{
    int item;
    bool hasLeft, hasRight, hasAbove, hasBelow;
    int2 last;
    int4 measured;
} Place;

Value nextValue(Pixel pixel, Value west, Value north, ScaledRound round)
{
    float residual = pixel.term.z + pixel.term.x * pixel.value.x + pixel.term.y * pixel.value.y;
#if HAS_LIGHTING
    residual += round.gamma * pixel.value.z;
#endif
    const float move = fmin(fmax(residual * pixel.term.w, -round.dataStep), round.dataStep);
    // Summed from left to right, which an H100 runs faster than two differences.
    const Value divergence = pixel.dualX - west + pixel.dualY - north;
    return pixel.value + round.valueStep * divergence - move * SLOPE(pixel.term);
}

// One iteration. Returns the squared change, in the tally's units.
INLINE uint stepBlock(Pixel block[BLOCK_H][BLOCK_W], __local Storage* slots, Place place, ScaledRound round)
{
    const int item = place.item;
    if (place.hasRight)
    {
        EACH_ROW PUT(RIGHT(r), block[r][BLOCK_W - 1].dualX);
    }
    if (place.hasBelow)
    {
        EACH_COLUMN PUT(BELOW(c), block[BLOCK_H - 1][c].dualY);
    }
    SYNC;
    uint change = 0;
    EACH_ROW
    {
        // Every tiling has the same two pixels in a row of a block, so they may be summed as floats.
        float squares = 0;
        EACH_COLUMN
        {
            const Value west = c > 0 ? block[r][max(c - 1, 0)].dualX : GET(LEFT(r));
            const Value north = r > 0 ? block[max(r - 1, 0)][c].dualY : GET(ABOVE(c));
            const Value next = nextValue(block[r][c], west, north, round), delta = next - block[r][c].value;
            if (isWithin(place.measured, c, r))
                squares += TOTAL((delta * delta));
            block[r][c].value = next;
            if (c == 0 && place.hasLeft)
                PUT(LEFT(r), next);
            if (r == 0 && place.hasAbove)
                PUT(ABOVE(c), next);
        }
        change = add_sat(change, convert_uint_rte(fmin(squares * round.toTally, TALLY_LIMIT)));
    }
    SYNC;
    EACH_ROW EACH_COLUMN
    {
        const Value value = block[r][c].value;
        const Value east = c < BLOCK_W - 1 ? block[r][min(c + 1, BLOCK_W - 1)].value : GET(RIGHT(r));
        const Value south = r < BLOCK_H - 1 ? block[min(r + 1, BLOCK_H - 1)][c].value : GET(BELOW(c));
        // No gradient past the last column and row.
        const Value dx = c < place.last.x ? east - value : (Value)(0),
                    dy = r < place.last.y ? south - value : (Value)(0);
        const Value inverse = inverseScale(dx * dx + dy * dy);
        block[r][c].dualX = (block[r][c].dualX + DUAL_SCALE * dx) * inverse;
        block[r][c].dualY = (block[r][c].dualY + DUAL_SCALE * dy) * inverse;
    }
    return change;
}

// Returns the last iteration's squared change.
INLINE uint runRound(Pixel block[BLOCK_H][BLOCK_W], __local Storage* slots, Place place, ScaledRound round,
                     bool isInner)
{
#if IS_GPU
    // Constants take the checks out of most iterations. PoCL is too slow at compiling the copies.
    const bool isTested = round.toTally > 0;
    if (isInner)
    {
        place.last = (int2)(BLOCK_W, BLOCK_H);
        for (int i = isTested; i < round.iterations; i++)
            stepBlock(block, slots, place, round);
        return isTested ? stepBlock(block, slots, place, round) : 0;
    }
    for (int i = isTested; i < round.iterations; i++)
        stepBlock(block, slots, place, round);
    return isTested ? stepBlock(block, slots, place, round) : 0;
#else
    uint change = 0;
    for (int i = 0; i < round.iterations; i++)
        change = stepBlock(block, slots, place, round);
    return change;
#endif
}

// `width` is 2, or 1 where the image has no second column.
INLINE void loadBlock(IMAGE(const float4, terms), IMAGE(const uint2, flow), IMAGE(const uint2, duals),
                      int layer, int2 first, int width, uint dualMask, Pixel block[BLOCK_H][BLOCK_W])
{
    EACH_ROW
    {
        const int x = width == 1 ? COLS(flow) - 1 : min(first.x, (COLS(flow) - 2) & ~1),
                  y = min(first.y + r, ROWS(flow) - 1);
        const uint4 values = width == 2 ? LOAD_PAIR(flow, x, y) : AT(flow, x, y).xyxy;
        const uint4 packed = width == 2 ? LOAD_PAIR(duals, x, y) : AT(duals, x, y).xyxy;
        EACH_COLUMN
        {
            const float2 ofU = unpackShorts(c == 0 ? packed.x : packed.z, dualMask),
                         ofV = unpackShorts(c == 0 ? packed.y : packed.w, dualMask);
            block[r][c].term = (&AT(terms, x, y))[min(c, width - 1)];
            block[r][c].value.xy = as_float2(c == 0 ? values.xy : values.zw);
            block[r][c].dualX.xy = (float2)(ofU.x, ofV.x);
            block[r][c].dualY.xy = (float2)(ofU.y, ofV.y);
        }
    }
}

uint2 packDuals(Pixel pixel)
{
    return (uint2)(packShorts(pixel.dualX.x, pixel.dualY.x), packShorts(pixel.dualX.y, pixel.dualY.y));
}

// `own` counts from the block's first pixel.
INLINE void storeBlock(Pixel block[BLOCK_H][BLOCK_W], int layer, int2 first, int width, int4 own,
                       IMAGE(uint2, flow), IMAGE(uint2, duals))
{
    EACH_ROW
    {
        const int x = first.x, y = first.y + r;
        const uint2 value = as_uint2(block[r][0].value.xy), packed = packDuals(block[r][0]);
        if (r < own.y || r >= own.w)
            continue;
        if (width == 1)
        {
            AT(flow, x, y) = value, AT(duals, x, y) = packed;
            continue;
        }
        STORE_PAIR(flow, x, y, value, as_uint2(block[r][1].value.xy));
        STORE_PAIR(duals, x, y, packed, packDuals(block[r][1]));
    }
}

// A job is (tile, layer). Given a tile past the end of its layer, this counts on through the layers that have
// not settled. It gives layer `layers` if there is no such tile.
int2 findJob(int2 job, int tileCount, int layers, __local const int* openLayers)
{
    while (job.y < layers && (!openLayers[job.y] || job.x >= tileCount))
        job += (int2)(openLayers[job.y] ? -tileCount : 0, 1);
    return job;
}

// `tally` indexes the tallies of the round before (or is -1), this round, and the next. Duals that are reset
// are still read, as a branch would hold up the other loads.
__kernel GROUP(GROUP_W, GROUP_H) void iterate(IMAGE(const float4, terms), IMAGE(const uint2, flow),
                                              IMAGE(const uint2, duals), IMAGE(const float, lighting),
                                              IMAGE(const uint, lightingDuals), ScaledRound round,
                                              IMAGE(uint2, nextFlow), IMAGE(uint2, nextDuals),
                                              IMAGE(float, nextLighting), IMAGE(uint, nextLightingDuals),
                                              IMAGE(uint2, tallies), int4 tally, int2 tiles, int layers)
{
    __local Storage slots[SLOTS * STORAGE_PER_VALUE];
    __local uint groupTallies[MAX_LAYERS][2];
    __local int openLayers[MAX_LAYERS];
    const int itemX = get_local_id(0), itemY = get_local_id(1), item = itemY * GROUP_W + itemX;
    const bool isTested = round.toTally > 0;
    for (int layer = item; layer < layers; layer += GROUP_ITEMS)
    {
        openLayers[layer] = tally.x < 0 || reachesLimit(AT(tallies, tally.x, 0));
        groupTallies[layer][0] = groupTallies[layer][1] = 0;
        if (isTested && get_group_id(0) == 0)
            AT(tallies, tally.z, 0) = 0;
    }
    for (int slot = item; slot < SLOTS; slot += GROUP_ITEMS)
        PUT(slot, (Value)(0));
    SYNC;

    const int tileCount = tiles.x * tiles.y;
    uint change = 0;
    for (int2 job = findJob((int2)(get_group_id(0), 0), tileCount, layers, openLayers); job.y < layers;)
    {
        const int layer = job.y;
        const int2 origin = (int2)(job.x % tiles.x, job.x / tiles.x) * (TILE_SIZE - 2 * HALO);
        const int2 first = origin + (int2)(itemX * BLOCK_W, itemY * BLOCK_H), last = SIZE(flow) - 1 - first;
        Pixel block[BLOCK_H][BLOCK_W];
        if (last.x != 0 && COLS(flow) > 1)
            loadBlock(PASS(terms), PASS(flow), PASS(duals), layer, first, 2, round.dualMask, block);
        else
            loadBlock(PASS(terms), PASS(flow), PASS(duals), layer, first, 1, round.dualMask, block);
#if HAS_LIGHTING
        EACH_ROW EACH_COLUMN
        {
            const int2 at = first + min((int2)(c, r), last);
            const float2 dual = unpackShorts(AT(lightingDuals, at.x, at.y), round.dualMask);
            block[r][c].value.z = AT(lighting, at.x, at.y);
            block[r][c].dualX.z = dual.x;
            block[r][c].dualY.z = dual.y;
        }
#endif

        EACH_ROW EACH_COLUMN block[r][c].value *= round.scale, block[r][c].term.z *= round.scale;
        const int4 own = tileOwnArea(origin, TILE_SIZE, HALO, SIZE(flow)) - first.xyxy;
        const Place place = {item, itemX != 0, itemX != GROUP_W - 1, itemY != 0, itemY != GROUP_H - 1,
                             last, own};
        const int2 end = origin + TILE_SIZE;
        change =
            add_sat(change, runRound(block, slots, place, round, end.x < COLS(flow) && end.y < ROWS(flow)));
        EACH_ROW EACH_COLUMN block[r][c].value *= round.unscale;

        if (own.x <= 0 && own.z > 1)
            storeBlock(block, layer, first, 2, own, PASS(nextFlow), PASS(nextDuals));
        else if (own.x <= 0 && own.z == 1)
            storeBlock(block, layer, first, 1, own, PASS(nextFlow), PASS(nextDuals));
#if HAS_LIGHTING
        EACH_ROW EACH_COLUMN
        {
            if (!isWithin(own, c, r))
                continue;
            AT(nextLighting, first.x + c, first.y + r) = block[r][c].value.z;
            AT(nextLightingDuals, first.x + c, first.y + r) =
                packShorts(block[r][c].dualX.z, block[r][c].dualY.z);
        }
#endif
        job = findJob(job + (int2)(get_num_groups(0), 0), tileCount, layers, openLayers);
        if (isTested && job.y != layer)
        {
            atomic_add(&groupTallies[layer][0], change & 0xffff);
            atomic_add(&groupTallies[layer][1], change >> 16);
            change = 0;
        }
    }
    SYNC;
    for (int layer = item; isTested && layer < layers; layer += GROUP_ITEMS)
    {
        // Adding no more than the limit keeps the sum from overflowing.
        const uint low = groupTallies[layer][0],
                   high = min(groupTallies[layer][1] + (low >> 16), TALLY_HIGH_LIMIT);
        __global uint* total = (__global uint*)&AT(tallies, tally.y, 0);
        if (low == 0 && high == 0)
            continue;
        atomic_add(total, low & 0xffff);
        atomic_add(total + 1, high);
    }
}
