// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_STAGE_HPP
#define XFLOW_APP_VIDEO_STAGE_HPP

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace app {

//! Adds up the time that several threads spend on one kind of work.
class BusyTime
{
public:
    template <typename Work>
    auto count(const Work& work)
    {
        const Span span{*this, Clock::now()};
        return work();
    }

    double seconds() const { return std::chrono::duration<double>(Clock::duration(ticks_.load())).count(); }

private:
    using Clock = std::chrono::steady_clock;

    struct Span
    {
        BusyTime& total;
        Clock::time_point start;
        ~Span() { total.ticks_ += (Clock::now() - start).count(); }
    };

    std::atomic<Clock::rep> ticks_{0};
};

/** Threads that take tasks from a bounded queue. Destruction finishes every task.

Tasks start in the order given, so one may wait for any that was submitted earlier, to any stage.
*/
class Stage
{
public:
    //! Each thread first calls `onStart`. If that throws, the thread goes on without it.
    Stage(int threads, int capacity, const std::function<void()>& onStart = {});
    ~Stage();
    Stage(const Stage&) = delete;
    Stage& operator=(const Stage&) = delete;

    void setCapacity(int capacity);

    //! Waits while the queue is full.
    template <typename Work>
    auto submit(Work work)
    {
        auto task = std::make_shared<std::packaged_task<decltype(work())()>>(std::move(work));
        auto result = task->get_future().share();
        push([task] { (*task)(); });
        return result;
    }

private:
    void push(std::function<void()> task);
    void serve(const std::function<void()>& onStart);
    void close();

    size_t capacity_;
    bool isClosed_ = false;
    std::mutex mutex_;
    std::condition_variable hasTask_, hasRoom_;
    std::deque<std::function<void()>> tasks_;
    std::vector<std::thread> threads_;
};

} // namespace app

#endif
