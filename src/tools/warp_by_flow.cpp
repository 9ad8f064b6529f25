// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "frames/grey.hpp"
#include "backend/transfer.hpp"
#include "opencv2/xflow/flow_tools.hpp"
#include "tools/flow_field.hpp"
#include "tools/on_device.hpp"

#include <algorithm>

// cv::remap will not do: it stops at 32767 pixels a side and rounds positions to 1/32 px.

namespace cv::xflow {
namespace {

//! The two pixels around a position along one axis. Doubles keep the fraction exact far from the origin.
struct Taps
{
    Taps(double position, int size)
    {
        position = std::clamp(position, 0.0, size - 1.0);
        first = static_cast<int>(position);
        second = std::min(first + 1, size - 1);
        fraction = position - first;
    }

    //! A pixel with no weight is left out, in case it is NaN.
    double blend(double a, double b) const { return fraction == 0 ? a : (1 - fraction) * a + fraction * b; }

    int first, second;
    double fraction;
};

template <typename T>
Mat warpAs(const Mat& image, const Mat& flow)
{
    Mat warped(image.size(), image.type());
    const size_t channels = image.channels();
    forEachRowInParallel(image.size(), [&](int y) {
        const Vec2f* vectors = flow.ptr<Vec2f>(y);
        T* pixel = warped.ptr<T>(y);
        for (int x = 0; x < image.cols; x++, pixel += channels)
        {
            if (!isKnown(vectors[x]))
            {
                std::fill_n(pixel, channels, T(0));
                continue;
            }
            const Vec2d position = Vec2d(x, y) + Vec2d(vectors[x]);
            const Taps across(position[0], image.cols), down(position[1], image.rows);
            const T* above = image.ptr<T>(down.first);
            const T* below = image.ptr<T>(down.second);
            const size_t left = across.first * channels, right = across.second * channels;
            for (size_t c = 0; c < channels; c++)
                pixel[c] = saturate_cast<T>(down.blend(across.blend(above[left + c], above[right + c]),
                                                       across.blend(below[left + c], below[right + c])));
        }
    });
    return warped;
}

Mat warp(const Mat& image, const Mat& flow)
{
    switch (image.depth())
    {
    case CV_8U:
        return warpAs<uchar>(image, flow);
    case CV_8S:
        return warpAs<schar>(image, flow);
    case CV_16U:
        return warpAs<ushort>(image, flow);
    case CV_16S:
        return warpAs<short>(image, flow);
    case CV_32S:
        return warpAs<int>(image, flow);
    case CV_32F:
        return warpAs<float>(image, flow);
    case CV_64F:
        return warpAs<double>(image, flow);
    default:
        CV_Error_(Error::StsUnsupportedFormat,
                  ("image1 is %s, but must hold 8-bit to 32-bit integers, floats or doubles",
                   typeToString(image.type()).c_str()));
    }
}

void warpOnDevice(OpenCLBackend& backend, InputArray image1, InputArray flow, OutputArray dst)
{
    ImageStack staging[3];
    UMat warped;
    const UMat image = backend.input(image1, staging[0]), vectors = backend.input(flow, staging[1]);
    // A buffer of its own, because dst may overlap either input.
    backend.device.create(warped, image.size(), image.type());
    backend.device.launch(toolProgram(image.depth()), "warp", Grid::pixels(image.size()),
                          reads(image.reshape(1)), reads(vectors), image.channels(),
                          writes(warped.reshape(1)));
    const UMat result = backend.output(dst, image.size(), image.type(), staging[2]);
    backend.device.copy(warped, result);
    backend.deliver(result, dst);
}

} // namespace

void warpByFlow(InputArray image1, InputArray flow, OutputArray dst)
{
    checkTwoDimensions(image1, "image1");
    checkSameSize(image1, "image1", flow, "flow");
    checkField(flow, "flow");
    checkOutput(dst, "dst", image1.size(), image1.type());
    const int depth = image1.depth();
    if (flow.depth() == CV_32F && (depth == CV_8U || depth == CV_16U || depth == CV_16S || depth == CV_32F) &&
        runToolOnDevice(
            "warpByFlow", image1.isUMat() || flow.isUMat() || dst.isUMat(),
            [&](const Mat& small, OutputArray result) {
                warpByFlow(probeImage(depth, 0, {}), small, result);
            },
            [&](OpenCLBackend& backend) { warpOnDevice(backend, image1, flow, dst); }))
        return;
    const Mat warped = warp(fetchPixels(image1), flowField(flow, "flow"));
    storePixels(warped, dst);
}

} // namespace cv::xflow
