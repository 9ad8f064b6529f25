// SPDX-License-Identifier: Apache-2.0
// A round of Jacobi iterations in one launch. A group works on a TILE x TILE square, whose HALO the
// iterations use up. A work-item keeps BLOCK_W x BLOCK_H pixels in registers, and reads the ring around them.

// Pixel (c, r) of every block is kept together, so that neighbouring items use neighbouring banks.
#define COLUMN_AT(itemX, c) ((c)*ITEMS_X * ITEMS_Y + (itemX))
#define ROW_AT(itemY, r) ((r)*BLOCK_W * ITEMS_X * ITEMS_Y + (itemY)*ITEMS_X)

__kernel GROUP(ITEMS_X, ITEMS_Y) void jacobi(IMAGE(const float4, terms), IMAGE(const float2, flow),
                                             Round round, IMAGE(float2, next))
{
    __local float2 tile[TILE * TILE];
    const int itemX = get_local_id(0), itemY = get_local_id(1);
    const int2 origin = tileOrigin((int2)(TILE), HALO);
    const int2 first = origin + (int2)(itemX * BLOCK_W, itemY * BLOCK_H), last = SIZE(flow) - 1;
    // Where the image or the tile ends, the ring is the block's own edge.
    const int west = itemX > 0 ? COLUMN_AT(itemX - 1, BLOCK_W - 1) : COLUMN_AT(itemX, 0);
    const int north = itemY > 0 ? ROW_AT(itemY - 1, BLOCK_H - 1) : ROW_AT(itemY, 0);
    const int east = itemX < ITEMS_X - 1 && first.x + BLOCK_W <= last.x ? COLUMN_AT(itemX + 1, 0)
                                                                        : COLUMN_AT(itemX, BLOCK_W - 1);
    const int south = itemY < ITEMS_Y - 1 && first.y + BLOCK_H <= last.y ? ROW_AT(itemY + 1, 0)
                                                                         : ROW_AT(itemY, BLOCK_H - 1);
    const bool overhangs = first.x + BLOCK_W - 1 > last.x || first.y + BLOCK_H - 1 > last.y;

    // The terms are scaled by the root of their inverse norm, which saves a register a pixel.
    float3 term[BLOCK_H][BLOCK_W];
    float2 value[BLOCK_H][BLOCK_W];
    EACH_ROW EACH_COLUMN
    {
        const int x = min(first.x + c, last.x), y = min(first.y + r, last.y);
        const float4 given = AT(terms, x, y);
        term[r][c] = given.xyz * fastSqrt(given.w);
        value[r][c] = AT(flow, x, y);
    }

    // Rows of the halo drop out as soon as they can no longer reach the group's own.
    const int4 own = tileOwnArea(origin, (int2)(TILE), HALO, SIZE(flow));
    const int neededIterations = round.steps - 1 - max(own.y - (first.y + BLOCK_H), first.y - own.w);

    for (int iteration = 0; iteration < round.steps; iteration++)
    {
        SYNC;
        EACH_ROW EACH_COLUMN
        {
            if (r == 0 || c == 0 || r == BLOCK_H - 1 || c == BLOCK_W - 1)
                tile[ROW_AT(itemY, r) + COLUMN_AT(itemX, c)] = value[r][c];
        }
        SYNC;
        if (iteration >= neededIterations)
            continue;

        // An index that is not a constant would put the whole argument in slow memory.
        float overshoot = 0;
        UNROLL
        for (int i = 0; i < ROUND; i++)
            overshoot = i == iteration ? round.overshoots[i] : overshoot;

        // The sums of each pixel's two sides, and the 1-2-1 sums, from the row above to the row below.
        float2 sides[BLOCK_H + 2][BLOCK_W], sums[BLOCK_H + 2][BLOCK_W];
        UNROLL
        for (int r = -1; r <= BLOCK_H; r++)
        {
            const int row = r < 0 ? north : r == BLOCK_H ? south : ROW_AT(itemY, r);
            float2 line[BLOCK_W + 2];
            line[0] = tile[row + west];
            line[BLOCK_W + 1] = tile[row + east];
            EACH_COLUMN line[c + 1] =
                r < 0 || r == BLOCK_H ? tile[row + COLUMN_AT(itemX, c)] : value[clamp(r, 0, BLOCK_H - 1)][c];
            EACH_COLUMN
            {
                sides[r + 1][c] = line[c] + line[c + 2];
                sums[r + 1][c] = sides[r + 1][c] + 2 * line[c + 1];
            }
        }
        EACH_ROW EACH_COLUMN
        {
            const float2 mean = (sums[r][c] + 2 * sides[r + 1][c] + sums[r + 2][c]) * (1.f / 12);
            const float2 after =
                mean - term[r][c].xy * (term[r][c].z + term[r][c].x * mean.x + term[r][c].y * mean.y);
            value[r][c] = IS_ACCELERATED ? after + overshoot * (after - value[r][c]) : after;
        }
        if (overhangs)
        {
            EACH_ROW EACH_COLUMN
            {
                if (c > 0 && first.x + c > last.x)
                    value[r][c] = value[r][max(c - 1, 0)];
                if (r > 0 && first.y + r > last.y)
                    value[r][c] = value[max(r - 1, 0)][c];
            }
        }
    }

    EACH_ROW EACH_COLUMN
    {
        if (isWithin(own, first.x + c, first.y + r))
            AT(next, first.x + c, first.y + r) = value[r][c];
    }
}
