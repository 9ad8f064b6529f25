// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_WARPING_PARAMS_HPP
#define OPENCV_XFLOW_WARPING_PARAMS_HPP

// What the coarse-to-fine warping methods, TV-L1 and Horn-Schunck, have in common.

#include "opencv2/core.hpp"

namespace cv::xflow::warping {

//! The border of a CPU field, for 5-tap derivatives and the 5x5 median.
constexpr int FIELD_BORDER = 2;
//! The border of the second frame's texels, in which a bicubic sample can lie wholly outside the frame.
constexpr int TEXEL_BORDER = 4;
constexpr int BLUR_RADIUS = 4;
//! A longer component in a guess means "no data".
constexpr float MAX_GUESS = 32768;

//! A solver runs this many iterations in one pass or launch, which uses up a halo as wide.
constexpr int ROUND = 10;
//! The widest column that a CPU solver works down; its rows in flight then fit the second-level cache.
constexpr int SOLVER_TILE_WIDTH = 368;

//! A bilinear resize: pixel x reads the source at `x * step + start`, and channel i is scaled by `gain[i]`.
struct Resampling
{
    Vec2f step, start, gain;
};

//! Makes two images of a level: a lightly smoothed one to shrink, and one to match, with less of its shading.
struct Split
{
    float sideTap;               //!< Of the 3x3 smoothing.
    float taps[BLUR_RADIUS + 1]; //!< Of the blur that stands for shading, from the centre outwards.
    float blurShare;             //!< How much of it is taken out.
};

//! How the second frame is sampled. All members are 32 bits wide, for the kernels.
struct Sampling
{
    float nearTap, farTap; //!< The derivative's weights at distances 1 and 2.
    float cubicA;          //!< The parameter of Keys' kernel.
    float ownGradient;     //!< The share of the first frame's gradient.
    int zeroOutside;       //!< Otherwise the edge repeats.
    int dropOutside;       //!< No data term where the flow leaves the frame.
};

//! The parts of a preset that no setting changes.
struct Scheme
{
    Sampling sampling;
    int minSide;     //!< Of a pyramid level.
    bool isCentred;  //!< Resizing aligns pixel centres, not the first pixels.
    bool isExact;    //!< Levels scale by the ratio of their sizes, not by the nominal step.
    float blurShare; //!< 0 for no Split.
};

constexpr Sampling FIVE_TAP_BLENDED = {8.f / 12, -1.f / 12, -0.75f, 0.5f, 0, 1};

} // namespace cv::xflow::warping

#endif
