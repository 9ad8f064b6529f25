// SPDX-License-Identifier: Apache-2.0
// Densification. Patches add themselves to a ring of rows, and a row is divided out once the last has passed.
#include "dis/patch.hpp"

namespace cv::xflow::dis {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

void densify(const Planes& I0, const Planes& I1, const Planes& patches, const PatchGrid& grid,
             const Planes& flow, Range rows);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY
namespace {

#if CV_SIMD256
using StripFloats = v_float32x8;
inline StripFloats loadStrip(const float* values)
{
    return v256_load(values);
}
inline StripFloats stripOf(float value)
{
    return v256_setall_f32(value);
}
inline StripFloats widen(const short* values)
{
    return v_cvt_f32(v256_load_expand(values));
}
#else
using StripFloats = v_float32x4;
inline StripFloats loadStrip(const float* values)
{
    return v_load(values);
}
inline StripFloats stripOf(float value)
{
    return v_setall_f32(value);
}
inline StripFloats widen(const short* values)
{
    return v_cvt_f32(v_load_expand(values));
}
#endif

class Accumulator
{
public:
    Accumulator(const Planes& first, const Planes& second, const PatchGrid& patchGrid)
        : I0(first.plane<const short>()), I1(second.plane<const short>()), grid(patchGrid),
          ringSize(grid.size <= STRIP ? STRIP : MAX_PATCH), ring(I0.cols + 2 * MAX_PATCH, 3 * ringSize)
    {}

    template <int SIZE>
    void addRowOfPatches(const Planes& patches, int row)
    {
        const float* u = patches.plane(0)[row];
        const float* v = patches.plane(1)[row];
        const float* cost = patches.plane(2)[row];
        const int count = patches.size().width, top = row * grid.stride;
        // Patches that overlap are kept apart in time, or each load would wait for the store before it.
        const int phases = divUp(grid.size, grid.stride);
        for (int phase = 0; phase < phases; phase++)
        {
            for (int i = phase; i < count; i += phases)
            {
                const float weight = GREY_SCALE / (1 + cost[i] * (1.f / (GREY_SCALE * GREY_SCALE)));
                addPatch<SIZE>(i * grid.stride, top, u[i], v[i], weight);
            }
        }
    }

    void divideRow(int y, const Planes& flow) const
    {
        const float* sums = sumsOf(y);
        float* u = flow.plane(0)[y];
        float* v = flow.plane(1)[y];
        const ptrdiff_t step = ring.step();
        for (int x = 0; x < I0.cols; x += LANES)
        {
            const v_float32 inverse = splat(1) / v_max(vx_load(sums + 2 * step + x), splat(FLT_MIN));
            v_store(u + x, vx_load(sums + x) * inverse);
            v_store(v + x, vx_load(sums + step + x) * inverse);
        }
    }

    void clearRow(int y) const { std::memset(sumsOf(y), 0, 3 * ring.step() * sizeof(float)); }

private:
    //! Three rows: weighted u, weighted v, and weight.
    float* sumsOf(int y) const { return ring[3 * (y & (ringSize - 1))]; }

    //! Beyond these limits every pixel of the patch samples the same edge.
    int fixedPosition(int origin, float component, int length) const
    {
        const int offset =
            cvRound(std::min(std::max(component, -MAX_VECTOR), MAX_VECTOR) * (1 << SUBPIXEL_BITS));
        return std::min(std::max((origin << SUBPIXEL_BITS) + offset, -(grid.size << SUBPIXEL_BITS)),
                        length << SUBPIXEL_BITS);
    }

    template <int SIZE>
    void addPatch(int left, int top, float u, float v, float weight)
    {
        using Rows = RowsOf<SIZE>;
        const int size = SIZE == ANY_SIZE ? grid.size : SIZE;
        const int fixedX = fixedPosition(left, u, I1.cols), fixedY = fixedPosition(top, v, I1.rows);
        const ptrdiff_t step = ring.step();
        for (int strip = 0; strip < size; strip += STRIP)
        {
            float weights[STRIP];
            for (int x = 0; x < STRIP; x++)
                weights[x] = strip + x < size ? weight : 0;
            StripSampler<Rows> sampler(I1, fixedX + (strip << SUBPIXEL_BITS), fixedY);
            for (int y = 0; y < size / Rows::ROWS; y++)
            {
                const auto difference = sampler.nextRow() - Rows::load(I0[top + y] + left + strip, I0.stride);
                short errors[STRIP * Rows::ROWS];
                v_store(errors, v_max(v_reinterpret_as_s16(v_abs(difference)), Rows::all(GREY_SCALE)));
                for (int i = 0; i < STRIP * Rows::ROWS; i += sizeof(StripFloats) / sizeof(float))
                {
                    float* sums = sumsOf(top + y + i / STRIP * (SIZE / 2)) + left + strip + i % STRIP;
                    const StripFloats share = loadStrip(weights + i % STRIP) / widen(errors + i);
                    v_store(sums, v_fma(share, stripOf(u), loadStrip(sums)));
                    v_store(sums + step, v_fma(share, stripOf(v), loadStrip(sums + step)));
                    v_store(sums + 2 * step, share + loadStrip(sums + 2 * step));
                }
            }
        }
    }

    const Plane<const short> I0, I1;
    const PatchGrid grid;
    const int ringSize;
    const ScratchRows ring;
};

} // namespace

void densify(const Planes& I0, const Planes& I1, const Planes& patches, const PatchGrid& grid,
             const Planes& flow, Range rows)
{
    Accumulator accumulator(I0, I1, grid);
    const int lastRow = patches.size().height - 1;
    for (int row = std::max(rows.start - grid.size + grid.stride, 0) / grid.stride;
         row <= lastRow && row * grid.stride < rows.end; row++)
    {
        withPatchSize(grid.size, [&](auto size) { accumulator.addRowOfPatches<size>(patches, row); });
        const int top = row * grid.stride;
        for (int y = top; y < top + (row == lastRow ? grid.size : grid.stride); y++)
        {
            if (y >= rows.start && y < rows.end)
                accumulator.divideRow(y, flow);
            accumulator.clearRow(y);
        }
    }
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::dis
