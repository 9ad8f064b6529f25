// SPDX-License-Identifier: Apache-2.0
// The pyramid of Lucas-Kanade.

float binomialSum(GREY_IMAGE(level), int x, int y)
{
    const float taps[] = {1, 4, 6, 4, 1};
    float sum = 0;
    UNROLL
    for (int i = 0; i < 25; i++)
        sum = fma(taps[i % 5] * taps[i / 5],
                  GREY_AT(level, mirrored(x + i % 5 - 2, COLS(level)), mirrored(y + i / 5 - 2, ROWS(level))),
                  sum);
    return sum;
}

// As cv::pyrDown. `smaller` has the type of `level`.
__kernel void halveLevel(GREY_IMAGE(level), IMAGE(uchar, smaller))
{
    EACH_PIXEL_OF(smaller);
    if (levelIsFloat)
        ((__global float*)smallerData)[ROW_START(smaller, y) + x] =
            binomialSum(PASS(level), 1, 2 * x, 2 * y) / 256;
    else
        AT(smaller, x, y) = ((int)binomialSum(PASS(level), 0, 2 * x, 2 * y) + 128) >> 8;
}
