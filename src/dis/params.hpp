// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_DIS_PARAMS_HPP
#define OPENCV_XFLOW_DIS_PARAMS_HPP

// The constants and geometry that both backends share. doc/dis.md describes the stages.

#include "ocl/program.hpp"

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
//! Random candidates lie within this many pixels, then a half, a quarter and an eighth of it, in turn.
constexpr float RANDOM_RADIUS = 32;
/** A candidate FULL_JUMP pixels from a patch's own vector, or more, must win by a margin.

It is JUMP_PENALTY times the patch's mean squared gradient, about what aliasing adds to the true match's cost,
plus JUMP_FLOOR for noise.
*/
constexpr float FULL_JUMP = 2, JUMP_PENALTY = 0.03f, JUMP_FLOOR = 2 * GREY_SCALE * GREY_SCALE;

/** In a scene at rest, a patch starts from no motion if that costs at most STILL_COST: a quarter of a grey
level.

In any scene, so does a patch whose vector is longer than a pixel, if one step from no motion would leave
little. That is STILL_COST under STILL_SHARE of its weakest squared gradient, and at most STILL_MARGIN of that
gradient more than its own vector would leave.
*/
constexpr float STILL_COST = 4, STILL_SHARE = 0.15f, STILL_MARGIN = 0.05f;
//! Whether the scene is at rest is judged at this many points each way, on a level about twice as long. It is
//! if a twentieth of them at most have changed by over half a grey level, or half as many as have texture.
constexpr int REST_POINTS = 32, REST_CHANGE = GREY_SCALE / 2, REST_TEXTURE = 4 * GREY_SCALE;
//! Between a patch's vector and its model's, one that leaves the frame costs this share of the squared
//! gradient.
constexpr float LEAVING_SHARE = 0.1f;

//! Contrast normalisation: a pixel's distance from the mean around it, over the deviation there and a floor.
constexpr int CONTRAST_RADIUS = 3;
constexpr float CONTRAST_FLOOR = 4 * GREY_SCALE, CONTRAST_GAIN = 28 * GREY_SCALE;
//! It magnifies the noise in flat areas, so a patch is damped as if each pixel had this squared gradient
//! more.
constexpr float CONTRAST_DAMPING = 6 * GREY_SCALE * GREY_SCALE;

/** A proposal is the reverse of a patch's vector, made to the patch of the other frame on which it lands.

It is one integer, of which the least wins: the top bits of its cost, then v and u in half pixels.
*/
constexpr int PROPOSAL_BITS = 11, NO_PROPOSAL = INT_MAX;

//! The taps of the antialiased pyramid: for level 0, if it is used, and for each halving.
constexpr int SMOOTHING_TAPS[] = {3, 10, 3}, HALVING_TAPS[] = {3, 10, 19, 19, 10, 3};

//! Edge snapping: where both cost terms are cut off, and the share of its own cost that a rival must beat.
constexpr float SNAP_LIMIT = 10 * GREY_SCALE, SNAP_MARGIN = 0.875f;
constexpr int SNAP_TILE_WIDTH = 256;

//! A vector's vote halves with each DOUBT_UNIT of doubt. A difference of pyramid values counts as doubt too.
constexpr int DOUBT_BITS = 5, DOUBT_UNIT = 1 << DOUBT_BITS, MAX_DOUBT = 7 * DOUBT_UNIT;
//! What a refilled vector adds to the doubt of its best source.
constexpr int REFILL_DOUBT = 5;
//! One unit of doubt is a squared round-trip error of TOLERANCE + RELATIVE_TOLERANCE * |flow|^2.
constexpr float TOLERANCE = 0.25f, RELATIVE_TOLERANCE = 0.003f;
//! The voters of a weighted median: the pixel, and two in each of eight directions.
constexpr int VOTERS = 17;

//! The refinement: red-black sweeps, their over-relaxation, and the term that keeps its weights finite.
constexpr int SWEEPS = 4;
constexpr float OMEGA = 1.8f;
constexpr float GRADIENT_FLOOR = 0.1f;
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
    int level;         //!< Scales the guess; first pass only.
    float damping = 0; //!< Added to the diagonal of the Hessian, for each pixel.

    // For the later passes.
    int neighbourDistance = 0; //!< In patches; 0 tries none.
    int randomCandidates = 0;  //!< A multiple of four.
    int seed = 0;
    bool penaliseJumps = false;
    //! The images are oversampled: twice the size of the level, in whose pixels `grid` and the vectors still
    //! are.
    bool isOversampled = false;

    // For the first pass.
    int modelShift = 0; //!< The side of the models' cells, as a power of two.

    //! The top left pixel of a patch. An oversampled one covers the middle of what it would in the level.
    int originOf(int patch) const
    {
        return isOversampled ? 2 * patch * grid.stride + grid.size / 2 : patch * grid.stride;
    }
};

//! The weights of the refinement's terms, and the floors under their roots. Smoothness across an edge of g
//! grey levels is divided by 1 + edge * g.
XFLOW_KERNEL_STRUCT(RefineWeights, float smoothness, brightness, gradient, edge, smoothnessFloor, dataFloor);

//! An oversampled level has exactly twice the sides, so that it covers every patch of the level.
inline Size oversampledSize(Size level)
{
    return level * 2;
}

//! Halving rounds up, so that level coordinates scale by exactly 2.
inline Size levelSize(Size frame, int level)
{
    return {((frame.width - 1) >> level) + 1, ((frame.height - 1) >> level) + 1};
}

} // namespace cv::xflow::dis

#endif
