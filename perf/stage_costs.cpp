// SPDX-License-Identifier: Apache-2.0
// Estimates from the equations in test/reference/, for the presets' settings. Where a count depends on the
// data or on the caller, it is a low one.
#include "stage_costs.hpp"

#include "scene_flow/params.hpp"
#include "warping/params.hpp"

namespace opencv_test {
namespace {

//! Patches over a pixel: every preset's stride is half a patch.
constexpr double OVERLAP = 4;
//! For a pixel of a patch: its difference from the other frame, the cost's sums, and the step's.
constexpr double DIFFERENCE = 7, COST = 3, PULL = 4, TRIAL = DIFFERENCE + COST + PULL;
constexpr double SOBEL = 14, HESSIAN = 8;
//! Comparing two descriptors of 128 bytes. An instruction takes four for each float that it could.
constexpr double DESCRIPTOR = 128 / 4.0;

constexpr double WARPING_ROUND = cv::xflow::warping::ROUND, SCENE_ROUND = cv::xflow::scene::ROUND;

//! Four octaves tell the profile of 15/8 of the image's pixels, and have 85/64 as many samples.
constexpr double OCTAVE_PIXELS = 15.0 / 8, OCTAVE_SAMPLES = 85.0 / 64;

} // namespace

const std::map<std::string, double>& stageOperations()
{
    static const std::map<std::string, double> costs = {
        {"convert to grey", 5},
        {"measure range", 2},

        {"dis pyramid", 4.0 / 3},
        // The start and one step; then five candidates and one step. Random candidates are left out.
        {"dis search 1", SOBEL + OVERLAP * (HESSIAN + 2 * TRIAL)},
        {"dis search 2", SOBEL + OVERLAP * (HESSIAN + 5 * (DIFFERENCE + COST) + PULL + TRIAL)},
        {"dis densify", OVERLAP * (DIFFERENCE + 9) + 3},
        // The warp, the data terms, the edges, and four sweeps.
        {"dis refine", 16 + 85 + 32 + 4 * 28},
        // Three quarters of its pixels are the frame's, with 3 taps each way; the rest take 6.
        {"dis antialias", 0.75 * 8 + 0.25 * 24},
        // For five vectors: the warp, the cost, its sum over 3x3, and the choice.
        {"dis snap", 5 * (15 + 10 + 4 + 3)},
        {"dis normalise", 2 * 6 + 2 * 6 + 1 + 9},
        {"dis propose", 14},
        {"dis check", 22},
        // For 17 voters: a weight, and a share of selecting each component.
        {"dis median", 17 * (8 + 2 * 8)},
        // Only doubtful pixels vote, and there may be none.
        {"dis refill", 1},
        {"dis enlarge", 7},
        {"dis oversample", 4},
        // The gradient, eight bins, their smoothing, and the scaling.
        {"dis describe", SOBEL + 27 + 8 * 6 + 8 * 3},
        // From here on the counts are for a seed, a cell or a point, where the stage has those.
        {"dis scan", (17 * 17 + 8) * DESCRIPTOR},
        {"dis match", (13 + 8) * DESCRIPTOR},
        {"dis verify", (9 + 9) * DESCRIPTOR},
        {"dis agree", 8 * 7},
        // 48 anchors score 17 models, and are then fitted.
        {"dis models", 48 * (17 * 16 + 40)},
        {"dis judge", 64 * (DIFFERENCE + 9)},
        // There may be nothing to fill.
        {"dis fill", 1},
        {"dis smooth", 4 * 12 + 10},
        {"dis dominant fit", 6 * 2 * 28 * 2},
        {"dis dominant test", 2 * 42 * 2 + 28 * 2},
        {"dis dominant pull", 22},

        {"precise filter", 2 * 19},
        // The weights, and 6x6 taps.
        {"precise sample", 70 + 2 * 42},
        {"precise cells", 256 * 12},
        {"precise exposure", 9 * 40},
        // For four pixels: their exposure, gradient, weight and products, and the halving.
        {"precise terms", 4 * (10 + 8 + 22 + 8) + 5 * 15},
        {"precise collect", 5 * 15},
        {"precise start", 32},
        {"precise shrink", 2 * 15},
        {"precise weigh", 24 + 45},
        {"precise update", 24 + 72 + 50},
        {"precise evaluate", 12},
        {"mark holes", 3},
        {"hole cells", 64},
        {"hole merge", 40},
        // These three work only near holes, of which there may be few.
        {"hole fit", 9},
        {"fill holes", 1},
        {"borrow pixels", 1},
        {"trust flow", 4},

        // For each pair of taps on a pixel of a shrunk row, down and then across.
        {"farneback shrink", 4 + 3},
        // Three filters of 11 taps down, and five across.
        {"farneback fit", 5 * (9 + 16)},
        {"farneback enlarge", 9},
        // Reading the second frame, the equations, their sums over the window, and the solution.
        {"farneback iterate", 45 + 32 + 5 * (3 + 8) + 14},

        {"corner peaks", SOBEL + 3 + 3 * 4 + 12 + 9},
        {"tracking halve", 3 * 7},
        // For a pixel of a window: the gradients, the first frame's window, and three steps. Many take more.
        {"tracking follow", SOBEL + 3 * DIFFERENCE + 6 + 3 * (DIFFERENCE + PULL)},

        {"error means", 16 * (DIFFERENCE + 4 + 17) + 30},
        {"error cells", 11 * 4 + 9 * 12 + 70},
        {"error pixels", 4},

        {"gain", 5 * 8},
        // Only squares that seem to move are tested, and there may be none.
        {"still", 3},
        {"load grey", 1},
        {"split", 2 * (3 * cv::xflow::warping::BLUR_RADIUS + 1) + 2},
        {"resize", 9},
        {"texels", 10},
        // The cubic's weights, three channels of it, and the terms.
        {"linearise", 32 + 3 * 35 + 26},
        // The flow, then the duals.
        {"tvl1 round", WARPING_ROUND * (21 + 28)},
        {"horn-schunck round", WARPING_ROUND * (18 + 9)},
        // A network that shares its sorted rows among neighbours.
        {"median", 2 * 64},
        {"store flow", 0},

        {"scene depth", 3},
        {"scene halve", 25 * 10},
        {"scene connect", 22},
        {"scene texels", 4 * 7},
        // Ten channels in three runs.
        {"scene enlarge", 6 * 10 / 3.0},
        {"scene linearise", 6 * 9 + 36},
        // The duals, then the motion. A level's last round is counted whole.
        {"scene round", SCENE_ROUND * (48 + 53)},
        {"scene median", 9 * 11 + 3 * 66},
        {"scene finish", 4 * 18 + 25},

        {"surf integral", 2},
        // Three layers of box filters. The outermost two are needed only beside peaks.
        {"surf detect", 3 * 40 * OCTAVE_SAMPLES / OCTAVE_PIXELS},
        // For a keypoint: the orientation's samples, the descriptor's, and their sums over 16 cells of 81.
        {"surf describe", 109 * 31 + 576 * 26 + 16 * 81 * 8},
        // For a pair of descriptors of 64 floats, in two sets of 8192.
        {"nearest", 64 * 3},
    };
    return costs;
}

} // namespace opencv_test
