// SPDX-License-Identifier: Apache-2.0
#include "support/memory_meter.hpp"

#include "opencv2/core/ocl.hpp"
#include "support/opencl_hook.hpp"

#include <mutex>
#include <optional>

namespace opencv_test {
namespace {

struct Ledger
{
    std::mutex mutex;
    std::map<const void*, size_t> blocks;
    size_t current = 0, peak = 0;
    int deviceAllocations = 0;

    void add(const void* block, size_t bytes, bool onDevice)
    {
        const std::lock_guard<std::mutex> lock(mutex);
        blocks[block] = bytes;
        current += bytes;
        peak = std::max(peak, current);
        deviceAllocations += onDevice ? 1 : 0;
    }

    void remove(const void* block)
    {
        const std::lock_guard<std::mutex> lock(mutex);
        const auto found = blocks.find(block);
        if (found == blocks.end())
            return;
        current -= found->second;
        blocks.erase(found);
    }
};

// These outlive every meter, as counted Mats may.
Ledger& ledger = *new Ledger;

class CountingAllocator : public MatAllocator
{
public:
    UMatData* allocate(int dims, const int* sizes, int type, void* data, size_t* step, AccessFlag flags,
                       UMatUsageFlags usage) const override
    {
        UMatData* block = Mat::getStdAllocator()->allocate(dims, sizes, type, data, step, flags, usage);
        block->currAllocator = this;
        ledger.add(block, data == nullptr ? block->size : 0, false);
        return block;
    }
    bool allocate(UMatData* block, AccessFlag /*flags*/, UMatUsageFlags /*usage*/) const override
    {
        return block != nullptr;
    }
    void deallocate(UMatData* block) const override
    {
        ledger.remove(block);
        Mat::getStdAllocator()->deallocate(block);
    }
};
CountingAllocator& allocator = *new CountingAllocator;

#ifdef HAVE_OPENCL
std::optional<decltype(Hook(clCreateBuffer, nullptr))> createHook;
std::optional<decltype(Hook(clReleaseMemObject, nullptr))> releaseHook;

cl_mem CL_API_CALL createCounted(cl_context context, cl_mem_flags flags, size_t bytes, void* host,
                                 cl_int* status)
{
    cl_mem buffer = createHook->original(context, flags, bytes, host, status);
    if (buffer != nullptr)
        ledger.add(buffer, bytes, true);
    return buffer;
}

cl_int CL_API_CALL releaseCounted(cl_mem buffer)
{
    ledger.remove(buffer);
    return releaseHook->original(buffer);
}
#endif

} // namespace

MemoryMeter::MemoryMeter()
{
    ledger.blocks.clear();
    ledger.current = ledger.peak = 0;
    ledger.deviceAllocations = 0;
    Mat::setDefaultAllocator(&allocator);
#ifdef HAVE_OPENCL
    if (!cv::ocl::useOpenCL())
        return;
    // Buffers that OpenCV pools would be neither seen when taken nor when given back.
    UMat::getStdAllocator()->getBufferPoolController()->setMaxReservedSize(0);
    UMat(1, 1, CV_8UC1).release();
    createHook.emplace(clCreateBuffer, createCounted);
    releaseHook.emplace(clReleaseMemObject, releaseCounted);
#endif
}

MemoryMeter::~MemoryMeter()
{
    Mat::setDefaultAllocator(Mat::getStdAllocator());
#ifdef HAVE_OPENCL
    createHook.reset();
    releaseHook.reset();
#endif
}

size_t MemoryMeter::peak() const
{
    return ledger.peak;
}

size_t MemoryMeter::current() const
{
    return ledger.current;
}

int MemoryMeter::deviceAllocations() const
{
    return ledger.deviceAllocations;
}

} // namespace opencv_test
