// SPDX-License-Identifier: Apache-2.0
// A round of primal-dual steps in one launch. A group works on a TILE x TILE square, whose HALO the steps use
// up. A work-item keeps BLOCK_W x BLOCK_H pixels in registers, and trades their edges with its neighbours.

#define GET(slot) vload3(slot, slots)
#define PUT(slot, value) vstore3(value, slot, slots)
#define PACES ((float3)(round.paces.flow, round.paces.flow, round.paces.depth))

typedef struct
{
    float3 value, dualX, dualY, step;
    float3 brightness, range; // Two slopes and a residual.
    float2 links;
    float q, weight, qStep, inverseNorm;
} Pixel;

// Returns the extrapolated value.
float3 stepValue(Pixel* p, float3 divergence, Round round)
{
    const float3 pull = (p->weight * p->q) * (float3)(-p->range.xy, 1.f);
    float3 next =
        p->value + p->step * (pull + (float3)(round.lambdaI, round.lambdaI, round.lambdaD) * divergence);
    const float residual = p->brightness.z + p->brightness.x * next.x + p->brightness.y * next.y;
    next.xy -= p->step.xy * p->brightness.xy * clamp(residual * p->inverseNorm, -1.f, 1.f);
    const float3 bar = 2 * next - p->value;
    p->value = next;
    return bar;
}

void stepDuals(Pixel* p, float3 bar, float3 east, float3 south, float2 halves, Round round)
{
    p->q = clamp(p->q + p->qStep * (p->range.z + p->range.x * bar.x + p->range.y * bar.y - bar.z), -1.f, 1.f);
    const float3 x = p->dualX + halves.x * PACES * (east - bar),
                 y = p->dualY + halves.y * PACES * (south - bar);
    const float3 squares = fmax(x * x + y * y, 1.f);
    const float3 scale = (float3)(fastRsqrt(squares.x), fastRsqrt(squares.y), fastRsqrt(squares.z));
    p->dualX = x * scale;
    p->dualY = y * scale;
}

__kernel GROUP(ITEMS_X, ITEMS_Y) void primalDual(IMAGE(const float4, brightness), IMAGE(const float4, range),
                                                 IMAGE(const float2, links), IMAGE(const float4, values),
                                                 IMAGE(const float4, flowDuals),
                                                 IMAGE(const float2, depthDuals), Round round,
                                                 IMAGE(float4, nextValues), IMAGE(float4, nextFlowDuals),
                                                 IMAGE(float2, nextDepthDuals))
{
    __local float slots[(BLOCK_W + BLOCK_H) * ITEMS * 3];
    const int itemX = get_local_id(0), itemY = get_local_id(1), item = itemY * ITEMS_X + itemX;
    const int2 origin = tileOrigin((int2)(TILE), HALO), last = SIZE(values) - 1;
    const int2 first = origin + (int2)(itemX * BLOCK_W, itemY * BLOCK_H);
    Pixel pixels[BLOCK_H][BLOCK_W];
    EACH_ROW EACH_COLUMN
    {
        const int x = min(first.x + c, last.x), y = min(first.y + r, last.y);
        const float4 ofImage = AT(brightness, x, y), ofDepth = AT(range, x, y), value = AT(values, x, y),
                     dual = AT(flowDuals, x, y);
        const float2 third = AT(depthDuals, x, y);
        Pixel* p = &pixels[r][c];
        p->value = value.xyz;
        p->q = value.w;
        p->dualX = (float3)(dual.xz, third.x);
        p->dualY = (float3)(dual.yw, third.y);
        p->brightness = ofImage.xyz;
        p->range = ofDepth.xyz;
        p->weight = ofImage.w;
        p->links = AT(links, x, y);
        const float3 sums = p->weight * round.paces.term * (float3)(fabs(ofDepth.xy), 1.f) +
                            (float3)(round.lambdaI, round.lambdaI, round.lambdaD) * PACES * ofDepth.w + TINY;
        p->step = (float3)(fastRecip(sums.x), fastRecip(sums.y), fastRecip(sums.z));
        p->qStep = round.paces.term * fastRecip(1 + fabs(ofDepth.x) + fabs(ofDepth.y));
        p->inverseNorm =
            fastRecip(p->step.x * ofImage.x * ofImage.x + p->step.y * ofImage.y * ofImage.y + TINY);
    }

#define FLUX_X(r, c) (pixels[r][c].links.x * pixels[r][c].dualX)
#define FLUX_Y(r, c) (pixels[r][c].links.y * pixels[r][c].dualY)
    for (int step = 0; step < round.steps; step++)
    {
        EACH_ROW PUT(EAST(r), FLUX_X(r, BLOCK_W - 1));
        EACH_COLUMN PUT(SOUTH(c), FLUX_Y(BLOCK_H - 1, c));
        SYNC;
        float3 bars[BLOCK_H][BLOCK_W];
        EACH_ROW EACH_COLUMN
        {
            const float3 west = c > 0 ? FLUX_X(r, max(c - 1, 0)) : itemX > 0 ? GET(WEST(r)) : (float3)(0);
            const float3 north = r > 0 ? FLUX_Y(max(r - 1, 0), c) : itemY > 0 ? GET(NORTH(c)) : (float3)(0);
            bars[r][c] =
                step == 0 && round.isFirst
                    ? pixels[r][c].value
                    : stepValue(&pixels[r][c], (FLUX_X(r, c) - west) + (FLUX_Y(r, c) - north), round);
            if (c == 0 && itemX > 0)
                PUT(WEST(r), bars[r][c]);
            if (r == 0 && itemY > 0)
                PUT(NORTH(c), bars[r][c]);
        }
        SYNC;
        if (step == round.steps - 1 && round.isLast)
            continue;
        EACH_ROW EACH_COLUMN
        {
            // No gradient past the last column and row.
            stepDuals(&pixels[r][c], bars[r][c],
                      c < BLOCK_W - 1 ? bars[r][min(c + 1, BLOCK_W - 1)] : GET(EAST(r)),
                      r < BLOCK_H - 1 ? bars[min(r + 1, BLOCK_H - 1)][c] : GET(SOUTH(c)),
                      (float2)(first.x + c < last.x ? 0.5f : 0.f, first.y + r < last.y ? 0.5f : 0.f), round);
        }
    }

    const int4 own = tileOwnArea(origin, (int2)(TILE), HALO, SIZE(values));
    EACH_ROW EACH_COLUMN
    {
        const int x = first.x + c, y = first.y + r;
        const Pixel p = pixels[r][c];
        if (!isWithin(own, x, y))
            continue;
        AT(nextValues, x, y) = (float4)(p.value, p.q);
        AT(nextFlowDuals, x, y) = (float4)(p.dualX.x, p.dualY.x, p.dualX.y, p.dualY.y);
        AT(nextDepthDuals, x, y) = (float2)(p.dualX.z, p.dualY.z);
    }
}
