// SPDX-License-Identifier: Apache-2.0
// Median filters of a flow, seen as one channel; warping/median.simd.hpp explains the networks.
// A work-item filters one component of BLOCK_W x BLOCK_H pixels; BLOCK_W is 2, and BLOCK_H even.

void order(float* values, int low, int high)
{
    const float least = fmin(values[low], values[high]);
    values[high] = fmax(values[low], values[high]);
    values[low] = least;
}

// `count` neighbours of the same component around each column of the block, sorted. The columns share all but
// one.
void sortRow(IMAGE(const float, flow), int x, int y, int count, float values[BLOCK_W][5])
{
    __global const float* row = ROW(flow, clamp(y, 0, ROWS(flow) - 1));
#define NEIGHBOUR(i) row[clamp(x + 2 * ((i)-count / 2), x % 2, COLS(flow) - 2 + x % 2)]
    float common[4];
    UNROLL
    for (int i = 0; i < 4; i++)
        common[i] = i < count - 1 ? NEIGHBOUR(i + 1) : 0;
    order(common, 0, 1);
    if (count == 5)
        order(common, 2, 3), order(common, 0, 2), order(common, 1, 3), order(common, 1, 2);
    EACH_COLUMN
    {
        values[c][0] = NEIGHBOUR(c * count);
        UNROLL
        for (int i = 0; i < 4; i++)
        {
            values[c][i + 1] = common[i];
            if (i < count - 1)
                order(values[c], i, i + 1);
        }
    }
}

// Batcher's odd-even merge of two runs of `span`, of which the `count` values at the join exist.
#define MERGE(name, span, count)                                                                             \
    void name(const float* a, const float* b, float* all)                                                    \
    {                                                                                                        \
        UNROLL                                                                                               \
        for (int i = 0; i < count; i++)                                                                      \
            all[i] = a[i], all[count + i] = b[i];                                                            \
        UNROLL                                                                                               \
        for (int pass = 0; pass < 5; pass++)                                                                 \
        {                                                                                                    \
            const int gap = span >> pass;                                                                    \
            UNROLL                                                                                           \
            for (int i = 0; i < 2 * count; i++)                                                              \
            {                                                                                                \
                if (gap > 0 && i + gap < 2 * count && ((i + span - count) & gap) == (pass == 0 ? 0 : gap))   \
                    order(all, i, i + gap);                                                                  \
            }                                                                                                \
        }                                                                                                    \
    }
MERGE(mergeFives, 8, 5)
MERGE(mergeTens, 16, 10)

float medianOf(const float* twenty, const float* five)
{
    float result = twenty[12];
    UNROLL
    for (int i = 0; i < 5; i++)
        result = fmin(result, fmax(twenty[11 - i], five[i]));
    return result;
}

// Declares the block's x and top, and ends the work-items that have nothing to do.
#define EACH_BLOCK                                                                                           \
    const int x = get_global_id(0) / 2 * 2 * BLOCK_W + get_global_id(0) % 2,                                 \
              top = get_global_id(1) * BLOCK_H;                                                              \
    if (x >= COLS(flow) || top >= ROWS(flow) || (COLS(gate) > 0 && !reachesLimit(AT(gate, 0, 0))))           \
    return

void put(IMAGE(float, filtered), int x, int y, float value)
{
    if (x < COLS(filtered) && y < ROWS(filtered))
        AT(filtered, x, y) = value;
}

__kernel void medianOfNine(IMAGE(const float, flow), IMAGE(const uint2, gate), IMAGE(float, filtered))
{
    EACH_BLOCK;
    float rows[BLOCK_H + 2][BLOCK_W][5];
    UNROLL
    for (int r = 0; r < BLOCK_H + 2; r++)
        sortRow(PASS(flow), x, top + r - 1, 3, rows[r]);
    EACH_ROW EACH_COLUMN
    {
        const float *above = rows[r][c], *own = rows[r + 1][c], *below = rows[r + 2][c];
        const float low = fmax(fmax(above[0], own[0]), below[0]),
                    middle = MEDIAN3(above[1], own[1], below[1]),
                    high = fmin(fmin(above[2], own[2]), below[2]);
        put(PASS(filtered), x + 2 * c, top + r, MEDIAN3(low, middle, high));
    }
}

__kernel void medianOfTwentyFive(IMAGE(const float, flow), IMAGE(const uint2, gate), IMAGE(float, filtered))
{
    EACH_BLOCK;
    float rows[BLOCK_H + 4][BLOCK_W][5];
    UNROLL
    for (int r = 0; r < BLOCK_H + 4; r++)
        sortRow(PASS(flow), x, top + r - 2, 5, rows[r]);
    EACH_COLUMN
    {
        float pairs[BLOCK_H / 2 + 1][10];
        UNROLL
        for (int i = 0; i <= BLOCK_H / 2; i++)
            mergeFives(rows[2 * i + 1][c], rows[2 * i + 2][c], pairs[i]);
        UNROLL
        for (int r = 0; r < BLOCK_H; r += 2)
        {
            float shared[20];
            mergeTens(pairs[r / 2], pairs[r / 2 + 1], shared);
            put(PASS(filtered), x + 2 * c, top + r, medianOf(shared, rows[r][c]));
            put(PASS(filtered), x + 2 * c, top + r + 1, medianOf(shared, rows[r + 5][c]));
        }
    }
}
