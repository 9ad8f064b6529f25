// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "opencv2/xflow/flow_algebra.hpp"

#include "opencv2/xflow/dense_flow.hpp"
#include "tools/flow_field.hpp"
#include "tools/on_device.hpp"

#include <algorithm>

namespace cv::xflow {

namespace {

//! An unknown vector may be finite, and must not be mixed into a known one.
Mat2f withNaN(const Mat2f& flow)
{
    if (!hasUnknown(flow))
        return flow;
    Mat2f marked(flow.size());
    std::transform(flow.begin(), flow.end(), marked.begin(),
                   [](const Vec2f& vector) { return isKnown(vector) ? vector : Vec2f::all(NAN); });
    return marked;
}

//! Along one axis, a box round the source of a new pixel. It is at least a pixel wide, and stays inside.
struct Box
{
    Box(int index, int from, int to)
    {
        const double step = static_cast<double>(from) / to, width = std::max(step, 1.0);
        start = std::clamp((index + 0.5) * step - width / 2, 0.0, from - width);
        end = start + width;
        // The margin keeps rounding from adding a pixel.
        pixels = Range(cvFloor(start + 1e-9), cvCeil(end - 1e-9));
    }

    double shareOf(int pixel) const
    {
        return (std::min(end, pixel + 1.0) - std::max<double>(start, pixel)) / (end - start);
    }

    double start, end;
    Range pixels;
};

Mat resizeOnHost(const Mat2f& flow, Size size, Vec2f gain)
{
    std::vector<Box> columns;
    columns.reserve(size.width);
    for (int x = 0; x < size.width; x++)
        columns.emplace_back(x, flow.cols, size.width);

    Mat2f resized(size);
    forEachRowInParallel(Size(std::max(size.width, flow.cols), size.height), [&](int y) {
        // The weighted sums of the known vectors, and their weight.
        std::vector<Vec3d> sums(flow.cols);
        const Box rows(y, flow.rows, size.height);
        for (int j = rows.pixels.start; j < rows.pixels.end; j++)
        {
            const double share = rows.shareOf(j);
            for (int i = 0; i < flow.cols; i++)
                sums[i] += isKnown(flow(j, i)) ? Vec3d(flow(j, i)[0], flow(j, i)[1], 1) * share : Vec3d();
        }
        for (int x = 0; x < size.width; x++)
        {
            Vec3d sum;
            for (int i = columns[x].pixels.start; i < columns[x].pixels.end; i++)
                sum += sums[i] * columns[x].shareOf(i);
            resized(y, x) =
                sum[2] > 0.4999 ? Vec2f(Vec2d(sum[0], sum[1]) / sum[2]).mul(gain) : Vec2f::all(NAN);
        }
    });
    return resized;
}

} // namespace

void composeFlow(InputArray first, InputArray second, OutputArray dst)
{
    checkField(first, "first");
    checkField(second, "second");
    checkSameSize(first, "first", second, "second");
    checkOutput(dst, "dst", first.size(), CV_32FC2);

    const auto probe = [](const Mat& small, OutputArray result) { composeFlow(small, small * 10, result); };
    const auto job = [&](OpenCLBackend& backend) {
        ImageStack staging[2];
        const UMat there = backend.input(first, staging[0]), onward = backend.input(second, staging[1]);
        launchInto(backend, dst, there.size(), CV_32FC2, [&](const UMat& composed) {
            backend.device.launch(toolProgram(), "compose", Grid::pixels(there.size()), reads(there),
                                  reads(onward), writes(composed));
        });
    };
    if (first.depth() == CV_32F && second.depth() == CV_32F &&
        runToolOnDevice("composeFlow", first.isUMat() || second.isUMat() || dst.isUMat(), probe, job))
        return;

    const Mat there = withNaN(flowField(first, "first"));
    Mat composed;
    warpByFlow(withNaN(flowField(second, "second")), there, composed);
    add(composed, there, composed);
    storePixels(composed, dst);
}

void resizeFlow(InputArray flow, OutputArray dst, Size size)
{
    checkField(flow, "flow");
    if (size.empty() || std::max(size.width, size.height) > MAX_FRAME_SIDE || size.area() > MAX_FRAME_PIXELS)
        CV_Error_(Error::StsOutOfRange,
                  ("size is %dx%d; it must be 1 to %d a side, and at most %d in all", size.width, size.height,
                   static_cast<int>(MAX_FRAME_SIDE), static_cast<int>(MAX_FRAME_PIXELS)));
    checkOutput(dst, "dst", size, CV_32FC2);

    const Vec2f gain(static_cast<float>(size.width) / flow.cols(),
                     static_cast<float>(size.height) / flow.rows());
    const auto probe = [](const Mat& small, OutputArray result) { resizeFlow(small * 10, result, {30, 70}); };
    const auto job = [&](OpenCLBackend& backend) {
        ImageStack staging;
        const UMat vectors = backend.input(flow, staging);
        launchInto(backend, dst, size, CV_32FC2, [&](const UMat& resized) {
            backend.device.launch(algebraKernels(), "resizeFlow", Grid::pixels(size), reads(vectors), gain,
                                  writes(resized));
        });
    };
    if (flow.depth() != CV_32F || !runToolOnDevice("resizeFlow", flow.isUMat() || dst.isUMat(), probe, job))
    {
        const Mat resized = resizeOnHost(flowField(flow, "flow"), size, gain);
        storePixels(resized, dst);
    }
}

} // namespace cv::xflow
