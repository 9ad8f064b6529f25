// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "backend/backends.hpp"

#include "backend/transfer.hpp"

#include <utility>

namespace cv::xflow {

Mat CpuBackend::input(InputArray array, Mat& staging)
{
    if (array.empty() || array.depth() != CV_64F)
        return fetchPixels(array, staging);
    copyInput(array, staging);
    return staging;
}

void CpuBackend::copyInput(InputArray array, Mat& staging)
{
    if (array.depth() == CV_64F)
        fetchPixels(array).convertTo(staging, CV_32F);
    else
        fetchPixels(array, staging).copyTo(staging);
}

Mat CpuBackend::output(OutputArray array, Size size, int type, Mat& staging)
{
    if (!array.needed())
        return {};
    array.create(size, type);
    if (!needsTransfer(array))
        return array.getMat();
    staging.create(size, type);
    return staging;
}

void CpuBackend::deliver(const Mat& written, OutputArray array)
{
    if (array.needed())
        storePixels(written, array);
}

UMat OpenCLBackend::inPlace(InputArray array)
{
    if (!array.isUMat() || array.depth() == CV_64F)
        return {};
    UMat image = array.getUMat();
    if (!device.canAddress(image))
        return {};
    usesBorrowedMemory = usesBorrowedMemory || image.u->tempUMat();
    return image;
}

UMat OpenCLBackend::input(InputArray array, UMat& staging)
{
    UMat image = inPlace(array);
    if (!image.empty() || array.empty())
        return image;
    copyInput(array, staging);
    return staging;
}

void OpenCLBackend::copyInput(InputArray array, UMat& staging)
{
    if (array.empty())
        return staging.release();
    const UMat image = inPlace(array);
    if (!image.empty())
    {
        device.create(staging, image.size(), image.type());
        device.copy(image, staging);
        return;
    }
    Mat narrowed;
    const Mat pixels = CpuBackend::input(array, narrowed);
    device.create(staging, pixels.size(), pixels.type());
    device.upload(pixels, staging);
}

UMat OpenCLBackend::output(OutputArray array, Size size, int type, UMat& staging)
{
    if (!array.needed())
        return {};
    array.create(size, type);
    UMat image = inPlace(array);
    if (!image.empty())
        return image;
    device.create(staging, size, type);
    return staging;
}

void OpenCLBackend::deliver(const UMat& written, OutputArray array)
{
    if (!array.needed() || (array.isUMat() && array.getUMat().u == written.u))
        return;
    if (needsTransfer(array))
        storePixels(toHost(written), array);
    else
        device.download(written, array.getMat());
}

Mat OpenCLBackend::toHost(const UMat& image)
{
    Mat pixels(image.size(), image.type());
    if (!image.empty())
        device.download(image, pixels);
    return pixels;
}

void OpenCLBackend::endCall()
{
    if (std::exchange(usesBorrowedMemory, false))
        device.finish();
}

void checkOutput(OutputArray array, const char* name, Size size, int type)
{
    if (!array.isMat() && !array.isUMat())
        CV_Error(Error::StsBadArg, format("%s must be a Mat or a UMat", name));
    if ((array.fixedType() && array.type() != type) || (array.fixedSize() && array.size() != size))
        CV_Error(Error::StsBadArg, format("%s is fixed as %dx%d %s; it must be able to hold %dx%d %s", name,
                                          array.cols(), array.rows(), typeToString(array.type()).c_str(),
                                          size.width, size.height, typeToString(type).c_str()));
}

} // namespace cv::xflow
