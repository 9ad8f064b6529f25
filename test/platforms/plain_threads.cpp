// SPDX-License-Identifier: Apache-2.0
// Linked into a program, runs cv::parallel_for_ on std::thread. ThreadSanitizer cannot see how TBB orders its
// tasks.

#include <opencv2/core.hpp>
#include <opencv2/core/parallel/parallel_backend.hpp>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace {

// It keeps no pool: a pool's lock would order one task after another, and so hide a race between them.
class PlainThreads : public cv::parallel::ParallelForAPI
{
public:
    void parallel_for(int tasks, FN_parallel_for_body_cb_t body, void* data) override
    {
        const int count = std::min(tasks, getNumThreads());
        int running = count;
        std::mutex mutex;
        std::condition_variable finished;
        const auto run = [&](int index) {
            threadIndex = index;
            body(tasks * index / count, tasks * (index + 1) / count, data);
            // A thread that ends takes OpenCV's lock on thread-local storage, which would do the same.
            std::unique_lock<std::mutex> lock(mutex);
            if (--running == 0)
                finished.notify_all();
            finished.wait(lock, [&] { return running == 0; });
        };

        std::vector<std::thread> workers;
        for (int index = 1; index < count; index++)
            workers.emplace_back(run, index);
        run(0);
        for (std::thread& worker : workers)
            worker.join();
    }

    int getThreadNum() const override { return threadIndex; }
    int getNumThreads() const override { return threads.load(std::memory_order_relaxed); }
    int setNumThreads(int count) override { return threads.exchange(std::max(count, 1)); }
    const char* getName() const override { return "std::thread"; }

private:
    static inline thread_local int threadIndex = 0;
    std::atomic<int> threads = 4;
};

[[maybe_unused]] const bool INSTALLED = [] {
    cv::parallel::setParallelForBackend(std::make_shared<PlainThreads>(), false);
    return true;
}();

} // namespace
