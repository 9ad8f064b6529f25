// SPDX-License-Identifier: Apache-2.0
#include "interrupts.hpp"

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <map>
#include <mutex>
#include <thread>

namespace app {
namespace {

using namespace std::chrono_literals;

std::atomic<int> caughtSignal{0};
thread_local int depthOfThisThread = 0;

struct Registry
{
    std::mutex mutex;
    std::condition_variable hasChanged;
    int holders = 0; //!< Threads with an Uninterrupted.
    std::map<const TemporaryName*, std::filesystem::path> files;
};

Registry& registry()
{
    // Never destroyed, as the watching thread outlives main().
    static auto* const all = new Registry;
    return *all;
}

//! A handler may do next to nothing, so it only leaves the signal's number for this thread.
void watch()
{
    while (caughtSignal == 0)
        std::this_thread::sleep_for(20ms);
    std::unique_lock lock(registry().mutex);
    registry().hasChanged.wait(lock, [] { return registry().holders == 0; });
    std::error_code ignored;
    for (const auto& entry : registry().files)
        std::filesystem::remove(entry.second, ignored);
    const int number = caughtSignal;
    std::signal(number, SIG_DFL);
    std::raise(number);
    std::_Exit(128 + number);
}

} // namespace

void handleInterrupts()
{
    std::thread(watch).detach();
#ifdef _WIN32
    const auto numbers = {SIGINT, SIGTERM, SIGBREAK};
#else
    const auto numbers = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
#endif
    for (const int number : numbers)
    {
        // What the caller ignores, as nohup does, stays ignored.
        if (std::signal(number, SIG_IGN) != SIG_IGN)
            std::signal(number, [](int caught) { caughtSignal = caught; });
    }
}

Uninterrupted::Uninterrupted()
{
    if (depthOfThisThread++ > 0)
        return;
    std::unique_lock lock(registry().mutex);
    registry().hasChanged.wait(lock, [] { return caughtSignal == 0; });
    registry().holders++;
}

Uninterrupted::~Uninterrupted()
{
    if (--depthOfThisThread > 0)
        return;
    const std::lock_guard lock(registry().mutex);
    registry().holders--;
    registry().hasChanged.notify_all();
}

TemporaryName::~TemporaryName()
{
    const std::lock_guard lock(registry().mutex);
    registry().files.erase(this);
}

void TemporaryName::removeOnInterrupt(const std::filesystem::path& path)
{
    const std::lock_guard lock(registry().mutex);
    registry().files[this] = path;
}

} // namespace app
