// SPDX-License-Identifier: Apache-2.0
// What the stages of Lucas-Kanade take and give.
#ifndef OPENCV_XFLOW_TRACKING_PARAMS_HPP
#define OPENCV_XFLOW_TRACKING_PARAMS_HPP

#include "ocl/program.hpp"

namespace cv::xflow::tracking {

//! A point in the first frame, and where it is thought to be in the second, in the frames' own pixels.
XFLOW_KERNEL_STRUCT(Track, float fromX, fromY, toX, toY, error; int isFound);
constexpr int TRACK_WORDS = sizeof(Track) / sizeof(int);

enum ErrorKind
{
    NO_ERROR_WANTED,
    MEAN_DIFFERENCE,
    MIN_EIGENVALUE
};

//! The window, when to stop, when to give up, and an ErrorKind.
XFLOW_KERNEL_STRUCT(Search, int width, height, maxSteps; float lastStepSquared, minEigenvalue; int errorKind);

/** The bits after the point of a pixel's grey level, of a bilinear share, and of an interpolated grey level.
Interpolated gradients are whole numbers.

The last two are OpenCV's. A point that is hard to follow magnifies any difference, so with exact arithmetic a
tenth of the points of a hard pair would end pixels away from OpenCV's.
*/
constexpr int LEVEL_BITS = 3, SHARE_BITS = 14, VALUE_BITS = 5;

//! OpenCV's threshold and eigenvalues are of Scharr's gradients over 1024.
constexpr float TENSOR_SCALE = 1.f / (1024 * 1024);

//! Two steps that cancel to within this many pixels are a swing about the answer, which lies between them.
constexpr float SWING = 0.01f;

//! The work-items that share a point on a device.
constexpr int WINDOW_ITEMS = 64;

//! The pixels that each takes, down one column of the window. Fewer leave it more registers.
inline int runLengthFor(Size window)
{
    return window.width * divUp(window.height, 8) <= WINDOW_ITEMS ? 8 : 16;
}

} // namespace cv::xflow::tracking

#endif
