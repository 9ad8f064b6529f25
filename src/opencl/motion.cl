// SPDX-License-Identifier: Apache-2.0
// measureMotion. Options: BINS and GROUP_SIZE. tools/measure_motion.cpp explains the histograms.

// `tally` holds the counts, which start at 0, and then the bits of each group's sum of lengths.
__kernel GROUP(GROUP_SIZE, 1) void tallyLengths(IMAGE(const float2, flow), int shift, int first,
                                                IMAGE(int, tally))
{
    __local int counts[BINS];
    __local float sums[GROUP_SIZE];
    const int item = get_local_id(0), group = get_group_id(0);
    for (int bin = item; bin < BINS; bin += GROUP_SIZE)
        counts[bin] = 0;
    SYNC;

    // Most of a flow falls in a few bins, so a run in one bin is added at once.
    uint runBin = 0;
    int runLength = 0;
    float sum = 0;
    for (int y = group; y < ROWS(flow); y += get_num_groups(0))
    {
        for (int x = item; x < COLS(flow); x += GROUP_SIZE)
        {
            const float2 vector = AT(flow, x, y);
            const uint bin = (as_uint(squaredLength(vector)) >> shift) - first;
            if (bin < BINS && isKnown(vector))
            {
                if (bin != runBin)
                {
                    atomic_add(&counts[runBin], runLength);
                    runBin = bin;
                    runLength = 0;
                }
                runLength++;
                sum += sqrt(squaredLength(vector));
            }
        }
    }
    atomic_add(&counts[runBin], runLength);
    sums[item] = sum;
    SYNC;

    for (int bin = item; bin < BINS; bin += GROUP_SIZE)
    {
        if (counts[bin] > 0)
            atomic_add(&AT(tally, bin, 0), counts[bin]);
    }
    if (item == 0)
    {
        float total = 0;
        for (int i = 0; i < GROUP_SIZE; i++)
            total += sums[i];
        AT(tally, BINS + group, 0) = as_int(total);
    }
}
