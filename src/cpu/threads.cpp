// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "cpu/threads.hpp"

#include "profile/profile.hpp"

#include <atomic>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace cv::xflow {
namespace {

#if CV_SSE2
class DenormalsFlushed
{
public:
    DenormalsFlushed() { _mm_setcsr(saved | FLUSH_RESULTS | FLUSH_OPERANDS); }
    ~DenormalsFlushed() { _mm_setcsr(saved); }

private:
    static constexpr unsigned FLUSH_RESULTS = 0x8000, FLUSH_OPERANDS = 0x40;
    unsigned saved = _mm_getcsr();
};
#elif defined(__aarch64__)
class DenormalsFlushed
{
public:
    DenormalsFlushed()
    {
        asm volatile("mrs %0, fpcr" : "=r"(saved));
        setControl(saved | FLUSH_TO_ZERO);
    }
    ~DenormalsFlushed() { setControl(saved); }

private:
    static void setControl(uint64 value) { asm volatile("msr fpcr, %0" : : "r"(value) : "memory"); }

    static constexpr uint64 FLUSH_TO_ZERO = 1 << 24;
    uint64 saved = 0;
};
#else
struct DenormalsFlushed
{
};
#endif

// A thread pool's workers do not survive fork(), and some pools wait for them for ever.
std::atomic<bool> hasUsedPool{false}, isPoolLost{false};
#ifndef _WIN32
//! As opposed to TBB or OpenMP. Only the build's description says which.
bool hasOwnPool()
{
    const String& build = getBuildInformation();
    const size_t line = build.find("Parallel framework:");
    return line != String::npos && build.find("pthreads", line) < build.find('\n', line);
}

void afterFork()
{
    isPoolLost = hasUsedPool.load();
    // OpenCV's functions would still wake its own pool's workers, through locks that those may have held.
    if (isPoolLost && hasOwnPool())
        setNumThreads(0);
}

[[maybe_unused]] const int IS_WATCHING = pthread_atfork(nullptr, nullptr, afterFork);
#endif

thread_local bool isInParallelTask = false;

} // namespace

std::vector<Isa> availableIsas()
{
    std::vector<Isa> isas = {Isa::Baseline};
#ifdef CV_CPU_DISPATCH_COMPILE_AVX2
    if (checkHardwareSupport(CV_CPU_AVX2) && checkHardwareSupport(CV_CPU_FMA3))
        isas.push_back(Isa::Avx2);
#endif
#ifdef CV_CPU_DISPATCH_COMPILE_AVX512_SKX
    if (checkHardwareSupport(CV_CPU_AVX512_SKX))
        isas.push_back(Isa::Avx512);
#endif
    return isas;
}

int threadCount()
{
    return isPoolLost || isInParallelTask ? 1 : std::max(getNumThreads(), 1);
}

void parallelTasks(int count, int threads, const std::function<void(int, int)>& task)
{
    for (int index = 0; threads <= 1 && index < count; index++)
        task(index, 0);
    if (threads <= 1)
        return;
    std::atomic<int> next{0};
    std::atomic<bool> hasFailed{false};
    std::exception_ptr failure;
    hasUsedPool = true;
    const auto takeTasks = [&](const Range& range) {
        isInParallelTask = true;
        try
        {
            for (int index = next++; index < count && !hasFailed; index = next++)
            {
                task(index, range.start);
                // While another thread is in a parallel loop, OpenCV runs this one serially. So ask again.
                if (range.size() == threads)
                    break;
            }
        }
        catch (...)
        {
            if (!hasFailed.exchange(true))
                failure = std::current_exception();
        }
        isInParallelTask = false;
    };
    while (next < count && !hasFailed)
        parallel_for_(Range(0, threads), takeTasks);
    if (failure)
        std::rethrow_exception(failure);
}

void parallelStripes(int count, int grain, const std::function<void(Range)>& body)
{
    const int stripes = std::max(1, std::min(threadCount(), count / grain));
    const auto boundary = [&](int stripe) { return static_cast<int>(int64(count) * stripe / stripes); };
    const auto run = [&](const Range& range) {
        [[maybe_unused]] const DenormalsFlushed flushed;
        body(Range(boundary(range.start), boundary(range.end)));
    };
    if (stripes == 1)
        return run(Range(0, 1));
    hasUsedPool = true;
    parallel_for_(Range(0, stripes), run);
}

void runStage(const char* name, Size size, int cycles, const std::function<void(Range)>& body)
{
    const StageTimer timer(name, size);
    parallelStripes(size.height, rowsFor(50000 / cycles, size.width), body);
}

void parallelTiles(Size size, int tileWidth, int minRows, const std::function<void(Rect)>& body)
{
    // Tasks get equal runs of pixels, counted column after column, as the last column may be narrow.
    const auto runColumns = [&](Range pixels) {
        for (int left = 0; left < size.width; left += tileWidth)
        {
            const int width = std::min(tileWidth, size.width - left);
            const auto rowOf = [&](int pixel) {
                return std::min(std::max(pixel - left * size.height, 0) / width, size.height);
            };
            if (rowOf(pixels.start) < rowOf(pixels.end))
                body(Rect(left, rowOf(pixels.start), width, rowOf(pixels.end) - rowOf(pixels.start)));
        }
    };
    parallelStripes(size.area(), minRows * std::min(tileWidth, size.width), runColumns);
}

} // namespace cv::xflow
