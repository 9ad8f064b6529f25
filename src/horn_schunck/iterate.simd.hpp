// SPDX-License-Identifier: Apache-2.0
// A round of Jacobi iterations in one pass. Each iteration is a filter that takes a row and gives the next
// iteration the row before it. It keeps running sums of the 3x3 mean, so it reads each row only once.
#include "cpu/threads.hpp"
#include "cpu/simd.hpp"
#include "horn_schunck/round.hpp"

namespace cv::xflow::horn_schunck {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

void iterate(const Planes& terms, const Planes& flow, const Round& round, const Planes& next, Rect tile);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY
namespace {

template <bool IS_ACCELERATED>
class Pipeline
{
public:
    Pipeline(const Planes& dataTerms, const Round& round, const Planes& result, Rect outputTile)
        : terms(dataTerms), next(result), iterations(round.steps), overshoots(round.overshoots),
          tile(outputTile), area(withHalo(tile, iterations, terms.size())),
          rows((iterations + 1) * FIELDS * STRIDE, 1)
    {}

    void run(const Planes& flow) const
    {
        const int end = area.y + area.height;
        for (int front = area.y; front < tile.y + tile.height + iterations; front++)
        {
            for (int i = 0; front < end && i < 2; i++)
                copyRow(flow.plane(i)[front] + area.x, stateOf(0) + (INPUT + i) * STRIDE, area.width);
            for (int iteration = 0; iteration < iterations; iteration++)
            {
                // Past the last row, the input is left as it is and so repeats.
                const int y = front - iteration, first = std::max(area.y, tile.y - (iterations - iteration));
                // Each iteration fetches a row that the next turn will read or write.
                const int plane = iteration % 8;
                const float* soon =
                    plane < 6
                        ? (plane < 4 ? terms.plane(plane)
                                     : flow.plane(plane - 4))[std::min(front + (plane < 4 ? 0 : 1), end - 1)]
                        : next.plane(plane - 6)[std::max(front - iterations, tile.y)];
                if (y == first)
                    start(stateOf(iteration));
                else if (y > first && y <= end)
                    step(stateOf(iteration), y - 1, splat(overshoots[iteration]), soon + area.x);
            }
            for (int i = 0; front - iterations >= tile.y && i < 2; i++)
                copyRow(stateOf(iterations) + (INPUT + i) * STRIDE + tile.x - area.x,
                        next.plane(i)[front - iterations] + tile.x, tile.width);
        }
    }

private:
    static constexpr int STRIDE = warping::SOLVER_TILE_WIDTH + 2 * warping::ROUND + 3 * MAX_LANES - 4;
    //! Pairs of rows, for u and v: the input, the 1-2-1 sums of the last, the mean's sum but for one row, and
    //! the last input.
    static constexpr int INPUT = 0, LAST_ROW = 2, PARTIAL = 4, LAST_INPUT = 6,
                         FIELDS = IS_ACCELERATED ? 8 : 6;

    float* stateOf(int iteration) const { return rows[0] + iteration * (FIELDS * STRIDE); }

    void padInput(float* state) const
    {
        for (float* row : {state + INPUT * STRIDE, state + (INPUT + 1) * STRIDE})
        {
            row[-1] = row[0];
            row[area.width] = row[area.width - 1];
        }
    }

    //! Takes in a register of the input, and returns 12 times the mean for the row before.
    static v_float32 advance(float* at, bool isFirstRow)
    {
        const v_float32 two = splat(2), sides = vx_load(at - 1) + vx_load(at + 1),
                        row = v_fma(vx_load(at), two, sides);
        const v_float32 sum = vx_load(at + PARTIAL * STRIDE) + row;
        v_store(at + PARTIAL * STRIDE, v_fma(sides, two, isFirstRow ? row : vx_load(at + LAST_ROW * STRIDE)));
        v_store(at + LAST_ROW * STRIDE, row);
        if constexpr (IS_ACCELERATED)
            v_store(at + LAST_INPUT * STRIDE, vx_load(at));
        return sum;
    }

    void start(float* state) const
    {
        padInput(state);
        for (int x = 0; x < area.width; x += LANES)
        {
            advance(state + x, true);
            advance(state + STRIDE + x, true);
        }
    }

    void step(float* state, int y, const v_float32& overshoot, const float* soon) const
    {
        padInput(state);
        const float* const term[] = {terms.plane(0)[y] + area.x, terms.plane(1)[y] + area.x,
                                     terms.plane(2)[y] + area.x, terms.plane(3)[y] + area.x};
        float* out = state + FIELDS * STRIDE;
        const v_float32 twelfth = splat(1.f / 12);
        for (int x = 0, width = area.width; x < width; x += LANES)
        {
            prefetch(soon + x);
            const auto lastInput = [&](int i) {
                return IS_ACCELERATED ? vx_load(state + (LAST_INPUT + i) * STRIDE + x) : splat(0);
            };
            const v_float32 before[] = {lastInput(0), lastInput(1)};
            const v_float32 u = advance(state + x, false) * twelfth,
                            v = advance(state + STRIDE + x, false) * twelfth;
            const v_float32 gx = vx_load(term[0] + x), gy = vx_load(term[1] + x);
            const v_float32 move = v_fma(gx, u, v_fma(gy, v, vx_load(term[2] + x))) * vx_load(term[3] + x);
            const v_float32 after[] = {u - gx * move, v - gy * move};
            for (int i = 0; i < 2; i++)
                v_store(out + i * STRIDE + x,
                        IS_ACCELERATED ? v_fma(after[i] - before[i], overshoot, after[i]) : after[i]);
        }
    }

    const Planes& terms;
    const Planes& next;
    const int iterations;
    const float* const overshoots;
    const Rect tile, area;
    const ScratchRows rows;
};

} // namespace

void iterate(const Planes& terms, const Planes& flow, const Round& round, const Planes& next, Rect tile)
{
    if (round.isAccelerated != 0)
        Pipeline<true>(terms, round, next, tile).run(flow);
    else
        Pipeline<false>(terms, round, next, tile).run(flow);
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::horn_schunck
