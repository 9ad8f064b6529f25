// SPDX-License-Identifier: Apache-2.0
// The levels of the flow's spline.

#include "precise/halve.hpp"
#include "precise/params.hpp"

namespace cv::xflow::precise {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

void collect(const Planes& finer, const Planes& terms, Range rows);
void shrink(const Planes& finer, const Planes& level, Range rows);
void weigh(const Planes& terms, const Planes& coarser, const Planes& level, const Planes& evidence,
           Range rows);
//! `evidence` has a border of POOL_RADIUS.
void update(const Planes& terms, const Planes& coarser, const Planes& evidence, float stiffness,
            const Planes& level, Range rows);
void evaluate(const Planes& finest, const Mat& flow, Range rows);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY

namespace {

template <int PLANES>
void halvePlanes(const Planes& finer, Halving halving, const Planes& coarser, Range rows)
{
    const auto copy = [&](int y, const ScratchRows& lines) {
        for (int plane = 0; plane < PLANES; plane++)
            copyRow(finer.plane(plane)[y], lines[plane], finer.size().width);
    };
    halve<PLANES>(finer.size(), halving, copy, coarser, rows);
}

//! Row `y` of the next finer grid, from the two coarse rows that it lies between.
void subdivide(const float* above, const float* below, int y, int cols, float* line)
{
    const v_float32 share = splat(y % 2 == 0 ? 0.25f : 0.75f);
    for (int x = 0; 2 * x < cols; x += LANES)
    {
        const v_float32 left = lerp(vx_load(above + x), vx_load(below + x), share),
                        right = lerp(vx_load(above + x + 1), vx_load(below + x + 1), share);
        v_store_interleave(line + 2 * x, lerp(left, right, splat(0.25f)), lerp(left, right, splat(0.75f)));
    }
}

struct Vectors
{
    v_float32 x, y;
};

//! A register of a level's coefficients and their equations, once the coarser levels have moved.
struct Equations
{
    v_float32 xx, xy, yy, weight;
    Vectors own, inherited, detail, pull;

    Vectors times(const Vectors& v) const { return {v_fma(xx, v.x, xy * v.y), v_fma(xy, v.x, yy * v.y)}; }

    //! With `damping` added to the diagonal. It is scaled first, as the determinant could overflow.
    Vectors solve(const Vectors& right, const v_float32& damping) const
    {
        const v_float32 scale = splat(1) / (weight + damping);
        const v_float32 a = (xx + damping) * scale, b = xy * scale, c = (yy + damping) * scale;
        const v_float32 factor = scale / (a * c - b * b);
        return {(c * right.x - b * right.y) * factor, (a * right.y - b * right.x) * factor};
    }
};

//! Calls `body(x, equations)` along row `y`.
template <typename Body>
void forEachEquation(const Planes& terms, const Planes& coarser, const Planes& level, int y,
                     const ScratchRows& lines, const Body& body)
{
    const int cols = level.size().width;
    for (int i = 0; i < coarser.count(); i++)
        subdivide(coarser.plane(i)[y / 2], coarser.plane(i)[y / 2 + 1], y, cols, lines[i]);
    const float* rows[TERMS];
    for (int i = 0; i < TERMS; i++)
        rows[i] = terms.plane(i)[y];
    const float *us = level.plane(U)[y], *vs = level.plane(V)[y];

    for (int x = 0; x < cols; x += LANES)
    {
        Equations at;
        at.xx = vx_load(rows[XX] + x);
        at.xy = vx_load(rows[XY] + x);
        at.yy = vx_load(rows[YY] + x);
        at.weight = (at.xx + at.yy) * splat(0.5f);
        at.own = {vx_load(us + x), vx_load(vs + x)};
        at.inherited = {vx_load(lines[CHANGE_U] + x), vx_load(lines[CHANGE_V] + x)};
        at.detail = {at.own.x + at.inherited.x - vx_load(lines[U] + x),
                     at.own.y + at.inherited.y - vx_load(lines[V] + x)};
        const Vectors spent = at.times(at.inherited);
        at.pull = {vx_load(rows[PULL_X] + x) - spent.x, vx_load(rows[PULL_Y] + x) - spent.y};
        body(x, at);
    }
}

v_float32 pooled(const float* centre, ptrdiff_t step)
{
    v_float32 sum = splat(0);
    for (int i = -POOL_RADIUS; i <= POOL_RADIUS; i++)
        sum = v_fma(vx_load(centre + i * step), splat(POOL_RADIUS + 1 - std::abs(i)), sum);
    return sum * splat(1.f / ((POOL_RADIUS + 1) * (POOL_RADIUS + 1)));
}

} // namespace

void collect(const Planes& finer, const Planes& terms, Range rows)
{
    halvePlanes<TERMS>(finer, Halving::Sum, terms, rows);
}

void shrink(const Planes& finer, const Planes& level, Range rows)
{
    halvePlanes<2>(finer, Halving::Mean, level, rows);
}

void weigh(const Planes& terms, const Planes& coarser, const Planes& level, const Planes& evidence,
           Range rows)
{
    const ScratchRows lines(level.size().width + 2 * MAX_LANES, COEFFICIENT_PLANES);
    for (int y = rows.start; y < rows.end; y++)
    {
        float *chiSquared = evidence.plane(0)[y], *weights = evidence.plane(1)[y];
        forEachEquation(terms, coarser, level, y, lines, [&](int x, const Equations& at) {
            const Vectors held = at.times(at.detail), asked = {at.pull.x + held.x, at.pull.y + held.y};
            const Vectors best =
                at.solve(asked, v_fma(at.weight, splat(EVIDENCE_DAMPING), splat(WEIGHT_FLOOR)));
            v_store(chiSquared + x, v_fma(asked.x, best.x, asked.y * best.y) * splat(0.5f));
            v_store(weights + x, at.weight);
        });
    }
}

void update(const Planes& terms, const Planes& coarser, const Planes& evidence, float stiffness,
            const Planes& level, Range rows)
{
    const int cols = level.size().width;
    const ScratchRows lines(cols + 2 * MAX_LANES, COEFFICIENT_PLANES), columns(cols + MAX_LANES, 2);
    for (int y = rows.start; y < rows.end; y++)
    {
        for (int i = 0; i < evidence.count(); i++)
        {
            const Plane<float> plane = evidence.plane(i);
            for (int x = -POOL_RADIUS; x < cols + POOL_RADIUS; x += LANES)
                v_store(columns[i] + x, pooled(plane[y] + x, plane.stride));
        }
        float* results[] = {level.plane(U)[y], level.plane(V)[y], level.plane(CHANGE_U)[y],
                            level.plane(CHANGE_V)[y]};
        forEachEquation(terms, coarser, level, y, lines, [&](int x, const Equations& at) {
            const v_float32 excess =
                v_max(pooled(columns[0] + x, 1) - splat(SIGNIFICANCE), splat(RELUCTANCE / MAX_STIFFNESS));
            const v_float32 spring =
                (pooled(columns[1] + x, 1) + splat(WEIGHT_FLOOR)) *
                (stiffness == STIFFNESS_FROM_DATA ? splat(RELUCTANCE) / excess : splat(stiffness));
            const Vectors step =
                at.solve({at.pull.x - spring * at.detail.x, at.pull.y - spring * at.detail.y},
                         v_fma(at.weight, splat(STEP_DAMPING), spring + splat(WEIGHT_FLOOR)));
            const v_float32 most = splat(MAX_STEP), least = splat(-MAX_STEP);
            const Vectors change = {at.inherited.x + clampLanes(step.x, least, most),
                                    at.inherited.y + clampLanes(step.y, least, most)};
            v_store(results[U] + x, at.own.x + change.x);
            v_store(results[V] + x, at.own.y + change.y);
            v_store(results[CHANGE_U] + x, change.x);
            v_store(results[CHANGE_V] + x, change.y);
        });
    }
}

void evaluate(const Planes& finest, const Mat& flow, Range rows)
{
    const int halfCols = divUp(flow.cols, 2) + 1;
    const ScratchRows halves(halfCols + 2 * MAX_LANES, 4), lines(flow.cols + 2 * MAX_LANES, 2),
        vectors(2 * (flow.cols + MAX_LANES), 1);
    int nextHalf = rows.start / 2;
    for (int y = rows.start; y < rows.end; y++)
    {
        const auto half = [&](int row, int plane) { return halves[row % 2 * 2 + plane]; };
        for (; nextHalf <= y / 2 + 1; nextHalf++)
        {
            for (const int plane : {U, V})
                subdivide(finest.plane(plane)[nextHalf / 2], finest.plane(plane)[nextHalf / 2 + 1], nextHalf,
                          halfCols, half(nextHalf, plane));
        }
        for (const int plane : {U, V})
            subdivide(half(y / 2, plane), half(y / 2 + 1, plane), y, flow.cols, lines[plane]);
        for (int x = 0; x < flow.cols; x += LANES)
            v_store_interleave(vectors[0] + 2 * x, vx_load(lines[U] + x), vx_load(lines[V] + x));
        std::copy_n(vectors[0], 2 * flow.cols, Plane<float>(flow)[y]);
    }
}

#endif
CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::precise
