// SPDX-License-Identifier: Apache-2.0
// The launcher puts this file in front of every program.

// An image argument: the buffer, and (columns, rows, step, offset) counted in `type`.
#define IMAGE(type, name) __global type *restrict name##Data, int4 name##Shape
#define PASS(name) name##Data, name##Shape
#define COLS(name) name##Shape.x
#define ROWS(name) name##Shape.y
#define SIZE(name) name##Shape.xy
#define ROW(name, row) (name##Data + (name##Shape.w + (row)*name##Shape.z))
#define AT(name, col, row) name##Data[name##Shape.w + (row)*name##Shape.z + (col)]
#define CLAMPED(name, col, row) AT(name, clamp(col, 0, COLS(name) - 1), clamp(row, 0, ROWS(name) - 1))

#define GROUP(width, height) __attribute__((reqd_work_group_size(width, height, 1)))
#define UNROLL _Pragma("unroll")
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define MEDIAN3(a, b, c) fmax(fmin(a, b), fmin(fmax(a, b), c))

// The built-in dot() and length() guard against overflow, which some drivers make slow.
float squaredLength(float2 v)
{
    return v.x * v.x + v.y * v.y;
}

// Mixes whole numbers by `fraction` / 2^bits, rounding down as 16-bit SIMD does.
int mixFixed(int from, int to, int fraction, int bits)
{
    return from + (((to - from) * fraction) >> bits);
}
