// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "farneback/stages.hpp"

namespace cv::xflow::farneback {
namespace {

//! The work-items of a group that filters along a row, and the rows that a work-item of the others takes.
constexpr int ROW_ITEMS = 256, FIT_ROWS = 4, SOLVE_ROWS = 4;

const KernelFile& kernels()
{
    static const KernelFile file = {"farneback",
                                    BuildOptions()
                                        .define("ROW_ITEMS", ROW_ITEMS)
                                        .define("SOLVE_ROWS", SOLVE_ROWS)
                                        .define("MAX_COMPONENT", MAX_COMPONENT)
                                        .define("OUTER_EDGE_WEIGHT", OUTER_EDGE_WEIGHT)
                                        .define("INNER_EDGE_WEIGHT", INNER_EDGE_WEIGHT),
                                    {Window::kernelText()}};
    return file;
}

Program fitProgram(int radius)
{
    static const KernelFile file = {"farneback_fit",
                                    BuildOptions()
                                        .define("ROW_ITEMS", ROW_ITEMS)
                                        .define("FIT_ROWS", FIT_ROWS)
                                        .define("MAX_POLY_RADIUS", MAX_POLY_RADIUS),
                                    {Filters::kernelText()}};
    return {file, BuildOptions().define("RADIUS", radius)};
}

} // namespace

void OpenCLStages::allocate(Polynomials& values, Size size) const
{
    device.reuse(values.four, size, CV_32FC4);
    device.reuse(values.fifth, size, CV_32FC1);
}

void OpenCLStages::shrink(const ImageStack& grey, const Window& blur, Size size, Level& level)
{
    const auto launch = [&](const ImageStack& from, int isDown, ImageStack& to, Size smaller) {
        device.reuse(to, smaller, CV_32FC1);
        device.launch(kernels(), "shrink", Grid::pixels(smaller), reads(from), isFloat(from), blur, isDown,
                      writes(to));
    };
    if (blur.radius > 1)
        launch(grey, 1, shrunkColumns, Size(grey.cols, size.height));
    launch(blur.radius > 1 ? shrunkColumns : grey, 0, level, size);
}

void OpenCLStages::fitPolynomials(const Level& level, const Filters& filters, Polynomials& polynomials) const
{
    allocate(polynomials, level.size());
    device.launch(
        fitProgram(filters.radius), "fitPolynomials",
        Grid::tiles(level.size(), Size(ROW_ITEMS - 2 * filters.radius, FIT_ROWS), Size(ROW_ITEMS, 1)),
        reads(level), filters, writes(polynomials.four), writes(polynomials.fifth));
}

void OpenCLStages::startFlow(const ImageStack& guess, float gain, const ImageStack& flow) const
{
    device.launch(kernels(), "startFlow", Grid::pixels(flow.size()), reads(guess), gain, writes(flow));
}

void OpenCLStages::enlargeFlow(const ImageStack& coarse, float gain, const ImageStack& flow) const
{
    device.launch(kernels(), "enlargeFlow", Grid::pixels(flow.size()), reads(coarse), gain, writes(flow));
}

// One kernel for both axes would make each equation twice over, for the halo of a tile that fits in local
// memory. That costs as much as passing the rows' sums through global memory, which suits any window.
void OpenCLStages::iterate(const Polynomials& first, const Polynomials& second, const ImageStack& flow,
                           const Window& window, float damping, const ImageStack& next)
{
    const Size size = flow.size();
    allocate(rowSums, size);
    const int outputs = 4 * window.radius <= ROW_ITEMS ? ROW_ITEMS - 2 * window.radius : ROW_ITEMS;
    device.launch(kernels(), "sumEquations", Grid::tiles(size, Size(outputs, 1), Size(ROW_ITEMS, 1)),
                  reads(first.four), reads(first.fifth), reads(second.four), reads(second.fifth), reads(flow),
                  window, outputs, writes(rowSums.four), writes(rowSums.fifth));
    device.launch(kernels(), "solveEquations", Grid::pixels(Size(size.width, divUp(size.height, SOLVE_ROWS))),
                  reads(rowSums.four), reads(rowSums.fifth), window, damping, writes(next));
}

} // namespace cv::xflow::farneback
