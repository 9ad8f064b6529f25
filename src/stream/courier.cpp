// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "stream/courier.hpp"

#include "backend/transfer.hpp"
#include "opencv2/core/ocl.hpp"

namespace cv::xflow {

OpenCLBackend& Courier::backend()
{
    OpenCLBackend& current = kept.get();
    current.device.overlapsOtherThreads = true;
    return current;
}

void Courier::upload(InputArray image, ImageStack& copy)
{
    backend().copyInput(image, copy);
    finish();
}

void Courier::deliver(const UMat& image, OutputArray destination)
{
    // The image is in host memory if the device had no room for it, and this thread may have OpenCL off.
    if (!ocl::useOpenCL() || !backend().device.canAddress(image))
        return storePixels(fetchPixels(image), destination);
    backend().copyOut(image, destination);
    finish();
}

void Courier::finish()
{
    backend().device.finish();
}

} // namespace cv::xflow
