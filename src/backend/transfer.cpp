// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "backend/transfer.hpp"

#include "ocl/process.hpp"

namespace cv::xflow {

bool needsTransfer(InputArray array)
{
    const UMatData* data = array.isUMat() ? array.getUMat().u : nullptr;
    if (data == nullptr || data->handle == nullptr)
        return false;
    refuseInheritedOpenCL();
    // The caller's own view keeps a UMat on the host. So does a Mat whose memory the device shares.
    return data->refcount == 0 && (data->copyOnMap() || !data->tempUMat());
}

Mat fetchPixels(InputArray array, Mat& staging)
{
    if (!needsTransfer(array))
        return array.getMat();
    array.copyTo(staging);
    return staging;
}

Mat fetchPixels(InputArray array)
{
    Mat staging;
    return fetchPixels(array, staging);
}

void storePixels(const Mat& pixels, OutputArray array)
{
    array.create(pixels.size(), pixels.type());
    if (needsTransfer(array))
        pixels.copyTo(array);
    else
        pixels.copyTo(array.getMat());
}

} // namespace cv::xflow
