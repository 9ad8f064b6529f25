// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_SCENE_FLOW_PARAMS_HPP
#define OPENCV_XFLOW_SCENE_FLOW_PARAMS_HPP

// The constants and layouts that both backends share. doc/scene-flow.md gives the equations.

#include "ocl/program.hpp"

namespace cv::xflow::scene {

//! Added to every denominator.
constexpr float TINY = 1e-10f;
//! Depths outside these limits, in metres, count as missing, which is stored as 0.
constexpr float MIN_DEPTH = 1e-6f, MAX_DEPTH = 1e6f;
//! The pyramid does not average depths that are further apart than this, in metres.
constexpr float DEPTH_REACH = 0.1f;
//! How steep depth weakens the depth term.
constexpr float STEEPNESS = 1000;
//! How a neighbour's weight in the median falls with its distance in depth, and with its depth residual.
constexpr float MEDIAN_DEPTH = 5, MEDIAN_RESIDUAL = 10;
//! Enlarging the result weighs a neighbour by the inverse of this plus its squared relative depth difference.
constexpr float ENLARGE_FLOOR = 1e-4f;

//! The most steps in one pass or launch, and the halo that they use up.
constexpr int ROUND = 10;
constexpr int CPU_TILE_WIDTH = 160;

//! Even pixels are kept.
inline Size halved(Size size)
{
    return {(size.width + 1) / 2, (size.height + 1) / 2};
}

//! fx, fy, cx, cy
using Camera = Vec4f;

template <typename Field>
struct Level
{
    Field image, depth;
};

//! Four floats to a pixel: the value, its derivatives, and for depth 1 where it is missing.
template <typename Field>
using Texels = Level<Field>;

//! One warp's linearisation, in terms of the whole flow (u, v), not its increment.
template <typename Field>
struct Terms
{
    Field brightness; //!< Ix, Iy, It - Ix u0 - Iy v0, and the depth term's weight m.
    Field range;      //!< Zx, Zy, Zt - Zx u0 - Zy v0, and the sum R of the pixel's links.
    Field anchor;     //!< u0, v0, Zt and Z0.
};

//! The duals of the smoothness terms. That of the depth term, q, follows u, v and w in their field.
template <typename Field>
struct Duals
{
    Field ofFlow, ofDepth; //!< x and y for each of u and v; x and y for w.
};

/** A pace lengthens the steps of some duals, and shortens the primal steps to match. That changes how soon
the iterations converge, but not to what. The duals are those of the flow's smoothness, of the smoothness of
the change of depth, and of the depth term.
*/
XFLOW_KERNEL_STRUCT(Paces, float flow, depth, term);

//! The published steps suit unknowns that vary by about 1, and these vary by tenths of a pixel and by
//! millimetres. The first level keeps longer steps in depth, as it starts from no motion there.
constexpr Paces PUBLISHED_PACES = {1, 1, 1}, FIRST_PACES = {6, 2, 12}, LATER_PACES = {6, 30, 200};

/** Up to ROUND steps, each a primal step and then a dual one.

An iteration is a dual step and then a primal one. Cutting between iterations this way leaves no extrapolated
values to store, so n iterations are n + 1 steps, of which the first has no primal half and the last no dual.
*/
XFLOW_KERNEL_STRUCT(Round, int steps, isFirst, isLast; float lambdaI, lambdaD; Paces paces);

} // namespace cv::xflow::scene

#endif
