// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_DRIVER_PING_PONG_HPP
#define OPENCV_XFLOW_DRIVER_PING_PONG_HPP

namespace cv::xflow {

//! Two buffers, of which each step reads one and writes the other.
template <typename Buffer>
struct PingPong
{
    Buffer buffers[2];
    int index = 0;

    Buffer& current() { return buffers[index]; }
    Buffer& next() { return buffers[1 - index]; }
    void flip() { index = 1 - index; }
};

} // namespace cv::xflow

#endif
