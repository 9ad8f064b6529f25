// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "stream/products.hpp"

#include "opencv2/xflow/devices.hpp"

namespace cv::xflow {
namespace {

//! Host memory for something that is made from `flow`.
Mat receiverFor(StreamImage& flow, int downscale, int type)
{
    const Size size = downscaledSize(flow.array().size(), downscale);
    return flow.isOnDevice ? createPinnedMat(size, type) : Mat(size, type);
}

Mat downscaleMask(const Mat1b& mask, int factor)
{
    if (factor == 1)
        return mask;
    Mat1b smaller(downscaledSize(mask.size(), factor));
    for (int y = 0; y < smaller.rows; y++)
    {
        for (int x = 0; x < smaller.cols; x++)
        {
            const Rect square = Rect(x * factor, y * factor, factor, factor) & Rect(Point(), mask.size());
            int marked = 0;
            for (int row = square.y; row < square.br().y; row++)
                marked += static_cast<int>(std::count(mask[row] + square.x, mask[row] + square.br().x, 255));
            smaller(y, x) = 2 * marked >= square.area() ? 255 : 0;
        }
    }
    return smaller;
}

} // namespace

FlowProducts ProductMaker::make(const ProductChoice& choice, PairFlows& flows,
                                const PairThumbnails& thumbnails)
{
    FlowProducts made;
    if (choice.has(FlowStream::FORWARD))
        made.forward = toHost(flows[TO_LATER], choice.downscale);
    if (choice.has(FlowStream::BACKWARD))
        made.backward = toHost(flows[TO_EARLIER], choice.downscale);
    if (choice.has(FlowStream::OCCLUSIONS))
    {
        Mat mask = receiverFor(flows[TO_LATER], 1, CV_8UC1);
        tools.findOcclusions(flows[TO_LATER].array(), flows[TO_EARLIER].array(), mask, noArray());
        made.occlusions = downscaleMask(mask, choice.downscale);
    }
    if (choice.has(FlowStream::MOTION))
        made.motion = tools.measureMotion(flows[TO_LATER].array());
    if (choice.has(FlowStream::CAMERA))
        made.camera =
            camera::judgeCamera(thumbnails[0], thumbnails[1], cells.vectors(flows[TO_LATER].array()),
                                flows[TO_LATER].array().size());
    return made;
}

Mat ProductMaker::toHost(StreamImage& flow, int downscale)
{
    if (!flow.isOnDevice && downscale == 1)
        return flow.onHost;
    Mat result = receiverFor(flow, downscale, CV_32FC2);
    if (downscale == 1)
        courier.deliver(flow.onDevice, result);
    else
        tools.downscaleFlow(flow.array(), result, downscale);
    return result;
}

} // namespace cv::xflow
