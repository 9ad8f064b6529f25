// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_OCL_DEVICE_HPP
#define OPENCV_XFLOW_OCL_DEVICE_HPP

// The launcher: the only code that calls OpenCL. It keeps its kernels and enqueues them on OpenCV's queue,
// at a third of the cost of making an ocl::Kernel for each launch.

#include "ocl/image_stack.hpp"
#include "ocl/program.hpp"
#include "opencv2/xflow/backend.hpp"

#include <functional>
#include <memory>

namespace cv::xflow {

//! How many work-groups to launch, and the work-items in each.
struct Grid
{
    Size groups, groupSize;
    bool repeatsForLayers = true; //!< If not, the kernel goes through the layers itself.

    //! Enough groups of `groupSize` work-items for `area`, when each group deals with a `tile` of it.
    static Grid tiles(Size area, Size tile, Size groupSize)
    {
        return {Size(divUp(area.width, tile.width), divUp(area.height, tile.height)), groupSize};
    }
    //! Tiles that overlap by twice `halo`, which the first and last need only on their inner side.
    static Grid haloTiles(Size area, Size tile, int halo, Size block)
    {
        const Size both(2 * halo, 2 * halo), rest = area - both;
        return tiles(Size(std::max(rest.width, 1), std::max(rest.height, 1)), tile - both,
                     Size(tile.width / block.width, tile.height / block.height));
    }
    //! A work-item for each pixel, and some to spare.
    static Grid pixels(Size area) { return tiles(area, Size(32, 8), Size(32, 8)); }
};

//! A square tile of `side` pixels, of which each work-item keeps a block. common.cl has the kernels' half.
struct SquareTiling
{
    const KernelFile* file;
    int side;
    Size block;

    Program program() const
    {
        return {*file, BuildOptions()
                           .define("TILE", side)
                           .define("BLOCK_W", block.width)
                           .define("BLOCK_H", block.height)};
    }
    Size group() const { return {side / block.width, side / block.height}; }
    Grid gridFor(Size area, int halo) const { return Grid::haloTiles(area, Size(side, side), halo, block); }
};

//! A kernel argument declared with IMAGE() of common.cl. An empty UMat arrives with no columns.
struct ImageArgument
{
    const UMat& image;
    size_t layerStep;
    AccessFlag access;
};
inline ImageArgument reads(const UMat& image)
{
    return {image, 0, ACCESS_READ};
}
inline ImageArgument writes(const UMat& image)
{
    return {image, 0, ACCESS_RW};
}
inline ImageArgument reads(const ImageStack& stack)
{
    return {stack, stack.layerStep, ACCESS_READ};
}
inline ImageArgument writes(const ImageStack& stack)
{
    return {stack, stack.layerStep, ACCESS_RW};
}

//! The argument that follows an image which is declared with GREY_IMAGE().
inline int isFloat(const UMat& grey)
{
    return grey.depth() == CV_32F ? 1 : 0;
}

struct DeviceLimits
{
    int groupSize;   //!< Work-items in a group. A kernel's own limit may be lower.
    int localMemory; //!< Bytes.
    int computeUnits;
    bool isGpu;
    bool canRoundExactly; //!< In divisions and square roots.
    size_t memory;        //!< Bytes.
};

//! The device may manage with less to do at once.
class DeviceMemoryError : public DeviceError
{
public:
    using DeviceError::DeviceError;
};

[[noreturn]] void throwDeviceError(Error::Code code, const std::string& reason);
[[noreturn]] void throwDeviceMemoryError(Error::Code code, const std::string& reason);

//! For a count or an index from a kernel. The host must survive a wrong one, as the self-check may meet it.
inline void requireSaneAnswer(bool isSane)
{
    if (!isSane)
        throwDeviceError(Error::OpenCLApiCallError,
                         "the OpenCL device gives wrong answers: a number is out of range");
}

//! One object's use of an OpenCL context. Every failure throws DeviceError with the reason.
class Device
{
public:
    //! Takes the calling thread's context and queue.
    Device();
    ~Device();
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;

    //! Whether the calling thread has OpenCL on, in this object's context.
    bool isCurrent() const;
    //! Moves to the calling thread's queue, finishing on the old one. Needs isCurrent().
    void followQueue();
    const DeviceLimits& limits() const { return deviceLimits; }

    //! Whether kernels can address `image` as it is. If not, it has to go through the host.
    bool canAddress(const UMat& image) const;

    //! The layers that launches work on, and that new stacks have room for. At first it is only layer 0.
    Range layers() const { return activeLayers; }
    void setLayers(Range layers) { activeLayers = layers; }

    //! UMat::create, which does not settle for host memory.
    void create(UMat& image, Size size, int type) const;
    void create(ImageStack& stack, Size size, int type) const;
    //! Makes `stack` this size, in its present buffer if that is large enough. A new buffer's rows are a
    //! multiple of `rowMultiple` pixels apart.
    void reuse(ImageStack& stack, Size size, int type, int rowMultiple = 1) const;
    //! A Mat that transfers reach at full speed, if the pool of ocl/pinned.hpp has room. Else an ordinary
    //! one.
    Mat createOnHost(Size size, int type) const;

    //! The three copies take a destination of the source's size and type. Those with a Mat wait.
    void upload(const Mat& source, const UMat& destination);
    void download(const UMat& source, const Mat& destination);
    void copy(const UMat& source, const UMat& destination);
    //! Uploads `values`, calls `launches`, and downloads them again. It waits only once.
    void roundTrip(const Mat& values, const UMat& onDevice, const std::function<void()>& launches);
    //! Downloads these layers, each to its Mat, and waits once.
    void downloadLayers(const ImageStack& stack, const std::vector<std::pair<int, Mat>>& destinations);
    //! Copies many images in few launches. They have the stack's size and type.
    void copyToLayers(const std::vector<LayerCopy>& sources, const ImageStack& stack);
    void copyFromLayers(const ImageStack& stack, const std::vector<LayerCopy>& destinations);
    //! Starts what is queued, without waiting.
    void flush();
    void finish();

    /** The first of `tilings` with which the kernel stays within its limits on work-items and local memory.

    A tiling has `program()`, and `group()` for the size of its work-group.
    */
    template <typename Tilings>
    auto firstThatFits(const Tilings& tilings, const char* kernel)
    {
        return tilings[findFit(static_cast<int>(std::size(tilings)), kernel, [&](int i) {
            return std::make_pair(tilings[i].program(), tilings[i].group());
        })];
    }

    //! Whether the self-check is running for the sake of this kernel, which its small frames must then reach.
    static bool isUnderCheck(const Program& program, const char* kernel);

    //! Enqueues a kernel. Arguments are images, or plain data laid out as the kernel declares it.
    template <typename... Arguments>
    void launch(const Program& program, const char* kernel, const Grid& grid, const Arguments&... arguments)
    {
        select(program, kernel);
        (addArgument(arguments), ...);
        enqueue(grid, grid.repeatsForLayers ? activeLayers.size() : 1);
    }

    //! Whether other threads are to launch kernels during this one's transfers, even if those then take
    //! longer.
    bool overlapsOtherThreads = false;

private:
    int findFit(int count, const char* kernel, const std::function<std::pair<Program, Size>(int)>& tiling);
    bool transfersInOneCall(const Mat& image) const;
    void waitFor(const std::function<void()>& startTransfers);
    void enqueueUpload(const Mat& source, const UMat& destination, bool blocks);
    void enqueueDownload(const UMat& source, const Mat& destination, bool blocks);
    void copyLayers(const ImageStack& stack, const std::vector<LayerCopy>& copies, bool isToStack);
    void select(const Program& program, const char* name);
    void addBytes(const void* value, size_t size);
    void addBuffer(const UMat& image, AccessFlag access);
    void addArgument(const ImageArgument& argument);
    template <typename T>
    void addArgument(const T& value)
    {
        static_assert(sizeof(T) % 4 == 0 && !std::is_same_v<T, double> && !std::is_same_v<T, UMat>,
                      "kernels take 32-bit numbers, structures of them, and images by reads() or writes()");
        addBytes(&value, sizeof(T));
    }
    void enqueue(const Grid& grid, int depth);

    struct State;
    std::unique_ptr<State> state;
    DeviceLimits deviceLimits = {};
    Range activeLayers = Range(0, 1);
};

} // namespace cv::xflow

#endif
