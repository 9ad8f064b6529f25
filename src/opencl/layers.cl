// SPDX-License-Identifier: Apache-2.0
// Copies up to COPIES images, each in a buffer of its own, to or from layers of a stack. Each takes one step
// of the launch's third axis.

// Where an image lies in its buffer, in bytes.
typedef struct
{
    ulong offset;
    uint step;
    int layer;
} Place;

typedef struct
{
    Place at[COPIES];
} Places;

// A kernel cannot take an array of buffers, so each has a name.
#define EIGHT(X, a, b, c, d, e, f, g, h) X(a) X(b) X(c) X(d) X(e) X(f) X(g) X(h)
#define EACH_COPY(X)                                                                                         \
    EIGHT(X, 0, 1, 2, 3, 4, 5, 6, 7)                                                                         \
    EIGHT(X, 8, 9, 10, 11, 12, 13, 14, 15)                                                                   \
    EIGHT(X, 16, 17, 18, 19, 20, 21, 22, 23) EIGHT(X, 24, 25, 26, 27, 28, 29, 30, 31)
#define BUFFER(i) __global uchar *buffer##i,
#define CHOOSE(i)                                                                                            \
    case i:                                                                                                  \
        image = buffer##i, place = places.at[i];                                                             \
        break;

// `work` is the units in a row, the rows, the bytes in a unit, and whether the copy goes to the stack.
__kernel void copyLayers(EACH_COPY(BUFFER) Places places, __global uchar* stack, Place inStack,
                         ulong layerStep, int4 work)
{
    __global uchar* image;
    Place place;
    switch (get_group_id(2))
    {
        EACH_COPY(CHOOSE)
    default:
        return;
    }
    image += place.offset;
    stack += inStack.offset + place.layer * layerStep;
    for (uint i = get_global_id(0); i < (uint)(work.x * work.y); i += get_global_size(0))
    {
        const size_t y = i / work.x, x = i % work.x * work.z;
        __global uchar* own = image + y * place.step + x;
        __global uchar* stacked = stack + y * inStack.step + x;
        __global const uchar* from = work.w ? own : stacked;
        __global uchar* to = work.w ? stacked : own;
        if (work.z == 16)
            *(__global uint4*)to = *(__global const uint4*)from;
        else if (work.z == 8)
            *(__global uint2*)to = *(__global const uint2*)from;
        else
            *to = *from;
    }
}
