// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "precise/stages.hpp"

#include "precise/levels.simd.hpp"
#include "precise/quintic.simd.hpp"
#include "precise/terms.simd.hpp"

#include "precise/levels.simd_declarations.hpp"
#include "precise/quintic.simd_declarations.hpp"
#include "precise/terms.simd_declarations.hpp"

#include <array>

namespace cv::xflow::precise {

namespace {

using Moments = Vec<float, MOMENTS>;

//! From the 3x3 cells round one, whose counts carry their weights.
Vec3f exposureOf(const std::array<Moments, 9>& cells)
{
    float count = FLT_MIN, meanA = 0, meanT = 0;
    for (const Moments& cell : cells)
    {
        count += cell[COUNT];
        meanA += cell[COUNT] * cell[MEAN_A];
        meanT += cell[COUNT] * cell[MEAN_T];
    }
    meanA /= count;
    meanT /= count;

    float first = 0, second = 0;
    for (const Moments& cell : cells)
    {
        const float a = cell[MEAN_A] - meanA, b = a + cell[MEAN_T] - meanT;
        first += cell[COUNT] * (cell[VARIANCE_A] + a * a);
        second += cell[COUNT] * (cell[VARIANCE_A] + 2 * cell[COVARIANCE] + cell[VARIANCE_T] + b * b);
    }
    const float gain = std::sqrt((std::max(first / count, 0.f) + CONTRAST_FLOOR) /
                                 (std::max(second / count, 0.f) + CONTRAST_FLOOR));

    // A geometric mean, which a few cells that do not match move little.
    const float excess = gain - 1;
    float logNoise = 0;
    for (const Moments& cell : cells)
    {
        const float bias = excess * (cell[MEAN_A] - meanA) + gain * (cell[MEAN_T] - meanT);
        const float variance = excess * (excess * cell[VARIANCE_A] + 2 * gain * cell[COVARIANCE]) +
                               gain * gain * cell[VARIANCE_T] + bias * bias;
        logNoise += cell[COUNT] * std::log(std::max(variance, 0.f) + NOISE_FLOOR);
    }
    return {gain, -excess * meanA - gain * meanT, std::exp(logNoise / count)};
}

} // namespace

void CpuStages::prefilter(const Mat& grey, Field& spline) const
{
    spline.create(grey.size(), 1, CV_32F, 3);
    runStage("precise filter", grey.size(), 4, [&](Range rows) {
        XFLOW_SIMD(isa, prefilter)(grey, spline, rows);
        spline.replicateBorder(rows);
    });
}

void CpuStages::sample(const Field& spline, const Mat& valid, const Mat& flow, Field& sampled) const
{
    sampled.create(spline.size(), 2);
    runStage("precise sample", spline.size(), 10, [&](Range rows) {
        XFLOW_SIMD(isa, sample)(spline, valid, flow, sampled, rows);
    });
}

void CpuStages::measureCells(const Field& first, const Field& warped, Field& moments) const
{
    moments.create(cellsOf(first.size()), MOMENTS);
    runStage("precise cells", moments.size(), 2 * CELL * CELL, [&](Range rows) {
        XFLOW_SIMD(isa, measureCells)(first, warped, moments, rows);
    });
}

void CpuStages::matchExposure(const Field& moments, Field& exposure)
{
    const Rect area(Point(), moments.size());
    exposure.create(area.size(), EXPOSURE_PLANES, CV_32F, 1);
    const auto cellsAround = [&](Point centre) {
        std::array<Moments, 9> cells = {};
        for (int i = 0; i < 9; i++)
        {
            const Point offset(i % 3 - 1, i / 3 - 1), at = centre + offset;
            for (int plane = 0; plane < MOMENTS && area.contains(at); plane++)
                cells[i][plane] = moments.plane(plane)[at.y][at.x];
            cells[i][COUNT] *= static_cast<float>(4 >> offset.dot(offset));
        }
        return cells;
    };
    runStage("precise exposure", area.size(), 500, [&](Range rows) {
        for (int y = rows.start; y < rows.end; y++)
        {
            for (int x = 0; x < area.width; x++)
            {
                const Vec3f found = exposureOf(cellsAround({x, y}));
                for (int plane = 0; plane < EXPOSURE_PLANES; plane++)
                    exposure.plane(plane)[y][x] = found[plane];
            }
        }
        exposure.replicateBorder(rows);
    });
}

void CpuStages::linearise(const Field& first, const Field& warped, const Field& exposure, Field& terms) const
{
    terms.create(coarserSize(first.size()), TERMS);
    runStage("precise terms", terms.size(), 30, [&](Range rows) {
        XFLOW_SIMD(isa, linearise)(first, warped, exposure, terms, rows);
    });
}

void CpuStages::collect(const Field& finer, Field& terms) const
{
    terms.create(coarserSize(finer.size()), TERMS);
    runStage("precise collect", terms.size(), 10, [&](Range rows) {
        XFLOW_SIMD(isa, collect)(finer, terms, rows);
    });
}

void CpuStages::start(const Mat& flow, Field& finest)
{
    finest.create(finestSize(flow.size()), COEFFICIENT_PLANES);
    runStage("precise start", finest.size(), 30, [&](Range rows) {
        for (int y = rows.start; y < rows.end; y++)
        {
            for (int x = 0; x < finest.size().width; x++)
            {
                Vec2f sum;
                for (int j = 0; j < FINEST_SPACING; j++)
                {
                    const auto* vectors =
                        flow.ptr<Vec2f>(std::clamp(FINEST_SPACING * y - j, 0, flow.rows - 1));
                    for (int i = 0; i < FINEST_SPACING; i++)
                        sum += vectors[std::clamp(FINEST_SPACING * x - i, 0, flow.cols - 1)];
                }
                for (const int plane : {U, V})
                    finest.plane(plane)[y][x] = sum[plane] / (FINEST_SPACING * FINEST_SPACING);
            }
        }
    });
}

void CpuStages::shrink(const Field& finer, Field& level) const
{
    level.create(coarserSize(finer.size()), COEFFICIENT_PLANES);
    runStage("precise shrink", level.size(), 4, [&](Range rows) {
        XFLOW_SIMD(isa, shrink)(finer, level, rows);
    });
}

void CpuStages::weigh(const Field& terms, const Field& coarser, const Field& level, Field& evidence) const
{
    evidence.create(level.size(), 2, CV_32F, POOL_RADIUS);
    runStage("precise weigh", level.size(), 6, [&](Range rows) {
        XFLOW_SIMD(isa, weigh)(terms, coarser, level, evidence, rows);
        evidence.replicateBorder(rows);
    });
}

void CpuStages::update(const Field& terms, const Field& coarser, const Field& evidence, float stiffness,
                       const Field& level) const
{
    runStage("precise update", level.size(), 12, [&](Range rows) {
        XFLOW_SIMD(isa, update)(terms, coarser, evidence, stiffness, level, rows);
    });
}

void CpuStages::evaluate(const Field& finest, const Mat& flow) const
{
    runStage("precise evaluate", flow.size(), 2, [&](Range rows) {
        XFLOW_SIMD(isa, evaluate)(finest, flow, rows);
    });
}

} // namespace cv::xflow::precise
