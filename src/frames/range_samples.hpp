// SPDX-License-Identifier: Apache-2.0
// Which pixels are sampled for a frame's range. range.hpp says how they are used.

#ifndef OPENCV_XFLOW_FRAMES_RANGE_SAMPLES_HPP
#define OPENCV_XFLOW_FRAMES_RANGE_SAMPLES_HPP

namespace cv::xflow {

constexpr int RANGE_SAMPLE_SETS = 256;

//! From one sample to the next, in units of 2^-32 of a side. Irrational shares cover the frame evenly.
constexpr unsigned SAMPLE_STEP_ACROSS = 0xC13FA9A9U, SAMPLE_STEP_DOWN = 0x91E10DA5U;

} // namespace cv::xflow

#endif
