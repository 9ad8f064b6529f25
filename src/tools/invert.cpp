// SPDX-License-Identifier: Apache-2.0
// invertFlow. Each pixel claims those round the end of its vector. From the pixel that wins a claim, Newton's
// method finds the exact place whose vector ends there.

#include "precomp.hpp"

#include "opencv2/xflow/flow_algebra.hpp"

#include "tools/flow_field.hpp"
#include "tools/on_device.hpp"

#include <algorithm>

namespace cv::xflow {

namespace {

constexpr int NEWTON_STEPS = 3;

//! For each pixel, the index of the longest vector that ends within a pixel of it, or -1. The last wins a
//! tie.
Mat1i findSources(const Mat2f& flow)
{
    Mat1i sources(flow.size(), -1);
    Mat1f longest(flow.size(), 0.f);
    for (int y = 0; y < flow.rows; y++)
    {
        for (int x = 0; x < flow.cols; x++)
        {
            const Vec2f vector = flow(y, x);
            if (!isKnown(vector))
                continue;
            const float length = std::abs(vector[0]) + std::abs(vector[1]);
            for (int j = std::max(y + cvFloor(vector[1]), 0);
                 j <= std::min(y + cvCeil(vector[1]), flow.rows - 1); j++)
            {
                for (int i = std::max(x + cvFloor(vector[0]), 0);
                     i <= std::min(x + cvCeil(vector[0]), flow.cols - 1); i++)
                {
                    sources(j, i) = length >= longest(j, i) ? y * flow.cols + x : sources(j, i);
                    longest(j, i) = std::max(longest(j, i), length);
                }
            }
        }
    }
    return sources;
}

Vec2f inverseAt(const Mat2f& flow, Point target, Point source)
{
    const Vec2f whole(source.x - target.x, source.y - target.y);
    Vec2f offset, inverse = -flow(source);
    for (int step = 0; step < NEWTON_STEPS; step++)
    {
        // Past the edge, the last pair of pixels carries on.
        const Point first(std::max(std::min(source.x + cvFloor(offset[0]), flow.cols - 2), 0),
                          std::max(std::min(source.y + cvFloor(offset[1]), flow.rows - 2), 0)),
            last(std::min(first.x + 1, flow.cols - 1), std::min(first.y + 1, flow.rows - 1));
        const Vec2f t = offset + Vec2f(source.x - first.x, source.y - first.y), corner = flow(first),
                    top = flow(first.y, last.x) - corner, left = flow(last.y, first.x) - corner,
                    twist = flow(last) - corner - top - left;
        const Vec2f miss = whole + corner + offset + top * t[0] + left * t[1] + twist * (t[0] * t[1]);
        const Vec2f across = top + twist * t[1] + Vec2f(1, 0), down = left + twist * t[0] + Vec2f(0, 1);
        const float area = across[0] * down[1] - across[1] * down[0];
        offset -=
            Vec2f(down[1] * miss[0] - down[0] * miss[1], across[0] * miss[1] - across[1] * miss[0]) / area;
        // At a fold, an edge or an unknown vector, the source's own vector is the best there is.
        if (!(area > 0.01f && area < 25 && offset.dot(offset) < 100))
            return -flow(source);
        inverse = whole + offset;
    }
    return inverse;
}

Mat invertOnHost(const Mat2f& flow)
{
    const Mat1i sources = findSources(flow);
    Mat2f inverse(flow.size());
    forEachRowInParallel(flow.size(), [&](int y) {
        for (int x = 0; x < flow.cols; x++)
        {
            const int index = sources(y, x);
            inverse(y, x) =
                index < 0 ? Vec2f::all(NAN) : inverseAt(flow, {x, y}, {index % flow.cols, index / flow.cols});
        }
    });
    return inverse;
}

void invertOnDevice(OpenCLBackend& backend, InputArray flow, OutputArray dst)
{
    ImageStack staging;
    const UMat vectors = backend.input(flow, staging);
    const Grid grid = Grid::pixels(vectors.size());
    Device& device = backend.device;
    UMat claims;
    device.create(claims, vectors.size(), CV_32SC2);
    device.launch(algebraKernels(), "clearClaims", grid, writes(claims));
    // The first pass finds the greatest length, and the second the pixel that has it.
    for (int pass = 0; pass < 2; pass++)
        device.launch(algebraKernels(), "claim", grid, reads(vectors), pass, writes(claims.reshape(1)));
    launchInto(backend, dst, vectors.size(), CV_32FC2, [&](const UMat& inverse) {
        device.launch(algebraKernels(), "invert", grid, reads(vectors), reads(claims), NEWTON_STEPS,
                      writes(inverse));
    });
}

} // namespace

void invertFlow(InputArray flow, OutputArray dst)
{
    checkField(flow, "flow");
    checkOutput(dst, "dst", flow.size(), CV_32FC2);
    // Every pixel must have a source, as the check fails on NaN.
    const auto probe = [](const Mat& small, OutputArray result) { invertFlow(small * 0.4, result); };
    if (flow.depth() != CV_32F ||
        !runToolOnDevice("invertFlow", flow.isUMat() || dst.isUMat(), probe,
                         [&](OpenCLBackend& backend) { invertOnDevice(backend, flow, dst); }))
        storePixels(invertOnHost(flowField(flow, "flow")), dst);
}

} // namespace cv::xflow
