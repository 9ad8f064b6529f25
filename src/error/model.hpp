// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_ERROR_MODEL_HPP
#define OPENCV_XFLOW_ERROR_MODEL_HPP

// The model behind estimateError(): a linear fit of the error's logarithm on the logarithms of five features.
// They are taken in square cells of pixels, and in windows of cells. doc/error-estimate.md explains them.

#include "cpu/threads.hpp"

namespace cv::xflow::expected {

constexpr int CELL = 4;
//! The windows reach this many cells to each side.
constexpr int NEAR_REACH = 1, FAR_REACH = 3;

enum Feature
{
    ROUND_TRIP, //!< How far the backward flow misses the start, and how ill the frames match, in the far
                //!< window.
    NEAR_STEP,  //!< The length of the Lucas-Kanade step that the frames still ask for, in the near window.
    FAR_STEP,
    BEND,  //!< How far the cell's vector is from the mean in the near window.
    NOISE, //!< The variance that the flow leaves unexplained in the cell, over its weakest squared gradient.
    FEATURES
};

//! Each feature has this added before its logarithm is taken.
constexpr float FLOORS[FEATURES] = {0.0006f, 0.02f, 0.02f, 0.0015f, 0.03f};
//! The last is the constant term. The benchmarks' Accuracy.ErrorEstimate prints them.
constexpr float WEIGHTS[FEATURES + 1] = {0.659f, 0.157f, 0.199f, 0.178f, 0.190f, 1.373f};

//! A round trip also misses by this share of the distance at which the vector ends outside the frame.
constexpr float OUTSIDE_SHARE = 0.05f;
//! Both directions may be wrong alike, so the square of the unexplained variance over the squared gradient
//! counts as a miss too. This is added to that gradient, which keeps noise out. Below the knee it counts for
//! less, as bilinear sampling leaves that much on fine texture.
constexpr float MISMATCH_FLOOR = 20, MISMATCH_WEIGHT = 0.5f, MISMATCH_KNEE = 0.3f;
//! A round trip that meets an unknown vector misses by this many pixels.
constexpr float UNKNOWN_MISS = 4;
//! The step is damped by a share of the squared gradient, and by a constant.
constexpr float STEP_DAMPING = 0.05f, STEP_FLOOR = 0.1f;
//! Added to the variance and to the squared gradient, in squared grey levels.
constexpr float VARIANCE_FLOOR = 0.3f, GRADIENT_FLOOR = 0.05f;
//! A window with no texture at all adds a pixel of error, which falls to none at this weakest squared
//! gradient.
constexpr float BLANK_GRADIENT = 0.002f;

//! The means over a cell. T is the second frame along the flow, less the first.
enum Mean
{
    GX,
    GY,
    T,
    ROOT_OF_MISS,
    XX,
    YY,
    XY,
    XT,
    YT,
    U,
    V,
    UNEXPLAINED, //!< The variance of T.
    MEANS
};

//! For grey frames, each CV_8UC1 or CV_32FC1. `error` has their size, and may be one of them.
void estimateOnCpu(Isa isa, const Mat& I0, const Mat& I1, const Mat& forward, const Mat& backward,
                   const Mat& error);

} // namespace cv::xflow::expected

#endif
