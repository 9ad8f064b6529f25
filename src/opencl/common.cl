// SPDX-License-Identifier: Apache-2.0
// The launcher puts this file in front of every program.

// Never launched. The launcher compares what the driver allows this kernel with what it allows the others.
__kernel void doNothing() {}

// A GPU starts a kernel sooner if its arguments are few and small. On a CPU, PoCL 3.1 compiles the DIS search
// wrongly with this struct.
#if IS_GPU
typedef struct
{
    int s0, s1, s2, s3, s4;
} Shape;
#else
typedef int8 Shape;
#endif

// An image argument: the buffer, and (columns, rows, step, offset, distance between layers) counted in
// `type`. A batch has a layer for each pair, and the launch's third axis says which one this work-item sees.
#define IMAGE(type, name) __global type *restrict name##Data, Shape name##Shape
#define PASS(name) name##Data, name##Shape
#define LAYER ((int)get_group_id(2))
#define COLS(name) name##Shape.s0
#define ROWS(name) name##Shape.s1
#define SIZE(name) ((int2)(COLS(name), ROWS(name)))
#define ROW_STEP(name) name##Shape.s2
#define ROW_START(name, row) (name##Shape.s3 + LAYER * name##Shape.s4 + (row)*ROW_STEP(name))
#define ROW(name, row) (name##Data + ROW_START(name, row))
#define AT(name, col, row) name##Data[ROW_START(name, row) + (col)]
#define CLAMPED(name, col, row) AT(name, clamp(col, 0, COLS(name) - 1), clamp(row, 0, ROWS(name) - 1))

// A grey image of bytes or of floats. One build takes both, so the host passes isFloat() after the image.
#define GREY_IMAGE(name) IMAGE(const uchar, name), int name##IsFloat
#define PASS_GREY(name) PASS(name), name##IsFloat
#define GREY_AT(name, col, row)                                                                              \
    (name##IsFloat ? ((__global const float*)name##Data)[ROW_START(name, row) + (col)] : AT(name, col, row))

// Declares x and y for a kernel with a work-item for each pixel of an image, and ends the spare ones.
#define EACH_PIXEL_OF(name)                                                                                  \
    const int x = get_global_id(0), y = get_global_id(1);                                                    \
    if (x >= COLS(name) || y >= ROWS(name))                                                                  \
    return

#define GROUP(width, height) __attribute__((reqd_work_group_size(width, height, 1)))
// Only a GPU gains by forced unrolling. PoCL is slow to compile it, and Intel's CPU runtime gets it wrong.
#if IS_GPU
#define UNROLL _Pragma("unroll")
#define UNROLL_BY_4 _Pragma("unroll 4")
// For a long body, whose copies would only slow the first call.
#define ROLLED _Pragma("unroll 1")
#else
#define UNROLL
#define UNROLL_BY_4
#define ROLLED
#endif
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define MEDIAN3(a, b, c) fmax(fmin(a, b), fmin(fmax(a, b), c))

// NVIDIA's native_ functions rescale tiny and huge operands, which triples their cost.
#ifdef __NV_CL_C_VERSION
#define FAST_FUNCTION(name, instruction, native, exact)                                                      \
    float name(float x)                                                                                      \
    {                                                                                                        \
        asm(instruction ".approx.ftz.f32 %0, %0;" : "+f"(x));                                                \
        return x;                                                                                            \
    }
#else
// On a CPU the native_ functions may be far less exact, and are no faster.
#define FAST_FUNCTION(name, instruction, native, exact)                                                      \
    float name(float x)                                                                                      \
    {                                                                                                        \
        return IS_GPU ? native(x) : (exact);                                                                 \
    }
#endif
FAST_FUNCTION(fastRecip, "rcp", native_recip, 1 / x)
FAST_FUNCTION(fastSqrt, "sqrt", native_sqrt, sqrt(x))
FAST_FUNCTION(fastRsqrt, "rsqrt", native_rsqrt, 1 / sqrt(x))

// The pixel that stands in for one outside the image, as with BORDER_REFLECT_101. It has no branch, so that a
// GPU can start many loads at once.
int mirrored(int index, int length)
{
    const int period = max(2 * length - 2, 1), distance = abs(index);
    const int folded = distance - period * (int)((distance + 0.5f) * fastRecip(period));
    return min(folded, period - folded);
}

// The built-in dot() and length() guard against overflow, which some drivers make slow.
float squaredLength(float2 v)
{
    return v.x * v.x + v.y * v.y;
}

// As in tools/flow_field.hpp.
bool isKnown(float2 vector)
{
    return fabs(vector.x) <= 1e9f && fabs(vector.y) <= 1e9f;
}

// These round exactly as their namesakes in cpu/simd.hpp do.
#define LERP(from, to, share) fma((to) - (from), share, from)
float fusedSquaredLength(float2 v)
{
    return fma(v.x, v.x, v.y * v.y);
}

// Reads a 16-bit image bilinearly, at a position inside it.
float sampleShorts(IMAGE(const short, image), float2 position)
{
    const int2 p = convert_int2(position), q = min(p + 1, SIZE(image) - 1);
    const float2 share = position - convert_float2(p);
    const float2 left = (float2)(AT(image, p.x, p.y), AT(image, p.x, q.y)),
                 right = (float2)(AT(image, q.x, p.y), AT(image, q.x, q.y));
    const float2 lines = LERP(left, right, (float2)(share.x));
    return LERP(lines.x, lines.y, share.y);
}

// Two signed 16-bit random numbers for a point of a grid.
int2 randomShorts(int2 index, int draw)
{
    uint bits = index.x * 0x9E3779B1u + index.y * 0x85EBCA77u + draw * 0xC2B2AE3Du;
    bits = (bits ^ (bits >> 15)) * 0x2C1B3C6Du;
    bits ^= bits >> 13;
    return as_int2((uint2)(bits << 16, bits)) >> 16;
}

// A DIS motion model's vector in the pixels of a level, at an offset in cells from the centre of its own.
float2 modelVector(float8 model, float2 offset, int level)
{
    return fma(model.s23, offset.xx, fma(model.s45, offset.yy, model.s01)) * ldexp(1.f, -level);
}

// Mixes whole numbers by `fraction` / 2^bits, rounding down as 16-bit SIMD does.
int mixFixed(int from, int to, int fraction, int bits)
{
    return from + (((to - from) * fraction) >> bits);
}

// A tally is a sum of whole numbers, which no tiling and no order of adding can alter. Their low and high 16
// bits are summed apart. warping/params.hpp has the host's half.
#define TALLY_LIMIT 0x1p31f
#define TALLY_HIGH_LIMIT 0x8000u
bool reachesLimit(uint2 tally)
{
    return tally.y + (tally.x >> 16) >= TALLY_HIGH_LIMIT;
}

// For Grid::haloTiles(): where this group's tile starts.
int2 tileOrigin(int2 tile, int halo)
{
    return (int2)(get_group_id(0), get_group_id(1)) * (tile - 2 * halo);
}

// The part of a tile that its group is to write.
int4 tileOwnArea(int2 origin, int2 tile, int halo, int2 size)
{
    const int2 end = origin + tile;
    return (int4)(select(origin + halo, (int2)(0), origin == 0), select(end - halo, size, end >= size));
}

bool isWithin(int4 area, int x, int y)
{
    return x >= area.x && y >= area.y && x < area.z && y < area.w;
}

// For a square TILE whose work-items each keep a block of BLOCK_W x BLOCK_H pixels.
#define ITEMS_X (TILE / BLOCK_W)
#define ITEMS_Y (TILE / BLOCK_H)
#define ITEMS (ITEMS_X * ITEMS_Y)
#define EACH_ROW                                                                                             \
    UNROLL                                                                                                   \
    for (int r = 0; r < BLOCK_H; r++)
#define EACH_COLUMN                                                                                          \
    UNROLL                                                                                                   \
    for (int c = 0; c < BLOCK_W; c++)

// Where in local memory work-item `item` trades the edges of its block with its neighbours. Two neighbours
// share one place for both directions, which is safe as an item writes only where it was the last to read.
#define EAST(r) ((r)*ITEMS + item)
#define WEST(r) (EAST(r) - 1)
#define SOUTH(c) ((BLOCK_H + (c)) * ITEMS + item)
#define NORTH(c) (SOUTH(c) - ITEMS_X)
