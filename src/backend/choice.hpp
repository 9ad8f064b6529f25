// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_BACKEND_CHOICE_HPP
#define OPENCV_XFLOW_BACKEND_CHOICE_HPP

#include "backend/backends.hpp"
#include "opencv2/xflow/backend.hpp"

#include <memory>

namespace cv::xflow {

//! Whether a call with this setting should try the device.
bool wantsDevice(int backend, bool hasUMat);

//! Warns that a call is going on on the CPU.
void logFallback(const Exception& reason);

/** An algorithm's working state on each side, made when first needed, and the choice between them.

`Workspace<HostSide>` and `Workspace<DeviceSide>` each have a member `side`.
*/
template <template <typename> class Workspace>
class BackendChoice
{
public:
    //! Calls `job(workspace)` on the side that `backend` asks for. Arguments must have been checked.
    template <typename Job>
    void run(int backend, bool hasUMat, const Job& job)
    {
        if (wantsDevice(backend, hasUMat))
        {
            try
            {
                runOnDevice(job);
                last = BACKEND_OPENCL;
                return;
            }
            catch (const Exception& error)
            {
                // Half-made buffers are of no use, and memory may be what the device lacks.
                onDevice.reset();
                if (backend == BACKEND_OPENCL)
                    throw;
                if (!hasLogged)
                    logFallback(error);
                hasLogged = true;
            }
        }
        if (!onHost)
            onHost = std::make_shared<Workspace<HostSide>>();
        job(onHost);
        last = BACKEND_CPU;
    }

    void release()
    {
        onHost.reset();
        onDevice.reset();
    }

    Backend lastBackend() const { return last; }

private:
    template <typename Job>
    void runOnDevice(const Job& job)
    {
        if (onDevice && onDevice->side.device.isCurrent())
            onDevice->side.device.followQueue();
        else
            onDevice = std::make_shared<Workspace<DeviceSide>>();
        job(onDevice);
        onDevice->side.settle();
    }

    // Shared, so that a video's last frame can outlive the choice of the workspace that holds it.
    std::shared_ptr<Workspace<HostSide>> onHost;
    std::shared_ptr<Workspace<DeviceSide>> onDevice;
    Backend last = BACKEND_AUTO;
    bool hasLogged = false;
};

} // namespace cv::xflow

#endif
