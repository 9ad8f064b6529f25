// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "farneback/stages.hpp"

#include "profile/profile.hpp"
#include "tools/flow_field.hpp"

#include "farneback/iterate.simd.hpp"
#include "farneback/levels.simd.hpp"

#include "farneback/iterate.simd_declarations.hpp"
#include "farneback/levels.simd_declarations.hpp"

namespace cv::xflow::farneback {
namespace {

//! The part of a source axis that one pixel of a shorter axis covers.
struct Span
{
    Span(int index, int length, int sourceLength)
        : start(static_cast<double>(index) * sourceLength / length),
          end(static_cast<double>(index + 1) * sourceLength / length), pixels(cvFloor(start), cvCeil(end))
    {}

    float shareOf(int pixel) const
    {
        return static_cast<float>(std::min(end, pixel + 1.0) - std::max<double>(start, pixel));
    }

    double start, end;
    Range pixels;
};

Vec2f meanOfKnown(const Mat& flow, const Span& across, const Span& down)
{
    Vec2f sum;
    float total = 0;
    for (int y = down.pixels.start; y < down.pixels.end; y++)
    {
        const float height = down.shareOf(y);
        for (int x = across.pixels.start; x < across.pixels.end; x++)
        {
            if (const auto& vector = flow.at<Vec2f>(y, x); isKnown(vector))
            {
                const float area = height * across.shareOf(x);
                sum += area * vector;
                total += area;
            }
        }
    }
    return total > 0 ? sum / total : sum;
}

std::vector<Sample> samplesFor(int length, int sourceLength)
{
    std::vector<Sample> samples(length);
    for (int i = 0; i < length; i++)
        samples[i] = sampleFor(i, length, sourceLength);
    return samples;
}

} // namespace

void CpuStages::shrink(const Mat& grey, const Window& blur, Size size, Level& level) const
{
    const StageTimer timer("farneback shrink", Size(grey.cols, size.height * (blur.radius + 1)));
    level.create(size, 1);
    const std::vector<Sample> columns = samplesFor(size.width, grey.cols);
    parallelStripes(size.height, rowsFor(1 << 17, grey.cols * (blur.radius + 1)), [&](Range rows) {
        XFLOW_SIMD(isa, shrinkRows)(grey, blur, columns.data(), level, rows);
    });
}

void CpuStages::fitPolynomials(const Level& level, const Filters& filters, Polynomials& polynomials) const
{
    polynomials.create(level.size());
    runStage("farneback fit", level.size(), 4, [&](Range rows) {
        XFLOW_SIMD(isa, fitRows)(level, filters, polynomials, rows);
    });
}

void CpuStages::startFlow(const Mat& guess, float gain, const Mat& flow)
{
    Mat2f vectors = flow;
    if (guess.empty())
    {
        vectors = Vec2f();
        return;
    }
    parallelStripes(flow.rows, rowsFor(1 << 14, guess.size().area() / flow.rows), [&](Range rows) {
        for (int y = rows.start; y < rows.end; y++)
            for (int x = 0; x < flow.cols; x++)
                vectors(y, x) =
                    gain * meanOfKnown(guess, {x, flow.cols, guess.cols}, {y, flow.rows, guess.rows});
    });
}

void CpuStages::enlargeFlow(const Mat& coarse, float gain, const Mat& flow) const
{
    const std::vector<Sample> columns = samplesFor(flow.cols, coarse.cols);
    runStage("farneback enlarge", flow.size(), 2, [&](Range rows) {
        XFLOW_SIMD(isa, enlargeRows)(coarse, gain, columns.data(), flow, rows);
    });
}

void CpuStages::iterate(const Polynomials& first, const Polynomials& second, const Mat& flow,
                        const Window& window, float damping, const Mat& next) const
{
    const StageTimer timer("farneback iterate", flow.size());
    // Long rows suit the prefetcher, but a window of them must stay in the second-level cache.
    const int tileWidth =
        columnWidth(flow.cols, std::max(32768 / (2 * window.radius + 1), 8 * window.radius));
    parallelTiles(flow.size(), tileWidth, 3 * window.radius + 8, [&](Rect tile) {
        XFLOW_SIMD(isa, iterateTile)(first, second, flow, window, damping, next, tile);
    });
}

} // namespace cv::xflow::farneback
