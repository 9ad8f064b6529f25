// SPDX-License-Identifier: Apache-2.0
// From any ordinary image to what the algorithms read: CV_8UC1, or finite CV_32FC1 with white at 255.

#ifndef OPENCV_XFLOW_FRAMES_GREY_HPP
#define OPENCV_XFLOW_FRAMES_GREY_HPP

#include "backend/flag.hpp"
#include "frames/image_params.hpp"

namespace cv::xflow {

//! A given range does not clip, as floats may overshoot it; this only keeps the arithmetic finite.
constexpr float GREY_LIMIT = 255.f * 255.f;

//! How the measured range of a frame is used.
enum class RangeUse
{
    Own,        //!< It spans 0 to 255.
    Joined,     //!< Together with the other frame's, it spans 0 to 255.
    MatchOther, //!< It spans what the other frame's does, which has 8 bits and is left as it is.
};

//! Frames of different depths have no scale in common, but show the same scene.
inline RangeUse rangeUseFor(int depth, int otherDepth)
{
    return depth == otherDepth   ? RangeUse::Joined
           : otherDepth == CV_8U ? RangeUse::MatchOther
                                 : RangeUse::Own;
}

//! The memory for converting one frame.
template <typename Image>
struct GreyBuffers
{
    Image extremes; //!< Four floats, as range.hpp defines them. On the device they never visit the host.
    Image partialExtremes, grey;
};

//! Fills in `buffers.extremes`.
void measureRange(CpuBackend& backend, const Mat& frame, GreyBuffers<Mat>& buffers);
void measureRange(OpenCLBackend& backend, const ImageStack& frame, GreyBuffers<ImageStack>& buffers);

/** Returns `frame` itself or `buffers.grey`. If `range` is not set, the measured extremes take its place.

A pixel that is not finite takes the mean of its valid neighbours, or mid-grey. If there is a flag for
`missing` pixels, it is raised instead, and the result is of no use.
*/
Mat toGrey(CpuBackend& backend, const Mat& frame, const InputRange& range, RangeUse use,
           const Mat& otherExtremes, GreyBuffers<Mat>& buffers, const GreyFormat& format = {},
           Flag* missing = nullptr);
ImageStack toGrey(OpenCLBackend& backend, const ImageStack& frame, const InputRange& range, RangeUse use,
                  const ImageStack& otherExtremes, GreyBuffers<ImageStack>& buffers,
                  const GreyFormat& format = {}, Flag* missing = nullptr);

/** The frame as one channel of floats in its own units, and `valid`: 255 where that is finite and not masked.

The other pixels get the value `blank`. `mask` may be empty.
*/
void markHoles(CpuBackend& backend, const Mat& frame, const Mat& mask, float blank, Mat& luma, Mat& valid,
               Flag& hasHoles, Flag& hasData);
void markHoles(OpenCLBackend& backend, const ImageStack& frame, const ImageStack& mask, float blank,
               ImageStack& luma, ImageStack& valid, Flag& hasHoles, Flag& hasData);

} // namespace cv::xflow

#endif
