// SPDX-License-Identifier: Apache-2.0
// Fills an image or a flow where it has no data. holes/stages.hpp says what each stage does.

// An image of one channel counts as having 0 in the second.
#define VALUE_AT(x, y)                                                                                       \
    (float2)(AT(values, (x)*channels, y), channels > 1 ? AT(values, (x)*channels + 1, y) : 0.f)

// `sums` has the weighted sums of the centre and of the means.
Cell cellOf(float4 sums, float total, float weight, float holes)
{
    const float4 means = total > 0 ? sums / total : (float4)(0);
    const Cell cell = {weight, means.x, means.y, {means.z, means.w}, holes, {0, 0}};
    return cell;
}

__kernel void averageCells(IMAGE(const float, values), int channels, IMAGE(const uchar, valid),
                           IMAGE(Cell, cells))
{
    EACH_PIXEL_OF(cells);
    const int2 corner = (int2)(x, y) * CELL, extent = min(SIZE(valid) - corner, CELL);
    float4 sums = 0;
    float count = 0;
    for (int j = 0; j < extent.y; j++)
    {
        UNROLL
        for (int i = 0; i < CELL; i++)
        {
            const int column = corner.x + min(i, extent.x - 1);
            const float counts = i < extent.x && AT(valid, column, corner.y + j) != 0 ? 1 : 0;
            sums += counts * (float4)(((float2)(i, j) + 0.5f) / CELL - 0.5f, VALUE_AT(column, corner.y + j));
            count += counts;
        }
    }
    float fullness = count / (extent.x * extent.y);
    for (int i = 0; i < 4; i++)
        fullness *= fullness;
    AT(cells, x, y) =
        cellOf(sums, count, count / (CELL * CELL) * fmax(fullness, RIM_WEIGHT), extent.x * extent.y - count);
}

__kernel void mergeCells(IMAGE(const Cell, finer), IMAGE(Cell, cells))
{
    EACH_PIXEL_OF(cells);
    float4 sums = 0;
    float total = 0, holes = 0;
    for (int j = 0; j < min(2, ROWS(finer) - 2 * y); j++)
    {
        for (int i = 0; i < min(2, COLS(finer) - 2 * x); i++)
        {
            const Cell child = AT(finer, 2 * x + i, 2 * y + j);
            sums += child.weight * (float4)((child.x + i - 0.5f) / 2, (child.y + j - 0.5f) / 2, child.mean[0],
                                            child.mean[1]);
            total += child.weight;
            holes += child.holes;
        }
    }
    AT(cells, x, y) = cellOf(sums, total, total / 4, holes);
}

// One of the four cells round a place, which is measured in cells.
typedef struct
{
    int2 cell;
    float share;
} Tap;

Tap tapOf(float2 place, int2 cells, int index)
{
    const float2 at = floor(place) + (float2)(index % 2, index / 2), shares = 1 - fabs(place - at);
    const Tap tap = {clamp(convert_int2(at), (int2)(0), cells - 1), shares.x * shares.y};
    return tap;
}

#define TERM(model, i) (float2)((model).terms[i][0], (model).terms[i][1])
#define EACH_TERM(i)                                                                                         \
    UNROLL                                                                                                   \
    for (int i = 0; i < 6; i++)
#define POWERS_OF(at)                                                                                        \
    {                                                                                                        \
        1, at.x, at.y, at.x *at.x, at.x *at.y, at.y *at.y                                                    \
    }

// Adds the parents' quadratics, moved to the centre of a cell of half their side, and mixed.
void inherit(IMAGE(const Model, parents), int x, int y, float2* terms)
{
    const float2 place = 0.5f * (float2)(x, y) - 0.25f;
    for (int index = 0; index < 4; index++)
    {
        const Tap tap = tapOf(place, SIZE(parents), index);
        const Model parent = AT(parents, tap.cell.x, tap.cell.y);
        const float2 offset = place - convert_float2(tap.cell);
        const float powers[6] = POWERS_OF(offset);
        EACH_TERM(i)
        terms[0] += tap.share * powers[i] * TERM(parent, i);
        terms[1] +=
            tap.share / 2 * (TERM(parent, 1) + 2 * TERM(parent, 3) * offset.x + TERM(parent, 4) * offset.y);
        terms[2] +=
            tap.share / 2 * (TERM(parent, 2) + TERM(parent, 4) * offset.x + 2 * TERM(parent, 5) * offset.y);
        UNROLL
        for (int i = 3; i < 6; i++)
            terms[i] += tap.share / 4 * TERM(parent, i);
    }
}

void correct(IMAGE(const Cell, cells), int x, int y, float2* terms)
{
    float normal[36];
    float2 pull[6];
    EACH_TERM(i)
    {
        pull[i] = 0;
        EACH_TERM(j)
        normal[6 * i + j] = i == j ? RIDGE : 0;
    }
    for (int row = max(y - REACH, 0); row < min(y + REACH + 1, ROWS(cells)); row++)
    {
        for (int column = max(x - REACH, 0); column < min(x + REACH + 1, COLS(cells)); column++)
        {
            const Cell cell = AT(cells, column, row);
            const float2 offset = (float2)(column - x, row - y), centre = offset + (float2)(cell.x, cell.y);
            const float weight = cell.weight * exp(squaredLength(offset) / (-2 * VARIANCE));
            const float powers[6] = POWERS_OF(centre);
            float2 miss = (float2)(cell.mean[0], cell.mean[1]);
            EACH_TERM(i)
            miss -= powers[i] * terms[i];
            EACH_TERM(i)
            {
                pull[i] += weight * powers[i] * miss;
                EACH_TERM(j)
                normal[6 * i + j] += weight * powers[i] * powers[j];
            }
        }
    }
    // Gauss-Jordan elimination. The ridge keeps every pivot well above 0.
    EACH_TERM(pivot)
    {
        const float inverse = 1 / normal[7 * pivot];
        EACH_TERM(i)
        {
            const float factor = i == pivot ? 0 : normal[6 * i + pivot] * inverse;
            pull[i] -= factor * pull[pivot];
            EACH_TERM(j)
            normal[6 * i + j] -= factor * normal[6 * pivot + j];
        }
    }
    EACH_TERM(i)
    terms[i] += pull[i] / normal[7 * i];
}

__kernel void fitCells(IMAGE(const Cell, cells), IMAGE(const Model, parents), IMAGE(float16, models))
{
    EACH_PIXEL_OF(cells);
    float holes = 0;
    for (int i = 0; i < 9; i++)
        holes += CLAMPED(cells, x + i % 3 - 1, y + i / 3 - 1).holes;
    float2 terms[6];
    EACH_TERM(i)
    terms[i] = 0;
    if (COLS(parents) == 0)
        terms[0] = (float2)(AT(cells, x, y).mean[0], AT(cells, x, y).mean[1]);
    else if (holes > 0)
    {
        inherit(PASS(parents), x, y, terms);
        correct(PASS(cells), x, y, terms);
    }
    AT(models, x, y) = (float16)(terms[0], terms[1], terms[2], terms[3], terms[4], terms[5], (float4)(0));
}

__kernel void fillHoles(IMAGE(const Model, models), IMAGE(const uchar, valid), int channels,
                        IMAGE(float, values))
{
    EACH_PIXEL_OF(valid);
    if (AT(valid, x, y) != 0)
        return;
    float2 sum = 0;
    float count = 0;
    for (int j = max(y - 1, 0); j < min(y + 2, ROWS(valid)); j++)
    {
        for (int i = max(x - 1, 0); i < min(x + 2, COLS(valid)); i++)
        {
            if (AT(valid, i, j) == 0)
                continue;
            sum += VALUE_AT(i, j);
            count++;
        }
    }
    for (int index = 0; index < 4 && count == 0; index++)
    {
        const Tap tap = tapOf(((float2)(x, y) + 0.5f) / CELL - 0.5f, SIZE(models), index);
        sum += tap.share * TERM(AT(models, tap.cell.x, tap.cell.y), 0);
    }
    sum /= fmax(count, 1.f);
    AT(values, x * channels, y) = sum.x;
    if (channels > 1)
        AT(values, x * channels + 1, y) = sum.y;
}

// The pixel nearest to a position, or one just outside.
int2 nearest(float2 position, int2 size)
{
    return convert_int2(clamp(position + 1.5f, (float2)(0), convert_float2(size + 1))) - 1;
}

__kernel void trustFlow(IMAGE(const float2, flow), IMAGE(const uchar, from), IMAGE(const uchar, to),
                        IMAGE(uchar, trusted))
{
    EACH_PIXEL_OF(flow);
    const int2 end = nearest((float2)(x, y) + AT(flow, x, y), SIZE(to));
    AT(trusted, x, y) =
        AT(from, x, y) & (isWithin((int4)(0, 0, SIZE(to)), end.x, end.y) ? AT(to, end.x, end.y) : 255);
}

__kernel void borrowPixels(IMAGE(const float, other), IMAGE(const float2, flow), int isAgainst,
                           IMAGE(const uchar, valid), IMAGE(float, frame))
{
    EACH_PIXEL_OF(frame);
    if (AT(valid, x, y) != 0)
        return;
    float2 vector = AT(flow, x, y);
    if (isAgainst)
    {
        const int2 start = nearest((float2)(x, y) - vector, SIZE(flow));
        vector = -CLAMPED(flow, start.x, start.y);
    }
    const float2 end = clamp((float2)(x, y) + vector, (float2)(0), convert_float2(SIZE(other) - 1));
    const int2 pixel = convert_int2(end);
    // Catmull and Rom's spline.
    const float2 t = end - floor(end), s = 1 - t;
    const float2 weights[4] = {-0.5f * t * s * s, 1 + t * t * (1.5f * t - 2.5f),
                               1 + s * s * (1.5f * s - 2.5f), -0.5f * s * t * t};
    float sum = 0;
    UNROLL
    for (int i = 0; i < 16; i++)
        sum += weights[i % 4].x * weights[i / 4].y * CLAMPED(other, pixel.x + i % 4 - 1, pixel.y + i / 4 - 1);
    AT(frame, x, y) = sum;
}
