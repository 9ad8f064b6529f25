// SPDX-License-Identifier: Apache-2.0
// A lane holds a train row, so a sum needs no shuffles and adds its terms in the same order at any width.
#include "cpu/simd.hpp"
#include "matcher/goal.hpp"

#include <limits>

namespace cv::xflow::matcher {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

void searchRows(const Mat& query, const Mat& train, const Mat& mask, const Goal& goal, int set, Range rows,
                Lists& lists);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY
namespace {

//! The register block: queries, and vectors of train rows.
constexpr int QUERIES = 4, VECTORS = 2, BLOCK = VECTORS * LANES;
//! Half of a first-level cache, so that the queries can stream past.
constexpr int PANEL_FLOATS = 4096;

template <bool IS_L1>
class Search
{
public:
    Search(const Mat& queries, const Mat& trainSet, const Mat& allowed, const Goal& goal, int setIndex,
           Range queryRows, Lists& found)
        : query(queries), train(trainSet), mask(allowed), count(goal.count), set(setIndex), rows(queryRows),
          lists(found), panelBlocks(std::max(PANEL_FLOATS / BLOCK / train.cols, 1)),
          panel(train.cols * BLOCK, panelBlocks), bounds(rows.size(), 1)
    {
        for (int i = 0; i < rows.size(); i++)
            bounds[0][i] = goal.bound;
    }

    void run() const
    {
        for (int first = 0; first < train.rows; first += panelBlocks * BLOCK)
        {
            const int blocks = std::min(panelBlocks, divUp(train.rows - first, BLOCK));
            for (int b = 0; b < blocks; b++)
                pack(first + b * BLOCK, panel[b]);
            for (int row = rows.start; row < rows.end; row += QUERIES)
                for (int b = 0; b < blocks; b++)
                    compare(row, first + b * BLOCK, panel[b]);
        }
    }

private:
    //! Transposes a block. Rows past the end are NaN, which is below no bound.
    void pack(int first, float* block) const
    {
        for (int lane = 0; lane < BLOCK; lane++)
        {
            const float* values = first + lane < train.rows ? train[first + lane] : nullptr;
            for (int i = 0; i < train.cols; i++)
                block[i * BLOCK + lane] = values ? values[i] : std::numeric_limits<float>::quiet_NaN();
        }
    }

    void compare(int row, int first, const float* block) const
    {
        const float* values[QUERIES];
        v_float32 sums[QUERIES][VECTORS];
        XFLOW_UNROLL
        for (int q = 0; q < QUERIES; q++)
        {
            values[q] = query[std::min(row + q, rows.end - 1)];
            sums[q][0] = sums[q][1] = vx_setzero_f32();
        }
        const auto addColumn = [&](ptrdiff_t i) {
            const v_float32 low = vx_load(block + i * BLOCK), high = vx_load(block + i * BLOCK + LANES);
            XFLOW_UNROLL
            for (int q = 0; q < QUERIES; q++)
            {
                const v_float32 value = splat(values[q][i]);
                sums[q][0] = accumulate(sums[q][0], value - low);
                sums[q][1] = accumulate(sums[q][1], value - high);
            }
        };
        // Four at a time, or the loop's own instructions crowd out the arithmetic.
        ptrdiff_t column = 0;
        for (; column + 4 <= train.cols; column += 4)
        {
            XFLOW_UNROLL
            for (int i = 0; i < 4; i++)
                addColumn(column + i);
        }
        for (; column < train.cols; column++)
            addColumn(column);

        float spilled[QUERIES][BLOCK];
        int hits = 0;
        XFLOW_UNROLL
        for (int q = 0; q < QUERIES; q++)
        {
            const v_float32 bound = splat(boundOf(std::min(row + q, rows.end - 1)));
            hits |= static_cast<int>(v_check_any((sums[q][0] < bound) | (sums[q][1] < bound))) << q;
            v_store(spilled[q], sums[q][0]);
            v_store(spilled[q] + LANES, sums[q][1]);
        }
        for (int q = 0; hits != 0 && row + q < rows.end; q++, hits >>= 1)
            if ((hits & 1) != 0)
                admit(row + q, first, spilled[q]);
    }

    static v_float32 accumulate(const v_float32& sum, const v_float32& difference)
    {
        return IS_L1 ? sum + v_abs(difference) : v_fma(difference, difference, sum);
    }

    void admit(int row, int first, const float* sums) const
    {
        float& bound = boundOf(row);
        for (int lane = 0; lane < BLOCK; lane++)
            if (sums[lane] < bound && (mask.data == nullptr || mask[row][first + lane] != 0))
                bound = offer(lists[row], DMatch(row, first + lane, set, sums[lane]), count, bound);
    }

    float& boundOf(int row) const { return bounds[0][row - rows.start]; }

    const Plane<float> query, train;
    const Plane<uchar> mask;
    const int count, set;
    const Range rows;
    Lists& lists;
    const int panelBlocks;
    const ScratchRows panel, bounds;
};

} // namespace

void searchRows(const Mat& query, const Mat& train, const Mat& mask, const Goal& goal, int set, Range rows,
                Lists& lists)
{
    if (goal.isL1)
        Search<true>(query, train, mask, goal, set, rows, lists).run();
    else
        Search<false>(query, train, mask, goal, set, rows, lists).run();
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::matcher
