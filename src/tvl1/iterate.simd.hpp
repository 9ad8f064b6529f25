// SPDX-License-Identifier: Apache-2.0
// A round of TV-L1 iterations in one pass. Each iteration follows the one before down the tile, a row behind,
// in a ring of rows that stays in the cache: it steps the flow of one row, then the duals of the row above.
#include "cpu/threads.hpp"
#include "cpu/simd.hpp"
#include "tvl1/params.hpp"

namespace cv::xflow::tvl1 {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

//! Writes `tile`, and to `changes[y]` the last iteration's squared change in each of its rows.
void iterate(const Planes& terms, const Planes& flow, const Duals<Planes>& duals, const Round& round,
             const Planes& nextFlow, const Duals<Planes>& nextDuals, Rect tile, float* changes);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY
namespace {

void widenRow(const short* from, float* to, int count)
{
    for (int x = 0; x < count; x += LANES)
        v_store(to + x, v_cvt_f32(vx_load_expand(from + x)));
}

void roundRow(const float* from, short* to, int count)
{
    for (int x = 0; x < count; x += LANES)
        v_pack_store(to + x, v_round(vx_load(from + x)));
}

//! A row of floats or shorts to bring into the cache.
class Upcoming
{
public:
    Upcoming(const Mat& plane, int x, int y)
        : pixelSize(plane.step[1]), first(plane.data + y * plane.step[0] + x * pixelSize)
    {}
    void fetch(int x) const { prefetch(first + x * pixelSize); }

private:
    size_t pixelSize;
    const uchar* first;
};

//! COMPONENTS is 2, or 3 with the lighting. The duals stay multiplied by DUAL_SCALE.
template <int COMPONENTS>
class Pipeline
{
public:
    Pipeline(const Planes& dataTerms, const Round& parameters, Rect outputTile)
        : terms(dataTerms), round(parameters), tile(outputTile),
          area(withHalo(tile, round.iterations, terms.size())), ring((RING + 1) * FIELDS * STRIDE, 1)
    {}

    void run(const Planes& flow, const Duals<Planes>& duals, const Planes& nextFlow,
             const Duals<Planes>& nextDuals, float* changes)
    {
        const Mat *sources[FIELDS], *results[TERMS];
        for (int field = 0; field < FIELDS; field++)
        {
            // Duals that are reset may not exist yet.
            sources[field] = field >= TERMS ? &terms.mat(field - TERMS)
                                            : &planeOf(isReset(field) ? 0 : field, flow, duals);
            if (field < TERMS)
                results[field] = &planeOf(field, nextFlow, nextDuals);
        }
        const int end = area.y + area.height, tileEnd = tile.y + tile.height;
        for (int front = area.y; front < tileEnd + round.iterations; front++)
        {
            if (front < end)
                loadRow(front, sources);
            for (int iteration = 0; iteration < round.iterations; iteration++)
            {
                // Rows of the halo drop out as soon as they can no longer reach the tile.
                const int y = front - iteration, reach = round.iterations - 1 - iteration;
                if (y < std::max(area.y, tile.y - reach) || y > end)
                    continue;
                const int field = iteration % FIELDS;
                const Upcoming toRead(*sources[field], area.x, std::min(front + 1, end - 1));
                const Upcoming toWrite(*results[field % TERMS], area.x,
                                       std::max(front - round.iterations, tile.y));
                if (reach == 0 && round.settledChange > 0 && y < tileEnd)
                    changes[y] = stepValues<true>(y, toWrite);
                else if (y < end)
                    stepValues<false>(y, toWrite);
                if (y > area.y)
                    stepDuals(rowAt(y - 1), rowAt(std::min(y, end - 1)), toRead);
            }
            if (front - round.iterations >= tile.y)
                storeRow(front - round.iterations, results);
        }
    }

private:
    static constexpr int RING = warping::ROUND + 1;
    //! A constant, so that one pointer reaches all fields of a row.
    static constexpr int STRIDE = warping::SOLVER_TILE_WIDTH + 2 * warping::ROUND + 3 * MAX_LANES - 4;
    // The fields of a row: value, dual x and dual y of each component, then the four data terms.
    static constexpr int TERMS = 3 * COMPONENTS, FIELDS = TERMS + 4;

    //! The row above the area is a spare one, whose duals stay zero.
    float* rowAt(int y) const { return ring[0] + (y < area.y ? RING : y % RING) * (FIELDS * STRIDE); }

    static const Mat& planeOf(int field, const Planes& flow, const Duals<Planes>& duals)
    {
        const int component = field / 3, part = field % 3;
        if (component == 2)
            return part == 0 ? duals.lighting.mat() : duals.ofLighting.mat(part - 1);
        return part == 0 ? flow.mat(component) : duals.ofFlow.mat(2 * component + part - 1);
    }

    static bool isDual(int field) { return field < TERMS && field % 3 != 0; }
    bool isReset(int field) const { return isDual(field) && round.resetDuals != 0; }

    void loadRow(int y, const Mat* const* sources) const
    {
        for (int field = 0; field < FIELDS; field++)
        {
            float* row = rowAt(y) + field * STRIDE;
            if (isReset(field))
                std::memset(row, 0, area.width * sizeof(float));
            else if (isDual(field))
                widenRow(Plane<short>(*sources[field])[y] + area.x, row, area.width);
            else
                copyRow(Plane<float>(*sources[field])[y] + area.x, row, area.width);
            v_store(row + area.width, splat(0));
        }
    }

    void storeRow(int y, const Mat* const* results) const
    {
        for (int field = 0; field < TERMS; field++)
        {
            const float* row = rowAt(y) + field * STRIDE + tile.x - area.x;
            if (isDual(field))
                roundRow(row, Plane<short>(*results[field])[y] + tile.x, tile.width);
            else
                copyRow(row, Plane<float>(*results[field])[y] + tile.x, tile.width);
        }
    }

    //! Both steps also fetch a row that is needed `soon`.
    template <bool MEASURE>
    float stepValues(int y, Upcoming soon) const
    {
        float* here = rowAt(y);
        const float* above = rowAt(y - 1);
        const v_float32 theta = splat(round.theta / DUAL_SCALE), gamma = splat(round.gamma);
        const v_float32 dataStep = splat(round.dataStep), backStep = splat(-round.dataStep);
        v_float32 change = splat(0);
        const int width = area.width;
        for (int x = 0; x < width; x += LANES)
        {
            soon.fetch(x);
            const auto load = [&](const float* row, int field, int dx = 0) {
                return vx_load(row + field * STRIDE + x + dx);
            };
            const v_float32 slopes[] = {load(here, TERMS), load(here, TERMS + 1), gamma};
            v_float32 residual = load(here, TERMS + 2);
            for (int i = 0; i < COMPONENTS; i++)
                residual = v_fma(slopes[i], load(here, 3 * i), residual);
            const v_float32 move = clampLanes(residual * load(here, TERMS + 3), backStep, dataStep);
            XFLOW_UNROLL
            for (int i = 0; i < COMPONENTS; i++)
            {
                const v_float32 divergence = (load(here, 3 * i + 1) - load(here, 3 * i + 1, -1)) +
                                             (load(here, 3 * i + 2) - load(above, 3 * i + 2));
                const v_float32 delta = divergence * theta - move * slopes[i];
                v_store(here + 3 * i * STRIDE + x, load(here, 3 * i) + delta);
                if constexpr (MEASURE)
                {
                    const v_float32 column = laneIndices() + splat(area.x + x - tile.x);
                    change = change + ((delta * delta) & (column >= splat(0)) & (column < splat(tile.width)));
                }
            }
        }
        // No gradient past the last column.
        for (int i = 0; i < COMPONENTS; i++)
            here[3 * i * STRIDE + width] = here[3 * i * STRIDE + width - 1];
        return MEASURE ? v_reduce_sum(change) : 0;
    }

    //! A loop of its own: joined to the other, its chain of latencies is too long to overlap.
    void stepDuals(float* here, const float* below, Upcoming soon) const
    {
        const v_float32 one = splat(1), dualStep = splat(round.dualStep),
                        scaledStep = splat(round.dualStep * DUAL_SCALE);
        for (int x = 0, width = area.width; x < width; x += LANES)
        {
            soon.fetch(x);
            v_float32 dx[COMPONENTS], dy[COMPONENTS], scales[COMPONENTS];
            XFLOW_UNROLL
            for (int i = 0; i < COMPONENTS; i++)
            {
                const int at = 3 * i * STRIDE + x;
                dx[i] = vx_load(here + at + 1) - vx_load(here + at);
                dy[i] = vx_load(below + at) - vx_load(here + at);
                scales[i] = v_fma(v_sqrt(squaredLength(dx[i], dy[i])), dualStep, one);
            }
            // The divider is the bottleneck, so u and v share a division.
            const v_float32 shared = one / (scales[0] * scales[1]);
            XFLOW_UNROLL
            for (int i = 0; i < COMPONENTS; i++)
            {
                const v_float32 inverse = i < 2 ? shared * scales[1 - i] : one / scales[i];
                float* dual = here + (3 * i + 1) * STRIDE + x;
                v_store(dual, v_fma(dx[i], scaledStep, vx_load(dual)) * inverse);
                v_store(dual + STRIDE, v_fma(dy[i], scaledStep, vx_load(dual + STRIDE)) * inverse);
            }
        }
    }

    const Planes& terms;
    const Round round;
    const Rect tile, area;
    const ScratchRows ring;
};

} // namespace

void iterate(const Planes& terms, const Planes& flow, const Duals<Planes>& duals, const Round& round,
             const Planes& nextFlow, const Duals<Planes>& nextDuals, Rect tile, float* changes)
{
    if (round.gamma != 0)
        Pipeline<3>(terms, round, tile).run(flow, duals, nextFlow, nextDuals, changes);
    else
        Pipeline<2>(terms, round, tile).run(flow, duals, nextFlow, nextDuals, changes);
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::tvl1
