// SPDX-License-Identifier: Apache-2.0
// Median filters of a flow, seen as one channel; warping/median.simd.hpp explains the networks.
// A work-item filters ITEM_ROWS pixels of one column and component.

void order(float* values, int low, int high)
{
    const float least = fmin(values[low], values[high]);
    values[high] = fmax(values[low], values[high]);
    values[low] = least;
}

// `count` neighbours of the same component, sorted.
void sortRow(IMAGE(const float, flow), int x, int y, int count, float* values)
{
    __global const float* row = ROW(flow, clamp(y, 0, ROWS(flow) - 1));
    UNROLL
    for (int i = 0; i < 5; i++)
    {
        if (i < count)
            values[i] = row[clamp(x + 2 * (i - count / 2), x % 2, COLS(flow) - 2 + x % 2)];
    }
    order(values, 0, 1);
    if (count == 3)
    {
        order(values, 1, 2), order(values, 0, 1);
        return;
    }
    order(values, 3, 4), order(values, 2, 4), order(values, 2, 3), order(values, 0, 3);
    order(values, 0, 2), order(values, 1, 4), order(values, 1, 3), order(values, 1, 2);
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

__kernel void medianOfNine(IMAGE(const float, flow), IMAGE(float, filtered))
{
    const int x = get_global_id(0), top = get_global_id(1) * ITEM_ROWS;
    if (x >= COLS(flow))
        return;
    float rows[ITEM_ROWS + 2][5];
    UNROLL
    for (int r = 0; r < ITEM_ROWS + 2; r++)
        sortRow(PASS(flow), x, top + r - 1, 3, rows[r]);
    UNROLL
    for (int r = 0; r < ITEM_ROWS; r++)
    {
        const float *a = rows[r], *b = rows[r + 1], *c = rows[r + 2];
        const float low = fmax(fmax(a[0], b[0]), c[0]), middle = MEDIAN3(a[1], b[1], c[1]),
                    high = fmin(fmin(a[2], b[2]), c[2]);
        if (top + r < ROWS(flow))
            AT(filtered, x, top + r) = MEDIAN3(low, middle, high);
    }
}

__kernel void medianOfTwentyFive(IMAGE(const float, flow), IMAGE(float, filtered))
{
    const int x = get_global_id(0), top = get_global_id(1) * ITEM_ROWS;
    if (x >= COLS(flow) || top >= ROWS(flow))
        return;
    float rows[ITEM_ROWS + 4][5], pairs[ITEM_ROWS / 2 + 1][10];
    UNROLL
    for (int r = 0; r < ITEM_ROWS + 4; r++)
        sortRow(PASS(flow), x, top + r - 2, 5, rows[r]);
    UNROLL
    for (int i = 0; i <= ITEM_ROWS / 2; i++)
        mergeFives(rows[2 * i + 1], rows[2 * i + 2], pairs[i]);
    UNROLL
    for (int r = 0; r < ITEM_ROWS; r += 2)
    {
        float shared[20];
        mergeTens(pairs[r / 2], pairs[r / 2 + 1], shared);
        if (top + r < ROWS(flow))
            AT(filtered, x, top + r) = medianOf(shared, rows[r]);
        if (top + r + 1 < ROWS(flow))
            AT(filtered, x, top + r + 1) = medianOf(shared, rows[r + 5]);
    }
}
