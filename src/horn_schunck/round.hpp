// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_HORN_SCHUNCK_ROUND_HPP
#define OPENCV_XFLOW_HORN_SCHUNCK_ROUND_HPP

#include "warping/params.hpp"

namespace cv::xflow::horn_schunck {

using warping::ROUND;

//! Up to ROUND Jacobi steps. If `isAccelerated`, step i goes on past its result by `overshoots[i]` times its
//! length.
XFLOW_KERNEL_STRUCT(Round, int steps, isAccelerated; float overshoots[ROUND]);

inline Round plainRound(int iterations)
{
    return {iterations, 0, {}};
}

//! The most iterations that one round stands in for. It then leaves at most 7% of a fine error.
constexpr int MOST_ACCELERATED = 40;

//! A round that spreads the flow as far as this many plain iterations, by Chebyshev's step lengths.
Round acceleratedRound(double iterations);

} // namespace cv::xflow::horn_schunck

#endif
