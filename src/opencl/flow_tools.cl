// SPDX-License-Identifier: Apache-2.0
// flowToColor, warpByFlow, composeFlow, findOcclusions and downscaleFlow.
// Options: CHANNEL, the type to warp, and SATURATE, which converts a float to it.

// Lengths are not negative, so their bits are in the order of their values.
__kernel void findLongest(IMAGE(const float2, flow), IMAGE(int, longest))
{
    EACH_PIXEL_OF(flow);
    if (isKnown(AT(flow, x, y)))
        atomic_max(&AT(longest, 0, 0), as_int(sqrt(squaredLength(AT(flow, x, y)))));
}

__kernel void paint(IMAGE(const float2, flow), IMAGE(const float, wheel), IMAGE(const float, longest),
                    IMAGE(uchar, picture))
{
    EACH_PIXEL_OF(flow);
    const float2 vector = AT(flow, x, y);
    float3 colour = 0;
    if (isKnown(vector))
    {
        // The wheel has a seam at "right", and both zeros fall on its red side.
        const float position = 27 * (atan2pi(vector.y == 0 ? -0.f : -vector.y, -vector.x) + 1);
        const int index = clamp((int)position, 0, COLS(wheel) - 2);
        const float3 hue = mix(vload3(index, wheelData), vload3(index + 1, wheelData), position - index);
        // The margin keeps rounding from dimming the longest vector.
        const float radius = sqrt(squaredLength(vector)) / fmax(AT(longest, 0, 0), 1e-30f);
        colour = radius <= 1.000001f ? 255 - radius * (255 - hue) : 0.75f * hue;
    }
    vstore3(convert_uchar3_sat(colour), x, ROW(picture, y));
}

// The pixels on either side of `at + vector`, and the second's share. Whole parts are kept apart from
// fractions, which so stay exact far from the origin.
typedef struct
{
    int2 first, second;
    float2 share;
} Taps;

Taps tapsAt(int2 at, float2 vector, int2 size)
{
    const int2 whole = at + convert_int2(floor(vector));
    Taps taps;
    taps.first = clamp(whole, (int2)(0), size - 1);
    taps.second = min(taps.first + 1, size - 1);
    taps.share = select((float2)(0), vector - floor(vector), whole >= 0 && whole < size - 1);
    return taps;
}

// A pixel with no weight is left out, in case it is NaN.
#define BLEND(a, b, share) ((share) == 0 ? (a) : (1 - (share)) * (a) + (share) * (b))
#define SAMPLE(TAP, taps)                                                                                    \
    BLEND(BLEND(TAP(taps.first.x, taps.first.y), TAP(taps.second.x, taps.first.y), taps.share.x),            \
          BLEND(TAP(taps.first.x, taps.second.y), TAP(taps.second.x, taps.second.y), taps.share.x),          \
          taps.share.y)

// The images are seen as one channel.
__kernel void warp(IMAGE(const CHANNEL, image), IMAGE(const float2, flow), int channels,
                   IMAGE(CHANNEL, warped))
{
    EACH_PIXEL_OF(flow);
    const bool exists = isKnown(AT(flow, x, y));
    const Taps taps = tapsAt((int2)(x, y), exists ? AT(flow, x, y) : (float2)(0), SIZE(flow));
#define IMAGE_TAP(i, j) (float)AT(image, (i)*channels + channel, j)
    for (int channel = 0; channel < channels; channel++)
    {
        const float value = exists ? SAMPLE(IMAGE_TAP, taps) : 0;
        AT(warped, x * channels + channel, y) = SATURATE(value);
    }
}

// -1 stands for the border's value.
int borderPixel(int index, int size, int border)
{
    if (index >= 0 && index < size)
        return index;
    if (border == BORDER_CONSTANT || border == BORDER_REPLICATE)
        return border == BORDER_CONSTANT ? -1 : clamp(index, 0, size - 1);
    const int period = border == BORDER_WRAP      ? size
                       : border == BORDER_REFLECT ? 2 * size
                                                  : max(2 * size - 2, 1);
    const int folded = (index % period + period) % period;
    return folded < size ? folded : period - folded - (border == BORDER_REFLECT ? 1 : 0);
}

// Linear, cubic or Lanczos, for 2, 4 or 8 taps.
float weightAt(float distance, int taps)
{
    if (taps == 2)
        return 1 - distance;
    if (taps == 8)
        return distance < 1e-6f ? M_PI_F * M_PI_F / 4
                                : sinpi(distance) * sinpi(distance / 4) / (distance * distance);
    return distance < 1 ? 1 + distance * distance * (1.25f * distance - 2.25f)
                        : -0.75f * (distance - 1) * (2 - distance) * (2 - distance);
}

// The pixels that have a weight along one axis. Returns how many there are.
int footprint(int start, float vector, int size, int taps, int border, int* pixels, float* weights)
{
    int whole = start + (int)floor(vector);
    const float t = vector - floor(vector);
    const int count = t == 0 ? 1 : taps;
    // Halves go to the even pixel, as in cvRound.
    if (taps == 1 && (t > 0.5f || (t == 0.5f && whole % 2 != 0)))
        whole++;
    float total = 0;
    for (int i = 0; i < count; i++)
    {
        const int offset = i - (count - 1) / 2;
        pixels[i] = borderPixel(whole + offset, size, border);
        weights[i] = count == 1 ? 1 : weightAt(fabs(t - offset), taps);
        total += weights[i];
    }
    for (int i = 0; i < count && count > 1; i++)
        weights[i] /= total;
    return count;
}

__kernel void warpFiltered(IMAGE(const CHANNEL, image), IMAGE(const float2, flow), int channels, int taps,
                           int border, float4 borderValue, IMAGE(CHANNEL, warped))
{
    EACH_PIXEL_OF(flow);
    const bool exists = isKnown(AT(flow, x, y));
    const float2 vector = exists ? AT(flow, x, y) : (float2)(0);
    int columns[8], rows[8];
    float across[8], down[8];
    const int width = footprint(x, vector.x, COLS(flow), taps, border, columns, across),
              height = footprint(y, vector.y, ROWS(flow), taps, border, rows, down);
    for (int channel = 0; channel < channels; channel++, borderValue = borderValue.yzwx)
    {
        float sum = 0;
        for (int j = 0; j < height; j++)
        {
            float line = 0;
            for (int i = 0; i < width; i++)
                line += across[i] *
                        (columns[i] < 0 || rows[j] < 0 ? borderValue.x : IMAGE_TAP(columns[i], rows[j]));
            sum += down[j] * line;
        }
        AT(warped, x * channels + channel, y) = SATURATE(exists ? sum : borderValue.x);
    }
}

// An unknown vector may be finite, and must not be mixed into a known one.
float2 knownOrNaN(float2 vector)
{
    return isKnown(vector) ? vector : (float2)(NAN);
}

__kernel void compose(IMAGE(const float2, first), IMAGE(const float2, second), IMAGE(float2, composed))
{
    EACH_PIXEL_OF(first);
    const float2 vector = AT(first, x, y);
    const Taps taps = tapsAt((int2)(x, y), isKnown(vector) ? vector : (float2)(0), SIZE(first));
#define SECOND_TAP(i, j) knownOrNaN(AT(second, i, j))
    AT(composed, x, y) = knownOrNaN(vector) + SAMPLE(SECOND_TAP, taps);
}

__kernel void checkConsistency(IMAGE(const float2, forward), IMAGE(const float2, backward), float2 tolerance,
                               IMAGE(uchar, mask), IMAGE(float, confidence))
{
    EACH_PIXEL_OF(forward);
    const float2 vector = AT(forward, x, y), target = (float2)(x, y) + vector;
    float share = 0;
    if (target.x >= -0.5f && target.y >= -0.5f && target.x <= COLS(forward) - 0.5f &&
        target.y <= ROWS(forward) - 0.5f)
    {
        const Taps taps = tapsAt((int2)(x, y), vector, SIZE(forward));
#define BACKWARD_TAP(i, j) AT(backward, i, j)
        const float2 back = SAMPLE(BACKWARD_TAP, taps);
        const float allowed = tolerance.x + tolerance.y * (squaredLength(vector) + squaredLength(back));
        share = isKnown(back) ? allowed / (allowed + squaredLength(vector + back)) : 0;
    }
    AT(mask, x, y) = share < 0.5f ? 255 : 0;
    if (COLS(confidence) > 0)
        AT(confidence, x, y) = share;
}

__kernel void downscale(IMAGE(const float2, flow), int factor, IMAGE(float2, smaller))
{
    EACH_PIXEL_OF(smaller);
    const int2 start = (int2)(x, y) * factor, end = min(start + factor, SIZE(flow));
    float2 sum = 0;
    int count = 0;
    for (int j = start.y; j < end.y; j++)
    {
        float2 ofRow = 0;
        for (int i = start.x; i < end.x; i++)
        {
            if (isKnown(AT(flow, i, j)))
            {
                ofRow += AT(flow, i, j);
                count++;
            }
        }
        sum += ofRow;
    }
    AT(smaller, x, y) = count > 0 ? sum / (float)count : (float2)(NAN);
}
