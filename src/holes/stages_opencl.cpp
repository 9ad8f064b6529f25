// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "holes/stages.hpp"

namespace cv::xflow::holes {

namespace {

const KernelFile& kernels()
{
    static const KernelFile file = {"holes",
                                    BuildOptions()
                                        .define("CELL", CELL)
                                        .define("REACH", REACH)
                                        .define("VARIANCE", VARIANCE)
                                        .define("RIDGE", RIDGE)
                                        .define("RIM_WEIGHT", RIM_WEIGHT),
                                    {Cell::kernelText(), Model::kernelText()}};
    return file;
}

} // namespace

void OpenCLStages::average(const ImageStack& values, const ImageStack& valid, ImageStack& cells) const
{
    device.create(cells, cellsOf(values.size(), CELL), CELL_TYPE);
    device.launch(kernels(), "averageCells", Grid::pixels(cells.size()), reads(values.asOneChannel()),
                  values.channels(), reads(valid), writes(cells));
}

void OpenCLStages::merge(const ImageStack& finer, ImageStack& cells) const
{
    device.create(cells, cellsOf(finer.size(), 2), CELL_TYPE);
    device.launch(kernels(), "mergeCells", Grid::pixels(cells.size()), reads(finer), writes(cells));
}

void OpenCLStages::fit(const ImageStack& cells, const ImageStack& parents, ImageStack& models) const
{
    device.create(models, cells.size(), MODEL_TYPE);
    device.launch(kernels(), "fitCells", Grid::pixels(cells.size()), reads(cells), reads(parents),
                  writes(models));
}

void OpenCLStages::fill(const ImageStack& models, const ImageStack& valid, const ImageStack& values) const
{
    device.launch(kernels(), "fillHoles", Grid::pixels(valid.size()), reads(models), reads(valid),
                  values.channels(), writes(values.asOneChannel()));
}

void OpenCLStages::trust(const ImageStack& flow, const ImageStack& validFrom, const ImageStack& validTo,
                         ImageStack& trusted) const
{
    device.create(trusted, flow.size(), CV_8UC1);
    device.launch(kernels(), "trustFlow", Grid::pixels(flow.size()), reads(flow), reads(validFrom),
                  reads(validTo), writes(trusted));
}

void OpenCLStages::borrow(const ImageStack& other, const ImageStack& flow, bool isAgainst,
                          const ImageStack& valid, const ImageStack& frame) const
{
    device.launch(kernels(), "borrowPixels", Grid::pixels(flow.size()), reads(other), reads(flow),
                  static_cast<int>(isAgainst), reads(valid), writes(frame));
}

} // namespace cv::xflow::holes
