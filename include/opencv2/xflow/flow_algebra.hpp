// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_FLOW_ALGEBRA_HPP
#define OPENCV_XFLOW_FLOW_ALGEBRA_HPP

#include "opencv2/core.hpp"

namespace cv {
namespace xflow {

//! @addtogroup xflow
//! @{

/** @brief Follows one flow and then another: `dst(x) = first(x) + second(x + first(x))`.

A point that leaves the frame takes the vector of @p second at the nearest edge. Here and in the functions
below, flows are CV_32FC2 or CV_64FC2, an unknown vector gives NaN, and the output may be an input. Given a
UMat, they run on the OpenCL device unless a flow holds doubles.

@param first From frame A to frame B.
@param second From frame B to frame C.
@param dst CV_32FC2, from frame A to frame C.
*/
CV_EXPORTS_W void composeFlow(InputArray first, InputArray second, OutputArray dst);

/** @brief The flow between the same frames at another size. The vectors are scaled with their axes.

It averages when it shrinks, and is bilinear when it enlarges. Unknown vectors are left out, and the result is
unknown where they have over half of the weight.
*/
CV_EXPORTS_W void resizeFlow(InputArray flow, OutputArray dst, Size size);

/** @brief The flow from the second frame back to the first: `dst(x + flow(x)) = -flow(x)`.

Where several vectors end at one place, the longest is taken to be in front. The result is NaN where none ends
within a pixel: in what comes into the frame or is uncovered, and in gaps if the flow stretches over twofold.
*/
CV_EXPORTS_W void invertFlow(InputArray flow, OutputArray dst);

/** @brief How much an area grows from one frame to the next, as a share of itself: `du/dx + dv/dy`.

The derivatives are the slopes of a plane through the known vectors in a square round each pixel.

@param flow The flow (u, v).
@param dst CV_32FC1. It is NaN where the vector is unknown, or the known ones round it are in one line.
@param radius How far the square reaches from its pixel, 1 to 32. More gives less noise, and less detail.
*/
CV_EXPORTS_W void flowDivergence(InputArray flow, OutputArray dst, int radius = 1);

/** @brief The vorticity `dv/dx - du/dy`: twice the turn, in radians. See flowDivergence().

As y points down, it is positive for a turn that is clockwise on the screen.
*/
CV_EXPORTS_W void flowCurl(InputArray flow, OutputArray dst, int radius = 1);

enum StrainMeasure
{
    STRAIN_SMALL = 0, //!< `(du/dx, dv/dy, (du/dy + dv/dx) / 2)`. A turn of `a` radians adds `-a * a / 2`.
    STRAIN_GREEN = 1  //!< Green and Lagrange's, which no turn changes.
};

//! The strain tensor as CV_32FC3: xx, yy and xy. The last is half the engineering shear. See
//! flowDivergence().
CV_EXPORTS_W void flowStrain(InputArray flow, OutputArray dst, int radius = 1, int measure = STRAIN_SMALL);

//! @}

} // namespace xflow
} // namespace cv

#endif
