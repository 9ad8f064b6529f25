// SPDX-License-Identifier: Apache-2.0
// Nearest neighbours. A group takes a tile of queries through its share of the train set's tiles.
// A neighbour is (the bits of its sum, its row): sums are not negative, so they order as their bits do.

// A group is SIDE x SIDE work-items. Each takes BLOCK_H queries and BLOCK_W train rows, SIDE apart.
#define TILE_QUERIES (SIDE * BLOCK_H)
#define TILE_TRAIN (SIDE * BLOCK_W)
#define QUADS 8           // Fours of a descriptor's values that are in local memory at once.
#define PITCH (QUADS + 1) // Odd, so that neighbouring rows lie in different banks.
#define LOCAL_QUADS ((TILE_QUERIES + TILE_TRAIN) * PITCH)
#define INLINE static inline __attribute__((always_inline))

// PoCL would unroll these loops of its own accord, and take a minute over it.
#if !IS_GPU
#undef UNROLL
#define UNROLL _Pragma("nounroll")
#endif

#define ITEM ((int)get_local_id(0))
#define FIRST_QUERY ((int)get_group_id(0) * TILE_QUERIES)
#define QUERY_OF(r) (FIRST_QUERY + ITEM / SIDE + (r)*SIDE)
#define TRAIN_OF(c) (first + ITEM % SIDE + (c)*SIDE)
#define EACH_TRAIN_TILE(start)                                                                               \
    for (int first = (start) + get_group_id(1) * TILE_TRAIN; first < ROWS(train);                            \
         first += get_num_groups(1) * TILE_TRAIN)

// Zero past the end of a descriptor. Rows past the last repeat it.
INLINE int4 loadQuad(IMAGE(const float, set), int row, int x)
{
    __global const float* at = ROW(set, min(row, ROWS(set) - 1)) + x;
    const int left = COLS(set) - x;
    return as_int4((float4)(left > 0 ? at[0] : 0.f, left > 1 ? at[1] : 0.f, left > 2 ? at[2] : 0.f,
                            left > 3 ? at[3] : 0.f));
}

INLINE float accumulate(float sum, float4 d)
{
#if IS_L1
    return sum + fabs(d.x) + fabs(d.y) + fabs(d.z) + fabs(d.w);
#else
    return mad(d.w, d.w, mad(d.z, d.z, mad(d.y, d.y, mad(d.x, d.x, sum))));
#endif
}

// This item's sums for the train tile that starts at `first`; infinite past the last train row.
INLINE void sumTile(IMAGE(const float, query), IMAGE(const float, train), int first, __local int4* tile,
                    float sums[BLOCK_H][BLOCK_W])
{
    __local int4* trainTile = tile + TILE_QUERIES * PITCH;
    EACH_ROW
    {
        EACH_COLUMN
        {
            sums[r][c] = TRAIN_OF(c) < ROWS(train) ? 0.f : INFINITY;
        }
    }
    for (int x = 0; x < COLS(query); x += 4 * QUADS)
    {
        const int four = ITEM % QUADS, line = ITEM / QUADS, lines = SIDE * SIDE / QUADS;
        UNROLL
        for (int i = 0; i < TILE_QUERIES; i += lines)
            tile[(line + i) * PITCH + four] = loadQuad(PASS(query), FIRST_QUERY + line + i, x + 4 * four);
        UNROLL
        for (int i = 0; i < TILE_TRAIN; i += lines)
            trainTile[(line + i) * PITCH + four] = loadQuad(PASS(train), first + line + i, x + 4 * four);
        SYNC;
        const int quads = min(QUADS, (COLS(query) - x + 3) / 4);
        for (int i = 0; i < quads; i++)
        {
            float4 others[BLOCK_W];
            EACH_COLUMN
            {
                others[c] = as_float4(trainTile[(ITEM % SIDE + c * SIDE) * PITCH + i]);
            }
            EACH_ROW
            {
                const float4 own = as_float4(tile[(ITEM / SIDE + r * SIDE) * PITCH + i]);
                EACH_COLUMN
                {
                    sums[r][c] = accumulate(sums[r][c], own - others[c]);
                }
            }
        }
        SYNC;
    }
}

INLINE bool isBefore(int2 a, int2 b)
{
    return a.x < b.x || (a.x == b.x && a.y < b.y);
}

// The nearest two of two ordered pairs.
INLINE int4 merged(int4 a, int4 b)
{
    if (isBefore(a.xy, b.xy))
        return (int4)(a.xy, isBefore(a.zw, b.xy) ? a.zw : b.xy);
    return (int4)(b.xy, isBefore(b.zw, a.xy) ? b.zw : a.xy);
}

INLINE bool isAllowed(IMAGE(const uchar, mask), int query, int train)
{
    return COLS(mask) == 0 || AT(mask, train, query) != 0;
}

// Each query's nearest two in this group's share of the train rows from `firstTrain` on, past those in
// `earlier`. A missing one is (bound, -1).
__kernel GROUP(SIDE* SIDE, 1) void findTwo(IMAGE(const float, query), IMAGE(const float, train),
                                           IMAGE(const uchar, mask), IMAGE(const int4, earlier), float bound,
                                           int firstTrain, IMAGE(int4, partial))
{
    __local int4 tile[LOCAL_QUADS];
    int4 best[BLOCK_H];
    EACH_ROW
    {
        best[r] = (int4)(as_int(bound), -1, as_int(bound), -1);
    }
    EACH_TRAIN_TILE(firstTrain)
    {
        float sums[BLOCK_H][BLOCK_W];
        sumTile(PASS(query), PASS(train), first, tile, sums);
        EACH_ROW
        {
#if FILTERED
            const int row = min(QUERY_OF(r), ROWS(query) - 1);
            const int2 last = COLS(earlier) > 0 ? AT(earlier, row, 0).zw : (int2)(-1);
#endif
            EACH_COLUMN
            {
                // An item meets its rows in order, so a tie stays with the earlier one.
                const int2 found = (int2)(as_int(sums[r][c]), TRAIN_OF(c));
                bool isNear = sums[r][c] < as_float(best[r].z);
#if FILTERED
                isNear = isNear && isBefore(last, found) && isAllowed(PASS(mask), row, found.y);
#endif
                if (isNear)
                    best[r] = found.x < best[r].x ? (int4)(found, best[r].xy) : (int4)(best[r].xy, found);
            }
        }
    }

    // Local memory holds the items' pairs for half of the queries at a time.
    UNROLL
    for (int part = 0; part < 2; part++)
    {
        UNROLL
        for (int r = 0; r < BLOCK_H / 2; r++)
            tile[(ITEM / SIDE + r * SIDE) * (SIDE + 1) + ITEM % SIDE] = best[part * BLOCK_H / 2 + r];
        SYNC;
        const int row = FIRST_QUERY + part * TILE_QUERIES / 2 + ITEM;
        if (ITEM < TILE_QUERIES / 2 && row < ROWS(query))
        {
            int4 two = tile[ITEM * (SIDE + 1)];
            for (int i = 1; i < SIDE; i++)
                two = merged(two, tile[ITEM * (SIDE + 1) + i]);
            AT(partial, row, (int)get_group_id(1)) = two;
        }
        SYNC;
    }
}

__kernel void mergeTwo(IMAGE(const int4, partial), IMAGE(int4, best))
{
    EACH_PIXEL_OF(best);
    int4 two = AT(partial, x, 0);
    for (int share = 1; share < ROWS(partial); share++)
        two = merged(two, AT(partial, x, share));
    AT(best, x, y) = two;
}

// Counts the pairs below `bound`, and lists those that fit as (neighbour, query), in no fixed order.
__kernel GROUP(SIDE* SIDE, 1) void collectPairs(IMAGE(const float, query), IMAGE(const float, train),
                                                IMAGE(const uchar, mask), float bound, IMAGE(int, count),
                                                IMAGE(int4, pairs))
{
    __local int4 tile[LOCAL_QUADS];
    EACH_TRAIN_TILE(0)
    {
        float sums[BLOCK_H][BLOCK_W];
        sumTile(PASS(query), PASS(train), first, tile, sums);
        EACH_ROW
        {
            EACH_COLUMN
            {
                if (sums[r][c] < bound && QUERY_OF(r) < ROWS(query) &&
                    isAllowed(PASS(mask), QUERY_OF(r), TRAIN_OF(c)))
                {
                    const int slot = atomic_inc(ROW(count, 0));
                    if (slot < COLS(pairs))
                        AT(pairs, slot, 0) = (int4)(as_int(sums[r][c]), TRAIN_OF(c), QUERY_OF(r), 0);
                }
            }
        }
    }
}
