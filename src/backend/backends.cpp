// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "backend/backends.hpp"

#include "backend/transfer.hpp"
#include "ocl/pinned.hpp"

#include <utility>

namespace cv::xflow {
namespace {

//! The bytes that repay waking a thread to copy them.
constexpr int COPY_GRAIN = 1 << 17;

//! A driver copies ordinary memory to pinned memory of its own, on one thread. Several threads beat that.
Mat pinnedIfFaster(const Device& device, const Mat& pixels)
{
    constexpr int MIN_THREADS = 4;
    // Below this, waking the threads can take longer than the copy.
    constexpr size_t MIN_BYTES = size_t(3) << 19;
    const int grain = rowsFor(COPY_GRAIN, static_cast<int>(pixels.cols * pixels.elemSize()));
    if (!device.limits().isGpu || device.overlapsOtherThreads || threadCount() < MIN_THREADS ||
        pixels.total() * pixels.elemSize() < MIN_BYTES || isPinned(pixels))
        return pixels;
    Mat copy = device.createOnHost(pixels.size(), pixels.type());
    if (!isPinned(copy))
        return pixels;
    parallelStripes(pixels.rows, grain,
                    [&](Range rows) { pixels.rowRange(rows).copyTo(copy.rowRange(rows)); });
    return copy;
}

} // namespace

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

ImageStack OpenCLBackend::input(InputArray array, ImageStack& staging)
{
    const UMat image = inPlace(array);
    if (!image.empty() || array.empty())
        return image;
    copyInput(array, staging);
    return staging;
}

void OpenCLBackend::copyInput(InputArray array, ImageStack& staging)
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
    device.upload(pinnedIfFaster(device, pixels), staging);
}

void OpenCLBackend::copyLayers(const ImageStack& image, ImageStack& copy)
{
    device.create(copy, image.size(), image.type());
    device.copy(image.joined(device.layers()), copy.joined(device.layers()));
}

void OpenCLBackend::createOutput(OutputArray array, Size size, int type) const
{
    if (takesAnyMemory(array) && (array.dims() > 2 || array.size() != size || array.type() != type))
        array.getMatRef() = device.createOnHost(size, type);
    else
        array.create(size, type);
}

ImageStack OpenCLBackend::output(OutputArray array, Size size, int type, ImageStack& staging)
{
    if (!array.needed())
        return {};
    createOutput(array, size, type);
    const UMat image = inPlace(array);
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

void OpenCLBackend::copyOut(const UMat& image, OutputArray array)
{
    createOutput(array, image.size(), image.type());
    if (const UMat destination = inPlace(array); !destination.empty())
        device.copy(image, destination);
    else
        deliver(image, array);
}

void OpenCLBackend::stackInputs(const std::vector<_InputArray>& arrays, ImageStack& stack)
{
    const Size size = arrays.front().size();
    const int depth = arrays.front().depth();
    const int type = CV_MAKETYPE(depth == CV_64F ? CV_32F : depth, arrays.front().channels());
    const Range layers = device.layers();
    device.create(stack, size, type);

    std::vector<LayerCopy> onDevice;
    std::vector<std::pair<int, Mat>> onHost;
    onDevice.reserve(arrays.size());
    for (int i = 0; i < layers.size(); i++)
    {
        if (UMat image = inPlace(arrays[i]); !image.empty())
            onDevice.push_back({std::move(image), layers.start + i});
        else
            onHost.emplace_back(i * size.height, fetchPixels(arrays[i]));
    }
    if (!onHost.empty())
    {
        // Side by side in pinned memory, they take one transfer.
        const Mat packed = device.createOnHost(Size(size.width, layers.size() * size.height), type);
        const int allRows = static_cast<int>(onHost.size()) * size.height;
        parallelStripes(allRows, rowsFor(COPY_GRAIN, static_cast<int>(packed.step[0])), [&](Range part) {
            for (int i = part.start / size.height; i * size.height < part.end; i++)
            {
                const auto& [top, pixels] = onHost[i];
                const Range rows = (part - i * size.height) & Range(0, size.height);
                pixels.rowRange(rows).convertTo(packed.rowRange(rows + top), type);
            }
        });
        device.upload(packed, stack.joined(layers));
    }
    device.copyToLayers(onDevice, stack);
}

void OpenCLBackend::deliverLayers(const ImageStack& stack, const std::vector<_OutputArray>& arrays)
{
    std::vector<LayerCopy> onDevice;
    std::vector<std::pair<int, Mat>> onHost;
    for (int layer = 0; layer < static_cast<int>(arrays.size()); layer++)
    {
        createOutput(arrays[layer], stack.size(), stack.type());
        if (UMat image = inPlace(arrays[layer]); !image.empty())
            onDevice.push_back({std::move(image), layer});
        else if (arrays[layer].isMat())
            onHost.emplace_back(layer, arrays[layer].getMat());
        else
            deliver(stack.from(layer), arrays[layer]);
    }
    device.copyFromLayers(stack, onDevice);
    if (!onHost.empty())
        device.downloadLayers(stack, onHost);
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

OpenCLBackend& KeptBackend::get()
{
    if (current && current->device.isCurrent())
        current->device.followQueue();
    else
        current = std::make_unique<OpenCLBackend>();
    return *current;
}

bool takesAnyMemory(OutputArray array)
{
    const MatAllocator* standard = Mat::getStdAllocator();
    if (!array.isMat() || array.fixedSize() || Mat::getDefaultAllocator() != standard)
        return false;
    // Newer versions of OpenCV record the standard allocator in a Mat that it has filled.
    const MatAllocator* own = array.getMatRef().allocator;
    return own == nullptr || own == standard;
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
