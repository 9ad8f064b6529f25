// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "backend/transfer.hpp"
#include "opencv2/xflow/flow_tools.hpp"
#include "tools/flow_field.hpp"
#include "tools/on_device.hpp"

namespace cv::xflow {
namespace {

//! The squared miss that halves the confidence: a constant, plus a share of the squared lengths.
const Vec2f TOLERANCE(1, 0.01f);

//! `back` is the backward flow where `vector` ends, and NaN if that is unknown.
float confidenceAt(Point pixel, Size size, Vec2f vector, Vec2f back)
{
    const float x = pixel.x + vector[0], y = pixel.y + vector[1];
    if (!(x >= -0.5f && y >= -0.5f && x <= size.width - 0.5f && y <= size.height - 0.5f) || !isKnown(back))
        return 0;
    const float allowed = TOLERANCE[0] + TOLERANCE[1] * (vector.dot(vector) + back.dot(back));
    return allowed / (allowed + (vector + back).dot(vector + back));
}

void checkOnDevice(OpenCLBackend& backend, InputArray forward, InputArray backward, OutputArray mask,
                   OutputArray confidence, ImageStack& maskBuffer)
{
    ImageStack staging[3];
    const UMat there = backend.input(forward, staging[0]), back = backend.input(backward, staging[1]);
    const UMat flags = backend.output(mask, there.size(), CV_8UC1, maskBuffer);
    const UMat shares = backend.output(confidence, there.size(), CV_32FC1, staging[2]);
    backend.device.launch(toolProgram(), "checkConsistency", Grid::pixels(there.size()), reads(there),
                          reads(back), TOLERANCE, writes(flags), writes(shares));
    backend.deliver(flags, mask);
    backend.deliver(shares, confidence);
}

Mat1f confidenceOnHost(const Mat2f& forward, const Mat& backward)
{
    Mat2f back;
    warpByFlow(backward, forward, back);
    Mat1f shares(forward.size());
    forEachRowInParallel(forward.size(), [&](int y) {
        for (int x = 0; x < forward.cols; x++)
            shares(y, x) = confidenceAt(Point(x, y), forward.size(), forward(y, x), back(y, x));
    });
    return shares;
}

} // namespace

void findOcclusions(InputArray forward, InputArray backward, OutputArray mask, OutputArray confidence)
{
    RepeatedTools().findOcclusions(forward, backward, mask, confidence);
}

void RepeatedTools::findOcclusions(InputArray forward, InputArray backward, OutputArray mask,
                                   OutputArray confidence)
{
    checkField(forward, "forward");
    checkField(backward, "backward");
    checkSameSize(forward, "forward", backward, "backward");
    checkOutput(mask, "mask", forward.size(), CV_8UC1);
    if (confidence.needed())
        checkOutput(confidence, "confidence", forward.size(), CV_32FC1);
    if (forward.depth() == CV_32F && backward.depth() == CV_32F &&
        runOnDevice(
            "findOcclusions", forward.isUMat() || backward.isUMat() || mask.isUMat() || confidence.isUMat(),
            [](const Mat& small, OutputArray result) { xflow::findOcclusions(small, -small, result); },
            [&](OpenCLBackend& backend) {
                checkOnDevice(backend, forward, backward, mask, confidence, maskBuffer);
            }))
        return;
    const Mat shares = confidenceOnHost(flowField(forward, "forward"), flowField(backward, "backward"));
    storePixels(shares < 0.5, mask);
    if (confidence.needed())
        storePixels(shares, confidence);
}

} // namespace cv::xflow
