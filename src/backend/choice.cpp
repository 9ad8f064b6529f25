// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "backend/choice.hpp"

#include "opencv2/core/utils/logger.hpp"

namespace cv::xflow {

bool tryOnDevice(int backend, bool hasUMat, std::atomic<bool>& hasLogged, const std::function<void()>& job)
{
    if (backend == BACKEND_CPU ||
        (backend == BACKEND_AUTO && !(hasUMat && (isOpenCLInherited() || ocl::useOpenCL()))))
        return false;
    try
    {
        job();
        return true;
    }
    catch (const Exception& error)
    {
        // OpenCV calls the driver too, when it makes or copies a UMat.
        if (dynamic_cast<const DeviceError*>(&error) == nullptr && error.code != Error::OpenCLApiCallError)
            throw;
        if (backend == BACKEND_OPENCL || SelfCheck::isRunning())
            throw DeviceError(error);
        if (!hasLogged.exchange(true))
            CV_LOG_WARNING(nullptr, "xflow: running on the CPU, because " << error.err);
        return false;
    }
}

} // namespace cv::xflow
