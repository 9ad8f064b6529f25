// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "scene_flow/stages.hpp"

namespace cv::xflow::scene {
namespace {

const KernelFile& program()
{
    static const KernelFile file = {"scene_flow", BuildOptions()
                                                      .define("TINY", TINY)
                                                      .define("MIN_DEPTH", MIN_DEPTH)
                                                      .define("DEPTH_REACH", DEPTH_REACH)
                                                      .define("STEEPNESS", STEEPNESS)
                                                      .define("MEDIAN_DEPTH", MEDIAN_DEPTH)
                                                      .define("MEDIAN_RESIDUAL", MEDIAN_RESIDUAL)
                                                      .define("ENLARGE_FLOOR", ENLARGE_FLOOR)};
    return file;
}

} // namespace

bool OpenCLStages::loadDepth(const ImageStack& given, float unitsPerMetre, float maxDepth, Field& depth)
{
    allocate(depth, given.size(), 1);
    zero(anyValid, Size(1, 1), 1);
    device.launch(program(), given.depth() == CV_16U ? "loadWholeDepth" : "loadFloatDepth",
                  Grid::pixels(given.size()), reads(given), 1 / unitsPerMetre, maxDepth, writes(depth),
                  writes(anyValid));
    int flag = 0;
    device.download(anyValid, Mat(1, 1, CV_32FC1, &flag));
    return flag != 0;
}

void OpenCLStages::halve(const Level<Field>& finer, Level<Field>& level) const
{
    const Size size = halved(finer.image.size());
    allocate(level.image, size, 1);
    allocate(level.depth, size, 1);
    device.launch(program(), "halve", Grid::pixels(size), reads(finer.image), reads(finer.depth),
                  writes(level.image), writes(level.depth));
}

void OpenCLStages::connect(const Field& depth, const Camera& camera, Field& links) const
{
    allocate(links, depth.size(), 2);
    device.launch(program(), "connect", Grid::pixels(depth.size()), reads(depth), camera, writes(links));
}

void OpenCLStages::makeTexels(const Level<Field>& level, const Field& links, Texels<Field>& texels) const
{
    allocate(texels.image, links.size(), 4);
    allocate(texels.depth, links.size(), 4);
    device.launch(program(), "makeTexels", Grid::pixels(links.size()), reads(level.image), reads(level.depth),
                  reads(links), writes(texels.image), writes(texels.depth));
}

void OpenCLStages::seed(const ImageStack& flow, int level, Size size, Field& values) const
{
    allocate(values, size, 4);
    device.launch(program(), "seed", Grid::pixels(size), reads(flow), level, writes(values));
}

void OpenCLStages::enlarge(const Field& coarser, Size size, float gain, Field& field) const
{
    allocate(field, size, coarser.channels());
    device.launch(program(), coarser.channels() == 4 ? "enlargeFour" : "enlargeTwo", Grid::pixels(size),
                  reads(coarser), gain, writes(field));
}

void OpenCLStages::linearise(const Level<Field>& first, const Texels<Field>& texels, const Field& links,
                             const Field& values, float mu, bool dropUnseen, Terms<Field>& terms) const
{
    for (Field* field : {&terms.brightness, &terms.range, &terms.anchor})
        allocate(*field, values.size(), 4);
    device.launch(program(), "linearise", Grid::pixels(values.size()), reads(first.image), reads(first.depth),
                  reads(texels.image), reads(texels.depth), reads(links), reads(values), mu,
                  static_cast<int>(dropUnseen), writes(terms.brightness), writes(terms.range),
                  writes(terms.anchor));
}

void OpenCLStages::iterate(const Terms<Field>& terms, const Field& links, const Field& values,
                           const Duals<Field>& duals, const Round& round, Field& nextValues,
                           Duals<Field>& nextDuals) const
{
    allocate(nextValues, values.size(), 4);
    allocate(nextDuals.ofFlow, values.size(), 4);
    allocate(nextDuals.ofDepth, values.size(), 2);
    static const KernelFile file = {"scene_flow_iterate",
                                    BuildOptions().define("HALO", ROUND).define("TINY", TINY),
                                    {Paces::kernelText(), Round::kernelText()}};
    // A pixel takes 24 registers, so the first tile about fills a compute unit.
    const SquareTiling tilings[] = {{&file, 48, {2, 2}}, {&file, 48, {3, 3}}, {&file, 32, {4, 4}}};
    const SquareTiling tiling = device.firstThatFits(tilings, "primalDual");
    device.launch(tiling.program(), "primalDual", tiling.gridFor(values.size(), ROUND),
                  reads(terms.brightness), reads(terms.range), reads(links), reads(values),
                  reads(duals.ofFlow), reads(duals.ofDepth), round, writes(nextValues),
                  writes(nextDuals.ofFlow), writes(nextDuals.ofDepth));
}

void OpenCLStages::filter(const Field& anchor, const Field& values, bool skipHoles, Field& filtered) const
{
    allocate(filtered, values.size(), 4);
    device.launch(program(), "filter", Grid::pixels(values.size()), reads(anchor), reads(values),
                  static_cast<int>(skipHoles), writes(filtered));
}

void OpenCLStages::finish(const Field& values, const Field& anchor, int level, const Field& depth,
                          const Field& secondDepth, const Camera& camera, const ImageStack& motion,
                          const ImageStack& flow) const
{
    device.launch(program(), "finish", Grid::pixels(depth.size()), reads(values), reads(anchor), level,
                  reads(depth), reads(secondDepth), camera, writes(motion), writes(flow));
}

void OpenCLStages::fillUnknown(const ImageStack& output) const
{
    if (!output.empty())
        device.upload(Mat(output.size(), output.type(), Scalar::all(NAN)), output);
}

} // namespace cv::xflow::scene
