// SPDX-License-Identifier: Apache-2.0
// resizeFlow, invertFlow, and divergence, curl and strain. Their files in tools/ explain them.

// A box round the source of a new pixel. It is counted in parts of which an old pixel has 2 * `to`, so that
// its ends are whole numbers.
long2 boxOf(int index, int from, int to)
{
    const long width = 2 * max(from, to),
               start = clamp((2L * index + 1) * from - width / 2, 0L, 2L * from * to - width);
    return (long2)(start, start + width);
}

float shareOf(long2 box, int pixel, int to)
{
    return (float)(min(box.y, 2L * (pixel + 1) * to) - max(box.x, 2L * pixel * to)) / (float)(box.y - box.x);
}

__kernel void resizeFlow(IMAGE(const float2, flow), float2 gain, IMAGE(float2, resized))
{
    EACH_PIXEL_OF(resized);
    const int2 to = SIZE(resized);
    const long2 columns = boxOf(x, COLS(flow), to.x), rows = boxOf(y, ROWS(flow), to.y);
    float3 sum = 0;
    for (int j = rows.x / (2 * to.y); 2L * j * to.y < rows.y; j++)
    {
        float3 line = 0;
        for (int i = columns.x / (2 * to.x); 2L * i * to.x < columns.y; i++)
        {
            if (isKnown(AT(flow, i, j)))
                line += (float3)(AT(flow, i, j), 1.f) * shareOf(columns, i, to.x);
        }
        sum += line * shareOf(rows, j, to.y);
    }
    AT(resized, x, y) = sum.z > 0.4999f ? sum.xy / sum.z * gain : (float2)(NAN);
}

// A claim is the bits of the greatest length, which are in the order of their values, and a pixel's index.
__kernel void clearClaims(IMAGE(int2, claims))
{
    EACH_PIXEL_OF(claims);
    AT(claims, x, y) = -1;
}

__kernel void claim(IMAGE(const float2, flow), int pass, IMAGE(int, claims))
{
    EACH_PIXEL_OF(flow);
    const float2 vector = AT(flow, x, y);
    if (!isKnown(vector))
        return;
    const int length = as_int(fabs(vector.x) + fabs(vector.y));
    const int2 first = max((int2)(x, y) + convert_int2(floor(vector)), 0),
               last = min((int2)(x, y) + convert_int2(ceil(vector)), SIZE(flow) - 1);
    for (int j = first.y; j <= last.y; j++)
    {
        for (int i = first.x; i <= last.x; i++)
        {
            if (pass == 0 || AT(claims, 2 * i, j) == length)
                atomic_max(&AT(claims, 2 * i + pass, j), pass == 0 ? length : y * COLS(flow) + x);
        }
    }
}

float2 inverseAt(IMAGE(const float2, flow), int2 target, int2 source, int steps)
{
    const float2 whole = convert_float2(source - target);
    float2 offset = 0;
    for (int step = 0; step < steps; step++)
    {
        const int2 first = max(min(source + convert_int2(floor(offset)), SIZE(flow) - 2), 0),
                   last = min(first + 1, SIZE(flow) - 1);
        const float2 t = offset + convert_float2(source - first), corner = AT(flow, first.x, first.y),
                     top = AT(flow, last.x, first.y) - corner, left = AT(flow, first.x, last.y) - corner,
                     twist = AT(flow, last.x, last.y) - corner - top - left;
        const float2 miss = whole + corner + offset + top * t.x + left * t.y + twist * (t.x * t.y);
        const float2 across = top + twist * t.y + (float2)(1, 0), down = left + twist * t.x + (float2)(0, 1);
        const float area = across.x * down.y - across.y * down.x;
        offset -= (float2)(down.y * miss.x - down.x * miss.y, across.x * miss.y - across.y * miss.x) / area;
        if (!(area > 0.01f && area < 25 && squaredLength(offset) < 100))
            return -AT(flow, source.x, source.y);
    }
    return whole + offset;
}

__kernel void invert(IMAGE(const float2, flow), IMAGE(const int2, claims), int steps, IMAGE(float2, inverse))
{
    EACH_PIXEL_OF(flow);
    const int index = AT(claims, x, y).y;
    AT(inverse, x, y) = index < 0 ? (float2)(NAN)
                                  : inverseAt(PASS(flow), (int2)(x, y),
                                              (int2)(index % COLS(flow), index / COLS(flow)), steps);
}

// `quantity` is 0 for divergence, 1 for curl, 2 for small strain and 3 for Green's.
__kernel void derive(IMAGE(const float2, flow), int radius, int quantity, IMAGE(float, result))
{
    EACH_PIXEL_OF(flow);
    const float2 own = AT(flow, x, y);
    int count = 0;
    int2 offsets = 0;
    int3 squares = 0;
    float2 sum = 0;
    float4 products = 0;
    for (int j = max(-radius, -y); j <= min(radius, ROWS(flow) - 1 - y); j++)
    {
        for (int i = max(-radius, -x); i <= min(radius, COLS(flow) - 1 - x); i++)
        {
            if (!isKnown(AT(flow, x + i, y + j)))
                continue;
            const float2 difference = AT(flow, x + i, y + j) - own;
            count++;
            offsets += (int2)(i, j);
            squares += (int3)(i * i, i * j, j * j);
            sum += difference;
            products += (float4)(difference * (float)i, difference * (float)j);
        }
    }
    const long3 wholes =
        count * convert_long3(squares) - convert_long3(offsets.xxy) * convert_long3(offsets.xyy);
    const float3 spread = convert_float3(wholes);
    const float4 pull = (float)count * products - convert_float4(offsets.xxyy) * sum.xyxy;
    // Points in one line are few, and give exactly 0. A product of larger sums may not fit a long.
    const float area = count <= 2 * radius + 1 ? (float)(wholes.x * wholes.z - wholes.y * wholes.y)
                                               : spread.x * spread.z - spread.y * spread.y;
    const float scale = isKnown(own) && area > 0 ? 1 / area : NAN;
    const float2 across = (spread.z * pull.xy - spread.y * pull.zw) * scale,
                 down = (spread.x * pull.zw - spread.y * pull.xy) * scale;
    if (quantity < 2)
    {
        AT(result, x, y) = quantity == 0 ? across.x + down.y : across.y - down.x;
        return;
    }
    const float3 small = (float3)(across.x, down.y, (down.x + across.y) / 2),
                 rest = (float3)(squaredLength(across), squaredLength(down),
                                 across.x * down.x + across.y * down.y) /
                        2;
    vstore3(quantity == 2 ? small : small + rest, x, ROW(result, y));
}
