// SPDX-License-Identifier: Apache-2.0
// Median filters by comparison networks. Each row's five values are sorted once and used by five outputs;
// two outputs, one below the other, share the merge of their four common rows.
#include "cpu/simd.hpp"
#include "warping/params.hpp"

namespace cv::xflow::warping {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

//! The flow must have its border filled.
void median(const Planes& flow, int side, const Planes& filtered, Range rows);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY
namespace {

template <int COUNT>
struct Sorted
{
    v_float32 at[COUNT];

    void order(int low, int high)
    {
        const v_float32 least = v_min(at[low], at[high]);
        at[high] = v_max(at[low], at[high]);
        at[low] = least;
    }
};

inline Sorted<3> sortThree(const float* centre)
{
    Sorted<3> values = {{vx_load(centre - 1), vx_load(centre), vx_load(centre + 1)}};
    values.order(0, 1), values.order(1, 2), values.order(0, 1);
    return values;
}

inline Sorted<5> sortFive(const float* centre)
{
    Sorted<5> values = {{vx_load(centre - 2), vx_load(centre - 1), vx_load(centre), vx_load(centre + 1),
                         vx_load(centre + 2)}};
    values.order(0, 1), values.order(3, 4), values.order(2, 4), values.order(2, 3), values.order(0, 3);
    values.order(0, 2), values.order(1, 4), values.order(1, 3), values.order(1, 2);
    return values;
}

//! Batcher's odd-even merge of two runs of HALF, of which the COUNT values at the join exist.
template <int HALF, int COUNT>
inline Sorted<2 * COUNT> merge(const Sorted<COUNT>& a, const Sorted<COUNT>& b)
{
    Sorted<2 * COUNT> all;
    XFLOW_UNROLL
    for (int i = 0; i < 2 * COUNT; i++)
        all.at[i] = i < COUNT ? a.at[i] : b.at[i - COUNT];
    XFLOW_UNROLL
    for (int pass = 0; pass < 5; pass++)
    {
        const int gap = HALF >> pass;
        XFLOW_UNROLL
        for (int i = 0; i < 2 * COUNT; i++)
        {
            if (gap > 0 && i + gap < 2 * COUNT && ((i + HALF - COUNT) & gap) == (pass == 0 ? 0 : gap))
                all.order(i, i + gap);
        }
    }
    return all;
}

//! Only six of the twenty can be the median of all, so the compiler drops the rest of their merge.
inline v_float32 medianOf(const Sorted<20>& four, const Sorted<5>& fifth)
{
    v_float32 result = four.at[12];
    XFLOW_UNROLL
    for (int i = 0; i < 5; i++)
        result = v_min(result, v_max(four.at[11 - i], fifth.at[i]));
    return result;
}

void medianOfNine(const Plane<const float>& in, const Plane<float>& out, int x, Range rows)
{
    const auto middle = [](const v_float32& a, const v_float32& b, const v_float32& c) {
        return v_max(v_min(a, b), v_min(v_max(a, b), c));
    };
    Sorted<3> a = sortThree(in[rows.start - 1] + x), b = sortThree(in[rows.start] + x);
    for (int y = rows.start; y < rows.end; y++)
    {
        const Sorted<3> c = sortThree(in[y + 1] + x);
        v_store(out[y] + x, middle(v_max(v_max(a.at[0], b.at[0]), c.at[0]), middle(a.at[1], b.at[1], c.at[1]),
                                   v_min(v_min(a.at[2], b.at[2]), c.at[2])));
        a = b;
        b = c;
    }
}

void medianOfTwentyFive(const Plane<const float>& in, const Plane<float>& out, int x, Range rows)
{
    const auto rowAt = [&](int y) {
        const float* centre = in[std::min(y, in.rows + 1)] + x;
        prefetch(centre + 2 * MAX_LANES);
        prefetch(out[std::min(std::max(y, 0), out.rows - 1)] + x + MAX_LANES);
        return sortFive(centre);
    };
    Sorted<5> top = rowAt(rows.start - 2), own = rowAt(rows.start), below = rowAt(rows.start + 1);
    Sorted<10> upper = merge<8>(rowAt(rows.start - 1), own);
    for (int y = rows.start; y < rows.end; y += 2)
    {
        const Sorted<5> next = rowAt(y + 2);
        const Sorted<10> lower = merge<8>(below, next);
        const Sorted<20> shared = merge<16>(upper, lower);
        v_store(out[y] + x, medianOf(shared, top));
        below = rowAt(y + 3);
        if (y + 1 < rows.end)
            v_store(out[y + 1] + x, medianOf(shared, below));
        top = own;
        own = next;
        upper = lower;
    }
}

} // namespace

void median(const Planes& flow, int side, const Planes& filtered, Range rows)
{
    // Strips are a register wide, and short enough that the next one finds their lines in the cache.
    const int stripRows = 32;
    for (int channel = 0; channel < flow.count(); channel++)
    {
        const Plane<const float> in = flow.plane<const float>(channel);
        const Plane<float> out = filtered.plane(channel);
        for (int y = rows.start; y < rows.end; y += stripRows)
        {
            for (int x = 0; x < in.cols; x += LANES)
                (side == 3 ? medianOfNine : medianOfTwentyFive)(in, out, x,
                                                                Range(y, std::min(y + stripRows, rows.end)));
        }
    }
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::warping
