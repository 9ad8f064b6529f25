// SPDX-License-Identifier: Apache-2.0
// Edge snapping. A group scores five shifted versions of the flow in turn, on a tile with a halo of two.

// Floats are rounded as on the CPU, so that both take the same decisions.
#pragma OPENCL FP_CONTRACT OFF

#define HALO SNAP_HALO
#define FOR_OWN_ROWS                                                                                         \
    UNROLL                                                                                                   \
    for (int r = 0; r < ITEM_ROWS; r++)
// A cell near this item's pixel of row r. Beyond the image its edge repeats; the tile's rim is never used.
#define NEAR(tile, dx, dy) tile[clamp(row[r] + (dy), 0, SIDE - 1)][clamp(column + (dx), 0, SIDE - 1)]
#define OWN(tile) tile[get_local_id(1) * ITEM_ROWS + r][get_local_id(0)]

__kernel GROUP(SIDE, SIDE / ITEM_ROWS) void snap(IMAGE(const short, I0), IMAGE(const short, I1),
                                                 IMAGE(const float2, flow), int distance,
                                                 IMAGE(float2, snapped))
{
    __local float residuals[SIDE][SIDE], costs[SIDE][SIDE];
    const int2 origin = (int2)(get_group_id(0), get_group_id(1)) * (SIDE - 2 * HALO) - HALO,
               last = SIZE(flow) - 1;
    const int2 item = (int2)(get_local_id(0), get_local_id(1) * ITEM_ROWS);
    const int x = clamp(origin.x + item.x, 0, last.x), column = x - origin.x;
    int row[ITEM_ROWS];
    float grey[ITEM_ROWS], least[ITEM_ROWS];
    float2 best[ITEM_ROWS];
    FOR_OWN_ROWS
    {
        row[r] = clamp(origin.y + item.y + r, 0, last.y) - origin.y;
        grey[r] = AT(I0, x, origin.y + row[r]);
    }

    for (int version = 0; version < 5; version++)
    {
        const int2 shift =
            distance * (int2)((version == 2) - (version == 1), (version == 4) - (version == 3));
        float2 vector[ITEM_ROWS];
        FOR_OWN_ROWS
        {
            const int y = origin.y + row[r];
            vector[r] = CLAMPED(flow, x + shift.x, y + shift.y);
            OWN(residuals) =
                sampleShorts(PASS(I1), clamp((float2)(x, y) + vector[r], (float2)(0), convert_float2(last))) -
                grey[r];
        }
        SYNC;
        FOR_OWN_ROWS
        {
            const float slope = fabs(NEAR(residuals, 1, 0) - NEAR(residuals, -1, 0)) +
                                fabs(NEAR(residuals, 0, 1) - NEAR(residuals, 0, -1));
            OWN(costs) = 2 * fmin(slope, SNAP_LIMIT) + fmin(fabs(OWN(residuals)), SNAP_LIMIT);
        }
        SYNC;
        FOR_OWN_ROWS
        {
#define LINE(dy) ((NEAR(costs, -1, dy) + NEAR(costs, 0, dy)) + NEAR(costs, 1, dy))
            const float cost = ((LINE(-1) + LINE(0)) + LINE(1)) * (version == 0 ? SNAP_MARGIN : 1);
            if (version == 0 || cost < least[r])
            {
                least[r] = cost;
                best[r] = vector[r];
            }
        }
    }

    FOR_OWN_ROWS
    {
        const int2 at = origin + item + (int2)(0, r);
        if (isWithin((int4)(origin + HALO, min(origin + SIDE - HALO, last + 1)), at.x, at.y))
            AT(snapped, at.x, at.y) = best[r];
    }
}
