// SPDX-License-Identifier: Apache-2.0
// Many calls of every algorithm, on changing sizes and from four threads, must leave memory flat.
#include "test_precomp.hpp"

#include "ocl/pinned.hpp"
#include "support/interceptor.hpp"
#include "support/random_jobs.hpp"

#include <future>
#include <mutex>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace opencv_test {
namespace {

constexpr int THREADS = 4, PASSES = 5;

using Reading = std::map<std::string, int64>;

//! What malloc has handed out, to the OpenCL driver too. 0 if that is unknown, as under a sanitizer.
int64 heapBytes()
{
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 33)
    const auto heap = mallinfo2();
    return static_cast<int64>(heap.uordblks + heap.hblkhd);
#else
    return 0;
#endif
}

//! Follows the OpenCL objects that are made while it lives.
class DeviceLedger
{
public:
#ifdef HAVE_OPENCL
    DeviceLedger()
    {
        hooks = {
            intercept(
                clCreateBuffer,
                [this](auto proceed, cl_context context, cl_mem_flags flags, size_t size, auto... rest) {
                    return add("buffers", proceed(context, flags, size, rest...), size);
                }),
            countMade(clCreateKernel, "kernels"),
            countMade(clCreateProgramWithSource, "programs"),
            countMade(clCreateProgramWithBinary, "programs"),
            countMade(clCreateCommandQueue, "queues"),
            countEvents(clEnqueueNDRangeKernel),
            countEvents(clEnqueueWriteBuffer),
            countEvents(clEnqueueWriteBufferRect),
            countEvents(clEnqueueReadBuffer),
            countEvents(clEnqueueReadBufferRect),
            countEvents(clEnqueueCopyBufferRect),
            countReleased(clReleaseMemObject),
            countReleased(clReleaseKernel),
            countReleased(clReleaseProgram),
            countReleased(clReleaseCommandQueue),
            countReleased(clReleaseEvent),
        };
    }
#endif

    void addTo(Reading& reading)
    {
        const std::lock_guard<std::mutex> lock(mutex);
        for (const auto& [handle, object] : objects)
        {
            reading[object.first]++;
            reading["device bytes"] += static_cast<int64>(object.second);
        }
    }

private:
#ifdef HAVE_OPENCL
    template <typename Handle>
    Handle add(const char* kind, Handle handle, size_t bytes = 0)
    {
        const std::lock_guard<std::mutex> lock(mutex);
        objects[handle] = {kind, bytes};
        return handle;
    }

    template <typename Function>
    std::shared_ptr<void> countMade(Function& function, const char* kind)
    {
        return intercept(
            function, [this, kind](auto proceed, auto... all) { return this->add(kind, proceed(all...)); });
    }

    template <typename Function>
    std::shared_ptr<void> countEvents(Function& function)
    {
        return intercept(function, [this](auto proceed, auto... all) {
            const cl_int status = proceed(all...);
            if (status == CL_SUCCESS && lastOf(all...) != nullptr)
                this->add("events", *lastOf(all...));
            return status;
        });
    }

    template <typename Function>
    std::shared_ptr<void> countReleased(Function& function)
    {
        return intercept(function, [this](auto proceed, auto handle) {
            {
                const std::lock_guard<std::mutex> lock(mutex);
                objects.erase(handle);
            }
            return proceed(handle);
        });
    }
#endif

    std::mutex mutex;
    std::map<const void*, std::pair<const char*, size_t>> objects;
    std::vector<std::shared_ptr<void>> hooks;
};

//! One thread's objects, which live through all the passes.
struct Worker
{
    int index;
    Backend backend;
    std::vector<Subject> all = subjects();
    std::vector<Ptr<Algorithm>> objects = std::vector<Ptr<Algorithm>>(all.size());

    //! The even passes make the same calls, so their readings compare. The odd ones bring new, smaller sizes.
    void runPass(int pass, int calls)
    {
        const bool onDevice = backend == BACKEND_OPENCL;
        cv::ocl::setUseOpenCL(onDevice);
        if (onDevice && index % 2 == 1)
            cv::ocl::OpenCLExecutionContext::getCurrent().cloneWithNewQueue().bind();
        const int count = static_cast<int>(all.size());
        for (int call = 0; call < calls; call++)
        {
            const Subject& subject = all[call % count];
            Ptr<Algorithm>& object = objects[call % count];
            if (!object)
                object = subject.create();
            Draw draw(1, call / count * THREADS + index);
            draw.variesKernels = false;
            draw.isBrief = true;
            const Size extra = Size(2, 1) * (pass % 2 == 0 ? 2 : pass / 2);
            const Job job = subject.draw(draw, draw.size(40) + extra);
            Call(job, onDevice, draw).make(object.get(), backend);
            ASSERT_TRUE(!object || subject.lastBackend(*object) == backend) << subject.name;
        }
    }
};

int64 allowedGrowth(const std::string& name, int64 calls, Backend backend)
{
    // Half of malloc's smallest block for each call, and what the threads' caches of free blocks may hold.
    // A driver has threads of its own.
    if (name.find("bytes") != std::string::npos)
        return 16 * calls + (backend == BACKEND_OPENCL ? 65536 : 16384);
    // An object keeps each kernel from when a size first needs it. That none is lost is checked at the end.
    return name == "kernels" ? calls / 50 : 0;
}

void checkFlat(Backend backend, int defaultCalls)
{
    const int calls = divUp(numberFrom("XFLOW_CALLS", defaultCalls), THREADS * PASSES);
    ASSERT_GT(calls, 0);
    DeviceLedger ledger;
    std::vector<Worker> workers;
    workers.reserve(THREADS);
    for (int index = 0; index < THREADS; index++)
        workers.push_back({index, backend});
    std::vector<Reading> readings(PASSES);
    for (int pass = 0; pass < PASSES; pass++)
    {
        std::vector<std::future<void>> threads;
        threads.reserve(THREADS);
        for (Worker& worker : workers)
            threads.push_back(std::async(std::launch::async, &Worker::runPass, &worker, pass, calls));
        for (std::future<void>& thread : threads)
            thread.get();
        if (heapBytes() > 0)
            readings[pass]["heap bytes"] = heapBytes();
        ledger.addTo(readings[pass]);
    }
    if (readings.back().empty())
        throw SkipTestException("the heap cannot be measured");

    std::cout << calls * THREADS * PASSES << " calls; after each fifth of them:\n";
    for (const auto& [name, last] : Reading(readings.back()))
    {
        std::ostringstream line;
        for (Reading& reading : readings)
            line << " " << reading[name];
        std::cout << "  " << name << ":" << line.str() << "\n";
        // A leak shows in both halves; a program that is first needed late, in one.
        const int64 growth = std::min(readings[2][name] - readings[0][name], last - readings[2][name]);
        EXPECT_LE(growth, allowedGrowth(name, 2 * calls * THREADS, backend)) << name;
    }

    workers.clear();
    // The pool belongs to the process.
    cv::xflow::releaseIdlePinnedMemory();
    Reading left;
    ledger.addTo(left);
    for (const char* kind : {"buffers", "kernels", "events", "queues"})
        EXPECT_EQ(0, left[kind]) << kind << " outlive the objects";
    EXPECT_EQ(backend == BACKEND_OPENCL, readings.back()["kernels"] > 0);
}

TEST(Endurance, CPU)
{
    checkFlat(BACKEND_CPU, 10000);
}

TEST(Endurance, OpenCL)
{
    const OpenCLScope on;
    UMat::getStdAllocator()->getBufferPoolController()->setMaxReservedSize(0);
    checkFlat(BACKEND_OPENCL,
              (cv::ocl::Device::getDefault().type() & cv::ocl::Device::TYPE_GPU) != 0 ? 10000 : 840);
}

} // namespace
} // namespace opencv_test
