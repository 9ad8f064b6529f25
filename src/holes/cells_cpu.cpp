// SPDX-License-Identifier: Apache-2.0
// The CPU stages that work on cells.

#include "precomp.hpp"

#include "holes/stages.hpp"

#include "cpu/simd.hpp"

#include <algorithm>
#include <cstring>

namespace cv::xflow::holes {

namespace {

using Quadratic = Matx<float, 6, 2>;

template <typename T, typename Make>
void generate(const char* stage, const Mat& grid, int cycles, const Make& make)
{
    const Plane<T> results(grid);
    runStage(stage, grid.size(), cycles, [&](Range rows) {
        for (int y = rows.start; y < rows.end; y++)
        {
            for (int x = 0; x < results.cols; x++)
                results[y][x] = make(x, y);
        }
    });
}

//! `sums` has weighted sums in place of the centre and the means.
Cell normalised(Cell sums, float weight)
{
    const float share = sums.weight > 0 ? 1 / sums.weight : 0;
    return {weight, sums.x * share, sums.y * share, {sums.mean[0] * share, sums.mean[1] * share}, sums.holes,
            {}};
}

//! Most cells are full or empty, and this is far faster for them. It returns false for the others.
template <int CHANNELS>
bool averageUniform(const Plane<const float>& values, const Plane<const uchar>& valid, Point corner,
                    Cell& cell)
{
    static_assert(CELL == sizeof(uint64));
    v_float32x4 sums = v_setzero_f32();
    uint64 all = UINT64_MAX, any = 0;
    for (int y = corner.y; y < corner.y + CELL; y++)
    {
        uint64 flags = 0;
        std::memcpy(&flags, valid[y] + corner.x, CELL);
        all &= flags;
        any |= flags;
        const float* row = values[y] + corner.x * CHANNELS;
        const v_float32x4 pair = v_load(row) + v_load(row + 4);
        sums = sums + (CHANNELS == 1 ? pair : pair + (v_load(row + 8) + v_load(row + 12)));
    }
    float lanes[4];
    v_store(lanes, sums * v_setall_f32(1.f / (CELL * CELL)));
    const float even = lanes[0] + lanes[2], odd = lanes[1] + lanes[3];
    cell = any == 0        ? Cell{0, 0, 0, {}, CELL * CELL, {}}
           : CHANNELS == 1 ? Cell{1, 0, 0, {even + odd, 0}, 0, {}}
                           : Cell{1, 0, 0, {even, odd}, 0, {}};
    return any == 0 || all == UINT64_MAX;
}

template <int CHANNELS>
Cell averageCell(const Plane<const float>& values, const Plane<const uchar>& valid, Point corner)
{
    const int cols = std::min(CELL, valid.cols - corner.x), rows = std::min(CELL, valid.rows - corner.y);
    if (Cell cell = {}; cols == CELL && rows == CELL && averageUniform<CHANNELS>(values, valid, corner, cell))
        return cell;
    Cell sums = {};
    for (int j = 0; j < rows; j++)
    {
        for (int i = 0; i < cols; i++)
        {
            if (valid[corner.y + j][corner.x + i] == 0)
                continue;
            sums.weight++;
            sums.x += (i + 0.5f) / CELL - 0.5f;
            sums.y += (j + 0.5f) / CELL - 0.5f;
            for (int channel = 0; channel < CHANNELS; channel++)
                sums.mean[channel] += values[corner.y + j][(corner.x + i) * CHANNELS + channel];
        }
    }
    sums.holes = cols * rows - sums.weight;
    float fullness = sums.weight / (cols * rows);
    for (int i = 0; i < 4; i++)
        fullness *= fullness;
    return normalised(sums, sums.weight / (CELL * CELL) * std::max(fullness, RIM_WEIGHT));
}

Matx16f powersOf(Point2f at)
{
    return {1, at.x, at.y, at.x * at.x, at.x * at.y, at.y * at.y};
}

//! The parents' quadratics, moved to the centre of a cell of half their side, and mixed.
Quadratic inherit(Plane<const Model> parents, int x, int y)
{
    Quadratic sum;
    for (int index = 0; index < 4; index++)
    {
        // The cell's own parent, and those on its side of it.
        const Point step(index % 2 * (x % 2 * 2 - 1), index / 2 * (y % 2 * 2 - 1)),
            parent(std::clamp(x / 2 + step.x, 0, parents.cols - 1),
                   std::clamp(y / 2 + step.y, 0, parents.rows - 1));
        const float share = (step.x == 0 ? 0.75f : 0.25f) * (step.y == 0 ? 0.75f : 0.25f);
        const Point2f offset(0.5f * x - 0.25f - parent.x, 0.5f * y - 0.25f - parent.y);
        const auto& terms = parents[parent.y][parent.x].terms;
        const Matx16f powers = powersOf(offset);
        for (int c = 0; c < 2; c++)
        {
            for (int i = 0; i < 6; i++)
                sum(0, c) += share * powers(i) * terms[i][c];
            sum(1, c) += share / 2 * (terms[1][c] + 2 * terms[3][c] * offset.x + terms[4][c] * offset.y);
            sum(2, c) += share / 2 * (terms[2][c] + terms[4][c] * offset.x + 2 * terms[5][c] * offset.y);
            for (int i = 3; i < 6; i++)
                sum(i, c) += share / 4 * terms[i][c];
        }
    }
    return sum;
}

bool touchesHole(Plane<const Cell> cells, int x, int y)
{
    float holes = 0;
    for (int j = std::max(y - 1, 0); j < std::min(y + 2, cells.rows); j++)
    {
        for (int i = std::max(x - 1, 0); i < std::min(x + 2, cells.cols); i++)
            holes += cells[j][i].holes;
    }
    return holes > 0;
}

Quadratic corrected(const Quadratic& start, Plane<const Cell> cells, int x, int y)
{
    static_assert(REACH == 2);
    static const float FALL[] = {1, std::exp(-0.5f / VARIANCE), std::exp(-2 / VARIANCE)};
    // Each row has six terms of the normal matrix, and the two right-hand sides.
    v_float32x4 rows[6][2];
    for (auto& row : rows)
        row[0] = row[1] = v_setzero_f32();
    bool hasData = false;
    for (int j = std::max(y - REACH, 0); j < std::min(y + REACH + 1, cells.rows); j++)
    {
        for (int i = std::max(x - REACH, 0); i < std::min(x + REACH + 1, cells.cols); i++)
        {
            const Cell& cell = cells[j][i];
            if (cell.weight == 0)
                continue;
            const Matx16f powers = powersOf(Point2f(i - x + cell.x, j - y + cell.y));
            const v_float32x4 weight =
                                  v_setall_f32(cell.weight * FALL[std::abs(i - x)] * FALL[std::abs(j - y)]),
                              left = weight * v_float32x4(1, powers(1), powers(2), powers(3)),
                              right = weight * v_float32x4(powers(4), powers(5), cell.mean[0], cell.mean[1]);
            XFLOW_UNROLL
            for (int k = 0; k < 6; k++)
            {
                rows[k][0] = v_fma(left, v_setall_f32(powers(k)), rows[k][0]);
                rows[k][1] = v_fma(right, v_setall_f32(powers(k)), rows[k][1]);
            }
            hasData = true;
        }
    }
    if (!hasData)
        return start;
    Matx<float, 6, 8> sums;
    for (int k = 0; k < 12; k++)
        v_store(sums.val + 4 * k, rows[k / 2][k % 2]);
    // The ridge pulls towards `start`.
    const Matx66f normal = sums.get_minor<6, 6>(0, 0) + Matx66f::eye() * RIDGE;
    return normal.solve(sums.get_minor<6, 2>(0, 6) + start * RIDGE, DECOMP_CHOLESKY);
}

} // namespace

void CpuStages::average(const Mat& values, const Mat& valid, Mat& cells)
{
    cells.create(cellsOf(values.size(), CELL), CELL_TYPE);
    const Plane<const float> pixels(values);
    const Plane<const uchar> flags(valid);
    const auto averageOne = values.channels() == 1 ? averageCell<1> : averageCell<2>;
    generate<Cell>("hole cells", cells, 60,
                   [&](int x, int y) { return averageOne(pixels, flags, Point(x, y) * CELL); });
}

void CpuStages::merge(const Mat& finer, Mat& cells)
{
    cells.create(cellsOf(finer.size(), 2), CELL_TYPE);
    const Plane<const Cell> children(finer);
    generate<Cell>("hole merge", cells, 30, [&](int x, int y) {
        Cell sums = {};
        for (int j = 0; j < std::min(2, children.rows - 2 * y); j++)
        {
            for (int i = 0; i < std::min(2, children.cols - 2 * x); i++)
            {
                const Cell& child = children[2 * y + j][2 * x + i];
                sums.weight += child.weight;
                sums.x += child.weight * (child.x + i - 0.5f) / 2;
                sums.y += child.weight * (child.y + j - 0.5f) / 2;
                sums.mean[0] += child.weight * child.mean[0];
                sums.mean[1] += child.weight * child.mean[1];
                sums.holes += child.holes;
            }
        }
        return normalised(sums, sums.weight / 4);
    });
}

void CpuStages::fit(const Mat& cells, const Mat& parents, Mat& models)
{
    models.create(cells.size(), MODEL_TYPE);
    const Plane<const Cell> grid(cells);
    generate<Model>("hole fit", models, 200, [&](int x, int y) {
        Model model = {};
        if (parents.empty())
            std::copy_n(grid[y][x].mean, 2, model.terms[0]);
        else if (touchesHole(grid, x, y))
            std::memcpy(model.terms, corrected(inherit(Plane<const Model>(parents), x, y), grid, x, y).val,
                        sizeof(model.terms));
        return model;
    });
}

} // namespace cv::xflow::holes
