// SPDX-License-Identifier: Apache-2.0

#ifndef OPENCV_XFLOW_BACKEND_FLAG_HPP
#define OPENCV_XFLOW_BACKEND_FLAG_HPP

#include "backend/backends.hpp"

#include <atomic>
#include <utility>

namespace cv::xflow {

//! An answer of yes or no, which any thread or work-item of a stage may make a yes.
class Flag
{
public:
    void raise() { isRaised = true; }

    //! A kernel raises the flag by writing stamp() to this image. The stamp changes, so it needs no clearing.
    const UMat& image(Device& device)
    {
        if (onDevice.empty())
        {
            device.create(onDevice, Size(1, 1), CV_32SC1);
            device.upload(Mat1i(1, 1, 0), onDevice);
        }
        isInUse = true;
        return onDevice;
    }

    int stamp() const { return lastStamp % INT_MAX + 1; }

    //! Whether it has been raised since it was last taken.
    bool take(CpuBackend& /*backend*/) { return isRaised.exchange(false); }

    //! This waits for the device, if a kernel has had the image.
    bool take(OpenCLBackend& backend)
    {
        if (!std::exchange(isInUse, false))
            return false;
        lastStamp = stamp();
        return backend.toHost(onDevice).at<int>(0) == lastStamp;
    }

private:
    std::atomic<bool> isRaised{false};
    UMat onDevice;
    bool isInUse = false;
    int lastStamp = 0;
};

} // namespace cv::xflow

#endif
