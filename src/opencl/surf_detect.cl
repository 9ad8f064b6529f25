// SPDX-License-Identifier: Apache-2.0
// The integral image and the search for blobs. Option: GREY, the type of the image.

#define INLINE static inline __attribute__((always_inline))

// A group sums one row, a run of pixels for each item.
__kernel GROUP(256, 1) void sumRows(IMAGE(const GREY, grey), IMAGE(uint, sums))
{
    __local uint runs[256], sixteens[16];
    const int item = get_local_id(0), y = get_group_id(1), length = (COLS(sums) + 255) / 256;
    const int first = item * length, end = min(first + length, COLS(sums));
#define PIXEL_BEFORE(x) (x > 0 && y > 0 ? convert_uchar_sat_rte(AT(grey, x - 1, y - 1)) : 0)
    uint sum = 0;
    for (int x = first; x < end; x++)
        sum += PIXEL_BEFORE(x);
    runs[item] = sum;
    SYNC;
    uint before = 0;
    for (int i = item & ~15; i < item; i++)
        before += runs[i];
    if (item % 16 == 15)
        sixteens[item / 16] = before + sum;
    SYNC;
    for (int i = 0; i < item / 16; i++)
        before += sixteens[i];
    for (int x = first; x < end; x++)
    {
        before += PIXEL_BEFORE(x);
        AT(sums, x, y) = before;
    }
}

// A group sums eight columns in place, a run of rows for each item.
__kernel GROUP(8, 32) void sumColumns(IMAGE(uint, sums))
{
    __local uint runs[32][8];
    const int x = get_global_id(0), run = get_local_id(1), length = (ROWS(sums) + 31) / 32;
    const int first = run * length, end = x < COLS(sums) ? min(first + length, ROWS(sums)) : 0;
    uint sum = 0;
    for (int y = first; y < end; y++)
        sum += AT(sums, x, y);
    runs[run][get_local_id(0)] = sum;
    SYNC;
    sum = 0;
    for (int i = 0; i < run; i++)
        sum += runs[i][get_local_id(0)];
    // Loads go in batches, as the compiler may not move one past a store.
    for (int y = first; y < end; y += 8)
    {
        uint batch[8];
        UNROLL
        for (int i = 0; i < 8; i++)
            batch[i] = y + i < end ? AT(sums, x, y + i) : 0;
        UNROLL
        for (int i = 0; i < 8; i++)
        {
            sum += batch[i];
            if (y + i < end)
                AT(sums, x, y + i) = sum;
        }
    }
}

__kernel void clearCount(IMAGE(int, blobs))
{
    AT(blobs, 0, 0) = 0;
}

// Where line `ninths` of the 9x9 pattern falls, from the pixel that the filter is centred on.
#define LINE(ninths) ((2 * size * (ninths) + 9) / 18 - size / 2)

bool fits(int2 pixel, int size, int2 sumsSize)
{
    return min(pixel.x, pixel.y) + LINE(0) >= 0 && pixel.x + LINE(9) < sumsSize.x &&
           pixel.y + LINE(9) < sumsSize.y;
}

// Dxx, Dyy and Dxy, as sums.
INLINE int3 boxFilters(IMAGE(const uint, sums), int2 pixel, int size)
{
    __global const uint* centre = &AT(sums, pixel.x, pixel.y);
#define CORNER(i, j) centre[LINE(j) * ROW_STEP(sums) + LINE(i)]
#define BOX(left, top, right, bottom)                                                                        \
    (CORNER(right, bottom) - CORNER(left, bottom) - CORNER(right, top) + CORNER(left, top))
    return as_int3((uint3)(BOX(0, 2, 9, 7) - 3 * BOX(3, 2, 6, 7), BOX(2, 0, 7, 9) - 3 * BOX(2, 3, 7, 6),
                           BOX(1, 1, 4, 4) - BOX(5, 1, 8, 4) - BOX(1, 5, 4, 8) + BOX(5, 5, 8, 8)));
}

INLINE float response(IMAGE(const uint, sums), int2 pixel, int size)
{
    const float perLobe = 1.f / ((LINE(3) - LINE(0)) * (LINE(7) - LINE(2))),
                perCorner = 1.f / ((LINE(4) - LINE(1)) * (LINE(4) - LINE(1)));
    const float3 d =
        convert_float3(boxFilters(PASS(sums), pixel, size)) * (float3)(perLobe, perLobe, perCorner);
    return d.x * d.y - DXY_WEIGHT * d.z * d.z;
}

typedef float Layers[3][DETECT_TILE][DETECT_TILE];
#define NEAR(dx, dy, ds) layers[(layer + (ds)) % 3][row + (dy)][column + (dx)]

INLINE void fillLayer(IMAGE(const uint, sums), int2 origin, int octave, int size,
                      __local float layer[DETECT_TILE][DETECT_TILE])
{
    const int column = get_local_id(0);
    for (int row = get_local_id(1); row < DETECT_TILE; row += 8)
    {
        const int2 pixel = (origin + (int2)(column, row)) << octave;
        layer[row][column] = fits(pixel, size, SIZE(sums)) ? response(PASS(sums), pixel, size) : 0;
    }
}

// Of equal neighbours, the first wins. `first` and `end` count the 27 neighbours, layer by layer.
bool isPeak(__local Layers layers, int layer, int row, int column, int first, int end)
{
    const float value = NEAR(0, 0, 0);
    bool result = true;
    UNROLL
    for (int i = 0; i < 27; i++)
    {
        const float other = NEAR(i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1);
        result &= i < first || i >= end || (i < 13 ? value > other : value >= other);
    }
    return result;
}

// The peak of the quadratic through the neighbours.
float3 peakOffset(__local Layers layers, int layer, int row, int column)
{
    const float3 before = (float3)(NEAR(-1, 0, 0), NEAR(0, -1, 0), NEAR(0, 0, -1)),
                 after = (float3)(NEAR(1, 0, 0), NEAR(0, 1, 0), NEAR(0, 0, 1));
    const float3 pull = (before - after) / 2, curve = after + before - 2 * NEAR(0, 0, 0);
    const float xy = (NEAR(1, 1, 0) - NEAR(-1, 1, 0) - NEAR(1, -1, 0) + NEAR(-1, -1, 0)) / 4;
    const float xs = (NEAR(1, 0, 1) - NEAR(-1, 0, 1) - NEAR(1, 0, -1) + NEAR(-1, 0, -1)) / 4;
    const float ys = (NEAR(0, 1, 1) - NEAR(0, -1, 1) - NEAR(0, 1, -1) + NEAR(0, -1, -1)) / 4;
    const float3 a = (float3)(curve.x, xy, xs), b = (float3)(xy, curve.y, ys), c = (float3)(xs, ys, curve.z);
    return (cross(b, c) * pull.x + cross(c, a) * pull.y + cross(a, b) * pull.z) / dot(a, cross(b, c));
}

INLINE void fillLayerOfAnySize(IMAGE(const uint, sums), int2 origin, int octave, int size,
                               __local float layer[DETECT_TILE][DETECT_TILE])
{
#define FILL(size) fillLayer(PASS(sums), origin, octave, size, layer)
    // With a constant size, the corners on one line share an address. That pays in the first octave.
    const int fixed = IS_GPU ? size : 0;
    if (fixed == 15)
        FILL(15);
    else if (fixed == 21)
        FILL(21);
    else if (fixed == 27)
        FILL(27);
    else
        FILL(size);
}

// No two neighbours are both peaks.
#define MOST_PEAKS (INNER_TILE * INNER_TILE / 4)
#define SIZE_OF(layer) ((9 + 6 * (layer)) << octave)

// A group keeps three layers of 32x32 responses in local memory, and searches all but their rim. The lowest
// and the highest layer have no blobs, so they are computed only beside a peak of the others.
__kernel GROUP(DETECT_TILE, 8) void detect(IMAGE(const uint, sums), int octaves, int layerCount,
                                           float threshold, IMAGE(int, blobs))
{
    __local Layers layers;
    __local uchar2 peaks[MOST_PEAKS];
    __local int peakCounts[MAX_LAYERS + 1];
    // The coarse octaves' few, slow tiles go first, so that the others hide them.
    int octave = octaves - 1, tile = get_group_id(0);
    int2 tiles = (SIZE(sums) >> octave) / INNER_TILE + 1;
    while (tile >= tiles.x * tiles.y)
    {
        tile -= tiles.x * tiles.y;
        tiles = (SIZE(sums) >> --octave) / INNER_TILE + 1;
    }
    const int item = get_local_id(1) * DETECT_TILE + get_local_id(0), step = 1 << octave;
    const int2 origin = (int2)(tile % tiles.x, tile / tiles.x) * INNER_TILE;
    if (item <= MAX_LAYERS)
        peakCounts[item] = 0;
    for (int layer = 0; layer <= layerCount; layer++)
    {
        const int size = SIZE_OF(layer), largest = SIZE_OF(layer + 1);
        const bool isLowest = layer == 1, isHighest = layer == layerCount;
        SYNC;
        if (!isHighest)
            fillLayerOfAnySize(PASS(sums), origin, octave, largest, layers[(layer + 1) % 3]);
        SYNC;
        for (int row = get_local_id(1) + 1, column = get_local_id(0); layer >= 1 && row < DETECT_TILE - 1;
             row += 8)
        {
            const int2 pixel = (origin + (int2)(column, row)) << octave;
            if (column > 0 && column < DETECT_TILE - 1 && NEAR(0, 0, 0) > threshold &&
                isPeak(layers, layer, row, column, isLowest ? 9 : 0, isHighest ? 18 : 27) &&
                fits(pixel - step, largest, SIZE(sums)) && fits(pixel + step, largest, SIZE(sums)))
                peaks[atomic_inc(&peakCounts[layer])] = (uchar2)(column, row);
        }
        SYNC;
        const int count = peakCounts[layer], missing = 9 * ((int)isLowest + (int)isHighest);
        for (int i = item; i < count * missing; i += DETECT_TILE * 8)
        {
            const int near = i % missing, outer = isLowest && near < 9 ? 0 : layer + 1;
            const int2 at = convert_int2(peaks[i / missing]) + (int2)(near % 3, near / 3 % 3) - 1;
            // Two peaks may share a neighbour, and then store the same value.
            layers[outer % 3][at.y][at.x] = response(PASS(sums), (origin + at) << octave, SIZE_OF(outer));
        }
        SYNC;
        for (int i = item; i < count; i += DETECT_TILE * 8)
        {
            const int column = peaks[i].x, row = peaks[i].y;
            const int2 pixel = (origin + (int2)(column, row)) << octave;
            const float3 offset = peakOffset(layers, layer, row, column);
            if (!(isPeak(layers, layer, row, column, 0, 27) && fabs(offset.x) <= 1 && fabs(offset.y) <= 1 &&
                  fabs(offset.z) <= 1))
                continue;
            const int index = 1 + atomic_inc(&AT(blobs, 0, 0));
            if (index >= ROWS(blobs))
                continue;
            // An even filter is centred between pixels.
            const float2 position =
                convert_float2(pixel) + (offset.xy * (float)step - (octave > 0 ? 0.5f : 0.f));
            const int3 d = boxFilters(PASS(sums), pixel, size);
            const Blob blob = {position.x,    position.y, size + 6 * offset.z * step,
                               NEAR(0, 0, 0), octave,     d.x + d.y > 0 ? 1 : -1};
            *(__global Blob*)ROW(blobs, index) = blob;
        }
    }
}
