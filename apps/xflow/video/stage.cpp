// SPDX-License-Identifier: Apache-2.0
#include "video/stage.hpp"

namespace app {

Stage::Stage(int threads, int capacity, const std::function<void()>& onStart) : capacity_(capacity)
{
    try
    {
        for (int i = 0; i < threads; i++)
            threads_.emplace_back(&Stage::serve, this, onStart);
    }
    catch (...)
    {
        close();
        throw;
    }
}

Stage::~Stage()
{
    close();
}

void Stage::close()
{
    {
        const std::lock_guard lock(mutex_);
        isClosed_ = true;
    }
    hasTask_.notify_all();
    for (std::thread& thread : threads_)
        thread.join();
}

void Stage::push(std::function<void()> task)
{
    std::unique_lock lock(mutex_);
    hasRoom_.wait(lock, [&] { return tasks_.size() < capacity_; });
    tasks_.push_back(std::move(task));
    hasTask_.notify_one();
}

void Stage::setCapacity(int capacity)
{
    const std::lock_guard lock(mutex_);
    capacity_ = capacity;
    hasRoom_.notify_all();
}

void Stage::serve(const std::function<void()>& onStart)
{
    // This catches what it throws.
    if (onStart)
        std::packaged_task<void()>{onStart}();
    for (;;)
    {
        std::unique_lock lock(mutex_);
        hasTask_.wait(lock, [&] { return isClosed_ || !tasks_.empty(); });
        if (tasks_.empty())
            return;
        const std::function<void()> task = std::move(tasks_.front());
        tasks_.pop_front();
        lock.unlock();
        hasRoom_.notify_one();
        task();
    }
}

} // namespace app
