// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_FRAMES_RANGE_HPP
#define OPENCV_XFLOW_FRAMES_RANGE_HPP

// The range of a frame's values, less its defects. It takes in
// - the median of every 3x3 block, so a small bright object counts and a cluster of four hot pixels does not;
// - the median, over many sets of sampled pixels, of a set's extremes, so that stars or particles count once
//   they cover more than about 0.14% of the frame.

#include "cpu/threads.hpp"
#include "frames/grey_map.hpp"
#include "frames/range_samples.hpp"

namespace cv::xflow {

//! The pixels in a set: few enough that most sets miss any one pixel.
inline int rangeSampleSize(Size frame)
{
    return std::min(divUp(frame.area(), 16), 512);
}

//! Columns `cols` of row `y` as one channel of floats, in the frame's own units.
void readLuma(const Mat& frame, int y, Range cols, float* luma);

//! Maps a row of a deep frame of one channel. Returns false if it is very short or has a missing pixel.
bool mapFiniteRow(Isa isa, const Mat& frame, int y, const GreyMap& map, uchar* grey);

//! (robust low, robust high, lowest, highest) of the finite pixels.
Vec4f measureExtremes(Isa isa, const Mat& frame);
Vec4f joinExtremes(const Vec4f& a, const Vec4f& b);

//! The robust range or, if that is empty, the whole one.
inline Vec2f rangeOf(const Vec4f& extremes)
{
    return extremes[1] > extremes[0] ? Vec2f(extremes[0], extremes[1]) : Vec2f(extremes[2], extremes[3]);
}

} // namespace cv::xflow

#endif
