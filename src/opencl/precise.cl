// SPDX-License-Identifier: Apache-2.0
// The precise fit. precise/stages.hpp says what each stage does, and precise/params.hpp names the components.

__kernel GROUP(FILTER_W, FILTER_H) void prefilter(GREY_IMAGE(grey), Filter filter, IMAGE(float, spline))
{
    __local float lines[FILTER_ROWS + 2 * FILTER_RADIUS][FILTER_W];
    const int column = get_local_id(0), x = get_global_id(0), top = get_group_id(1) * FILTER_ROWS;
    for (int row = get_local_id(1); row < FILTER_ROWS + 2 * FILTER_RADIUS; row += FILTER_H)
    {
        const int y = mirrored(top + row - FILTER_RADIUS, ROWS(grey));
        float sum = 0;
        UNROLL
        for (int i = -FILTER_RADIUS; i <= FILTER_RADIUS; i++)
            sum += filter.taps[abs(i)] * GREY_AT(grey, mirrored(x + i, COLS(grey)), y);
        lines[row][column] = sum;
    }
    SYNC;
    for (int row = get_local_id(1); row < FILTER_ROWS; row += FILTER_H)
    {
        float sum = 0;
        UNROLL
        for (int i = -FILTER_RADIUS; i <= FILTER_RADIUS; i++)
            sum += filter.taps[abs(i)] * lines[row + FILTER_RADIUS + i][column];
        if (x < COLS(spline) && top + row < ROWS(spline))
            AT(spline, x, top + row) = sum;
    }
}

// The quintic B-spline, times 120, at distances of 3 - t, 2 - t and t.
#define OUTER(t) (t * t * t * t * t)
#define MIDDLE(t) (1 + 5 * t * (1 + t * (2 + t * (2 + t * (1 - t)))))
#define INNER(t) (66 + t * t * (t * t * (30 - 10 * t) - 60))

__kernel void sampleSpline(IMAGE(const float, spline), IMAGE(const uchar, valid), IMAGE(const float2, flow),
                           IMAGE(float2, sampled))
{
    EACH_PIXEL_OF(sampled);
    const float2 vector = COLS(flow) > 0 ? AT(flow, x, y) : (float2)(0), end = (float2)(x, y) + vector;
    const float2 t = vector - floor(vector), s = 1 - t, last = convert_float2(SIZE(spline) - 1);
    const float2 weights[6] = {OUTER(s), MIDDLE(s), INNER(t), INNER(s), MIDDLE(t), OUTER(t)};
    const int2 pixel = convert_int2(clamp((float2)(x, y) + floor(vector), (float2)(0), last));
    float sum = 0;
    UNROLL
    for (int j = 0; j < 6; j++)
    {
        float line = 0;
        UNROLL
        for (int i = 0; i < 6; i++)
            line += weights[i].x * CLAMPED(spline, pixel.x + i - 2, pixel.y + j - 2);
        sum += weights[j].y * line;
    }
    bool counts = all(end >= (float2)(MARGIN) && end <= last - MARGIN);
    if (counts && COLS(valid) > 0)
        counts = AT(valid, (int)(end.x + 0.5f), (int)(end.y + 0.5f)) != 0;
    AT(sampled, x, y) = (float2)(sum * (1.f / (120 * 120)), counts ? 1.f : 0.f);
}

__kernel GROUP(CELL, CELL_H) void measureCells(IMAGE(const float2, first), IMAGE(const float2, warped),
                                               IMAGE(float8, moments))
{
    __local float8 shared[CELL * CELL_H];
    const int2 cell = (int2)(get_group_id(0), get_group_id(1));
    const int x = get_global_id(0), item = get_local_id(1) * CELL + get_local_id(0);
    // Sums about one of the cell's own values keep a faint texture from being rounded away.
    const float pivot = AT(first, cell.x * CELL, cell.y * CELL).x;
    float8 sums = 0;
    for (int row = get_local_id(1); row < CELL; row += CELL_H)
    {
        const int y = cell.y * CELL + row;
        // The edge pixel, which stands in for those outside, never counts.
        const float2 own = CLAMPED(first, x, y), other = CLAMPED(warped, x, y);
        const float a = own.x - pivot, t = other.x - own.x;
        sums += (float8)(1.f, a, t, a * a, t * t, a * t, 0.f, 0.f) * (own.y * other.y);
    }
    shared[item] = sums;
    for (int reach = CELL * CELL_H / 2; reach > 0; reach /= 2)
    {
        SYNC;
        if (item < reach)
            shared[item] += shared[item + reach];
    }
    if (item > 0)
        return;
    const float8 means = shared[0] / fmax(shared[0].s0, 1.f);
    AT(moments, cell.x, cell.y) =
        (float8)(shared[0].s0, means.s1 + pivot, means.s2, means.s345 - means.s121 * means.s122, 0.f, 0.f);
}

// Cell `i` of the 3x3 round (x, y). Its count carries its weight.
float8 cellAround(IMAGE(const float8, moments), int x, int y, int i)
{
    const int2 offset = (int2)(i % 3 - 1, i / 3 - 1), at = (int2)(x, y) + offset;
    float8 cell = CLAMPED(moments, at.x, at.y);
    cell.s0 *= isWithin((int4)(0, 0, SIZE(moments)), at.x, at.y) ? 4 >> (abs(offset.x) + abs(offset.y)) : 0;
    return cell;
}

__kernel void matchExposure(IMAGE(const float8, moments), IMAGE(float4, exposure))
{
    EACH_PIXEL_OF(exposure);
    float8 cells[9];
    float count = FLT_MIN, logNoise = 0;
    float2 means = 0, variances = 0;
    UNROLL
    for (int i = 0; i < 9; i++)
    {
        cells[i] = cellAround(PASS(moments), x, y, i);
        count += cells[i].s0;
        means += cells[i].s0 * cells[i].s12;
    }
    means /= count;
    UNROLL
    for (int i = 0; i < 9; i++)
    {
        const float8 cell = cells[i];
        const float a = cell.s1 - means.x, b = a + cell.s2 - means.y;
        variances += cell.s0 * (float2)(cell.s3 + a * a, cell.s3 + 2 * cell.s5 + cell.s4 + b * b);
    }
    variances = fmax(variances / count, 0.f) + CONTRAST_FLOOR;
    const float gain = sqrt(variances.x / variances.y), excess = gain - 1;
    UNROLL
    for (int i = 0; i < 9; i++)
    {
        const float8 cell = cells[i];
        const float bias = excess * (cell.s1 - means.x) + gain * (cell.s2 - means.y);
        const float variance =
            excess * (excess * cell.s3 + 2 * gain * cell.s5) + gain * gain * cell.s4 + bias * bias;
        logNoise += cell.s0 * log(fmax(variance, 0.f) + NOISE_FLOOR);
    }
    AT(exposure, x, y) = (float4)(gain, -excess * means.x - gain * means.y, exp(logNoise / count), 0.f);
}

float4 exposureAt(IMAGE(const float4, exposure), int2 pixel)
{
    const int2 cell = (pixel + CELL / 2) / CELL - 1;
    const float2 share = (convert_float2((pixel + CELL / 2) % CELL) + 0.5f) * (1.f / CELL);
    return mix(mix(CLAMPED(exposure, cell.x, cell.y), CLAMPED(exposure, cell.x, cell.y + 1), share.y),
               mix(CLAMPED(exposure, cell.x + 1, cell.y), CLAMPED(exposure, cell.x + 1, cell.y + 1), share.y),
               share.x);
}

// Of point 2i - 2 + tap of a grid, in point i of the next coarser one.
#define HALVING_TAP(tap) ((tap) == 0 || (tap) == 3 ? 0.25f : 0.75f)

// The pixels that a group's terms come from, and those that their gradients need.
#define OWN_W (2 * TERMS_W + 2)
#define OWN_H (2 * TERMS_H + 2)
#define SEEN_W (OWN_W + 4)
#define SEEN_H (OWN_H + 4)

__kernel GROUP(TERMS_W, TERMS_H) void makeTerms(IMAGE(const float2, first), IMAGE(const float2, warped),
                                                IMAGE(const float4, exposure), IMAGE(float8, terms))
{
    // The frames' mean and difference, the noise, and whether the pixel counts.
    __local float4 seen[SEEN_H][SEEN_W];
    // The gradient, the difference and the weight.
    __local float4 own[OWN_H][OWN_W];
    const int2 origin = (int2)(get_group_id(0) * TERMS_W, get_group_id(1) * TERMS_H) * 2 - 4;
    const int item = get_local_id(1) * TERMS_W + get_local_id(0);
    for (int i = item; i < SEEN_W * SEEN_H; i += TERMS_W * TERMS_H)
    {
        // The edge pixel, which stands in for those outside, never counts.
        const int2 at = clamp(origin + (int2)(i % SEEN_W, i / SEEN_W), (int2)(0), SIZE(first) - 1);
        const float2 a = AT(first, at.x, at.y), b = AT(warped, at.x, at.y);
        const float4 light = exposureAt(PASS(exposure), at);
        const float matched = b.x * light.x + light.y;
        seen[i / SEEN_W][i % SEEN_W] = (float4)(0.5f * (a.x + matched), matched - a.x, light.z, a.y * b.y);
    }
    SYNC;
    for (int i = item; i < OWN_W * OWN_H; i += TERMS_W * TERMS_H)
    {
        const int x = i % OWN_W + 2, y = i / OWN_W + 2;
#define MEANS_AT(step) (float2)(seen[y][x + (step)].x, seen[y + (step)][x].x)
        const float2 gradient =
            (8 * (MEANS_AT(1) - MEANS_AT(-1)) + (MEANS_AT(-2) - MEANS_AT(2))) * (1.f / 12);
        float squares = 0;
        UNROLL
        for (int j = 0; j < 9; j++)
        {
            const float difference = seen[y + j / 3 - 1][x + j % 3 - 1].y;
            squares += (j == 4 ? 4 : j % 2 + 1) * difference * difference;
        }
        const float4 pixel = seen[y][x];
        own[y - 2][x - 2] =
            (float4)(gradient, pixel.y, pixel.w / (squares * (MISMATCH_SHARE / 16) + pixel.z));
    }
    SYNC;
    EACH_PIXEL_OF(terms);
    float8 sums = 0;
    UNROLL
    for (int i = 0; i < 16; i++)
    {
        const float4 pixel = own[2 * get_local_id(1) + i / 4][2 * get_local_id(0) + i % 4];
        const float2 weighted = pixel.xy * (pixel.w * HALVING_TAP(i / 4) * HALVING_TAP(i % 4));
        sums.s012 += weighted.xxy * pixel.xyy;
        sums.s34 -= weighted * pixel.z;
    }
    AT(terms, x, y) = sums;
}

__kernel void collectTerms(IMAGE(const float8, finer), IMAGE(float8, terms))
{
    EACH_PIXEL_OF(terms);
    float8 sums = 0;
    UNROLL
    for (int i = 0; i < 16; i++)
    {
        const int column = 2 * x - 2 + i % 4, row = 2 * y - 2 + i / 4;
        const bool exists = isWithin((int4)(0, 0, SIZE(finer)), column, row);
        sums += CLAMPED(finer, column, row) * (exists ? HALVING_TAP(i / 4) * HALVING_TAP(i % 4) : 0);
    }
    AT(terms, x, y) = sums;
}

__kernel void startSpline(IMAGE(const float2, flow), IMAGE(float4, finest))
{
    EACH_PIXEL_OF(finest);
    float2 sum = 0;
    UNROLL
    for (int i = 0; i < 16; i++)
        sum += CLAMPED(flow, 4 * x - i % 4, 4 * y - i / 4);
    AT(finest, x, y) = (float4)(sum * (1.f / 16), 0.f, 0.f);
}

__kernel void shrinkSpline(IMAGE(const float4, finer), IMAGE(float4, level))
{
    EACH_PIXEL_OF(level);
    float4 sum = 0;
    UNROLL
    for (int i = 0; i < 16; i++)
        sum +=
            CLAMPED(finer, 2 * x - 2 + i % 4, 2 * y - 2 + i / 4) * (HALVING_TAP(i / 4) * HALVING_TAP(i % 4));
    AT(level, x, y) = sum * 0.25f;
}

// Point (x, y) of the next finer grid.
float4 subdivided(IMAGE(const float4, coarser), int x, int y)
{
    const float across = x % 2 == 0 ? 0.25f : 0.75f, down = y % 2 == 0 ? 0.25f : 0.75f;
    return mix(mix(AT(coarser, x / 2, y / 2), AT(coarser, x / 2, y / 2 + 1), down),
               mix(AT(coarser, x / 2 + 1, y / 2), AT(coarser, x / 2 + 1, y / 2 + 1), down), across);
}

// A coefficient's equations, once the coarser levels have moved.
typedef struct
{
    float3 matrix;
    float weight;
    float2 inherited, detail, pull;
} Equations;

float2 times(float3 matrix, float2 vector)
{
    return matrix.xy * vector.x + matrix.yz * vector.y;
}

Equations equationsOf(float8 terms, float4 coarse, float2 own)
{
    const Equations at = {terms.s012, 0.5f * (terms.s0 + terms.s2), coarse.zw, own + coarse.zw - coarse.xy,
                          terms.s34 - times(terms.s012, coarse.zw)};
    return at;
}

// With `damping` added to the diagonal. It is scaled first, as the determinant could overflow.
float2 solve(Equations at, float2 right, float damping)
{
    const float scale = 1 / (at.weight + damping);
    const float3 matrix = (at.matrix + (float3)(damping, 0.f, damping)) * scale;
    return (matrix.zx * right - matrix.y * right.yx) * (scale / (matrix.x * matrix.z - matrix.y * matrix.y));
}

__kernel void weighDetail(IMAGE(const float8, terms), IMAGE(const float4, coarser),
                          IMAGE(const float4, level), IMAGE(float2, evidence))
{
    EACH_PIXEL_OF(level);
    const Equations at = equationsOf(AT(terms, x, y), subdivided(PASS(coarser), x, y), AT(level, x, y).xy);
    const float2 asked = at.pull + times(at.matrix, at.detail);
    const float2 products = asked * solve(at, asked, at.weight * EVIDENCE_DAMPING + WEIGHT_FLOOR);
    AT(evidence, x, y) = (float2)(0.5f * (products.x + products.y), at.weight);
}

__kernel void updateSpline(IMAGE(const float8, terms), IMAGE(const float4, coarser),
                           IMAGE(const float2, evidence), float stiffness, IMAGE(float4, level))
{
    EACH_PIXEL_OF(level);
    float4 coarse = 0;
    float2 pool = 0;
    if (COLS(coarser) > 0)
    {
        coarse = subdivided(PASS(coarser), x, y);
        UNROLL
        for (int j = -POOL_RADIUS; j <= POOL_RADIUS; j++)
        {
            UNROLL
            for (int i = -POOL_RADIUS; i <= POOL_RADIUS; i++)
                pool += CLAMPED(evidence, x + i, y + j) *
                        (float)((POOL_RADIUS + 1 - abs(i)) * (POOL_RADIUS + 1 - abs(j)));
        }
        pool *= 1.f / ((POOL_RADIUS + 1) * (POOL_RADIUS + 1) * (POOL_RADIUS + 1) * (POOL_RADIUS + 1));
    }
    if (stiffness == STIFFNESS_FROM_DATA)
        stiffness = RELUCTANCE / fmax(pool.x - SIGNIFICANCE, RELUCTANCE / MAX_STIFFNESS);
    const float spring = (pool.y + WEIGHT_FLOOR) * stiffness;
    const float2 own = AT(level, x, y).xy;
    const Equations at = equationsOf(AT(terms, x, y), coarse, own);
    const float2 step =
        solve(at, at.pull - spring * at.detail, at.weight * STEP_DAMPING + spring + WEIGHT_FLOOR);
    const float2 change = at.inherited + clamp(step, -MAX_STEP, MAX_STEP);
    AT(level, x, y) = (float4)(own + change, change);
}

// Two subdivisions in one: the weights of three coefficients in a pixel.
float3 finestTaps(int pixel)
{
    const int phase = pixel % 4;
    return phase == 0   ? (float3)(0.625f, 0.375f, 0.f)
           : phase == 1 ? (float3)(0.375f, 0.625f, 0.f)
           : phase == 2 ? (float3)(0.1875f, 0.75f, 0.0625f)
                        : (float3)(0.0625f, 0.75f, 0.1875f);
}

__kernel void evaluateSpline(IMAGE(const float4, finest), IMAGE(float2, flow))
{
    EACH_PIXEL_OF(flow);
    const float3 across = finestTaps(x), down = finestTaps(y);
#define POINT(i, j) CLAMPED(finest, x / 4 + (i), y / 4 + (j)).xy
#define LINE(j) (across.x * POINT(0, j) + across.y * POINT(1, j) + across.z * POINT(2, j))
    AT(flow, x, y) = down.x * LINE(0) + down.y * LINE(1) + down.z * LINE(2);
}
