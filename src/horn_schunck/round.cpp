// SPDX-License-Identifier: Apache-2.0
// A step of length w multiplies a mode of the error by 1 - w e, where e, its eigenvalue, lies from 0 to 4/3.
// Smooth modes shrink with the sum of the lengths. Lengths whose inverses are Chebyshev nodes damp the other
// modes best for that sum.
#include "precomp.hpp"

#include "horn_schunck/round.hpp"

#include <array>

namespace cv::xflow::horn_schunck {

Round acceleratedRound(double iterations)
{
    constexpr double LARGEST = 4.0 / 3;
    // Long and short steps take turns, which keeps rounding errors from growing.
    constexpr int ORDER[ROUND] = {9, 0, 5, 7, 2, 4, 8, 1, 3, 6};
    static const auto SHARES = [&] {
        std::array<double, ROUND> shares = {};
        for (int i = 0; i < ROUND; i++)
            shares[i] = (1 - std::cos((ORDER[i] + 0.5) * CV_PI / ROUND)) / 2;
        return shares;
    }();

    // Bisects for the least eigenvalue that the nodes cover.
    Round round = {ROUND, 1, {}};
    double low = 0, high = LARGEST;
    for (int turn = 0; turn < 20; turn++)
    {
        const double least = (low + high) / 2;
        double sum = 0;
        for (int i = 0; i < ROUND; i++)
        {
            const double length = 1 / (least + (LARGEST - least) * SHARES[i]);
            round.overshoots[i] = static_cast<float>(length - 1);
            sum += length;
        }
        (sum > iterations ? low : high) = least;
    }
    return round;
}

} // namespace cv::xflow::horn_schunck
