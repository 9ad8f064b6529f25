// SPDX-License-Identifier: Apache-2.0
// Orientations and descriptors: a group of 64 for each keypoint.

#define DISC_SIDE (2 * ORIENTATION_RADIUS - 1)

float gaussian(float squaredDistance, float sigma)
{
    return exp(-squaredDistance / (2 * sigma * sigma));
}

// Haar responses of half-width `reach` at an offset from a keypoint; 0 where they do not fit the image.
float2 haar(IMAGE(const uint, sums), float2 point, float2 offset, float reach)
{
    const int side = max(convert_int_rte(reach), 1);
    // The whole part is added last, so that precision does not fall with the distance from the origin.
    const int2 corner = convert_int2(floor(offset + (point - floor(point)))) + convert_int2(floor(point)) + 1;
    if (min(corner.x, corner.y) < side || corner.x >= COLS(sums) - side || corner.y >= ROWS(sums) - side)
        return 0;
#define SUM(i, j) AT(sums, corner.x + i * side, corner.y + j * side)
    const uint diagonal = SUM(1, 1) - SUM(-1, -1), antidiagonal = SUM(-1, 1) - SUM(1, -1);
    return convert_float2(as_int2((uint2)(diagonal + antidiagonal - 2 * (SUM(0, 1) - SUM(0, -1)),
                                          diagonal - antidiagonal - 2 * (SUM(1, 0) - SUM(-1, 0)))));
}

// Item i adds up the responses that turn past one edge of window i and not the other.
float2 sumWindow(__local const float2* responses, int window)
{
    const float start = window * WINDOW_STEP;
    const float4 edges = (float4)(cos(start), sin(start), cos(start + WINDOW), sin(start + WINDOW));
    float2 sum = 0;
    for (int i = 0; i < DISC_SIDE * DISC_SIDE; i++)
    {
        const float2 r = responses[i];
        if (edges.x * r.y >= edges.y * r.x && edges.z * r.y < edges.w * r.x)
            sum += r;
    }
    return sum;
}

// The sum `part` (0 to 3) of a cell, split by the sign of the other response.
float2 sumCell(__local const float2* responses, int2 cell, int part)
{
    float weights[CELL_SIDE];
    UNROLL
    for (int i = 0; i < CELL_SIDE; i++)
        weights[i] = gaussian((i - CELL_SIDE / 2) * (i - CELL_SIDE / 2), SAMPLE_SIGMA);
    float2 sum = 0;
    UNROLL
    for (int i = 0; i < CELL_SIDE * CELL_SIDE; i++)
    {
        const float2 both =
            responses[(cell.y * CELL_STEP + i / CELL_SIDE) * SAMPLES + cell.x * CELL_STEP + i % CELL_SIDE];
        const float2 r = part % 2 == 0 ? both : both.yx;
        const float term = (part < 2 ? r.x : fabs(r.x)) * (weights[i / CELL_SIDE] * weights[i % CELL_SIDE]);
        sum += r.y >= 0 ? (float2)(term, 0.f) : (float2)(0.f, term);
    }
    return sum * gaussian(squaredLength(convert_float2(cell) - 0.5f * (CELLS - 1)), CELL_SIGMA);
}

// A row of `points` starts with x, y and the size. `descriptors` has 64 or 128 columns, or none.
__kernel GROUP(64, 1) void describe(IMAGE(const uint, sums), IMAGE(const float, points), int upright,
                                    IMAGE(float, angles), IMAGE(float, descriptors))
{
    __local float2 responses[SAMPLES * SAMPLES], totals[64];
    const int item = get_local_id(0), index = get_group_id(0);
    const float3 point = vload3(0, ROW(points, index));
    const float scale = point.z * SCALE_PER_SIZE;

    for (int i = item; !upright && i < DISC_SIDE * DISC_SIDE; i += 64)
    {
        const float2 offset = (float2)(i % DISC_SIDE - DISC_SIDE / 2, i / DISC_SIDE - DISC_SIDE / 2);
        responses[i] = squaredLength(offset) >= ORIENTATION_RADIUS * ORIENTATION_RADIUS
                           ? (float2)(0)
                           : haar(PASS(sums), point.xy, offset * scale, 2 * scale) *
                                 gaussian(squaredLength(offset), ORIENTATION_SIGMA);
    }
    SYNC;
    totals[item] = !upright && item < WINDOWS ? sumWindow(responses, item) : (float2)(0);
    SYNC;
    float2 best = totals[0];
    for (int window = 1; window < WINDOWS; window++)
        best = squaredLength(totals[window]) > squaredLength(best) ? totals[window] : best;
    const float angle = upright ? UPRIGHT_ANGLE : fmod(degrees(atan2(best.y, best.x)) + 360, 360.f);
    if (item == 0)
        AT(angles, 0, index) = angle;
    if (COLS(descriptors) == 0)
        return;

    const float2 along = (float2)(cos(radians(angle)), sin(radians(angle))),
                 across = (float2)(-along.y, along.x);
    UNROLL
    for (int first = 0; first < SAMPLES * SAMPLES; first += 64)
    {
        const int i = first + item;
        const float2 grid = ((float2)(i % SAMPLES, i / SAMPLES) - 0.5f * (SAMPLES - 1)) * scale;
        const float2 r = haar(PASS(sums), point.xy, grid.x * along + grid.y * across, scale);
        responses[i] = (float2)(r.x * along.x + r.y * along.y, r.x * across.x + r.y * across.y);
    }
    SYNC;
    const int cell = item / 4, part = item % 4;
    const float2 split = sumCell(responses, (int2)(cell % CELLS, cell / CELLS), part);
    const bool isExtended = COLS(descriptors) > 64;
    const float2 own = isExtended ? split : (float2)(split.x + split.y, 0.f);
    totals[item] = own;
    SYNC;
    float squares = 0;
    for (int i = 0; i < 64; i++)
        squares += squaredLength(totals[i]);
    const float2 result = squares > 0 ? own * rsqrt(squares) : (float2)(0);
    AT(descriptors, (isExtended ? 8 : 4) * cell + part, index) = result.x;
    if (isExtended)
        AT(descriptors, 8 * cell + 4 + part, index) = result.y;
}

// Takes each row of `descriptors` from the row that `places` names, and leaves the angle's bits in `places`.
__kernel GROUP(64, 4) void reorder(IMAGE(const int, angles), IMAGE(const float, unordered),
                                   IMAGE(int, places), IMAGE(float, descriptors))
{
    const int row = get_global_id(1), from = row < ROWS(places) ? AT(places, 0, row) : -1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (from < 0)
        return;
    for (int x = get_local_id(0); x < COLS(descriptors); x += 64)
        AT(descriptors, x, row) = AT(unordered, x, from);
    if (get_local_id(0) == 0)
        AT(places, 0, row) = AT(angles, 0, from);
}
