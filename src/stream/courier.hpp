// SPDX-License-Identifier: Apache-2.0
// A stream's transfers. Each of its threads has its own OpenCL queue, so they overlap with its kernels.

#ifndef OPENCV_XFLOW_STREAM_COURIER_HPP
#define OPENCV_XFLOW_STREAM_COURIER_HPP

#include "backend/backends.hpp"

namespace cv::xflow {

//! An image that a stream owns, on the host or on the device.
struct StreamImage
{
    bool isOnDevice = false;
    Mat onHost;
    ImageStack onDevice;

    _InputOutputArray array() { return isOnDevice ? _InputOutputArray(onDevice) : _InputOutputArray(onHost); }
};

//! Moves images on the calling thread's queue. Each call waits, as another queue will use the image next.
class Courier
{
public:
    void upload(InputArray image, ImageStack& copy);
    //! Into pinned memory, if `destination` needs new memory.
    void deliver(const UMat& image, OutputArray destination);
    //! Waits for all that the thread has queued.
    void finish();

private:
    OpenCLBackend& backend();

    KeptBackend kept;
};

} // namespace cv::xflow

#endif
