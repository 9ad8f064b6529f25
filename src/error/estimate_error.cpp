// SPDX-License-Identifier: Apache-2.0
// The end-point error to expect at each pixel, without a truth. Signs of a wrong vector, such as a round trip
// that does not close, are measured on a coarse grid, and the regression of model.hpp turns them into pixels.
#include "precomp.hpp"

#include "error/model.hpp"
#include "frames/grey.hpp"
#include "tools/flow_field.hpp"
#include "tools/on_device.hpp"

#include "error/cells.simd.hpp"
#include "error/cells.simd_declarations.hpp"

#include <array>

namespace cv::xflow {
namespace expected {

void estimateOnCpu(Isa isa, const Mat& I0, const Mat& I1, const Mat& forward, const Mat& backward,
                   const Mat& error)
{
    Planes means, errors;
    means.create(downscaledSize(I0.size(), CELL), MEANS, CV_32F, FAR_REACH);
    errors.create(means.size(), 1, CV_32F, 1);
    std::atomic<bool> hasUnknowns{false};
    runStage("error means", means.size(), 200, [&](Range rows) {
        if (XFLOW_SIMD(isa, averageCells)(I0, I1, forward, backward, means, rows))
            hasUnknowns = true;
        means.replicateBorder(rows);
    });
    runStage("error cells", means.size(), 50, [&](Range rows) {
        XFLOW_SIMD(isa, rateCells)(means, errors, rows);
        errors.replicateBorder(rows);
    });
    runStage("error pixels", error.size(), 1, [&](Range rows) {
        XFLOW_SIMD(isa, spreadErrors)(errors, error, rows);
        for (int y = rows.start; y < rows.end && hasUnknowns; y++)
        {
            for (int x = 0; x < error.cols; x++)
            {
                if (!isKnown(forward.at<Vec2f>(y, x)))
                    Plane<float>{error}[y][x] = NAN;
            }
        }
    });
}

namespace {

//! A group of work-items rates a tile of cells. The halo serves the far window, and then the interpolation.
const Size TILE(32, 16), GROUP(32, 8);
constexpr int HALO = FAR_REACH + 1;

Program programFor(int firstDepth, int secondDepth)
{
    static const KernelFile file = {"error_estimate", [] {
                                        BuildOptions options;
                                        for (int i = 0; i < FEATURES; i++)
                                            options.define(format("FLOOR_%d", i).c_str(), FLOORS[i])
                                                .define(format("WEIGHT_%d", i).c_str(), WEIGHTS[i]);
                                        return options.define("CONSTANT_TERM", WEIGHTS[FEATURES])
                                            .define("CELL", CELL)
                                            .define("NEAR_REACH", NEAR_REACH)
                                            .define("FAR_REACH", FAR_REACH)
                                            .define("HALO", HALO)
                                            .define("TILE_W", TILE.width)
                                            .define("TILE_H", TILE.height)
                                            .define("GROUP_H", GROUP.height)
                                            .define("OUTSIDE_SHARE", OUTSIDE_SHARE)
                                            .define("UNKNOWN_MISS", UNKNOWN_MISS)
                                            .define("MISMATCH_FLOOR", MISMATCH_FLOOR)
                                            .define("MISMATCH_WEIGHT", MISMATCH_WEIGHT)
                                            .define("MISMATCH_KNEE", MISMATCH_KNEE)
                                            .define("STEP_DAMPING", STEP_DAMPING)
                                            .define("STEP_FLOOR", STEP_FLOOR)
                                            .define("VARIANCE_FLOOR", VARIANCE_FLOOR)
                                            .define("GRADIENT_FLOOR", GRADIENT_FLOOR)
                                            .define("BLANK_GRADIENT", BLANK_GRADIENT);
                                    }()};
    return {
        file,
        BuildOptions().define("FIRST", channelType(firstDepth)).define("SECOND", channelType(secondDepth))};
}

//! The frames as the flow methods see them.
template <typename Target>
std::array<typename Target::Image, 2> greyFrames(Target& backend, InputArray I0, InputArray I1)
{
    using Image = typename Target::Image;
    Image staging[2];
    GreyBuffers<Image> buffers[2];
    std::array<Image, 2> frames = {backend.input(I0, staging[0]), backend.input(I1, staging[1])};
    const int depths[] = {frames[0].depth(), frames[1].depth()};
    for (int i = 0; i < 2 && (depths[0] != CV_8U || depths[1] != CV_8U); i++)
        measureRange(backend, frames[i], buffers[i]);
    for (int i = 0; i < 2; i++)
        frames[i] = toGrey(backend, frames[i], InputRange(), rangeUseFor(depths[i], depths[1 - i]),
                           buffers[1 - i].extremes, buffers[i]);
    return frames;
}

void estimateOnDevice(OpenCLBackend& backend, InputArray I0, InputArray I1, InputArray forward,
                      InputArray backward, OutputArray error)
{
    ImageStack staging[3];
    // A frame of floats has become a copy, so `error` may be that frame.
    const std::array<ImageStack, 2> frames = greyFrames(backend, I0, I1);
    const UMat there = backend.input(forward, staging[0]), back = backend.input(backward, staging[1]);
    const UMat result = backend.output(error, there.size(), CV_32FC1, staging[2]);
    backend.device.launch(programFor(frames[0].depth(), frames[1].depth()), "estimateError",
                          Grid::tiles(there.size(), (TILE - Size(2 * HALO, 2 * HALO)) * CELL, GROUP),
                          reads(frames[0]), reads(frames[1]), reads(there), reads(back), writes(result));
    backend.deliver(result, error);
}

} // namespace
} // namespace expected

void estimateError(InputArray I0, InputArray I1, InputArray forward, InputArray backward, OutputArray error)
{
    checkImage(I0, "I0");
    checkImage(I1, "I1");
    checkField(forward, "forward");
    checkField(backward, "backward");
    checkSameSize(I0, "I0", I1, "I1");
    checkSameSize(I0, "I0", forward, "forward");
    checkSameSize(I0, "I0", backward, "backward");
    checkOutput(error, "error", I0.size(), CV_32FC1);
    const int types[] = {I0.type(), I1.type()};
    if (forward.depth() == CV_32F && backward.depth() == CV_32F &&
        runToolOnDevice(
            "estimateError",
            I0.isUMat() || I1.isUMat() || forward.isUMat() || backward.isUMat() || error.isUMat(),
            [&](const Mat& small, OutputArray result) {
                estimateError(probeImage(types[0], 0, {}), probeImage(types[1], 1, {}), small, -small,
                              result);
            },
            [&](OpenCLBackend& backend) {
                expected::estimateOnDevice(backend, I0, I1, forward, backward, error);
            }))
        return;
    CpuBackend backend;
    const std::array<Mat, 2> frames = expected::greyFrames(backend, I0, I1);
    const Mat there = flowField(forward, "forward"), back = flowField(backward, "backward");
    Mat staging;
    const Mat result = CpuBackend::output(error, there.size(), CV_32FC1, staging);
    expected::estimateOnCpu(CpuBackend::hardware(), frames[0], frames[1], there, back, result);
    CpuBackend::deliver(result, error);
}

} // namespace cv::xflow
