// SPDX-License-Identifier: Apache-2.0
// Pinned memory is host memory that a GPU reads and writes directly, several times as fast as ordinary
// memory. It is slow to get and is taken from the whole machine, so the process keeps one bounded pool of it.

#ifndef OPENCV_XFLOW_OCL_PINNED_HPP
#define OPENCV_XFLOW_OCL_PINNED_HPP

#include "opencv2/core/ocl.hpp"

namespace cv::xflow {

constexpr size_t PINNED_POOL_BYTES = size_t(256) << 20;
//! A smaller transfer gains too little.
constexpr size_t MIN_PINNED_BYTES = size_t(256) << 10;

/** A Mat from the pool, or an ordinary one if it is small, the pool is full, or the driver refuses.

It needs no other object, may be released on any thread, and is still there after fork() and during exit.
*/
Mat createPinned(const ocl::Context& context, const ocl::Queue& queue, Size size, int type);

bool isPinned(const Mat& image);

//! Gives back to the system the memory that no Mat holds.
void releaseIdlePinnedMemory();

} // namespace cv::xflow

#endif
