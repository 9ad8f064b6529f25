// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "backend/transfer.hpp"
#include "opencv2/xflow/flow_tools.hpp"
#include "tools/flow_field.hpp"
#include "tools/on_device.hpp"

#include <algorithm>
#include <vector>

namespace cv::xflow {
namespace {

//! The hues of Baker et al. (IJCV 2011) as BGR, with the first again at the end to interpolate towards.
std::vector<Vec3d> makeColorWheel()
{
    const Vec3i corners[] = {{0, 0, 1}, {0, 1, 1}, {0, 1, 0}, {1, 1, 0}, {1, 0, 0}, {1, 0, 1}, {0, 0, 1}};
    const int steps[] = {15, 6, 4, 11, 13, 6};
    std::vector<Vec3d> wheel;
    for (int run = 0; run < 6; run++)
        for (int i = 0; i < steps[run]; i++)
            wheel.emplace_back(corners[run] * 255 +
                               (corners[run + 1] - corners[run]) * (255 * i / steps[run]));
    wheel.push_back(wheel.front());
    return wheel;
}

Vec3b colorOf(const Vec2d& vector, double maxLength, const std::vector<Vec3d>& wheel)
{
    // The wheel has a seam at "right". Adding 0 turns -0 into +0, so that both fall on its red side.
    const double position = 27 * (std::atan2(-(vector[1] + 0.0), -vector[0]) / CV_PI + 1);
    const int index = static_cast<int>(position);
    const Vec3d hue = wheel[index] + (wheel[index + 1] - wheel[index]) * (position - index);
    const double radius = lengthOf(vector) / maxLength;

    Vec3b color;
    for (int c = 0; c < 3; c++) // Truncated, as in the benchmark's own pictures.
        color[c] = static_cast<uchar>(radius <= 1 ? 255 - radius * (255 - hue[c]) : 0.75 * hue[c]);
    return color;
}

Mat paint(const Mat& flow, double maxLength)
{
    static const std::vector<Vec3d> wheel = makeColorWheel();
    if (maxLength == 0)
        maxLength = std::max(longestLength(flow), DBL_MIN);

    Mat picture(flow.size(), CV_8UC3);
    forEachRowInParallel(flow.size(), [&](int y) {
        const Vec2f* vectors = flow.ptr<Vec2f>(y);
        Vec3b* colors = picture.ptr<Vec3b>(y);
        for (int x = 0; x < flow.cols; x++)
            colors[x] = isKnown(vectors[x]) ? colorOf(vectors[x], maxLength, wheel) : Vec3b();
    });
    return picture;
}

void paintOnDevice(OpenCLBackend& backend, InputArray flow, OutputArray bgr, double maxLength)
{
    static const Mat3f hues = Mat(makeColorWheel()).reshape(3, 1);
    ImageStack staging[3], longest;
    const UMat vectors = backend.input(flow, staging[0]), wheel = backend.input(hues, staging[1]);
    const Grid grid = Grid::pixels(vectors.size());
    const auto length = static_cast<float>(std::min<double>(maxLength, FLT_MAX));
    backend.copyInput(Mat1f(1, 1, length), longest);
    if (maxLength == 0)
        backend.device.launch(toolProgram(), "findLongest", grid, reads(vectors), writes(longest));
    const UMat picture = backend.output(bgr, vectors.size(), CV_8UC3, staging[2]);
    backend.device.launch(toolProgram(), "paint", grid, reads(vectors), reads(wheel), reads(longest),
                          writes(picture));
    backend.deliver(picture, bgr);
}

} // namespace

void flowToColor(InputArray flow, OutputArray bgr, double maxLength)
{
    if (!std::isfinite(maxLength) || maxLength < 0)
        CV_Error_(
            Error::StsOutOfRange,
            ("maxLength is %g, but must be finite and positive, or 0 for the longest vector", maxLength));
    checkField(flow, "flow");
    checkOutput(bgr, "bgr", flow.size(), CV_8UC3);
    if (flow.depth() == CV_32F && flow.getObj() != bgr.getObj() &&
        runToolOnDevice(
            "flowToColor", flow.isUMat() || bgr.isUMat(),
            [](const Mat& small, OutputArray result) { flowToColor(small, result); },
            [&](OpenCLBackend& backend) { paintOnDevice(backend, flow, bgr, maxLength); }))
        return;
    const Mat picture = paint(flowField(flow, "flow"), maxLength);
    storePixels(picture, bgr);
}

} // namespace cv::xflow
