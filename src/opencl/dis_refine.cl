// SPDX-License-Identifier: Apache-2.0
// One iteration of the variational refinement in one launch. A group works on a tile of TILE_W x TILE_H with
// a halo that its sweeps use up. A work-item keeps the equations of 2 x ITEM_ROWS pixels in registers, and
// one tile of local memory carries, in turn, the warped image, the smoothness weights and the flow.

#define HALO (2 * SWEEPS)
#define FOR_OWN_PIXELS                                                                                       \
    UNROLL                                                                                                   \
    for (int r = 0; r < ITEM_ROWS; r++)                                                                      \
        UNROLL                                                                                               \
    for (int c = 0; c < 2; c++)

// Even and odd columns are apart, so that neighbouring items use neighbouring banks. The spare rows and
// columns stand in for what lies beyond the tile.
typedef float2 Tile[2][TILE_H + 2][TILE_W / 2 + 2];
#define CELL(dx, dy) tile[(c + (dx)) & 1][itemY + r + (dy) + 1][itemX + ((c + (dx)) >> 1) + 1]

typedef struct
{
    float smoothness, brightness, gradient;
} Weights;

float2 fastRecip2(float2 v)
{
    return (float2)(fastRecip(v.x), fastRecip(v.y));
}

// weight / (norm * sqrt(error / norm + floor))
float robust(float weight, float error, float norm)
{
    return weight * fastRsqrt(norm * (norm * DATA_FLOOR + error));
}

__kernel GROUP(TILE_W / 2, TILE_H / ITEM_ROWS) void refine(IMAGE(const short, I0), IMAGE(const short, I1),
                                                           IMAGE(const float2, start), Weights weights,
                                                           IMAGE(float2, refined))
{
    __local Tile tile;
    const int itemX = get_local_id(0), itemY = get_local_id(1) * ITEM_ROWS;
    const int left = get_group_id(0) * (TILE_W - 2 * HALO) - HALO + 2 * itemX;
    const int top = get_group_id(1) * (TILE_H - 2 * HALO) - HALO + itemY;
    const int2 last = SIZE(I0) - 1;

    for (int i = get_local_id(1) * (TILE_W / 2) + itemX; i < sizeof(Tile) / sizeof(float2);
         i += TILE_W / 2 * (TILE_H / ITEM_ROWS))
        ((__local float2*)tile)[i] = 0;
    SYNC;

    float2 flow[ITEM_ROWS][2], edge[ITEM_ROWS][2];
    float inside[ITEM_ROWS][2];
    FOR_OWN_PIXELS
    {
        // Pixels beyond the image repeat its edge, and have no weight.
        const int x = clamp(left + c, 0, last.x), y = clamp(top + r, 0, last.y);
        const int nextX = min(x + 1, last.x), nextY = min(y + 1, last.y);
        const float2 own = AT(start, x, y);
        const float grey = AT(I0, x, y) * (1.f / GREY_SCALE);
        const float2 step = (float2)(AT(I0, nextX, y), AT(I0, x, nextY)) * (1.f / GREY_SCALE) - grey;
        const float variation =
            squaredLength(AT(start, nextX, y) - own) + squaredLength(AT(start, x, nextY) - own);
        const float2 weight = weights.smoothness * fastRsqrt(variation + SMOOTHNESS_FLOOR) *
                              fastRecip2(1 + EDGE_SOFTNESS * fabs(step));
        const bool exists = x == left + c && y == top + r;
        edge[r][c] = (float2)(exists && x < last.x ? weight.x : 0, exists && y < last.y ? weight.y : 0);
        flow[r][c] = own;

        const float2 target = (float2)(x, y) + own, kept = clamp(target, (float2)(0), convert_float2(last));
        const int2 p = convert_int2(kept), q = min(p + 1, last);
        const float2 share = kept - convert_float2(p);
        const float2 lines = mix((float2)(AT(I1, p.x, p.y), AT(I1, p.x, q.y)),
                                 (float2)(AT(I1, q.x, p.y), AT(I1, q.x, q.y)), share.x);
        const float residual = mix(lines.x, lines.y, share.y) * (1.f / GREY_SCALE) - grey;
        inside[r][c] = fmax(fabs(target.x - kept.x), fabs(target.y - kept.y)) <= 0.5f;
        CELL(0, 0) = (float2)(grey + 0.5f * residual, residual);
    }
    SYNC;

    float2 target[ITEM_ROWS][2], gain[ITEM_ROWS][2];
    float coupling[ITEM_ROWS][2];
    FOR_OWN_PIXELS
    {
        const float2 here = CELL(0, 0), west = CELL(-1, 0), east = CELL(1, 0), north = CELL(0, -1),
                     south = CELL(0, 1);
        const float2 slope = 0.5f * (float2)(east.x - west.x, south.x - north.x);
        const float2 residualSlope = 0.5f * (float2)(east.y - west.y, south.y - north.y);
        const float ixx = (east.x + west.x) - 2 * here.x, iyy = (south.x + north.x) - 2 * here.x;
        const float ixy = 0.25f * ((CELL(1, 1).x - CELL(-1, 1).x) - (CELL(1, -1).x - CELL(-1, -1).x));
        const float2 curve = (float2)(ixx * ixx, iyy * iyy) + ixy * ixy;
        const float b =
            robust(weights.brightness * inside[r][c], here.y * here.y, squaredLength(slope) + GRADIENT_FLOOR);
        const float g = robust(weights.gradient * inside[r][c], squaredLength(residualSlope),
                               0.5f * (curve.x + curve.y) + GRADIENT_FLOOR);
        gain[r][c] = b * slope * slope + g * curve + GRADIENT_FLOOR;
        coupling[r][c] = b * slope.x * slope.y + g * ixy * (ixx + iyy);
        target[r][c] =
            gain[r][c] * flow[r][c] + coupling[r][c] * flow[r][c].yx -
            (b * slope * here.y + g * ((float2)(ixx, iyy) * residualSlope + ixy * residualSlope.yx));
    }
    SYNC;
    FOR_OWN_PIXELS CELL(0, 0) = edge[r][c];
    SYNC;

    float westEdge[ITEM_ROWS], northEdge[2];
#define WEST_EDGE (c == 0 ? westEdge[r] : edge[r][0].x)
#define NORTH_EDGE (r == 0 ? northEdge[c] : edge[max(r - 1, 0)][c].y)
    FOR_OWN_PIXELS
    {
        if (c == 0)
            westEdge[r] = CELL(-1, 0).x;
        if (r == 0)
            northEdge[c] = CELL(0, -1).y;
        gain[r][c] =
            OMEGA * fastRecip2(gain[r][c] + ((WEST_EDGE + edge[r][c].x) + (NORTH_EDGE + edge[r][c].y)));
    }
    SYNC;
    FOR_OWN_PIXELS CELL(0, 0) = flow[r][c];

    for (int sweep = 0; sweep < SWEEPS; sweep++)
    {
        UNROLL
        for (int colour = 0; colour < 2; colour++)
        {
            SYNC;
            UNROLL
            for (int r = 0; r < ITEM_ROWS; r++)
            {
                const int c = (r + colour) & 1;
                const float2 pull =
                    target[r][c] + WEST_EDGE * (c == 0 ? CELL(-1, 0) : flow[r][0]) +
                    edge[r][c].x * (c == 1 ? CELL(1, 0) : flow[r][1]) +
                    NORTH_EDGE * (r == 0 ? CELL(0, -1) : flow[max(r - 1, 0)][c]) +
                    edge[r][c].y * (r == ITEM_ROWS - 1 ? CELL(0, 1) : flow[min(r + 1, ITEM_ROWS - 1)][c]);
                float2 own = flow[r][c];
                own.x = (1 - OMEGA) * own.x + gain[r][c].x * (pull.x - coupling[r][c] * own.y);
                own.y = (1 - OMEGA) * own.y + gain[r][c].y * (pull.y - coupling[r][c] * own.x);
                flow[r][c] = own;
                CELL(0, 0) = own;
            }
        }
    }

    FOR_OWN_PIXELS
    {
        if (2 * itemX >= HALO && 2 * itemX < TILE_W - HALO && itemY + r >= HALO &&
            itemY + r < TILE_H - HALO && left + c <= last.x && top + r <= last.y)
            AT(refined, left + c, top + r) = flow[r][c];
    }
}
