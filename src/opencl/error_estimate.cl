// SPDX-License-Identifier: Apache-2.0
// estimateError in one launch, with no buffer of its own. A group averages a tile of cells, rates those that
// have their whole window, and interpolates between them. error/model.hpp names the means and the features.
// Options: FIRST and SECOND, the types of the frames.

typedef struct
{
    float4 plain;  // gx, gy, t and the root of the miss.
    float4 tensor; // xx, yy, xy and xt.
    float4 rest;   // yt, u, v and the variance of t.
} Means;

// Each part has an array of its own, which keeps neighbouring work-items in different banks.
typedef struct
{
    float4 plain[TILE_H][TILE_W], tensor[TILE_H][TILE_W], rest[TILE_H][TILE_W];
    float errors[TILE_H][TILE_W];
} Tile;

#define BILINEAR(TAP, end, size)                                                                             \
    const int2 p = convert_int2(end), q = min(p + 1, size - 1);                                              \
    const float2 share = end - convert_float2(p);                                                            \
    return mix(mix(TAP(p.x, p.y), TAP(q.x, p.y), share.x), mix(TAP(p.x, q.y), TAP(q.x, q.y), share.x),       \
               share.y)

float greyAt(IMAGE(const SECOND, image), float2 end)
{
#define GREY_TAP(i, j) (float)AT(image, i, j)
    BILINEAR(GREY_TAP, end, SIZE(image));
}

float2 vectorAt(IMAGE(const float2, flow), float2 end)
{
#define VECTOR_TAP(i, j) AT(flow, i, j)
    BILINEAR(VECTOR_TAP, end, SIZE(flow));
}

float rootOfMiss(IMAGE(const float2, forward), IMAGE(const float2, backward), int2 at)
{
    const float2 vector = AT(forward, at.x, at.y), wanted = convert_float2(at) + vector;
    if (!isKnown(vector))
        return sqrt(UNKNOWN_MISS);
    const float2 end = clamp(wanted, (float2)(0), convert_float2(SIZE(forward) - 1)),
                 back = vectorAt(PASS(backward), end), outside = fabs(wanted - end);
    return sqrt(isKnown(back) ? sqrt(squaredLength(vector + back)) + OUTSIDE_SHARE * (outside.x + outside.y)
                              : UNKNOWN_MISS);
}

Means averageCell(IMAGE(const FIRST, I0), IMAGE(const SECOND, I1), IMAGE(const float2, forward), int2 corner)
{
    const int2 extent = min(SIZE(I0) - corner, CELL);
    Means sums = {(float4)(0), (float4)(0), (float4)(0)};
    UNROLL
    for (int i = 0; i < CELL * CELL; i++)
    {
        const int x = corner.x + i % CELL, y = corner.y + i / CELL;
        const float2 given = CLAMPED(forward, x, y), vector = isKnown(given) ? given : (float2)(0);
        const float2 end = clamp((float2)(x, y) + vector, (float2)(0), convert_float2(SIZE(I0) - 1));
        const float weight = all((int2)(x, y) < SIZE(I0)) ? 1.f / (extent.x * extent.y) : 0;
        const float gx = 0.5f * (CLAMPED(I0, x + 1, y) - CLAMPED(I0, x - 1, y)),
                    gy = 0.5f * (CLAMPED(I0, x, y + 1) - CLAMPED(I0, x, y - 1)),
                    t = greyAt(PASS(I1), end) - CLAMPED(I0, x, y);
        sums.plain += (float4)(gx, gy, t, 0.f) * weight;
        sums.tensor += (float4)(gx * gx, gy * gy, gx * gy, gx * t) * weight;
        sums.rest += (float4)(gy * t, vector, t * t) * weight;
    }
    sums.rest.w = fmax(sums.rest.w - sums.plain.z * sums.plain.z, 0.f);
    return sums;
}

Means averageWindow(__local const Tile* tile, int2 at, int reach)
{
    const float weight = 1.f / ((2 * reach + 1) * (2 * reach + 1));
    Means sums = {(float4)(0), (float4)(0), (float4)(0)};
    for (int y = at.y - reach; y <= at.y + reach; y++)
    {
        for (int x = at.x - reach; x <= at.x + reach; x++)
        {
            sums.plain += tile->plain[y][x] * weight;
            sums.tensor += tile->tensor[y][x] * weight;
            sums.rest += tile->rest[y][x] * weight;
        }
    }
    return sums;
}

float weakestOf(float4 tensor)
{
    return fmax(0.5f * (tensor.x + tensor.y) -
                    sqrt(squaredLength((float2)(0.5f * (tensor.x - tensor.y), tensor.z))),
                0.f);
}

float stepLength(Means means)
{
    const float2 diagonal = means.tensor.xy + (STEP_DAMPING * (means.tensor.x + means.tensor.y) + STEP_FLOOR),
                 pull = (float2)(means.tensor.w, means.rest.x) - means.plain.xy * means.plain.z;
    return sqrt(squaredLength(diagonal.yx * pull - means.tensor.z * pull.yx)) /
           (diagonal.x * diagonal.y - means.tensor.z * means.tensor.z);
}

float rateCell(__local const Tile* tile, int2 at)
{
    const Means own = averageWindow(tile, at, 0), nearby = averageWindow(tile, at, NEAR_REACH),
                wide = averageWindow(tile, at, FAR_REACH);
    const float noise = (own.rest.w + VARIANCE_FLOOR) / (weakestOf(own.tensor) + GRADIENT_FLOOR);
    const float mismatch = MISMATCH_WEIGHT * wide.rest.w / (wide.tensor.x + wide.tensor.y + MISMATCH_FLOOR);
#define TERM(feature, value) WEIGHT_##feature* log((value) + FLOOR_##feature)
    return exp(TERM(0,
                    squaredLength((float2)(wide.plain.w, mismatch * fmin(mismatch / MISMATCH_KNEE, 1.f)))) +
               TERM(1, stepLength(nearby)) + TERM(2, stepLength(wide)) +
               TERM(3, sqrt(squaredLength(own.rest.yz - nearby.rest.yz))) + TERM(4, noise) + CONSTANT_TERM) +
           fmax(1 - weakestOf(wide.tensor) / BLANK_GRADIENT, 0.f);
}

__kernel GROUP(TILE_W, GROUP_H) void estimateError(IMAGE(const FIRST, I0), IMAGE(const SECOND, I1),
                                                   IMAGE(const float2, forward),
                                                   IMAGE(const float2, backward), IMAGE(float, error))
{
    __local Tile tile;
    const int2 inner = (int2)(TILE_W, TILE_H) - 2 * HALO, lastCell = (SIZE(I0) - 1) / CELL;
    const int2 origin = (int2)(get_group_id(0), get_group_id(1)) * inner - HALO;
    const int column = get_local_id(0);
    for (int row = get_local_id(1); row < TILE_H; row += GROUP_H)
    {
        const int2 corner = clamp(origin + (int2)(column, row), (int2)(0), lastCell) * CELL;
        const Means means = averageCell(PASS(I0), PASS(I1), PASS(forward), corner);
        // The far window needs only one round trip from each cell.
        tile.plain[row][column] = (float4)(means.plain.xyz, rootOfMiss(PASS(forward), PASS(backward),
                                                                       min(corner + CELL / 2, SIZE(I0) - 1)));
        tile.tensor[row][column] = means.tensor;
        tile.rest[row][column] = means.rest;
    }
    SYNC;
    const int item = get_local_id(1) * TILE_W + column;
    for (int i = item; i < (inner.x + 2) * (inner.y + 2); i += TILE_W * GROUP_H)
    {
        const int2 at = (int2)(i % (inner.x + 2), i / (inner.x + 2)) + FAR_REACH;
        tile.errors[at.y][at.x] = rateCell(&tile, at);
    }
    SYNC;
    for (int i = item; i < inner.x * inner.y * CELL * CELL; i += TILE_W * GROUP_H)
    {
        const int2 at = (origin + HALO) * CELL + (int2)(i % (inner.x * CELL), i / (inner.x * CELL));
        if (any(at >= SIZE(error)))
            continue;
        const float2 position = clamp((convert_float2(at) + 0.5f) / CELL - 0.5f, (float2)(0),
                                      convert_float2(lastCell)),
                     share = position - floor(position);
        const int2 p = convert_int2(position) - origin;
        const float value =
            mix(mix(tile.errors[p.y][p.x], tile.errors[p.y][p.x + 1], share.x),
                mix(tile.errors[p.y + 1][p.x], tile.errors[p.y + 1][p.x + 1], share.x), share.y);
        AT(error, at.x, at.y) = isKnown(AT(forward, at.x, at.y)) ? value : NAN;
    }
}
