// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "opencv2/xflow/dense_flow.hpp"
#include "tools/flow_field.hpp"
#include "tools/on_device.hpp"

#include <numeric>

namespace cv::xflow {
namespace {

Vec2f meanOfKnown(const Mat2f& flow, Rect square)
{
    Vec2f sum;
    int count = 0;
    for (int y = square.y; y < square.br().y; y++)
    {
        // Summing row by row keeps a large square accurate.
        Vec2f ofRow;
        for (int x = square.x; x < square.br().x; x++)
        {
            if (isKnown(flow(y, x)))
            {
                ofRow += flow(y, x);
                count++;
            }
        }
        sum += ofRow;
    }
    return count > 0 ? Vec2f(sum[0] / count, sum[1] / count) : Vec2f::all(NAN);
}

//! One row of the result, from a band of the flow in which all is known.
void meansOfBand(const Mat2f& band, int factor, Vec2f* means)
{
    Mat2f columnSums = band.row(0).clone();
    for (int y = 1; y < band.rows; y++)
        columnSums += band.row(y);
    const Vec2f* sums = columnSums[0];
    for (int left = 0; left < band.cols; left += factor)
    {
        const int width = std::min(factor, band.cols - left);
        *means++ = std::accumulate(sums + left + 1, sums + left + width, sums[left]) /
                   static_cast<float>(width * band.rows);
    }
}

Mat downscaleOnHost(const Mat2f& flow, int factor)
{
    Mat2f smaller(downscaledSize(flow.size(), factor));
    forEachRowInParallel(Size(flow.cols, smaller.rows), [&](int y) {
        const Mat2f band = flow.rowRange(y * factor, std::min((y + 1) * factor, flow.rows));
        if (!hasUnknown(band))
            return meansOfBand(band, factor, smaller[y]);
        for (int x = 0, left = 0; x < smaller.cols; x++, left += factor)
            smaller(y, x) = meanOfKnown(band, Rect(left, 0, std::min(factor, flow.cols - left), band.rows));
    });
    return smaller;
}

} // namespace

void checkDownscaleFactor(const char* name, int factor)
{
    if (factor < 1 || factor > MAX_FRAME_SIDE)
        refuseValue(name, factor, format("from 1 to %d", static_cast<int>(MAX_FRAME_SIDE)));
}

void RepeatedTools::downscaleFlow(InputArray flow, OutputArray dst, int factor)
{
    checkField(flow, "flow");
    checkDownscaleFactor("factor", factor);
    const Size size = downscaledSize(flow.size(), factor);
    checkOutput(dst, "dst", size, CV_32FC2);
    const auto probe = [](const Mat& small, OutputArray result) {
        xflow::downscaleFlow(small * 10, result, 3);
    };
    const auto job = [&](OpenCLBackend& backend) {
        ImageStack staging;
        const UMat vectors = backend.input(flow, staging);
        const UMat smaller = backend.output(dst, size, CV_32FC2, smallerBuffer);
        backend.device.launch(toolProgram(), "downscale", Grid::pixels(size), reads(vectors), factor,
                              writes(smaller));
        backend.deliver(smaller, dst);
        backend.device.finish();
    };
    if (flow.depth() != CV_32F || flow.getObj() == dst.getObj() ||
        !runOnDevice("downscaleFlow", flow.isUMat() || dst.isUMat(), probe, job))
    {
        const Mat smaller = downscaleOnHost(flowField(flow, "flow"), factor);
        storePixels(smaller, dst);
    }
}

void downscaleFlow(InputArray flow, OutputArray dst, int factor)
{
    RepeatedTools().downscaleFlow(flow, dst, factor);
}

} // namespace cv::xflow
