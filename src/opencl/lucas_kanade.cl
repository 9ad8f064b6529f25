// SPDX-License-Identifier: Apache-2.0
// Lucas-Kanade, with a work-group for each point. Options: RUN, as runLengthFor() gives it.
// Only products that OpenCV does not round are fused.
#pragma OPENCL FP_CONTRACT OFF

// A work-item takes a run of RUN pixels down one column of the window, in the fixed point of
// tracking/params.hpp. A large window is cut into chunks, each with as many runs as there are work-items.
#define EACH_OF_RUN                                                                                          \
    UNROLL                                                                                                   \
    for (int r = 0; r < RUN; r++)
#define EACH_CHUNK                                                                                           \
    for (int top = 0; top < window.y; top += chunk.y)                                                        \
        for (int left = 0; left < window.x; left += chunk.x)

// How many pixels of a run are in the window, if it starts at `place` in the chunk at `corner`.
int lengthInside(int2 place, int2 corner, int2 chunk, int2 window)
{
    return place.y < chunk.y && corner.x + place.x < window.x ? window.y - corner.y - place.y : 0;
}

// Goes down an image's rows, and turns round at its edges. `at` is a row's start, and `step` leads to the
// next.
typedef struct
{
    int at, step, top, bottom;
} Walk;

Walk walkFrom(IMAGE(const uchar, image), int y)
{
    const int row = mirrored(y, ROWS(image));
    const Walk walk = {ROW_START(image, row), (mirrored(y + 1, ROWS(image)) - row) * ROW_STEP(image),
                       ROW_START(image, 0), ROW_START(image, ROWS(image) - 1)};
    return walk;
}

int nextRow(Walk* walk)
{
    const int row = walk->at;
    walk->at += walk->step;
    walk->step = ((walk->at == walk->top) | (walk->at == walk->bottom)) ? -walk->step : walk->step;
    return row;
}

int levelAt(__global const uchar* pixels, int isFloat, int index)
{
    return isFloat ? convert_int_rte(clamp(((__global const float*)pixels)[index], 0.f, 255.f) *
                                     (1 << LEVEL_BITS))
                   : pixels[index] << LEVEL_BITS;
}

int2 twoLevels(__global const uchar* pixels, int isFloat, int2 indices)
{
    return (int2)(levelAt(pixels, isFloat, indices.x), levelAt(pixels, isFloat, indices.y));
}

int4 fourLevels(__global const uchar* pixels, int isFloat, int4 indices)
{
    return (int4)(twoLevels(pixels, isFloat, indices.lo), twoLevels(pixels, isFloat, indices.hi));
}

// The bilinear shares of a pixel and of those to its right, below it, and both.
int4 sharesAt(float2 position)
{
    const float2 far = position - floor(position), near = 1 - far;
    const int3 three =
        convert_int3_rte((float3)(near.x * near.y, far.x * near.y, near.x * far.y) * (1 << SHARE_BITS));
    return (int4)(three, (1 << SHARE_BITS) - three.x - three.y - three.z);
}

// Rounds to units of 1 / 2^bits of a grey level.
int interpolate(int2 above, int2 below, int4 shares, int bits)
{
    const int shift = SHARE_BITS + LEVEL_BITS - bits;
    return ((1 << (shift - 1)) + above.x * shares.s0 + above.y * shares.s1 + below.x * shares.s2 +
            below.y * shares.s3) >>
           shift;
}

// Scharr's gradients, x and then y, of the middle two of four columns. Where `counts` is 0 they are too.
int4 gradientsOf(int4 above, int4 own, int4 below, int2 counts)
{
    const int4 smooth = 3 * (above + below) + 10 * own, slope = below - above;
    return (int4)(smooth.zw - smooth.xy, 3 * (slope.xy + slope.zw) + 10 * slope.yz) & counts.xyxy;
}

// Keeps the first frame's values and gradients along a run, and returns the sums of the gradients' products.
float3 keepRun(GREY_IMAGE(image), int2 pixel, int length, int4 shares, int3* kept)
{
    const int cols = COLS(image);
    const int4 columns = (int4)(mirrored(pixel.x - 1, cols), mirrored(pixel.x, cols),
                                mirrored(pixel.x + 1, cols), mirrored(pixel.x + 2, cols));
    // Gradients are 0 outside the image.
    const int2 columnsCount = columns.yz == (int2)(pixel.x, pixel.x + 1);
#define COUNTS_AT(y) ((uint)(y) < (uint)ROWS(image) ? columnsCount : (int2)(0))
    Walk walk = walkFrom(PASS(image), pixel.y - 1);
    const int4 first = fourLevels(imageData, imageIsFloat, columns + nextRow(&walk));
    int4 own = fourLevels(imageData, imageIsFloat, columns + nextRow(&walk));
    int4 below = fourLevels(imageData, imageIsFloat, columns + nextRow(&walk));
    int4 upper = gradientsOf(first, own, below, COUNTS_AT(pixel.y));
    int3 sums = 0;
    EACH_OF_RUN
    {
        const int4 further = fourLevels(imageData, imageIsFloat, columns + nextRow(&walk));
        const int4 lower = gradientsOf(own, below, further, COUNTS_AT(pixel.y + r + 1));
        const int2 gradient =
            (int2)(interpolate(upper.xy, lower.xy, shares, 0), interpolate(upper.zw, lower.zw, shares, 0));
        kept[r] =
            (int3)(interpolate(own.yz, below.yz, shares, VALUE_BITS), r < length ? gradient : (int2)(0));
        sums += kept[r].yyz * kept[r].yzz;
        own = below;
        below = further;
        upper = lower;
    }
    return convert_float3(sums);
}

// Reads the second frame's pixels along a run, each with its right neighbour, and the pair below those.
void readRun(GREY_IMAGE(image), int2 pixel, int2* pairs)
{
    const int2 columns = (int2)(mirrored(pixel.x, COLS(image)), mirrored(pixel.x + 1, COLS(image)));
    Walk walk = walkFrom(PASS(image), pixel.y);
    UNROLL
    for (int r = 0; r <= RUN; r++)
        pairs[r] = twoLevels(imageData, imageIsFloat, columns + nextRow(&walk));
}

// The sums along a run of the frames' difference times each gradient or, if `isError`, of its absolute value.
float2 compareRun(const int3* kept, const int2* pairs, int length, int4 shares, bool isError)
{
    int differences[RUN];
    int2 sums = 0;
    EACH_OF_RUN differences[r] = interpolate(pairs[r], pairs[r + 1], shares, VALUE_BITS) - kept[r].x;
    if (isError)
    {
        EACH_OF_RUN sums.x += r < length ? (int)abs(differences[r]) : 0;
    }
    else
    {
        EACH_OF_RUN sums += differences[r] * kept[r].yz;
    }
    return convert_float2(sums);
}

// Gives every work-item the group's sum, which is taken in a fixed order.
float2 sumOverGroup(__local float4* shared, float2 own)
{
    __local float2* pairs = (__local float2*)shared;
    const int item = get_local_id(0);
    pairs[item] = own;
    SYNC;
    if (item < 4)
    {
        float4 part = shared[item];
        UNROLL
        for (int i = 4; i < WINDOW_ITEMS / 2; i += 4)
            part += shared[item + i];
        pairs[WINDOW_ITEMS + item] = part.lo + part.hi;
    }
    SYNC;
    const float4 sums = shared[WINDOW_ITEMS / 2] + shared[WINDOW_ITEMS / 2 + 1];
    return sums.lo + sums.hi;
}

bool touchesImage(float2 corner, int2 window, int2 size)
{
    return (corner.x >= -window.x) & (corner.y >= -window.y) & (corner.x < size.x) & (corner.y < size.y);
}

// All work-items hold the same sums, so they take the same branches.
Track followOnLevel(GREY_IMAGE(first), GREY_IMAGE(second), int level, Search search, Track track,
                    __local float4* shared)
{
    const int item = get_local_id(0), area = search.width * search.height,
              chunkWidth = min(search.width, WINDOW_ITEMS);
    const int2 window = (int2)(search.width, search.height), size = SIZE(first);
    const int2 chunk = (int2)(chunkWidth, WINDOW_ITEMS / chunkWidth * RUN),
               place = (int2)(item % chunkWidth, item / chunkWidth * RUN);
    const bool isOneChunk = all(window <= chunk);
    const float scale = 1 << level;
    const float2 centre = 0.5f * convert_float2(window - 1),
                 start = (float2)(track.fromX, track.fromY) / scale - centre;
    const bool startsInside = touchesImage(start, window, size);
    const int2 origin = place + (startsInside ? convert_int2_rtn(start) : (int2)(0));
    const int4 originShares = startsInside ? sharesAt(start) : (int4)(0);

    int3 kept[RUN];
    float3 products = 0;
    EACH_CHUNK
    {
        const int2 pixel = origin + (int2)(left, top);
        const int length = lengthInside(place, (int2)(left, top), chunk, window);
        // With a constant flag, the loads of 8-bit images need no branch.
        products += firstIsFloat ? keepRun(PASS(first), 1, pixel, length, originShares, kept)
                                 : keepRun(PASS(first), 0, pixel, length, originShares, kept);
    }
    const float2 diagonal = TENSOR_SCALE * sumOverGroup(shared, products.xz);
    const float xx = diagonal.x, yy = diagonal.y, xy = TENSOR_SCALE * sumOverGroup(shared, products.yy).x;
    const float determinant = xx * yy - xy * xy, gain = TENSOR_SCALE / determinant;
    const float eigenvalue = (xx + yy - sqrt((xx - yy) * (xx - yy) + 4 * xy * xy)) / (2.f * area);
    if (level == 0 && search.errorKind == MIN_EIGENVALUE)
        track.error = eigenvalue;
    bool isFound = eigenvalue >= search.minEigenvalue && determinant >= FLT_EPSILON;

    // After the last step, one more turn measures the difference, if that is wanted.
    const int lastTurn = level == 0 && search.errorKind == MEAN_DIFFERENCE ? 0 : 1;
    float2 to = (float2)(track.toX, track.toY) / scale, corner = to - centre, lastStep = INFINITY;
    // Most steps stay between the same pixels, which are then not read again.
    int2 pairs[RUN + 1], held = INT_MIN;
    for (int stepsLeft = search.maxSteps; isFound && stepsLeft >= lastTurn; stepsLeft--)
    {
        isFound = touchesImage(corner, window, size);
        const int2 pixel = place + convert_int2_rtn(isFound ? corner : (float2)(0));
        const int4 shares = sharesAt(isFound ? corner : (float2)(0));
        float2 sum = 0;
        if (isOneChunk)
        {
            if ((pixel.x != held.x) | (pixel.y != held.y))
                secondIsFloat ? readRun(PASS(second), 1, pixel, pairs)
                              : readRun(PASS(second), 0, pixel, pairs);
            held = pixel;
            sum = compareRun(kept, pairs, lengthInside(place, 0, chunk, window), shares, stepsLeft == 0);
        }
        else
        {
            EACH_CHUNK
            {
                const int length = lengthInside(place, (int2)(left, top), chunk, window);
                keepRun(PASS_GREY(first), origin + (int2)(left, top), length, originShares, kept);
                readRun(PASS_GREY(second), pixel + (int2)(left, top), pairs);
                sum += compareRun(kept, pairs, length, shares, stepsLeft == 0);
            }
        }
        sum = sumOverGroup(shared, sum);
        if (isFound & (stepsLeft == 0))
            track.error = sum.x / ((1 << VALUE_BITS) * area);
        else if (isFound)
        {
            const float2 step = (float2)(xy * sum.y - yy * sum.x, xy * sum.x - xx * sum.y) * gain;
            const bool isShort = squaredLength(step) <= search.lastStepSquared;
            const bool swings =
                (!isShort) & (fabs(step.x + lastStep.x) < SWING) & (fabs(step.y + lastStep.y) < SWING);
            corner += step;
            lastStep = step;
            to = corner + centre - (swings ? 0.5f : 0) * step;
            stepsLeft = (isShort | swings) ? 1 : stepsLeft;
            corner = stepsLeft == 1 ? to - centre : corner;
        }
    }
    track.toX = to.x * scale;
    track.toY = to.y * scale;
    track.isFound = isFound;
    return track;
}

#define FOUR_LEVELS(name)                                                                                    \
    IMAGE(const uchar, name##0), IMAGE(const uchar, name##1), IMAGE(const uchar, name##2),                   \
        IMAGE(const uchar, name##3), int name##IsFloat
#define PICK(name, part)                                                                                     \
    (down == 0 ? name##0##part : down == 1 ? name##1##part : down == 2 ? name##2##part : name##3##part)

// Image 0 of each frame is level `top`, and the others are the next finer ones.
__kernel GROUP(WINDOW_ITEMS, 1) void followTracks(FOUR_LEVELS(first), FOUR_LEVELS(second), int top,
                                                  Search search, IMAGE(const uchar, mask), IMAGE(int, tracks))
{
    __local float4 shared[WINDOW_ITEMS / 2 + 2];
    __global Track* stored = (__global Track*)ROW(tracks, (int)get_group_id(0));
    Track track = *stored;
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (int down = 0; down <= min(top, 3); down++)
        track = followOnLevel(PICK(first, Data), PICK(first, Shape), firstIsFloat, PICK(second, Data),
                              PICK(second, Shape), secondIsFloat, top - down, search, track, shared);
    if (get_local_id(0) > 0)
        return;
    const float2 to = rint((float2)(track.toX, track.toY));
    if (COLS(mask) > 0 && !(touchesImage(to, 0, SIZE(mask)) && AT(mask, (int)to.x, (int)to.y) != 0))
        track.isFound = 0;
    *stored = track;
}
