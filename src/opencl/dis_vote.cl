// SPDX-License-Identifier: Apache-2.0
// What the two directions tell each other: proposals, and the forward-backward check with its weighted
// median. A vote is one integer, the value above the weight, so that a network of minima and maxima sorts
// both.

// Floats are rounded as on the CPU, so that both take the same decisions.
#pragma OPENCL FP_CONTRACT OFF

#define DOUBT_UNIT (1 << DOUBT_BITS)

__kernel void clearProposals(IMAGE(int, proposals))
{
    EACH_PIXEL_OF(proposals);
    AT(proposals, x, y) = NO_PROPOSAL;
}

__kernel void propose(IMAGE(const float4, opposite), int stride, IMAGE(int, proposals))
{
    EACH_PIXEL_OF(opposite);
    const int bias = 1 << (PROPOSAL_BITS - 1);
    const float4 patch = AT(opposite, x, y);
    if (patch.z >= OUTSIDE_COST || 2 * fmax(fabs(patch.x), fabs(patch.y)) >= bias - 1)
        return;
    const int2 target = (int2)(x, y) + convert_int2_rte(patch.xy / stride),
               reverse = bias - convert_int2_rte(2 * patch.xy);
    if (isWithin((int4)(0, 0, SIZE(proposals)), target.x, target.y))
        atomic_min(&AT(proposals, target.x, target.y), (as_int(fabs(patch.z)) & -(1 << 2 * PROPOSAL_BITS)) |
                                                           reverse.y << PROPOSAL_BITS | reverse.x);
}

__kernel void check(IMAGE(const float2, flow), IMAGE(const float2, opposite), IMAGE(uchar, doubt))
{
    EACH_PIXEL_OF(flow);
    const float2 own = AT(flow, x, y), target = (float2)(x, y) + own;
    const float2 kept = clamp(target, (float2)(0), convert_float2(SIZE(flow) - 1)),
                 beyond = fabs(target - kept);
    const int2 p = convert_int2_rte(kept);
    const float error = fusedSquaredLength(own + AT(opposite, p.x, p.y));
    const float tolerance = fma(fusedSquaredLength(own), RELATIVE_TOLERANCE, TOLERANCE);
    AT(doubt, x, y) = fmax(beyond.x, beyond.y) <= 0.5f
                          ? (int)fmin(error / tolerance * DOUBT_UNIT, (float)MAX_DOUBT)
                          : MAX_DOUBT;
}

// The 3x3 pixels around (0, 0), then the outer eight of them twice as far.
int2 voterOffset(int voter)
{
    const int cell = voter < 9 ? voter : voter - 9 + (voter >= 13);
    return (int2)(cell % 3 - 1, cell / 3 - 1) * (voter < 9 ? 1 : 2);
}

// A weighted median. If `newDoubt` is given, it replaces only the vectors that failed the forward-backward
// check.
__kernel void vote(IMAGE(const short, I0), IMAGE(const float2, flow), IMAGE(const uchar, doubt), int spacing,
                   IMAGE(float2, voted), IMAGE(uchar, newDoubt))
{
    EACH_PIXEL_OF(flow);
    const int grey = AT(I0, x, y), ownDoubt = AT(doubt, x, y);
    if (COLS(newDoubt) > 0 && ownDoubt <= DOUBT_UNIT)
    {
        AT(voted, x, y) = AT(flow, x, y);
        AT(newDoubt, x, y) = ownDoubt;
        return;
    }

    int2 votes[VOTERS];
    int doubts[VOTERS], least = INT_MAX, total = 0;
    UNROLL
    for (int i = 0; i < VOTERS; i++)
    {
        const int2 p = clamp((int2)(x, y) + spacing * voterOffset(i), (int2)(0), SIZE(flow) - 1);
        doubts[i] = AT(doubt, p.x, p.y) + abs(AT(I0, p.x, p.y) - grey);
        least = min(least, doubts[i]);
        votes[i] = convert_int2_rte(clamp(AT(flow, p.x, p.y), 1 - MAX_VECTOR, MAX_VECTOR - 1) *
                                    (1 << SUBPIXEL_BITS)) *
                   256;
    }
    UNROLL
    for (int i = 0; i < VOTERS; i++)
    {
        // Taking from a float's bits halves it once for each unit of the exponent, and linearly between.
        const int weight =
            as_float(as_int(255.f) - (min(doubts[i] - least, 8 * DOUBT_UNIT) << (23 - DOUBT_BITS)));
        votes[i] |= weight;
        total += weight;
    }

    // Batcher's odd-even merge sort.
    UNROLL
    for (int round = 0; round < 25; round++)
    {
        const int run = 1 << round / 5, gap = run >> round % 5;
        UNROLL
        for (int i = 0; i < VOTERS; i++)
        {
            if (gap > 0 && i + gap < VOTERS && (i ^ (i + gap)) < 2 * run &&
                (i & gap) == (gap == run ? 0 : gap))
            {
                const int2 low = min(votes[i], votes[i + gap]);
                votes[i + gap] = max(votes[i], votes[i + gap]);
                votes[i] = low;
            }
        }
    }

    int2 winner = votes[0], missing = (total + 1) >> 1;
    UNROLL
    for (int i = 1; i < VOTERS; i++)
    {
        missing -= votes[i - 1] & 255;
        winner = select(winner, votes[i], missing > 0);
    }
    AT(voted, x, y) = convert_float2(winner >> 8) * (1.f / (1 << SUBPIXEL_BITS));
    if (COLS(newDoubt) > 0)
        AT(newDoubt, x, y) = min(ownDoubt, least + REFILL_DOUBT);
}
