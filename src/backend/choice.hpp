// SPDX-License-Identifier: Apache-2.0

#ifndef OPENCV_XFLOW_BACKEND_CHOICE_HPP
#define OPENCV_XFLOW_BACKEND_CHOICE_HPP

#include "backend/backends.hpp"
#include "ocl/pinned.hpp"
#include "ocl/process.hpp"
#include "ocl/self_check.hpp"

#include <atomic>
#include <memory>

namespace cv::xflow {

/** Runs `job` if this setting asks for the device, and returns whether it ran to its end.

Under BACKEND_AUTO a DeviceError is logged unless `hasLogged`, and the caller goes on with the CPU.
*/
bool tryOnDevice(int backend, bool hasUMat, std::atomic<bool>& hasLogged, const std::function<void()>& job);

/** An algorithm's working memory on each backend, made when first needed, and the choice between them.

`Workspace<CpuBackend>` and `Workspace<OpenCLBackend>` each have a member `backend`.
*/
template <template <typename> class Workspace>
class BackendChoice
{
public:
    /** Calls `job(workspace)` where `backend` asks. A new workspace is made from `arguments`.

    The job has the only pointer while it runs, so a failure frees the workspace with its half-made buffers.
    */
    template <typename Job, typename... Arguments>
    void run(int backend, bool hasUMat, const Job& job, const Arguments&... arguments)
    {
        runOrShrink(
            backend, hasUMat, job, [] { return false; }, arguments...);
    }

    //! run(), which starts again on the device after a lack of memory if `shrink()` says that it now needs
    //! less.
    template <typename Job, typename Shrink, typename... Arguments>
    void runOrShrink(int backend, bool hasUMat, const Job& job, const Shrink& shrink,
                     const Arguments&... arguments)
    {
        const bool ranOnDevice = tryOnDevice(backend, hasUMat, hasLogged, [&] {
            for (;;)
            {
                try
                {
                    return runOnDevice(job, arguments...);
                }
                catch (const DeviceMemoryError&)
                {
                    if (!shrink())
                        throw;
                }
            }
        });
        if (!ranOnDevice)
        {
            auto work = onHost ? std::move(onHost) : std::make_shared<Workspace<CpuBackend>>(arguments...);
            job(work);
            onHost = std::move(work);
        }
        last = ranOnDevice ? BACKEND_OPENCL : BACKEND_CPU;
    }

    void release()
    {
        onHost.reset();
        onDevice.reset();
        releaseIdlePinnedMemory();
    }

    Backend lastBackend() const { return last; }

private:
    template <typename Job, typename... Arguments>
    void runOnDevice(const Job& job, const Arguments&... arguments)
    {
        auto work = std::move(onDevice);
        if (work && work->backend.device.isCurrent())
            work->backend.device.followQueue();
        else
            work.reset(new Workspace<OpenCLBackend>(arguments...), releaseUnlessGone);
        job(work);
        work->backend.endCall();
        onDevice = std::move(work);
    }

    static void releaseUnlessGone(const Workspace<OpenCLBackend>* work)
    {
        if (!isOpenCLGone())
            delete work;
    }

    // Shared, so that a video's last frame can outlive a failure in the workspace that holds it.
    std::shared_ptr<Workspace<CpuBackend>> onHost;
    std::shared_ptr<Workspace<OpenCLBackend>> onDevice;
    Backend last = BACKEND_AUTO;
    std::atomic<bool> hasLogged{false};
};

} // namespace cv::xflow

#endif
