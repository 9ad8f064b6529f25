// SPDX-License-Identifier: Apache-2.0
// The DIS pyramids: seven plain levels in one launch, or an antialiased one. Option: SOURCE_DEPTH, an OpenCV
// depth.

#if SOURCE_DEPTH == 0
#define SOURCE uchar
#define QUANTISE(value) ((value)*GREY_SCALE)
#elif SOURCE_DEPTH == 3
#define SOURCE short
#define QUANTISE(value) (value)
#else
#define SOURCE float
#define QUANTISE(value) convert_int_rte(clamp(value, 0.f, 255.f) * GREY_SCALE)
#endif

// The side of a group's tile, two levels below the source.
#define TILE (PYRAMID_TILE / 4)

int2 halved(int2 size)
{
    return (size + 1) / 2;
}

// Levels are counted from the source. `out` is level `first`; those up to `last` lie below it.
__kernel GROUP(TILE, 8) void buildPyramid(IMAGE(const SOURCE, source), IMAGE(short, out), int first, int last)
{
    __local short tiles[2][TILE][TILE];
    const int2 group = (int2)(get_group_id(0), get_group_id(1));
    const int itemX = get_local_id(0), itemY = get_local_id(1);
    const int2 size1 = halved(SIZE(source));
    int2 size = halved(size1);
    const int top1 = first < 1 ? ROWS(source) : 0;
    int top = first < 2 ? top1 + size1.y : 0;

    ROLLED
    for (int row = 0; row < TILE; row += 8)
    {
        // Clamping at each level repeats the edge where a size is odd.
        const int2 wanted = group * TILE + (int2)(itemX, itemY + row), at = min(wanted, size - 1);
        const bool isOwner = all(wanted == at);
        int sum = 2;
        UNROLL
        for (int quarter = 0; quarter < 4; quarter++)
        {
            const int2 at1 = min(2 * at + (int2)(quarter % 2, quarter / 2), size1 - 1);
            int sum1 = 2;
            UNROLL
            for (int corner = 0; corner < 4; corner++)
            {
                const int2 at0 = min(2 * at1 + (int2)(corner % 2, corner / 2), SIZE(source) - 1);
                const int value = QUANTISE(AT(source, at0.x, at0.y));
                if (first == 0 && isOwner)
                    AT(out, at0.x, at0.y) = value;
                sum1 += value;
            }
            if (first <= 1 && last >= 1 && isOwner)
                AT(out, at1.x, top1 + at1.y) = sum1 >> 2;
            sum += sum1 >> 2;
        }
        if (last >= 2 && isOwner)
            AT(out, at.x, top + at.y) = sum >> 2;
        tiles[0][itemY + row][itemX] = sum >> 2;
    }

    for (int level = 3; level <= last; level++)
    {
        SYNC;
        const int side = TILE >> (level - 2), item = itemY * TILE + itemX;
        const int2 inTile = (int2)(item % side, item / side), at = group * side + inTile;
        const int2 far = min(2 * inTile + 1, size - 1 - group * 2 * side), near = 2 * inTile;
        top += size.y;
        size = halved(size);
        if (item < side * side && at.x < size.x && at.y < size.y)
        {
            __local short(*finer)[TILE] = tiles[(level + 1) % 2];
            const int value = (finer[near.y][near.x] + finer[near.y][far.x] + finer[far.y][near.x] +
                               finer[far.y][far.x] + 2) >>
                              2;
            tiles[level % 2][inTile.y][inTile.x] = value;
            AT(out, at.x, top + at.y) = value;
        }
    }
}

// The option STEP is 2 to halve the source, or 1 only to smooth it.
#define TAPS (3 * STEP)

__kernel void antialias(IMAGE(const SOURCE, source), Taps taps, IMAGE(short, level))
{
    EACH_PIXEL_OF(level);
    int sum = 0, total = 0;
    UNROLL
    for (int row = 0; row < TAPS; row++)
    {
        int line = 0;
        UNROLL
        for (int i = 0; i < TAPS; i++)
            line += taps.at[i] * QUANTISE(CLAMPED(source, STEP * (x - 1) + i, STEP * (y - 1) + row));
        sum += taps.at[row] * line;
        total += taps.at[row];
    }
    AT(level, x, y) = (sum + total * total / 2) / (total * total);
}
