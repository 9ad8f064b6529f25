// SPDX-License-Identifier: Apache-2.0
// The constants and geometry that both backends share.

#ifndef OPENCV_XFLOW_PRECISE_PARAMS_HPP
#define OPENCV_XFLOW_PRECISE_PARAMS_HPP

#include "ocl/program.hpp"

namespace cv::xflow::precise {

//! The filter that turns a frame into the coefficients of a quintic B-spline, from its centre outwards.
constexpr int FILTER_RADIUS = 6;
XFLOW_KERNEL_STRUCT(Filter, float taps[FILTER_RADIUS + 1]);
/** The spline's inverse, times a blur of (0.15, 0.7, 0.15), fitted by least squares over all frequencies.

Small particles are aliased, and no interpolation follows their finest detail. The blur removes most of it.
*/
constexpr Filter SPLINE_FILTER = {
    {1.59140825f, -0.41239719f, 0.16566312f, -0.07052680f, 0.02977586f, -0.01184014f, 0.00362101f}};

//! A pixel counts only if it lies, and lands, this far inside the frame.
constexpr int MARGIN = 2;

//! Exposure and noise are measured in square cells of this side, and pooled over 3x3 of them.
constexpr int CELL = 16;
//! In squared grey levels. They are added to a frame's variance, and to that of the frames' difference.
constexpr float CONTRAST_FLOOR = 0.01f, NOISE_FLOOR = 1e-4f;
//! A pixel's weight is one over the noise around it, plus this share of the squared difference next to it.
constexpr float MISMATCH_SHARE = 0.5f;

//! The means over a cell's valid pixels. A is the first frame, and T the warped second frame less the first.
enum Moment
{
    COUNT,
    MEAN_A,
    MEAN_T,
    VARIANCE_A,
    VARIANCE_T,
    COVARIANCE,
    MOMENTS
};

//! The second frame times GAIN, plus OFFSET, matches the first but for a variance of NOISE.
enum Exposure
{
    GAIN,
    OFFSET,
    NOISE,
    EXPOSURE_PLANES
};

//! The normal equations for a step of the flow: a symmetric matrix, and the right-hand side.
enum Term
{
    XX,
    XY,
    YY,
    PULL_X,
    PULL_Y,
    TERMS
};

//! A level's spline coefficients, and how the latest pass has changed them.
enum Coefficient
{
    U,
    V,
    CHANGE_U,
    CHANGE_V,
    COEFFICIENT_PLANES
};

//! The finest spline has a coefficient for every so many pixels each way.
constexpr int FINEST_SPACING = 4;
//! The coarsest has no more than this many along a side.
constexpr int COARSEST_SIDE = 4;

//! The evidence for a detail is pooled with triangular weights over this many coefficients to each side.
constexpr int POOL_RADIUS = 4;
//! Detail is kept where its chi-squared, for each component, is above this.
constexpr float SIGNIFICANCE = 0.9f;
//! How much a detail is held back: its stiffness over that of the data is this, over the excess chi-squared.
constexpr float RELUCTANCE = 0.3f, MAX_STIFFNESS = 1e4f;
//! These shares of the mean diagonal are added to it, for the evidence and for a step. They bound both along
//! stripes.
constexpr float EVIDENCE_DAMPING = 0.05f, STEP_DAMPING = 0.01f;
constexpr float WEIGHT_FLOOR = 1e-9f;
//! In pixels, for one level in one pass. The equations do not hold any further.
constexpr float MAX_STEP = 1;

//! For a level whose stiffness is to come from the evidence.
constexpr float STIFFNESS_FROM_DATA = -1;

/** The next coarser grid. Its point i lies between points 2i - 1 and 2i, and reaches one more to each side.

This is how quadratic B-splines subdivide, so a coarser spline is exactly a finer one too.
*/
inline Size coarserSize(Size size)
{
    return {divUp(size.width, 2) + 1, divUp(size.height, 2) + 1};
}

inline Size finestSize(Size frame)
{
    return coarserSize(coarserSize(frame));
}

inline Size cellsOf(Size frame)
{
    return {divUp(frame.width, CELL), divUp(frame.height, CELL)};
}

} // namespace cv::xflow::precise

#endif
