// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "backend/choice.hpp"

#include "opencv2/core/ocl.hpp"
#include "opencv2/core/utils/logger.hpp"

namespace cv::xflow {

bool wantsDevice(int backend, bool hasUMat)
{
    return backend == BACKEND_OPENCL || (backend == BACKEND_AUTO && hasUMat && ocl::useOpenCL());
}

void logFallback(const Exception& reason)
{
    CV_LOG_WARNING(nullptr, "xflow: running on the CPU, because " << reason.err);
}

} // namespace cv::xflow
