// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "ocl/process.hpp"

#include "ocl/device.hpp"
#include "opencv2/xflow/backend.hpp"

#include <atomic>
#include <map>
#include <mutex>

// Windows has no fork(), and stops a driver's threads before any destructor runs.
#if defined(HAVE_OPENCL) && !defined(_WIN32)
#define XFLOW_WATCHES_PROCESS
#include "opencv2/core/opencl/runtime/opencl_core.hpp"

#include <pthread.h>
#endif

namespace cv::xflow {
namespace {

std::atomic<bool> hasStarted{false}, isInherited{false}, isExiting{false};

struct Queues
{
    std::mutex mutex;
    std::map<const void*, ocl::Queue> byOwner;
};

Queues& liveQueues()
{
    // Never destroyed, as a static object may own a queue.
    static auto* const queues = new Queues;
    return *queues;
}

#ifdef XFLOW_WATCHES_PROCESS
struct QueueFinisher
{
    bool marksExit;

    ~QueueFinisher()
    {
        isExiting = isExiting || marksExit;
        if (isInherited)
            return;
        const std::lock_guard<std::mutex> lock(liveQueues().mutex);
        for (const auto& owned : liveQueues().byOwner)
            clFinish(static_cast<cl_command_queue>(owned.second.ptr()));
    }
};

//! exit() destroys its thread's objects before any static one, such as those of the driver's compiler.
void finishBeforeStaticDestructors()
{
    thread_local const QueueFinisher finisher{false};
}

// OpenCV replaces this pointer when it first looks for a device, which starts the driver. Where OpenCL is
// linked in, as on macOS, it never changes, and only xflow's own use is seen.
auto* const UNUSED_ENTRY_POINT = clGetDeviceIDs;

void afterFork()
{
    isInherited = hasStarted || clGetDeviceIDs != UNUSED_ENTRY_POINT;
    // The child's new UMats then live in host memory.
    if (isInherited)
        ocl::setUseOpenCL(false);
}

[[maybe_unused]] const int IS_WATCHING =
    (finishBeforeStaticDestructors(), pthread_atfork(nullptr, nullptr, afterFork));
#endif

} // namespace

DeviceError::DeviceError(const Exception& details) : Exception(details) {}

void throwDeviceError(Error::Code code, const std::string& reason)
{
    throw DeviceError(Exception(code, reason, "", __FILE__, __LINE__));
}

void throwDeviceMemoryError(Error::Code code, const std::string& reason)
{
    throw DeviceMemoryError(Exception(code, reason, "", __FILE__, __LINE__));
}

bool isOpenCLInherited()
{
    return isInherited;
}

void refuseInheritedOpenCL()
{
    if (isInherited)
        throwDeviceError(Error::OpenCLInitError,
                         "OpenCL and its memory cannot be used after fork(), as the parent "
                         "process had started it");
}

bool isExitingOpenCL()
{
    return isExiting;
}

bool isOpenCLGone()
{
    return isInherited || isExiting;
}

void finishAtExit(const void* owner, const ocl::Queue& queue)
{
    hasStarted = true;
#ifdef XFLOW_WATCHES_PROCESS
    static const QueueFinisher finisher{true};
    finishBeforeStaticDestructors();
#endif
    const std::lock_guard<std::mutex> lock(liveQueues().mutex);
    liveQueues().byOwner[owner] = queue;
}

void forgetAtExit(const void* owner)
{
    const std::lock_guard<std::mutex> lock(liveQueues().mutex);
    liveQueues().byOwner.erase(owner);
}

} // namespace cv::xflow
