// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TOOLS_ON_DEVICE_HPP
#define OPENCV_XFLOW_TOOLS_ON_DEVICE_HPP

#include "backend/choice.hpp"

#include <mutex>

namespace cv::xflow {

//! The tools' kernels, for images of this depth.
inline Program toolProgram(int depth = CV_32F)
{
    const char* type = depth == CV_8U    ? "uchar"
                       : depth == CV_16U ? "ushort"
                       : depth == CV_16S ? "short"
                                         : "float";
    return {"flow_tools",
            BuildOptions().define("CHANNEL", type).define("IS_FLOAT", static_cast<int>(depth == CV_32F))};
}

//! Runs `job(side)` if BACKEND_AUTO would take the device, and returns whether that worked.
template <typename Job>
bool runToolOnDevice(bool hasUMat, const Job& job)
{
    if (!wantsDevice(BACKEND_AUTO, hasUMat))
        return false;
    try
    {
        DeviceSide side;
        job(side);
        return true;
    }
    catch (const Exception& error)
    {
        static std::once_flag logged;
        std::call_once(logged, [&] { logFallback(error); });
        return false;
    }
}

} // namespace cv::xflow

#endif
