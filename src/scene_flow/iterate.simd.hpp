// SPDX-License-Identifier: Apache-2.0
// A round of primal-dual steps in one pass. Each step follows the one before down the tile, a row behind, in
// a ring of rows that stays in the cache: it moves the values of one row, then the duals of the row above.
#include "cpu/threads.hpp"
#include "cpu/simd.hpp"
#include "scene_flow/params.hpp"

namespace cv::xflow::scene {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

void iterate(const Terms<Planes>& terms, const Planes& links, const Planes& values,
             const Duals<Planes>& duals, const Round& round, const Planes& nextValues,
             const Duals<Planes>& nextDuals, Rect tile);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY
namespace {

class Pipeline
{
public:
    enum Field
    {
        VALUE = 0, //!< u, v, w
        Q = 3,
        DUAL = 4, //!< x and y for each value
        STATE_FIELDS = 10,
        SLOPE = 10, //!< Ix, Iy
        RESIDUAL = 12,
        WEIGHT = 13,
        DEPTH_SLOPE = 14, //!< Zx, Zy
        DEPTH_RESIDUAL = 16,
        LINK_SUM = 17,
        LINK = 18, //!< rx, ry
        LOADED_FIELDS = 20,
        STEP = 20, //!< For each value.
        Q_STEP = 23,
        INVERSE_NORM = 24,
        BAR = 25, //!< The extrapolation of each value.
        FIELDS = 28
    };

    Pipeline(const Round& parameters, Rect outputTile, Size size)
        : round(parameters), tile(outputTile), area(withHalo(tile, round.steps, size)),
          ring((RING + 1) * FIELDS * STRIDE, 1)
    {}

    void run(const Plane<float>* sources, const Plane<float>* results) const
    {
        const int end = area.y + area.height;
        for (int front = area.y; front < tile.y + tile.height + round.steps; front++)
        {
            if (front < end)
                loadRow(front, sources);
            const int nextRead = std::min(front + 1, end - 1),
                      nextWritten = std::max(front - round.steps, tile.y);
            for (int step = 0; step < round.steps; step++)
            {
                // Rows of the halo drop out as soon as they can no longer reach the tile.
                const int y = front - step;
                if (y < std::max(area.y, tile.y - (round.steps - 1 - step)) || y > end)
                    continue;
                if (y < end && (step > 0 || round.isFirst == 0))
                    stepValues(rowAt(y), rowAt(y - 1), sources[2 * step][nextRead] + area.x,
                               sources[2 * step + 1][nextRead] + area.x);
                if (y > area.y && (step < round.steps - 1 || round.isLast == 0))
                    stepDuals(rowAt(y - 1), rowAt(std::min(y, end - 1)), results[step][nextWritten] + area.x);
            }
            for (int field = 0; front - round.steps >= tile.y && field < STATE_FIELDS; field++)
                copyRow(rowAt(nextWritten) + field * STRIDE + tile.x - area.x,
                        results[field][nextWritten] + tile.x, tile.width);
        }
    }

private:
    static_assert(ROUND <= STATE_FIELDS && 2 * ROUND <= LOADED_FIELDS, "each step fetches three fields");
    static constexpr int RING = ROUND + 1;
    static constexpr int STRIDE = CPU_TILE_WIDTH + 2 * ROUND + 2 * MAX_LANES - 4;

    //! The row above the area is a spare one, whose links stay zero.
    float* rowAt(int y) const { return ring[0] + (y < area.y ? RING : y % RING) * (FIELDS * STRIDE); }
    static v_float32 load(const float* at, int field, int dx = 0)
    {
        return vx_load(at + field * STRIDE + dx);
    }
    static void store(float* at, int field, const v_float32& value) { v_store(at + field * STRIDE, value); }

    //! No gradient past the last column.
    void padBars(float* row) const
    {
        for (int i = 0; i < 3; i++)
            row[(BAR + i) * STRIDE + area.width] = row[(BAR + i) * STRIDE + area.width - 1];
    }

    void loadRow(int y, const Plane<float>* sources) const
    {
        float* row = rowAt(y);
        for (int field = 0; field < LOADED_FIELDS; field++)
        {
            copyRow(sources[field][y] + area.x, row + field * STRIDE, area.width);
            store(row + area.width, field, splat(0));
        }
        const v_float32 one = splat(1), tiny = splat(TINY), termPace = splat(round.paces.term);
        for (float* at = row; at < row + area.width; at += LANES)
        {
            const v_float32 weight = load(at, WEIGHT) * termPace, links = load(at, LINK_SUM),
                            smoothness = v_fma(links, splat(round.lambdaI * round.paces.flow), tiny);
            const v_float32 zx = v_abs(load(at, DEPTH_SLOPE)), zy = v_abs(load(at, DEPTH_SLOPE + 1));
            const v_float32 stepU = one / v_fma(weight, zx, smoothness),
                            stepV = one / v_fma(weight, zy, smoothness);
            const v_float32 ix = load(at, SLOPE), iy = load(at, SLOPE + 1);
            store(at, STEP, stepU);
            store(at, STEP + 1, stepV);
            store(at, STEP + 2,
                  one / (v_fma(links, splat(round.lambdaD * round.paces.depth), tiny) + weight));
            store(at, Q_STEP, termPace / (one + zx + zy));
            store(at, INVERSE_NORM, one / v_fma(stepU * ix, ix, v_fma(stepV * iy, iy, tiny)));
            for (int i = 0; i < 3; i++)
                store(at, BAR + i, load(at, VALUE + i));
        }
        padBars(row);
    }

    //! Both steps also fetch rows that are needed soon.
    void stepValues(float* row, const float* rowAbove, const float* soon, const float* alsoSoon) const
    {
        const v_float32 lambdaI = splat(round.lambdaI), lambdaD = splat(round.lambdaD);
        for (int x = 0, width = area.width; x < width; x += LANES)
        {
            prefetch(soon + x);
            prefetch(alsoSoon + x);
            float* at = row + x;
            const float* above = rowAbove + x;
            const v_float32 west = load(at, LINK, -1), east = load(at, LINK), north = load(above, LINK + 1),
                            south = load(at, LINK + 1);
            const auto divergence = [&](int i) {
                return v_fma(east, load(at, DUAL + 2 * i), south * load(at, DUAL + 2 * i + 1)) -
                       v_fma(west, load(at, DUAL + 2 * i, -1), north * load(above, DUAL + 2 * i + 1));
            };
            const auto commit = [&](int i, const v_float32& value) {
                store(at, BAR + i, (value + value) - load(at, VALUE + i));
                store(at, VALUE + i, value);
            };
            const v_float32 pull = load(at, WEIGHT) * load(at, Q), stepU = load(at, STEP),
                            stepV = load(at, STEP + 1);
            const v_float32 u =
                v_fma(stepU, lambdaI * divergence(0) - pull * load(at, DEPTH_SLOPE), load(at, VALUE));
            const v_float32 v =
                v_fma(stepV, lambdaI * divergence(1) - pull * load(at, DEPTH_SLOPE + 1), load(at, VALUE + 1));
            const v_float32 w =
                v_fma(load(at, STEP + 2), v_fma(lambdaD, divergence(2), pull), load(at, VALUE + 2));
            const v_float32 ix = load(at, SLOPE), iy = load(at, SLOPE + 1);
            const v_float32 move = clampLanes(
                v_fma(ix, u, v_fma(iy, v, load(at, RESIDUAL))) * load(at, INVERSE_NORM), splat(-1), splat(1));
            commit(2, w);
            commit(0, u - stepU * ix * move);
            commit(1, v - stepV * iy * move);
        }
        padBars(row);
    }

    void stepDuals(float* row, const float* rowBelow, const float* soon) const
    {
        const v_float32 one = splat(1), flowStep = splat(round.paces.flow / 2),
                        depthStep = splat(round.paces.depth / 2);
        for (int x = 0, width = area.width; x < width; x += LANES)
        {
            prefetch(soon + x);
            float* at = row + x;
            const v_float32 residual =
                v_fma(load(at, DEPTH_SLOPE), load(at, BAR),
                      v_fma(load(at, DEPTH_SLOPE + 1), load(at, BAR + 1), load(at, DEPTH_RESIDUAL))) -
                load(at, BAR + 2);
            store(at, Q, clampLanes(v_fma(residual, load(at, Q_STEP), load(at, Q)), splat(-1), one));
            XFLOW_UNROLL
            for (int i = 0; i < 3; i++)
            {
                const v_float32 bar = load(at, BAR + i), step = i < 2 ? flowStep : depthStep;
                const v_float32 px = v_fma(load(at, BAR + i, 1) - bar, step, load(at, DUAL + 2 * i));
                const v_float32 py =
                    v_fma(load(rowBelow + x, BAR + i) - bar, step, load(at, DUAL + 2 * i + 1));
                const v_float32 scale = one / v_sqrt(v_max(squaredLength(px, py), one));
                store(at, DUAL + 2 * i, px * scale);
                store(at, DUAL + 2 * i + 1, py * scale);
            }
        }
    }

    const Round round;
    const Rect tile, area;
    const ScratchRows ring;
};

void listPlanes(std::initializer_list<const Planes*> fields, Plane<float>* planes)
{
    for (const Planes* field : fields)
    {
        for (int channel = 0; channel < field->count(); channel++)
            *planes++ = field->plane(channel);
    }
}

} // namespace

void iterate(const Terms<Planes>& terms, const Planes& links, const Planes& values,
             const Duals<Planes>& duals, const Round& round, const Planes& nextValues,
             const Duals<Planes>& nextDuals, Rect tile)
{
    Plane<float> sources[Pipeline::LOADED_FIELDS], results[Pipeline::STATE_FIELDS];
    listPlanes({&values, &duals.ofFlow, &duals.ofDepth, &terms.brightness, &terms.range, &links}, sources);
    listPlanes({&nextValues, &nextDuals.ofFlow, &nextDuals.ofDepth}, results);
    Pipeline(round, tile, values.size()).run(sources, results);
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::scene
