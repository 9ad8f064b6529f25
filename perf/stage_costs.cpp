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

const std::map<std::string, StageCost>& stageCosts()
{
    static const std::map<std::string, StageCost> costs = {
        {"convert to grey", {5, 3 + 1}},
        {"measure range", {2, 4}},

        {"dis pyramid", {4.0 / 3, 1 + 2.0 / 12}},
        // The start and one step; then five candidates and one step. Random candidates are left out.
        {"dis search 1", {SOBEL + OVERLAP * (HESSIAN + 2 * TRIAL), 4 + (8 + 12) / 16.0}},
        {"dis search 2",
         {SOBEL + OVERLAP * (HESSIAN + 5 * (DIFFERENCE + COST) + PULL + TRIAL), 4 + (12 + 12) / 16.0}},
        {"dis densify", {OVERLAP * (DIFFERENCE + 9) + 3, 4 + 12 / 16.0 + 8}},
        // The warp, the data terms, the edges, and four sweeps.
        {"dis refine", {16 + 85 + 32 + 4 * 28, 4 + 8 + 8}},
        // Three quarters of its pixels are the frame's, with 3 taps each way; the rest take 6.
        {"dis antialias", {0.75 * 8 + 0.25 * 24, 0.75 * (1 + 2) + 0.25 * (8 + 2)}},
        // For five vectors: the warp, the cost, its sum over 3x3, and the choice.
        {"dis snap", {5 * (15 + 10 + 4 + 3), 4 + 8 + 8}},
        {"dis normalise", {2 * 6 + 2 * 6 + 1 + 9, 2 + 2}},
        {"dis propose", {14, 12 + 4}},
        {"dis check", {22, 8 + 8 + 1}},
        // For 17 voters: a weight, and a share of selecting each component.
        {"dis median", {17 * (8 + 2 * 8), 2 + 9 + 8}},
        // Only doubtful pixels vote, and there may be none.
        {"dis refill", {1, 9 + 9}},
        {"dis enlarge", {7, 8 / 16.0 + 8}},
        {"dis oversample", {4, 2 + 2}},
        // The gradient, eight bins, their smoothing, and the scaling.
        {"dis describe", {SOBEL + 27 + 8 * 6 + 8 * 3, 2 + 8}},
        // From here on the counts are for a seed, a cell or a point, where the stage has those.
        {"dis scan", {(17 * 17 + 8) * DESCRIPTOR, 128 + 8}},
        {"dis match", {(13 + 8) * DESCRIPTOR, 2 * 128 + 16}},
        {"dis verify", {(9 + 9) * DESCRIPTOR, 2 * 128 + 28}},
        {"dis agree", {8 * 7, 12 + 12}},
        // 48 anchors score 17 models, and are then fitted.
        {"dis models", {48 * (17 * 16 + 40), 14 + 28}},
        {"dis judge", {64 * (DIFFERENCE + 9), 64 * (4 + 8) + 20}},
        // There may be nothing to fill.
        {"dis fill", {1, 4 / 64.0}},
        {"dis smooth", {4 * 12 + 10, 8 + 8}},
        {"dis dominant fit", {6 * 2 * 28 * 2, 8}},
        {"dis dominant test", {2 * 42 * 2 + 28 * 2, 8 + 2 * 36}},
        {"dis dominant pull", {22, 8 + 8}},

        {"precise filter", {2 * 19, 1 + 4}},
        // The weights, and 6x6 taps.
        {"precise sample", {70 + 2 * 42, 4 + 8 + 8}},
        {"precise cells", {256 * 12, 256 * 16}},
        {"precise exposure", {9 * 40, 24 + 12}},
        // For four pixels: their exposure, gradient, weight and products, and the halving.
        {"precise terms", {4 * (10 + 8 + 22 + 8) + 5 * 15, 4 * 16 + 20}},
        {"precise collect", {5 * 15, 5 * 20}},
        {"precise start", {32, 16 * 8 + 8}},
        {"precise shrink", {2 * 15, 5 * 8}},
        {"precise weigh", {24 + 45, 20 + 8 + 4 + 8}},
        {"precise update", {24 + 72 + 50, 20 + 8 + 4 + 8 + 16}},
        {"precise evaluate", {12, 8}},
        {"mark holes", {3, 2 + 5}},
        {"hole cells", {64, 64 * 5}},
        {"hole merge", {40, 5 * 32}},
        // These three work only near holes, of which there may be few.
        {"hole fit", {9, 32 + 64}},
        {"fill holes", {1, 1}},
        {"borrow pixels", {1, 1}},
        {"trust flow", {4, 8 + 3}},

        // For each pair of taps on a pixel of a shrunk row, down and then across.
        {"farneback shrink", {4 + 3, 1}},
        // Three filters of 11 taps down, and five across.
        {"farneback fit", {5 * (9 + 16), 4 + 20}},
        {"farneback enlarge", {9, 2 + 8}},
        // Reading the second frame, the equations, their sums over the window, and the solution.
        {"farneback iterate", {45 + 32 + 5 * (3 + 8) + 14, 20 + 20 + 8 + 8}},

        {"corner peaks", {SOBEL + 3 + 3 * 4 + 12 + 9, 1}},
        {"tracking halve", {3 * 7, 4 + 1}},
        // For a pixel of a window: the gradients, the first frame's window, and three steps. Many take more.
        {"tracking follow", {SOBEL + 3 * DIFFERENCE + 6 + 3 * (DIFFERENCE + PULL), 2}},

        {"error means", {16 * (DIFFERENCE + 4 + 17) + 30, 16 * (2 + 8) + 32}},
        {"error cells", {11 * 4 + 9 * 12 + 70, 4}},
        {"error pixels", {4, 4}},

        {"gain", {5 * 8, 16}},
        // Only squares that seem to move are tested, and there may be none.
        {"still", {3, 8}},
        {"load grey", {1, 1 + 4}},
        {"split", {2 * (3 * cv::xflow::warping::BLUR_RADIUS + 1) + 2, 4 + 8}},
        {"resize", {9, 4 + 4}},
        {"texels", {10, 4 + 12}},
        // The cubic's weights, three channels of it, and the terms.
        {"linearise", {32 + 3 * 35 + 26, 4 + 12 + 8 + 16}},
        // The flow, then the duals. Their values stay in registers or the cache for a round.
        {"tvl1 round", {WARPING_ROUND * (21 + 28), 16 + 2 * (8 + 8)}},
        {"horn-schunck round", {WARPING_ROUND * (18 + 9), 16 + 2 * 8}},
        // A network that shares its sorted rows among neighbours.
        {"median", {2 * 64, 8 + 8}},
        {"store flow", {0, 8 + 8}},

        {"scene depth", {3, 2 + 4}},
        {"scene halve", {25 * 10, 4 * 8 + 8}},
        {"scene connect", {22, 4 + 8}},
        {"scene texels", {4 * 7, 16 + 24}},
        // Ten channels in three runs.
        {"scene enlarge", {6 * 10 / 3.0, (1 + 4) * 10 / 3.0}},
        {"scene linearise", {6 * 9 + 36, 8 + 24 + 8 + 16 + 48}},
        // The duals, then the motion. A level's last round is counted whole.
        {"scene round", {SCENE_ROUND * (48 + 53), 32 + 8 + 2 * (16 + 24)}},
        {"scene median", {9 * 11 + 3 * 66, 16 + 16 + 16}},
        {"scene finish", {4 * 18 + 25, 8 + 4 + 12}},

        {"surf integral", {2, 1 + 4}},
        // Five layers of box filters. The integral image is read once for all octaves.
        {"surf detect", {5 * 40 * OCTAVE_SAMPLES / OCTAVE_PIXELS, 4 / OCTAVE_PIXELS}},
        // For a keypoint: the orientation's samples, the descriptor's, and their sums over 16 cells of 81.
        {"surf describe", {109 * 31 + 576 * 26 + 16 * 81 * 8, 16 + 64 * 4}},
        // For a pair of descriptors of 64 floats, in two sets of 8192.
        {"nearest", {64 * 3, 2 * 64 * 4 / 8192.0}},
    };
    return costs;
}

} // namespace opencv_test
