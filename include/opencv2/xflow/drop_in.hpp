// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_DROP_IN_HPP
#define OPENCV_XFLOW_DROP_IN_HPP

/** @file
OpenCV's functions under their own names, with their arguments and defaults. Write `cv::xflow::` for `cv::`.

xflow.hpp does not include this header, as under `using namespace cv::xflow` it makes calls to OpenCV's
ambiguous. A function runs on the OpenCL device if an argument is a UMat. Each thread keeps the working memory
of its last calls, until it ends or calls releaseDropInMemory().
*/

#include "opencv2/imgproc.hpp"
#include "opencv2/video/tracking.hpp"

namespace cv {
namespace xflow {

//! @addtogroup xflow
//! @{

//! As cv::calcOpticalFlowFarneback, by FarnebackFlow. As there, deep frames are not rescaled.
CV_EXPORTS_W void calcOpticalFlowFarneback(InputArray prev, InputArray next, InputOutputArray flow,
                                           double pyr_scale, int levels, int winsize, int iterations,
                                           int poly_n, double poly_sigma, int flags);

//! As cv::calcOpticalFlowPyrLK, by PyrLKFlow.
CV_EXPORTS_W void
calcOpticalFlowPyrLK(InputArray prevImg, InputArray nextImg, InputArray prevPts, InputOutputArray nextPts,
                     OutputArray status, OutputArray err, Size winSize = Size(21, 21), int maxLevel = 3,
                     TermCriteria criteria = TermCriteria(TermCriteria::COUNT + TermCriteria::EPS, 30, 0.01),
                     int flags = 0, double minEigThreshold = 1e-4);

//! As cv::goodFeaturesToTrack, by CornerDetector.
CV_EXPORTS_W void goodFeaturesToTrack(InputArray image, OutputArray corners, int maxCorners,
                                      double qualityLevel, double minDistance, InputArray mask = noArray(),
                                      int blockSize = 3, bool useHarrisDetector = false, double k = 0.04);

//! @overload
CV_EXPORTS_W void goodFeaturesToTrack(InputArray image, OutputArray corners, int maxCorners,
                                      double qualityLevel, double minDistance, InputArray mask, int blockSize,
                                      int gradientSize, bool useHarrisDetector = false, double k = 0.04);

//! @overload
CV_EXPORTS CV_WRAP_AS(goodFeaturesToTrackWithQuality) void goodFeaturesToTrack(
    InputArray image, OutputArray corners, int maxCorners, double qualityLevel, double minDistance,
    InputArray mask, OutputArray cornersQuality, int blockSize = 3, int gradientSize = 3,
    bool useHarrisDetector = false, double k = 0.04);

//! Frees what the functions of this header have kept for the calling thread.
CV_EXPORTS_W void releaseDropInMemory();

//! @}

} // namespace xflow
} // namespace cv

#endif
