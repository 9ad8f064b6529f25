// SPDX-License-Identifier: Apache-2.0
// The integral image, and the search for blobs, which keeps only three rows of each layer of responses. The
// lowest and the highest layer have no blobs, so they are computed only beside a peak of the others.
#include "cpu/simd.hpp"
#include "surf/params.hpp"

#include <cstring>
#include <functional>

namespace cv::xflow::surf {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

//! Fills the rows below `rows` of `integral`, given `above`, the row at their top.
void integrate(const Mat& bytes, const int* above, const Planes& integral, Range rows);
//! Searches `rows` of an octave's samples.
void detect(const Planes& integral, const Detection& detection, int octave, Range rows,
            const std::function<void(const Blob&)>& found);

#if !defined(CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY) && defined(OPENCV_ENABLE_NONFREE)
namespace {

class OctaveSearch
{
public:
    OctaveSearch(const Planes& integral, const Detection& settings, int octaveIndex)
        : sums(integral.plane<const int>()), detection(settings), octave(octaveIndex),
          size(sums.cols - 1, sums.rows - 1), lines(sums.cols + 3 * LANES, 4),
          responses((size.width >> octave) + 2 * LANES, 3 * (detection.layers + 2))
    {
        for (int layer = 0; layer < detection.layers + 2; layer++)
        {
            for (int i = 0; i < 10; i++)
                filterLines[layer][i] = Filter(octave, layer).at(i);
        }
    }

    void run(Range rows, const std::function<void(const Blob&)>& found) const
    {
        for (int y = rows.start - 1; y <= rows.end; y++)
        {
            for (int layer = 1; layer <= detection.layers; layer++)
                respond(layer, y);
            for (int layer = 1; y > rows.start && layer <= detection.layers; layer++)
                search(layer, y - 1, found);
        }
    }

private:
    using Lines = int[10];

    float* responsesAt(int layer, int y) const { return responses[3 * layer + (y + 3) % 3]; }

    //! The filters are separable: differences between rows first, then between columns.
    void respond(int layer, int y) const
    {
        const Filter filter(octave, layer);
        const Range cols = filter.fitsIn(size.width, octave), rows = filter.fitsIn(size.height, octave);
        if (y < rows.start || y >= rows.end || cols.start >= cols.end)
            return;
        // A copy, which the stores below cannot alias.
        Lines at;
        std::copy_n(filterLines[layer], 10, at);
        const int* row[10];
        for (int i = 0; i < 10; i++)
            row[i] = sums[(y << octave) + at[i]];
        const auto thrice = [](const v_int32& value) { return value + value + value; };
        int* const xx = reinterpret_cast<int*>(lines[0]);
        int* const yy = reinterpret_cast<int*>(lines[1]);
        int* const xy = reinterpret_cast<int*>(lines[2]);
        for (int x = 0; x < sums.cols; x += LANES)
        {
            const auto span = [&](int from, int to) { return vx_load(row[to] + x) - vx_load(row[from] + x); };
            v_store(xx + x, span(2, 7));
            v_store(yy + x, span(0, 9) - thrice(span(3, 6)));
            v_store(xy + x, span(1, 4) - span(5, 8));
        }

        // Contiguous loads are so much cheaper that the coarser octaves also work at every column.
        float* out = octave == 0 ? responsesAt(layer, y) : lines[3];
        const v_float32 perLobe = splat(1.f / ((at[3] - at[0]) * (at[7] - at[2])));
        const v_float32 perCorner = splat(1.f / ((at[4] - at[1]) * (at[4] - at[1])));
        for (int x = cols.start << octave, last = (cols.end - 1) << octave; x <= last; x += LANES)
        {
            const auto span = [&](const int* line, int from, int to) {
                return vx_load(line + x + at[to]) - vx_load(line + x + at[from]);
            };
            const v_float32 dxx = v_cvt_f32(span(xx, 0, 9) - thrice(span(xx, 3, 6))) * perLobe;
            const v_float32 dyy = v_cvt_f32(span(yy, 2, 7)) * perLobe;
            const v_float32 dxy = v_cvt_f32(span(xy, 1, 4) - span(xy, 5, 8)) * perCorner;
            v_store(out + x, dxx * dyy - splat(DXY_WEIGHT) * dxy * dxy);
        }
        for (int halvings = octave - 1; halvings >= 0; halvings--)
        {
            float* kept = halvings == 0 ? responsesAt(layer, y) : out;
            for (int x = (cols.start << halvings) / LANES * LANES; x <= (cols.end - 1) << halvings;
                 x += LANES)
            {
                v_float32 even, odd;
                v_load_deinterleave(out + 2 * x, even, odd);
                v_store(kept + x, even);
            }
        }
    }

    //! Dxx, Dyy and Dxy of one sample, as sums. `at` has the filter's lines.
    Vec3i boxFilters(const int* at, int x, int y) const
    {
        const auto* centre = reinterpret_cast<const unsigned*>(sums[y << octave]) + (x << octave);
        const auto box = [&](int left, int top, int right, int bottom) {
            const unsigned *upper = centre + at[top] * sums.stride,
                           *lower = centre + at[bottom] * sums.stride;
            return lower[at[right]] - lower[at[left]] - upper[at[right]] + upper[at[left]];
        };
        return {static_cast<int>(box(0, 2, 9, 7) - 3 * box(3, 2, 6, 7)),
                static_cast<int>(box(2, 0, 7, 9) - 3 * box(2, 3, 7, 6)),
                static_cast<int>(box(1, 1, 4, 4) - box(5, 1, 8, 4) - box(1, 5, 4, 8) + box(5, 5, 8, 8))};
    }

    //! Fills in the nine responses of an outermost layer round a peak, unless one of them beats it.
    bool staysPeak(float value, int layer, int x, int y) const
    {
        const Lines& at = filterLines[layer];
        const float perLobe = 1.f / ((at[3] - at[0]) * (at[7] - at[2])),
                    perCorner = 1.f / ((at[4] - at[1]) * (at[4] - at[1]));
        for (const int i : {4, 3, 5, 1, 7, 0, 2, 6, 8})
        {
            const Point sample(x + i % 3 - 1, y + i / 3 - 1);
            const Vec3i d = boxFilters(at, sample.x, sample.y);
            const float dxy = d[2] * perCorner,
                        other = (d[0] * perLobe) * (d[1] * perLobe) - DXY_WEIGHT * dxy * dxy;
            if (layer == 0 ? other >= value : other > value)
                return false;
            responsesAt(layer, sample.y)[sample.x] = other;
        }
        return true;
    }

    void search(int layer, int y, const std::function<void(const Blob&)>& found) const
    {
        const Filter largest(octave, layer + 1);
        const Range cols = largest.fitsIn(size.width, octave), rows = largest.fitsIn(size.height, octave);
        if (y <= rows.start || y >= rows.end - 1)
            return;
        const float* around[9];
        for (int i = 0; i < 9; i++)
            around[i] = responsesAt(layer + i / 3 - 1, y + i % 3 - 1);
        const bool isLowest = layer == 1, isHighest = layer == detection.layers;
        for (int x = cols.start + 1; x < cols.end - 1; x += LANES)
        {
            const v_float32 value = vx_load(around[4] + x);
            v_float32 isPeak = value > splat(detection.threshold);
            if (!v_check_any(isPeak))
                continue;
            // Of equal neighbours, the first wins.
            XFLOW_UNROLL
            for (int i = 0; i < 27; i++)
            {
                if (i < 9 ? isLowest : i >= 18 && isHighest)
                    continue;
                const v_float32 other = vx_load(around[i / 3] + x + i % 3 - 1);
                isPeak = isPeak & (i < 13 ? value > other : value >= other);
            }
            // When GCC 12 spills an AVX-512 mask, it can leave rubbish in the bits past the last lane.
            const int lanes = cols.end - 1 - x < LANES ? cols.end - 1 - x : LANES;
            for (int lane = 0, peaks = v_signmask(isPeak); peaks != 0 && lane < lanes; lane++, peaks >>= 1)
            {
                const float peak = around[4][x + lane];
                if ((peaks & 1) != 0 && (!isLowest || staysPeak(peak, 0, x + lane, y)) &&
                    (!isHighest || staysPeak(peak, layer + 1, x + lane, y)))
                    refine(around, x + lane, y, layer, found);
            }
        }
    }

    //! Fits a quadratic, and reports its peak if that is within a step.
    void refine(const float* const* around, int x, int y, int layer,
                const std::function<void(const Blob&)>& found) const
    {
        const auto at = [&](int dx, int dy, int ds) { return around[3 * (ds + 1) + dy + 1][x + dx]; };
        const float centre = at(0, 0, 0);
        const float gx = (at(-1, 0, 0) - at(1, 0, 0)) / 2, gy = (at(0, -1, 0) - at(0, 1, 0)) / 2,
                    gs = (at(0, 0, -1) - at(0, 0, 1)) / 2;
        const float xx = at(1, 0, 0) + at(-1, 0, 0) - 2 * centre,
                    yy = at(0, 1, 0) + at(0, -1, 0) - 2 * centre,
                    ss = at(0, 0, 1) + at(0, 0, -1) - 2 * centre;
        const float xy = (at(1, 1, 0) - at(-1, 1, 0) - at(1, -1, 0) + at(-1, -1, 0)) / 4;
        const float xs = (at(1, 0, 1) - at(-1, 0, 1) - at(1, 0, -1) + at(-1, 0, -1)) / 4;
        const float ys = (at(0, 1, 1) - at(0, -1, 1) - at(0, 1, -1) + at(0, -1, -1)) / 4;
        // The cofactors.
        const float a = yy * ss - ys * ys, b = ys * xs - xy * ss, c = xy * ys - yy * xs;
        const float d = xx * ss - xs * xs, e = xy * xs - xx * ys, f = xx * yy - xy * xy;
        const float inverse = 1 / (xx * a + xy * b + xs * c);
        const float dx = (a * gx + b * gy + c * gs) * inverse, dy = (b * gx + d * gy + e * gs) * inverse,
                    ds = (c * gx + e * gy + f * gs) * inverse;
        if (!(std::abs(dx) <= 1 && std::abs(dy) <= 1 && std::abs(ds) <= 1))
            return;

        const Filter filter(octave, layer);
        const Vec3i sumsOfPeak = boxFilters(filterLines[layer], x, y);
        // An even filter is centred between pixels.
        const float step = 1 << octave, shift = octave > 0 ? 0.5f : 0;
        found({x * step + (dx * step - shift), y * step + (dy * step - shift), filter.size + 6 * ds * step,
               centre, octave, sumsOfPeak[0] + sumsOfPeak[1] > 0 ? 1 : -1});
    }

    const Plane<const int> sums;
    const Detection detection;
    const int octave;
    const Size size;
    const ScratchRows lines, responses;
    Lines filterLines[MAX_LAYERS + 2] = {};
};

} // namespace

void integrate(const Mat& bytes, const int* above, const Planes& integral, Range rows)
{
    const Plane<const uchar> in(bytes);
    for (int y = rows.start; y < rows.end; y++)
    {
        int* out = integral.plane<int>()[y + 1];
        out[0] = 0;
        int x = 0;
        v_int32x4 carried = v_setzero_s32();
        for (; x + 4 <= in.cols; x += 4)
        {
            int word = 0; // With SSE, OpenCV reads the bytes as an aligned int.
            std::memcpy(&word, in[y] + x, sizeof(word));
            v_int32x4 sums = v_reinterpret_as_s32(v_load_expand_q(reinterpret_cast<const uchar*>(&word)));
            sums = sums + v_rotate_left<1>(sums);
            sums = sums + v_rotate_left<2>(sums);
            v_store(out + x + 1, sums + carried + v_load(above + x + 1));
            carried = carried + v_broadcast_element<3>(sums);
        }
        for (unsigned sum = v_extract_n<0>(carried); x < in.cols; x++)
        {
            sum += in[y][x];
            out[x + 1] = static_cast<int>(sum + above[x + 1]);
        }
        above = out;
    }
}

void detect(const Planes& integral, const Detection& detection, int octave, Range rows,
            const std::function<void(const Blob&)>& found)
{
    OctaveSearch(integral, detection, octave).run(rows, found);
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::surf
