// SPDX-License-Identifier: Apache-2.0
// The inverse search. A group takes PATCHES neighbouring patches, with a work-item for each of their PATCH
// rows. Every item of a patch adds up all the rows' sums and takes the same decisions.

// Floats are rounded as on the CPU, so that both take the same decisions.
#pragma OPENCL FP_CONTRACT OFF

#define MOST_CANDIDATES 5

typedef struct
{
    int2 origin;
    int grey[PATCH], gx[PATCH], gy[PATCH]; // This item's row of I0, and twice its gradient.
    float3 step;                           // Minus the inverse of the structure tensor: xx, yy, xy.
    float jumpPenalty;
    float energy, weakest; // The mean squared gradient: in all, and along the direction that has least.
} Patch;

// A vector, its cost, and the right-hand side of the step from it.
typedef struct
{
    float2 vector, pull;
    float cost;
} Trial;

typedef struct
{
    int4 products[MOST_CANDIDATES][PATCH][PATCHES];
    int2 gradients[MOST_CANDIDATES][PATCH][PATCHES];
} RowSums;

void addUp(__local RowSums* sums, int slot, float4* products, float2* gradient)
{
    int4 a = 0;
    int2 b = 0;
    UNROLL
    for (int row = 0; row < PATCH; row++)
    {
        a += sums->products[slot][row][get_local_id(0)];
        b += sums->gradients[slot][row][get_local_id(0)];
    }
    *products = convert_float4(a);
    *gradient = convert_float2(b);
}

void loadRow(IMAGE(const short, I0), Patch* patch, __local RowSums* sums, int slot)
{
    const int row = get_local_id(1), y = patch->origin.y + row;
    int smooth[PATCH + 2], change[PATCH + 2];
    UNROLL
    for (int i = 0; i < PATCH + 2; i++)
    {
        const int x = patch->origin.x + i - 1;
        const int above = CLAMPED(I0, x, y - 1), centre = CLAMPED(I0, x, y), below = CLAMPED(I0, x, y + 1);
        smooth[i] = above + 2 * centre + below;
        change[i] = below - above;
        if (i >= 1 && i <= PATCH)
            patch->grey[i - 1] = centre;
    }
    int4 products = 0;
    int2 gradient = 0;
    UNROLL
    for (int i = 0; i < PATCH; i++)
    {
        const int gx = (smooth[i + 2] - smooth[i] + 2) >> 2;
        const int gy = (change[i] + 2 * change[i + 1] + change[i + 2] + 2) >> 2;
        patch->gx[i] = gx;
        patch->gy[i] = gy;
        products += (int4)(gx * gx, gy * gy, gx * gy, 0);
        gradient += (int2)(gx, gy);
    }
    sums->products[slot][row][get_local_id(0)] = products;
    sums->gradients[slot][row][get_local_id(0)] = gradient;
}

void loadPatch(IMAGE(const short, I0), int2 index, Pass pass, Patch* patch, __local RowSums* sums)
{
    patch->origin = pass.isOversampled ? 2 * index * pass.stride + PATCH / 2 : index * pass.stride;
    loadRow(PASS(I0), patch, sums, 0);
    SYNC;
    float4 tensor;
    float2 gradient;
    addUp(sums, 0, &tensor, &gradient);
    SYNC;
    const float perPixel = 1.f / (PATCH * PATCH);
    if (pass.removeMean)
        tensor.xyz = fma(gradient.xyx, gradient.xyy * -perPixel, tensor.xyz);
    patch->energy = (tensor.x + tensor.y) * perPixel;
    const float imbalance = sqrt(fusedSquaredLength((float2)((tensor.x - tensor.y) * 0.5f, tensor.z)));
    patch->weakest = fma(tensor.x + tensor.y, 0.5f, -imbalance) * perPixel;
    patch->jumpPenalty =
        pass.penaliseJumps ? fma(tensor.x + tensor.y, JUMP_PENALTY * perPixel, JUMP_FLOOR) : 0;
    tensor.xy += fma(tensor.x + tensor.y, DAMPING, 1 + pass.damping * (PATCH * PATCH));
    patch->step =
        (float3)(-tensor.yx, tensor.z) * (1 / fmax(fma(tensor.x, tensor.y, -(tensor.z * tensor.z)), 1.f));
}

int2 fixedPosition(const Patch* patch, float2 vector)
{
    return (patch->origin << SUBPIXEL_BITS) +
           convert_int2_rte(clamp(vector, -MAX_VECTOR, MAX_VECTOR) * (1 << SUBPIXEL_BITS));
}

// The columns and rows of the patch that land inside I1: (first x, first y, end x, end y).
int4 overlap(int2 fixed, int2 size)
{
    const int2 nearest = (fixed + (1 << (SUBPIXEL_BITS - 1))) >> SUBPIXEL_BITS;
    return (int4)(max(-nearest, 0), min(size - nearest, PATCH));
}

void compareRow(IMAGE(const short, I1), const Patch* patch, float2 vector, __local RowSums* sums, int slot)
{
    const int row = get_local_id(1);
    const int2 fixed = fixedPosition(patch, vector);
    const int2 whole = fixed >> SUBPIXEL_BITS, fraction = fixed & ((1 << SUBPIXEL_BITS) - 1);
    const int4 inside = overlap(fixed, SIZE(I1));
    const int endX = row >= inside.y && row < inside.w ? inside.z : 0;
    __global const short* upper = ROW(I1, clamp(whole.y + row, 0, ROWS(I1) - 1));
    __global const short* lower = ROW(I1, clamp(whole.y + row + 1, 0, ROWS(I1) - 1));

    int2 taps[PATCH + 1];
    UNROLL
    for (int i = 0; i <= PATCH; i++)
    {
        const int x = clamp(whole.x + i, 0, COLS(I1) - 1);
        taps[i] = (int2)(upper[x], lower[x]);
    }
    int4 products = 0;
    int2 gradient = 0;
    UNROLL
    for (int i = 0; i < PATCH; i++)
    {
        const int difference = mixFixed(mixFixed(taps[i].x, taps[i + 1].x, fraction.x, SUBPIXEL_BITS),
                                        mixFixed(taps[i].y, taps[i + 1].y, fraction.x, SUBPIXEL_BITS),
                                        fraction.y, SUBPIXEL_BITS) -
                               patch->grey[i];
        if (i >= inside.x && i < endX)
        {
            products += difference * (int4)(difference, 1, patch->gx[i], patch->gy[i]);
            gradient += (int2)(patch->gx[i], patch->gy[i]);
        }
    }
    sums->products[slot][row][get_local_id(0)] = products;
    sums->gradients[slot][row][get_local_id(0)] = gradient;
}

// After compareRow() and a barrier.
Trial judge(int2 size, const Patch* patch, float2 vector, Pass pass, __local RowSums* sums, int slot)
{
    float4 products;
    float2 gradient;
    addUp(sums, slot, &products, &gradient);
    const int4 inside = overlap(fixedPosition(patch, vector), size);
    const int pixels = max(inside.z - inside.x, 0) * max(inside.w - inside.y, 0);
    const float perPixel = 1.f / max(pixels, 1), mean = pass.removeMean ? products.y * perPixel : 0;
    const bool isOutside = 4 * pixels < min(PATCH, size.x) * min(PATCH, size.y);
    Trial trial;
    trial.vector = vector;
    trial.pull = isOutside ? (float2)(0) : fma(gradient, (float2)(-mean), products.zw);
    trial.cost = isOutside
                     ? OUTSIDE_COST
                     : fmax(fma(products.y, -mean, products.x), 0.f) * perPixel * (PATCH * PATCH * perPixel);
    return trial;
}

// Tries the candidates from `first` to before `end`. Number 0 is the patch's own vector, which sets `best`.
void tryCandidates(IMAGE(const short, I1), const Patch* patch, const float2* candidates, int first, int end,
                   Pass pass, __local RowSums* sums, Trial* best)
{
    ROLLED
    for (int i = 0; i < MOST_CANDIDATES; i++)
    {
        if (i >= first && i < end)
            compareRow(PASS(I1), patch, candidates[i], sums, i);
    }
    SYNC;
    ROLLED
    for (int i = 0; i < MOST_CANDIDATES; i++)
    {
        if (i >= first && i < end)
        {
            Trial trial = judge(SIZE(I1), patch, candidates[i], pass, sums, i);
            const float jump =
                fusedSquaredLength(candidates[i] - candidates[0]) * (1 / (FULL_JUMP * FULL_JUMP));
            trial.cost = fma(fmin(jump, 1.f), patch->jumpPenalty, trial.cost);
            if (i == 0 || (trial.cost < best->cost && best->cost < OUTSIDE_COST))
                *best = trial;
        }
    }
}

// Stores (u, v, cost).
void descend(IMAGE(const short, I1), const Patch* patch, int2 index, Trial best, Pass pass,
             __local RowSums* sums, IMAGE(float4, patches))
{
    const float2 start = best.vector;
    int descending = pass.steps > 0;
#define STEP_FROM(trial) fma(patch->step.xy, trial.pull, fma(patch->step.zz, trial.pull.yx, trial.vector))
    for (int step = 1; step < pass.steps; step++)
    {
        const float2 vector = STEP_FROM(best);
        SYNC;
        compareRow(PASS(I1), patch, vector, sums, 0);
        SYNC;
        const Trial next = judge(SIZE(I1), patch, vector, pass, sums, 0);
        descending = descending && next.cost < best.cost;
        if (descending)
            best = next;
    }
    // The last step is applied without measuring its cost, which saves a comparison of the patch.
    const float2 end = descending ? STEP_FROM(best) : best.vector;
    if (get_local_id(1) == 0 && index.x < COLS(patches))
        AT(patches, index.x, index.y) =
            (float4)((fusedSquaredLength(end - start) > PATCH * PATCH ? start : end) *
                         (pass.isOversampled ? 0.5f : 1.f),
                     best.cost, 0.f);
}

// For comparing a patch's vector with its model's, either of which may rightly leave the frame.
float fairCost(const Patch* patch, Trial trial)
{
    return trial.cost < OUTSIDE_COST ? trial.cost : patch->energy * LEAVING_SHARE;
}

// What a full Gauss-Newton step would leave.
float costAfterStep(const Patch* patch, Trial trial)
{
    const float2 step = fma(patch->step.xy, trial.pull, patch->step.z * trial.pull.yx);
    return fma(fma(step.x, trial.pull.x, step.y * trial.pull.y), 1.f / (PATCH * PATCH), trial.cost);
}

bool prefersStill(const Patch* patch, Trial still, Trial best, bool isAtRest)
{
    const float afterStep = costAfterStep(patch, still);
    return (isAtRest && still.cost <= STILL_COST) ||
           (fusedSquaredLength(best.vector) > 1 &&
            afterStep < fma(patch->weakest, STILL_SHARE, -STILL_COST) &&
            afterStep <= fma(patch->weakest, STILL_MARGIN, costAfterStep(patch, best)));
}

float2 fromModels(IMAGE(const float8, models), int2 centre, Pass pass)
{
    const int2 cell = min(centre >> pass.modelShift, SIZE(models) - 1);
    return modelVector(AT(models, cell.x, cell.y),
                       (convert_float2(centre) + 0.5f) * ldexp(1.f, -pass.modelShift) -
                           (convert_float2(cell) + 0.5f),
                       pass.level);
}

__kernel GROUP(PATCHES, PATCH) void searchFromCoarser(IMAGE(const short, I0), IMAGE(const short, I1),
                                                      IMAGE(const float2, coarser),
                                                      IMAGE(const float8, models), IMAGE(const int, rest),
                                                      IMAGE(const float2, guess), Pass pass,
                                                      IMAGE(float4, patches))
{
    __local RowSums sums;
    const int2 index = (int2)(get_global_id(0), get_group_id(1)), centre = index * pass.stride + PATCH / 2;
    const float2 modelled = COLS(models) > 0 ? fromModels(PASS(models), centre, pass) : (float2)(0);
    const float2 own = COLS(coarser) > 0 ? 2 * CLAMPED(coarser, centre.x / 2, centre.y / 2) : modelled;
    const float2 given =
        COLS(guess) > 0 ? CLAMPED(guess, centre.x << pass.level, centre.y << pass.level) : (float2)(0);
    const bool isGiven = fabs(given.x) <= MAX_VECTOR && fabs(given.y) <= MAX_VECTOR;
    const float2 candidates[] = {own, modelled, (float2)(0),
                                 isGiven ? given * (1.f / (1 << pass.level)) : (float2)(0)};
    const bool isTried[] = {true, COLS(coarser) > 0 && COLS(models) > 0, COLS(rest) > 0, COLS(guess) > 0};
    Patch patch;
    loadPatch(PASS(I0), index, pass, &patch, &sums);
    ROLLED
    for (int i = 0; i < 4; i++)
    {
        if (isTried[i])
            compareRow(PASS(I1), &patch, candidates[i], &sums, i);
    }
    SYNC;
    Trial best = judge(SIZE(I1), &patch, own, pass, &sums, 0);
    ROLLED
    for (int i = 1; i < 4; i++)
    {
        if (!isTried[i])
            continue;
        const Trial trial = judge(SIZE(I1), &patch, candidates[i], pass, &sums, i);
        if (i == 1   ? fairCost(&patch, trial) <= fairCost(&patch, best)
            : i == 2 ? prefersStill(&patch, trial, best, AT(rest, 0, 0) != 0)
                     : isGiven && trial.cost < best.cost && best.cost < OUTSIDE_COST)
            best = trial;
    }
    descend(PASS(I1), &patch, index, best, pass, &sums, PASS(patches));
}

__kernel GROUP(PATCHES, PATCH) void searchFromNeighbours(IMAGE(const short, I0), IMAGE(const short, I1),
                                                         IMAGE(const float4, previous),
                                                         IMAGE(const int, proposals), Pass pass,
                                                         IMAGE(float4, patches))
{
    __local RowSums sums;
    const int2 index = (int2)(get_global_id(0), get_group_id(1));
    const int x = index.x, y = index.y, distance = pass.neighbourDistance;
    float2 candidates[MOST_CANDIDATES] = {CLAMPED(previous, x, y).xy, CLAMPED(previous, x - distance, y).xy,
                                          CLAMPED(previous, x + distance, y).xy,
                                          CLAMPED(previous, x, y - distance).xy,
                                          CLAMPED(previous, x, y + distance).xy};
    UNROLL
    for (int i = 0; i < MOST_CANDIDATES; i++)
        candidates[i] *= pass.isOversampled ? 2.f : 1.f;
    Patch patch;
    Trial best;
    loadPatch(PASS(I0), index, pass, &patch, &sums);
    const int proposal = COLS(proposals) > 0 ? CLAMPED(proposals, x, y) : NO_PROPOSAL;
    for (int draw = 0;; draw += 4)
    {
        tryCandidates(PASS(I1), &patch, candidates, draw > 0, draw > 0 || distance > 0 ? MOST_CANDIDATES : 1,
                      pass, &sums, &best);
        if (draw == pass.randomCandidates)
            break;
        UNROLL
        for (int i = 0; i < 4; i++)
            candidates[i + 1] = candidates[0] + convert_float2(randomShorts(index, pass.seed + draw + i)) *
                                                    (RANDOM_RADIUS / (32768 << i));
        if (draw + 4 == pass.randomCandidates && proposal != NO_PROPOSAL)
            candidates[4] =
                convert_float2(((int2)(proposal, proposal >> PROPOSAL_BITS) & ((1 << PROPOSAL_BITS) - 1)) -
                               (1 << (PROPOSAL_BITS - 1))) *
                0.5f;
        SYNC;
    }
    descend(PASS(I1), &patch, index, best, pass, &sums, PASS(patches));
}
