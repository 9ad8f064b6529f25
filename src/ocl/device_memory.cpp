// SPDX-License-Identifier: Apache-2.0
// The launcher's images: making them, and copying them to, from and on the device.
#include "precomp.hpp"

#include "ocl/device.hpp"

#ifdef HAVE_OPENCL

#include "ocl/device_state.hpp"
#include "ocl/pinned.hpp"
#include "ocl/process.hpp"
#include "profile/profile.hpp"

#include <array>
#include <cstdlib>

namespace cv::xflow {
namespace {

//! OpenCV's own switch, for drivers whose *BufferRect calls are broken.
bool avoidsRectCalls()
{
#ifdef __APPLE__
    constexpr bool BY_DEFAULT = true;
#else
    constexpr bool BY_DEFAULT = false;
#endif
    const char* value = std::getenv("OPENCV_OPENCL_DISABLE_BUFFER_RECT_OPERATIONS");
    if (value == nullptr)
        return BY_DEFAULT;
    const std::string word = toLowerCase(value);
    return word == "1" || word == "true" || word == "on";
}

using Triple = std::array<size_t, 3>;

Triple originOf(const UMat& image)
{
    return {image.offset % image.step[0], image.offset / image.step[0], 0};
}

Triple regionOf(const UMat& image)
{
    return {image.cols * image.elemSize(), static_cast<size_t>(image.rows), 1};
}

//! Copies in one run of bytes, or one rectangle, or failing both a run for each row.
template <typename From, typename To, typename CopyRun, typename CopyRect>
void copyImage(const char* action, const From& from, const To& to, const CopyRun& copyRun,
               const CopyRect& copyRect)
{
    const size_t rowBytes = from.cols * from.elemSize();
    if (from.isContinuous() && to.isContinuous())
        checkStatus(copyRun(0, rowBytes * from.rows), action);
    else if (!avoidsRectCalls())
        checkStatus(copyRect(), action);
    else
        for (int row = 0; row < from.rows; row++)
            checkStatus(copyRun(row, rowBytes), action);
}

size_t startOf(const UMat& image, int row)
{
    return image.offset + row * image.step[0];
}

//! The images that one launch of layers.cl takes. Its arguments must fit in 1024 bytes.
constexpr int COPIES_PER_LAUNCH = 32;

//! Where an image lies in its buffer, in bytes.
struct Place
{
    uint64 offset;
    unsigned step;
    int layer;
};

} // namespace

bool Device::canAddress(const UMat& image) const
{
    // A positive refcount is a live getMat() view.
    if (image.u == nullptr || image.u->handle == nullptr || image.u->refcount != 0)
        return false;
    const size_t unit = unitOf(image);
    if (image.offset % unit != 0 || image.step[0] % unit != 0 || image.u->size / unit > INT_MAX)
        return false;
    cl_context owner = nullptr;
    checkStatus(clGetMemObjectInfo(static_cast<cl_mem>(image.u->handle), CL_MEM_CONTEXT, sizeof(cl_context),
                                   &owner, nullptr),
                "query a buffer");
    return owner == state->context.ptr();
}

void Device::create(UMat& image, Size size, int type) const
{
    if (image.size() == size && image.type() == type && image.u != nullptr)
        return;
    CV_Assert(isCurrent());
    image.create(size, type);
    if (image.u->handle != nullptr)
        return;
    image.release();
    throwDeviceMemoryError(Error::StsNoMem, format("the OpenCL device is out of memory for a %dx%d %s image",
                                                   size.width, size.height, typeToString(type).c_str()));
}

void Device::create(ImageStack& stack, Size size, int type) const
{
    if (stack.size() == size && stack.type() == type && stack.u != nullptr &&
        stack.hasRoomFor(activeLayers.end))
        return;
    stack.release();
    UMat all;
    create(all, Size(size.width, size.height * activeLayers.end), type);
    stack = {all.rowRange(0, size.height), size.height * all.step[0]};
}

void Device::reuse(ImageStack& stack, Size size, int type, int rowMultiple) const
{
    const bool isReady = !stack.empty() && stack.type() == type && stack.hasRoomFor(activeLayers.end);
    if (isReady && stack.size() == size)
        return;
    if (!isReady || size.width * stack.elemSize() > stack.step[0] ||
        size.height * stack.step[0] > stack.layerStep)
    {
        stack.release();
        create(stack, Size(divUp(size.width, rowMultiple) * rowMultiple, size.height), type);
    }
    stack.adjustROI(0, size.height - stack.rows, 0, size.width - stack.cols);
}

Mat Device::createOnHost(Size size, int type) const
{
    return createPinned(state->context, state->queue, size, type);
}

// A blocking call is the quickest for a small image and for ordinary memory. But it keeps every other thread
// out of NVIDIA's driver until it ends, which clFinish does not.
bool Device::transfersInOneCall(const Mat& image) const
{
    return image.total() * image.elemSize() < MIN_PINNED_BYTES || !(overlapsOtherThreads || isPinned(image));
}

void Device::waitFor(const std::function<void()>& startTransfers)
{
    try
    {
        startTransfers();
    }
    catch (...)
    {
        // Those that did start must not touch host memory later.
        clFinish(state->handle());
        throw;
    }
    finish();
}

void Device::upload(const Mat& source, const UMat& destination)
{
    const StageTimer timer("upload", source.size());
    if (transfersInOneCall(source))
        enqueueUpload(source, destination, true);
    else
        waitFor([&] { enqueueUpload(source, destination, false); });
}

void Device::enqueueUpload(const Mat& source, const UMat& destination, bool blocks)
{
    cl_command_queue queue = state->handle();
    cl_mem buffer = bufferOf(destination, ACCESS_WRITE);
    copyImage(
        "upload an image", source, destination,
        [&](int row, size_t bytes) {
            return clEnqueueWriteBuffer(queue, buffer, blocks, startOf(destination, row), bytes,
                                        source.ptr(row), 0, nullptr, nullptr);
        },
        [&] {
            return clEnqueueWriteBufferRect(queue, buffer, blocks, originOf(destination).data(),
                                            Triple().data(), regionOf(destination).data(),
                                            destination.step[0], 0, source.step[0], 0, source.data, 0,
                                            nullptr, nullptr);
        });
}

void Device::download(const UMat& source, const Mat& destination)
{
    refuseInheritedOpenCL();
    const StageTimer timer("download", source.size());
    if (transfersInOneCall(destination))
        enqueueDownload(source, destination, true);
    else
        waitFor([&] { enqueueDownload(source, destination, false); });
}

void Device::roundTrip(const Mat& values, const UMat& onDevice, const std::function<void()>& launches)
{
    waitFor([&] {
        enqueueUpload(values, onDevice, false);
        launches();
        enqueueDownload(onDevice, values, true);
    });
}

void Device::downloadLayers(const ImageStack& stack, const std::vector<std::pair<int, Mat>>& destinations)
{
    const StageTimer timer("download", stack.size());
    waitFor([&] {
        for (const auto& [layer, destination] : destinations)
            enqueueDownload(stack.from(layer), destination, false);
    });
}

void Device::enqueueDownload(const UMat& source, const Mat& destination, bool blocks)
{
    cl_command_queue queue = state->handle();
    cl_mem buffer = bufferOf(source, ACCESS_READ);
    copyImage(
        "download an image", source, destination,
        [&](int row, size_t bytes) {
            return clEnqueueReadBuffer(queue, buffer, blocks, startOf(source, row), bytes,
                                       destination.data + row * destination.step[0], 0, nullptr, nullptr);
        },
        [&] {
            return clEnqueueReadBufferRect(queue, buffer, blocks, originOf(source).data(), Triple().data(),
                                           regionOf(source).data(), source.step[0], 0, destination.step[0], 0,
                                           destination.data, 0, nullptr, nullptr);
        });
}

void Device::copy(const UMat& source, const UMat& destination)
{
    cl_command_queue queue = state->handle();
    cl_mem from = bufferOf(source, ACCESS_READ), to = bufferOf(destination, ACCESS_WRITE);
    copyImage(
        "copy an image", source, destination,
        [&](int row, size_t bytes) {
            return clEnqueueCopyBuffer(queue, from, to, startOf(source, row), startOf(destination, row),
                                       bytes, 0, nullptr, nullptr);
        },
        [&] {
            return clEnqueueCopyBufferRect(queue, from, to, originOf(source).data(),
                                           originOf(destination).data(), regionOf(source).data(),
                                           source.step[0], 0, destination.step[0], 0, 0, nullptr, nullptr);
        });
}

void Device::copyToLayers(const std::vector<LayerCopy>& sources, const ImageStack& stack)
{
    copyLayers(stack, sources, true);
}

void Device::copyFromLayers(const ImageStack& stack, const std::vector<LayerCopy>& destinations)
{
    copyLayers(stack, destinations, false);
}

// A launch costs about as much as one clEnqueueCopyBuffer, and small images take less time than either.
void Device::copyLayers(const ImageStack& stack, const std::vector<LayerCopy>& copies, bool isToStack)
{
    static const KernelFile file = {"layers", BuildOptions().define("COPIES", COPIES_PER_LAUNCH)};
    const UMat none;
    for (size_t first = 0; first < copies.size(); first += COPIES_PER_LAUNCH)
    {
        const int count = static_cast<int>(std::min<size_t>(copies.size() - first, COPIES_PER_LAUNCH));
        std::array<Place, COPIES_PER_LAUNCH> places = {};
        bool isContinuous = stack.isContinuous();
        size_t starts = stack.offset | stack.layerStep, steps = stack.step[0];
        select(file, "copyLayers");
        for (int i = 0; i < COPIES_PER_LAUNCH; i++)
        {
            const UMat& image = i < count ? copies[first + i].image : none;
            addBuffer(image, isToStack ? ACCESS_READ : ACCESS_RW);
            if (i >= count)
                continue;
            places[i] = {image.offset, static_cast<unsigned>(image.step[0]), copies[first + i].layer};
            isContinuous = isContinuous && image.isContinuous();
            starts |= image.offset;
            steps |= image.step[0];
        }
        // Continuous images count as one long row. A work-item moves the widest unit that every row allows.
        const int rows = isContinuous ? 1 : stack.rows;
        const size_t rowBytes = stack.total() / rows * stack.elemSize();
        const size_t alignment = starts | rowBytes | (isContinuous ? 0 : steps);
        const int unit = alignment % 16 == 0 ? 16 : alignment % 8 == 0 ? 8 : 1;
        const Size units(static_cast<int>(rowBytes / unit), rows);
        addArgument(places);
        addBuffer(stack, isToStack ? ACCESS_RW : ACCESS_READ);
        addArgument(Place{stack.offset, static_cast<unsigned>(stack.step[0]), 0});
        addArgument(static_cast<uint64>(stack.layerStep));
        addArgument(Vec4i(units.width, units.height, unit, isToStack ? 1 : 0));
        constexpr int GROUP = 256, UNITS_PER_ITEM = 4;
        enqueue({Size(divUp(units.area(), GROUP * UNITS_PER_ITEM), 1), Size(GROUP, 1)}, count);
    }
}

} // namespace cv::xflow

#endif
