// SPDX-License-Identifier: Apache-2.0
// The DIS stages that PRESET_BEST adds.
#include "reference/dis.hpp"

#include "reference/sampling.hpp"

namespace cv::xflow::reference {

using namespace dis;

namespace {

//! The matching cost of `flow`, summed over the 3x3 pixels around each.
Mat1f snapCost(const Mat1s& I0, const Mat1f& I1, const Mat2f& flow)
{
    const Mat1f residual = generate<float>(I0.size(), [&](int x, int y) {
        return bilinear(I1, x + flow(y, x)[0], y + flow(y, x)[1]) - I0(y, x);
    });
    const Mat1f cost = generate<float>(I0.size(), [&](int x, int y) {
        const float slope = std::abs(clamped(residual, x + 1, y) - clamped(residual, x - 1, y)) +
                            std::abs(clamped(residual, x, y + 1) - clamped(residual, x, y - 1));
        return std::min(std::abs(residual(y, x)), SNAP_LIMIT) + 2 * std::min(slope, SNAP_LIMIT);
    });
    return generate<float>(I0.size(), [&](int x, int y) {
        float sum = 0;
        for (int i = 0; i < 9; i++)
            sum += clamped(cost, x + i % 3 - 1, y + i / 3 - 1);
        return sum;
    });
}

//! 255, halved for each unit of doubt, and falling linearly between the halvings.
int weightOf(int doubt)
{
    const double exponent = 7 + 127.0 / 128 - double(doubt) / DOUBT_UNIT, whole = std::floor(exponent);
    return static_cast<int>(std::exp2(whole) * (1 + exponent - whole));
}

//! The least value that, with those below it, has half of the weight.
float weightedMedian(std::vector<std::pair<float, int>> votes)
{
    std::sort(votes.begin(), votes.end());
    int total = 0, below = 0;
    for (const auto& vote : votes)
        total += vote.second;
    const float winner = std::find_if(votes.begin(), votes.end(), [&](const auto& vote) {
                             below += vote.second;
                             return 2 * below >= total;
                         })->first;
    const float steps = 1 << SUBPIXEL_BITS;
    return cvRound(std::min(std::max(winner, 1 - MAX_VECTOR), MAX_VECTOR - 1) * steps) / steps;
}

} // namespace

Mat1s normalise(const Mat1s& level)
{
    const int side = 2 * CONTRAST_RADIUS + 1;
    return generate<short>(level.size(), [&](int x, int y) {
        double mean = 0, meanSquare = 0;
        for (int i = 0; i < side * side; i++)
        {
            const double value =
                clamped(level, x + i % side - CONTRAST_RADIUS, y + i / side - CONTRAST_RADIUS);
            mean += value / (side * side);
            meanSquare += value * value / (side * side);
        }
        const double contrast =
            (level(y, x) - mean) / std::sqrt(meanSquare - mean * mean + square(CONTRAST_FLOOR));
        return std::min(std::max(128 * GREY_SCALE + cvRound(CONTRAST_GAIN * contrast), 0), 255 * GREY_SCALE);
    });
}

Mat1i propose(const Mat3f& opposite, int stride)
{
    const int range = 1 << PROPOSAL_BITS;
    Mat1i proposals(opposite.size(), NO_PROPOSAL);
    for (auto patch = opposite.begin(); patch != opposite.end(); ++patch)
    {
        const Point2f vector((*patch)[0], (*patch)[1]);
        const Point target = patch.pos() + Point(vector / stride), reverse = vector * -2;
        Cv32suf cost;
        cost.f = (*patch)[2];
        const bool fits = std::max(std::abs(vector.x), std::abs(vector.y)) < (range - 2) / 4.f;
        if (fits && cost.f < OUTSIDE_COST && target.inside(Rect(Point(), opposite.size())))
            proposals(target) = std::min(proposals(target),
                                         (cost.i / (range * range) * range + reverse.y + range / 2) * range +
                                             reverse.x + range / 2);
    }
    return proposals;
}

Mat2f snap(const Mat1s& I0, const Mat1s& I1, const Mat2f& flow, int distance)
{
    const Mat1f second = I1;
    Mat2f snapped = flow.clone();
    Mat1f least = snapCost(I0, second, flow) * SNAP_MARGIN;
    for (const Point side : {Point(-1, 0), Point(1, 0), Point(0, -1), Point(0, 1)})
    {
        const Mat2f shifted = generate<Vec2f>(flow.size(), [&](int x, int y) {
            return clamped(flow, x + side.x * distance, y + side.y * distance);
        });
        const Mat1f cost = snapCost(I0, second, shifted);
        shifted.copyTo(snapped, cost < least);
        least = min(least, cost);
    }
    return snapped;
}

Mat1b check(const Mat2f& flow, const Mat2f& opposite)
{
    return generate<uchar>(flow.size(), [&](int x, int y) {
        const Vec2f own = flow(y, x), target = Vec2f(x, y) + own;
        if (target[0] < -0.5f || target[0] > flow.cols - 0.5f || target[1] < -0.5f ||
            target[1] > flow.rows - 0.5f)
            return MAX_DOUBT;
        const Vec2f error = own + clamped(opposite, cvRound(target[0]), cvRound(target[1]));
        return static_cast<int>(std::min<double>(
            DOUBT_UNIT * error.ddot(error) / (TOLERANCE + RELATIVE_TOLERANCE * own.ddot(own)), MAX_DOUBT));
    });
}

Mat2f vote(const Mat1s& I0, const Mat2f& flow, const Mat1b& doubt, int spacing, Mat1b* newDoubt)
{
    if (newDoubt != nullptr)
        *newDoubt = doubt.clone();
    return generate<Vec2f>(flow.size(), [&](int x, int y) {
        if (newDoubt != nullptr && doubt(y, x) <= DOUBT_UNIT)
            return flow(y, x);
        std::vector<std::pair<Vec2f, int>> voters;
        int least = INT_MAX;
        for (int i = 0; i < 25; i++)
        {
            const int dx = i % 5 - 2, dy = i / 5 - 2, atX = x + dx * spacing, atY = y + dy * spacing;
            if (dx != 0 && dy != 0 && std::abs(dx) != std::abs(dy))
                continue;
            voters.emplace_back(clamped(flow, atX, atY),
                                clamped(doubt, atX, atY) + std::abs(clamped(I0, atX, atY) - I0(y, x)));
            least = std::min(least, voters.back().second);
        }
        if (newDoubt != nullptr)
            (*newDoubt)(y, x) = static_cast<uchar>(std::min<int>(doubt(y, x), least + REFILL_DOUBT));
        std::vector<std::pair<float, int>> votes[2];
        for (const auto& [vector, voterDoubt] : voters)
        {
            for (int i = 0; i < 2; i++)
                votes[i].emplace_back(vector[i], weightOf(voterDoubt - least));
        }
        return Vec2f(weightedMedian(votes[0]), weightedMedian(votes[1]));
    });
}

} // namespace cv::xflow::reference
