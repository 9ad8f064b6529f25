// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "precise/stages.hpp"

namespace cv::xflow::precise {

namespace {

//! The work-groups of the kernels that use local memory.
const Size FILTER_GROUP(32, 8), TERMS_GROUP(16, 8), CELL_GROUP(CELL, 4);
constexpr int FILTER_ROWS = 32;

const KernelFile& kernels()
{
    static const KernelFile file = {"precise",
                                    BuildOptions()
                                        .define("FILTER_RADIUS", FILTER_RADIUS)
                                        .define("FILTER_W", FILTER_GROUP.width)
                                        .define("FILTER_H", FILTER_GROUP.height)
                                        .define("FILTER_ROWS", FILTER_ROWS)
                                        .define("TERMS_W", TERMS_GROUP.width)
                                        .define("TERMS_H", TERMS_GROUP.height)
                                        .define("CELL", CELL)
                                        .define("CELL_H", CELL_GROUP.height)
                                        .define("MARGIN", MARGIN)
                                        .define("CONTRAST_FLOOR", CONTRAST_FLOOR)
                                        .define("NOISE_FLOOR", NOISE_FLOOR)
                                        .define("MISMATCH_SHARE", MISMATCH_SHARE)
                                        .define("POOL_RADIUS", POOL_RADIUS)
                                        .define("SIGNIFICANCE", SIGNIFICANCE)
                                        .define("RELUCTANCE", RELUCTANCE)
                                        .define("MAX_STIFFNESS", MAX_STIFFNESS)
                                        .define("STIFFNESS_FROM_DATA", STIFFNESS_FROM_DATA)
                                        .define("EVIDENCE_DAMPING", EVIDENCE_DAMPING)
                                        .define("STEP_DAMPING", STEP_DAMPING)
                                        .define("WEIGHT_FLOOR", WEIGHT_FLOOR)
                                        .define("MAX_STEP", MAX_STEP),
                                    {Filter::kernelText()}};
    return file;
}

} // namespace

void OpenCLStages::prefilter(const ImageStack& grey, Field& spline) const
{
    device.create(spline, grey.size(), CV_32FC1);
    device.launch(kernels(), "prefilter",
                  Grid::tiles(grey.size(), Size(FILTER_GROUP.width, FILTER_ROWS), FILTER_GROUP), reads(grey),
                  isFloat(grey), SPLINE_FILTER, writes(spline));
}

void OpenCLStages::sample(const Field& spline, const ImageStack& valid, const ImageStack& flow,
                          Field& sampled) const
{
    device.create(sampled, spline.size(), CV_32FC2);
    device.launch(kernels(), "sampleSpline", Grid::pixels(spline.size()), reads(spline), reads(valid),
                  reads(flow), writes(sampled));
}

void OpenCLStages::measureCells(const Field& first, const Field& warped, Field& moments) const
{
    device.create(moments, cellsOf(first.size()), CV_32FC(8));
    device.launch(kernels(), "measureCells", {moments.size(), CELL_GROUP}, reads(first), reads(warped),
                  writes(moments));
}

void OpenCLStages::matchExposure(const Field& moments, Field& exposure) const
{
    device.create(exposure, moments.size(), CV_32FC4);
    device.launch(kernels(), "matchExposure", Grid::pixels(moments.size()), reads(moments), writes(exposure));
}

void OpenCLStages::linearise(const Field& first, const Field& warped, const Field& exposure,
                             Field& terms) const
{
    device.create(terms, coarserSize(first.size()), CV_32FC(8));
    device.launch(kernels(), "makeTerms", Grid::tiles(terms.size(), TERMS_GROUP, TERMS_GROUP), reads(first),
                  reads(warped), reads(exposure), writes(terms));
}

void OpenCLStages::collect(const Field& finer, Field& terms) const
{
    device.create(terms, coarserSize(finer.size()), CV_32FC(8));
    device.launch(kernels(), "collectTerms", Grid::pixels(terms.size()), reads(finer), writes(terms));
}

void OpenCLStages::start(const ImageStack& flow, Field& finest) const
{
    device.create(finest, finestSize(flow.size()), CV_32FC4);
    device.launch(kernels(), "startSpline", Grid::pixels(finest.size()), reads(flow), writes(finest));
}

void OpenCLStages::shrink(const Field& finer, Field& level) const
{
    device.create(level, coarserSize(finer.size()), CV_32FC4);
    device.launch(kernels(), "shrinkSpline", Grid::pixels(level.size()), reads(finer), writes(level));
}

void OpenCLStages::weigh(const Field& terms, const Field& coarser, const Field& level, Field& evidence) const
{
    device.create(evidence, level.size(), CV_32FC2);
    device.launch(kernels(), "weighDetail", Grid::pixels(level.size()), reads(terms), reads(coarser),
                  reads(level), writes(evidence));
}

void OpenCLStages::update(const Field& terms, const Field& coarser, const Field& evidence, float stiffness,
                          const Field& level) const
{
    device.launch(kernels(), "updateSpline", Grid::pixels(level.size()), reads(terms), reads(coarser),
                  reads(evidence), stiffness, writes(level));
}

void OpenCLStages::evaluate(const Field& finest, const ImageStack& flow) const
{
    device.launch(kernels(), "evaluateSpline", Grid::pixels(flow.size()), reads(finest), writes(flow));
}

} // namespace cv::xflow::precise
