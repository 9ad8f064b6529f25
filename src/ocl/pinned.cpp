// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "ocl/pinned.hpp"

#ifdef HAVE_OPENCL

#include "ocl/process.hpp"
#include "opencv2/core/opencl/runtime/opencl_core.hpp"

#include <algorithm>
#include <cstring>
#include <list>
#include <memory>
#include <mutex>

#ifndef _WIN32
#include <pthread.h>
#include <sys/mman.h>
#endif

namespace cv::xflow {
namespace {

//! A multiple of the page size on every system.
constexpr int PAGE = 1 << 16;

//! A buffer in host memory that stays mapped.
struct Block
{
    ocl::Context context;
    ocl::Queue queue;
    size_t bytes = 0; //!< Whole pages, from `data` on.
    bool isIdle = false;
    cl_mem buffer = nullptr;
    void* mapped = nullptr;
    uchar* data = nullptr;
    std::unique_ptr<uchar[]> forChild = nullptr; //!< Its contents, during fork().

    cl_command_queue queueHandle() const { return static_cast<cl_command_queue>(queue.ptr()); }

    bool pin()
    {
        cl_int status = CL_SUCCESS;
        buffer = clCreateBuffer(static_cast<cl_context>(context.ptr()),
                                CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes + PAGE, nullptr, &status);
        if (buffer != nullptr)
            mapped = clEnqueueMapBuffer(queueHandle(), buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                        bytes + PAGE, 0, nullptr, nullptr, &status);
        return mapped != nullptr;
    }

    void unpin() const
    {
        if (mapped != nullptr)
        {
            clEnqueueUnmapMemObject(queueHandle(), buffer, mapped, 0, nullptr, nullptr);
            clFinish(queueHandle());
        }
        if (buffer != nullptr)
            clReleaseMemObject(buffer);
    }
};

class Pool final : public MatAllocator
{
public:
    static Pool& instance()
    {
        // Never destroyed, as a static Mat may hold a block.
        static auto* const pool = new Pool;
        return *pool;
    }

    Mat create(const ocl::Context& context, const ocl::Queue& queue, Size size, int type)
    {
        auto owner = std::make_unique<UMatData>(this);
        const size_t bytes = size_t(size.area()) * CV_ELEM_SIZE(type);
        Block* block = take(context, queue, alignSize(bytes, PAGE));
        if (block == nullptr)
            return {};
        Mat image(size, type, block->data);
        owner->data = owner->origdata = block->data;
        owner->size = bytes;
        owner->userdata = block;
        owner->refcount = 1;
        image.u = owner.release();
        return image;
    }

    void releaseIdle()
    {
        std::unique_lock<std::mutex> lock(mutex);
        const std::list<Block> evicted = evictFor(PINNED_POOL_BYTES);
        lock.unlock();
        for (const Block& block : evicted)
            block.unpin();
    }

    // A Mat that is given a new size takes its memory from OpenCV's own allocator.
    UMatData* allocate(int dims, const int* sizes, int type, void* data, size_t* step, AccessFlag access,
                       UMatUsageFlags usage) const override
    {
        return Mat::getStdAllocator()->allocate(dims, sizes, type, data, step, access, usage);
    }
    bool allocate(UMatData* owner, AccessFlag /*access*/, UMatUsageFlags /*usage*/) const override
    {
        return owner != nullptr;
    }

    //! It must not call the driver, which may be gone.
    void deallocate(UMatData* owner) const override
    {
        const std::unique_ptr<UMatData> owned(owner);
        const std::lock_guard<std::mutex> lock(mutex);
        static_cast<Block*>(owner->userdata)->isIdle = true;
    }

private:
    Pool()
    {
#ifndef _WIN32
        pthread_atfork([] { instance().beforeFork(); }, [] { instance().afterFork(false); },
                       [] { instance().afterFork(true); });
#endif
    }

    Block* take(const ocl::Context& context, const ocl::Queue& queue, size_t bytes)
    {
        std::unique_lock<std::mutex> lock(mutex);
        size_t held = 0;
        for (Block& block : blocks)
        {
            // Frames of slightly different sizes share blocks.
            if (block.isIdle && block.context.ptr() == context.ptr() && block.bytes >= bytes &&
                block.bytes <= 2 * bytes)
            {
                block.isIdle = false;
                return &block;
            }
            held += block.isIdle ? 0 : block.bytes + PAGE;
        }
        if (held + bytes + PAGE > PINNED_POOL_BYTES)
            return nullptr;
        const std::list<Block> evicted = evictFor(bytes + PAGE);
        const auto block = blocks.insert(blocks.end(), Block{context, queue, bytes});

        // The driver may wait for its queue, and other threads need not.
        lock.unlock();
        for (const Block& old : evicted)
            old.unpin();
        const bool isPinned = block->pin();
        if (!isPinned)
            block->unpin();
        lock.lock();
        if (!isPinned)
        {
            blocks.erase(block);
            return nullptr;
        }
        block->data = alignPtr(static_cast<uchar*>(block->mapped), PAGE);
        return &*block;
    }

    //! Takes out idle blocks, the oldest first, until `bytes` more would fit.
    std::list<Block> evictFor(size_t bytes)
    {
        for (const Block& block : blocks)
            bytes += block.bytes + PAGE;
        std::list<Block> evicted;
        for (auto next = blocks.begin(); next != blocks.end() && bytes > PINNED_POOL_BYTES;)
        {
            const auto block = next++;
            if (!block->isIdle)
                continue;
            bytes -= block->bytes + PAGE;
            evicted.splice(evicted.end(), blocks, block);
        }
        return evicted;
    }

#ifndef _WIN32
    // A driver may leave pinned pages out of a forked child, or share them with it. Either would spoil the
    // child's Mats, so it gets ordinary pages with the same contents at the same addresses.
    void beforeFork()
    {
        mutex.lock();
        for (Block& block : blocks)
        {
            if (block.isIdle || block.data == nullptr || isOpenCLInherited())
                continue;
            block.forChild.reset(new (std::nothrow) uchar[block.bytes]);
            if (block.forChild)
                std::memcpy(block.forChild.get(), block.data, block.bytes);
        }
    }

    void afterFork(bool isChild)
    {
        for (Block& block : blocks)
        {
            if (isChild && block.forChild &&
                mmap(block.data, block.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                     -1, 0) != MAP_FAILED)
                std::memcpy(block.data, block.forChild.get(), block.bytes);
            block.forChild.reset();
        }
        mutex.unlock();
    }
#endif

    mutable std::mutex mutex;
    std::list<Block> blocks;
};

// Made at once, so that its handlers of fork() are the last to run before it. Others wait for threads that
// use it.
[[maybe_unused]] const Pool& POOL = Pool::instance();

} // namespace

Mat createPinned(const ocl::Context& context, const ocl::Queue& queue, Size size, int type)
{
    Mat image;
    if (size_t(size.area()) * CV_ELEM_SIZE(type) >= MIN_PINNED_BYTES)
        image = Pool::instance().create(context, queue, size, type);
    image.create(size, type);
    return image;
}

bool isPinned(const Mat& image)
{
    return image.u != nullptr && image.u->currAllocator == &Pool::instance();
}

void releaseIdlePinnedMemory()
{
    if (!isOpenCLGone())
        Pool::instance().releaseIdle();
}

} // namespace cv::xflow

#endif
