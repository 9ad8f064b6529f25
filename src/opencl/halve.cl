// SPDX-License-Identifier: Apache-2.0
// The pyramid of Lucas-Kanade, three levels in a launch. Each is cv::pyrDown of the one before.
// Options: LEAST_SIDE, the side of a work-group's square on the smallest level, and GROUP_ITEMS.

// The squares that lead to that one. A pixel is made from those within two of its own place.
#define MIDDLE_SIDE (2 * LEAST_SIDE + 3)
#define LARGE_SIDE (2 * MIDDLE_SIDE + 3)

#define EACH_TAP                                                                                             \
    UNROLL                                                                                                   \
    for (int tap = 0; tap < 25; tap++)

int weightOf(int tap)
{
    const int taps[] = {1, 4, 6, 4, 1};
    return taps[tap % 5] * taps[tap / 5];
}

// Where a tap for `pixel` lies in the level before, which has `size`. It is so near that one fold will do.
int2 placeOf(int tap, int2 pixel, int2 size)
{
    const int2 place = convert_int2(abs(2 * pixel + (int2)(tap % 5, tap / 5) - 2));
    return max(min(place, 2 * size - 2 - place), 0);
}

// Bytes are summed as integers, because a GPU is slow to convert each.
float sumOfImage(GREY_IMAGE(level), int2 pixel)
{
    float ofFloats = 0;
    int ofBytes = 0;
    EACH_TAP
    {
        const int2 place = placeOf(tap, pixel, SIZE(level));
        if (levelIsFloat)
            ofFloats = fma((float)weightOf(tap), GREY_AT(level, place.x, place.y), ofFloats);
        else
            ofBytes += weightOf(tap) * AT(level, place.x, place.y);
    }
    return levelIsFloat ? ofFloats : ofBytes;
}

float sumOfSquare(__local const float* square, int side, int2 corner, int2 size, int2 pixel)
{
    float sum = 0;
    EACH_TAP
    {
        const int2 place = placeOf(tap, pixel, size) - corner;
        sum = fma((float)weightOf(tap), square[place.y * side + place.x], sum);
    }
    return sum;
}

bool isInside(int2 pixel, int2 size)
{
    return (pixel.x >= 0) & (pixel.y >= 0) & (pixel.x < size.x) & (pixel.y < size.y);
}

// Returns the pixel's value, and writes it if it is in the group's own square of `side` pixels.
float finishPixel(IMAGE(uchar, level), int isFloat, int side, int2 pixel, float sum)
{
    const int2 corner = side * (int2)(get_group_id(0), get_group_id(1));
    const float value = isFloat ? sum / 256 : ((int)sum + 128) >> 8;
    if (!isInside(pixel - corner, (int2)(side)) || COLS(level) == 0)
        return value;
    if (isFloat)
        ((__global float*)levelData)[ROW_START(level, pixel.y) + pixel.x] = value;
    else
        AT(level, pixel.x, pixel.y) = value;
    return value;
}

// The results have the type of `level`. Those that are empty are not written.
__kernel GROUP(GROUP_ITEMS, 1) void halveThrice(GREY_IMAGE(level), IMAGE(uchar, large), IMAGE(uchar, middle),
                                                IMAGE(uchar, least))
{
    __local float largeSquare[LARGE_SIDE * LARGE_SIDE], middleSquare[MIDDLE_SIDE * MIDDLE_SIDE];
    const int2 largeSize = SIZE(large), middleSize = (largeSize + 1) / 2, leastSize = (middleSize + 1) / 2;
    const int2 leastCorner = LEAST_SIDE * (int2)(get_group_id(0), get_group_id(1)),
               middleCorner = 2 * leastCorner - 2, largeCorner = 2 * middleCorner - 2;
    const int item = get_local_id(0);
    for (int i = item; i < LARGE_SIDE * LARGE_SIDE; i += GROUP_ITEMS)
    {
        const int2 pixel = largeCorner + (int2)(i % LARGE_SIDE, i / LARGE_SIDE);
        // With a constant flag, the loads need no branch.
        if (isInside(pixel, largeSize))
            largeSquare[i] = finishPixel(PASS(large), levelIsFloat, 4 * LEAST_SIDE, pixel,
                                         levelIsFloat ? sumOfImage(PASS(level), 1, pixel)
                                                      : sumOfImage(PASS(level), 0, pixel));
    }
    SYNC;
    for (int i = item; i < MIDDLE_SIDE * MIDDLE_SIDE; i += GROUP_ITEMS)
    {
        const int2 pixel = middleCorner + (int2)(i % MIDDLE_SIDE, i / MIDDLE_SIDE);
        if (isInside(pixel, middleSize))
            middleSquare[i] =
                finishPixel(PASS(middle), levelIsFloat, 2 * LEAST_SIDE, pixel,
                            sumOfSquare(largeSquare, LARGE_SIDE, largeCorner, largeSize, pixel));
    }
    SYNC;
    const int2 pixel = leastCorner + (int2)(item % LEAST_SIDE, item / LEAST_SIDE);
    if (item < LEAST_SIDE * LEAST_SIDE && isInside(pixel, leastSize))
        finishPixel(PASS(least), levelIsFloat, LEAST_SIDE, pixel,
                    sumOfSquare(middleSquare, MIDDLE_SIDE, middleCorner, middleSize, pixel));
}
