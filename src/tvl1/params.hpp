// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TVL1_PARAMS_HPP
#define OPENCV_XFLOW_TVL1_PARAMS_HPP

#include "warping/params.hpp"

namespace cv::xflow::tvl1 {

//! Keeps the step finite where the gradient is zero.
constexpr float SOFTENING = 1e-10f;

//! Duals lie within -1..1. Between rounds they are 16-bit multiples of the inverse of this, as memory is the
//! bottleneck.
constexpr int DUAL_SCALE = 32767;

//! Up to warping::ROUND iterations. All members are 32 bits wide, for the kernel.
struct Round
{
    int iterations;
    float dataStep; //!< lambda * theta
    float dualStep; //!< tau / theta
    float theta, gamma;
    int resetDuals;
    //! The flow has settled if the last iteration's squared changes add up to no more. 0 turns the test off.
    float settledChange;
};

//! What the iteration carries besides the flow. The lighting and its dual exist only if gamma is not 0.
template <typename Field>
struct Duals
{
    Field ofFlow; //!< x and y for u, then for v.
    Field lighting, ofLighting;
};

constexpr int NOT_SETTLED = -1;

} // namespace cv::xflow::tvl1

#endif
