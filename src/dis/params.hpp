// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_DIS_PARAMS_HPP
#define OPENCV_XFLOW_DIS_PARAMS_HPP

// The constants and geometry that both backends share. doc/dis.md derives the equations.

#include "opencv2/core.hpp"

namespace cv::xflow::dis {

//! Pyramids hold 8 times the grey level in 16 bits: fine enough for dark scenes, and a patch's sums fit 32.
constexpr int GREY_SCALE = 8;
constexpr int MIN_PATCH = 4, MAX_PATCH = 16;

//! Patches are sampled at multiples of 1/256 pixel, in integers, so that the backends take the same
//! decisions.
constexpr int SUBPIXEL_BITS = 8;
constexpr float MAX_VECTOR = 32768;
//! The cost of a patch that has all but left the frame.
constexpr float OUTSIDE_COST = 1e9f;
//! The share of its trace added to a Hessian's diagonal, which stops a patch from sliding along an edge.
constexpr float DAMPING = 0.05f;
//! How many patches away the neighbours are that the second pass tries.
constexpr int NEIGHBOUR_DISTANCE = 2;

//! The refinement: red-black sweeps, their over-relaxation, and the terms that keep its weights finite.
constexpr int SWEEPS = 4;
constexpr float OMEGA = 1.8f;
constexpr float GRADIENT_FLOOR = 0.1f, DATA_FLOOR = 1e-3f, SMOOTHNESS_FLOOR = 1e-4f;
//! Smoothness across an edge of g grey levels is divided by 1 + EDGE_SOFTNESS * g.
constexpr float EDGE_SOFTNESS = 0.1f;
//! How far from a cut through the image one refinement iteration differs from that of the whole.
constexpr int REFINE_HALO = 2 * SWEEPS;
//! The CPU refines columns this wide, whose rows in flight fit the second-level cache.
constexpr int REFINE_TILE_WIDTH = 256;

struct PatchGrid
{
    int size, stride;

    //! Patches across and down. The last ones may hang over the edge.
    Size countIn(Size level) const
    {
        return {divUp(std::max(level.width - size, 0), stride) + 1,
                divUp(std::max(level.height - size, 0), stride) + 1};
    }
    //! The replicated border that the CPU needs to sample a patch just outside the frame.
    int border() const { return size + 2; }
};

struct SearchPass
{
    PatchGrid grid;
    int steps;
    bool removeMean;
    bool tryNeighbours; //!< Second pass only.
    int level;          //!< Scales the guess; first pass only.
};

struct RefineWeights
{
    float smoothness, brightness, gradient;
};

//! Halving rounds up, so that level coordinates scale by exactly 2.
inline Size levelSize(Size frame, int level)
{
    return {((frame.width - 1) >> level) + 1, ((frame.height - 1) >> level) + 1};
}

} // namespace cv::xflow::dis

#endif
