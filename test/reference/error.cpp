// SPDX-License-Identifier: Apache-2.0
#include "reference/error.hpp"

#include "reference/sampling.hpp"
#include "tools/flow_field.hpp"

namespace cv::xflow::reference {

using namespace expected;

namespace {

using Means = Vec<double, MEANS>;

double missAt(const Mat2f& forward, const Mat2f& backward, int x, int y)
{
    if (!isKnown(forward(y, x)))
        return UNKNOWN_MISS;
    const Vec2f end = Vec2f(x, y) + forward(y, x), back = bilinear(backward, end[0], end[1]);
    const Vec2f kept(std::clamp(end[0], 0.f, forward.cols - 1.f),
                     std::clamp(end[1], 0.f, forward.rows - 1.f));
    return isKnown(back) ? norm(forward(y, x) + back) + OUTSIDE_SHARE * norm(end - kept, NORM_L1)
                         : UNKNOWN_MISS;
}

Means averageCell(const Mat1f& I0, const Mat1f& I1, const Mat2f& forward, const Mat2f& backward, Point corner)
{
    const Rect cell = Rect(corner, Size(CELL, CELL)) & Rect(Point(), I0.size());
    const double root = std::sqrt(missAt(forward, backward, std::min(corner.x + CELL / 2, I0.cols - 1),
                                         std::min(corner.y + CELL / 2, I0.rows - 1)));
    Means sum;
    for (int y = cell.y; y < cell.br().y; y++)
    {
        for (int x = cell.x; x < cell.br().x; x++)
        {
            const Vec2f vector = isKnown(forward(y, x)) ? forward(y, x) : Vec2f();
            const double gx = (clamped(I0, x + 1, y) - clamped(I0, x - 1, y)) / 2,
                         gy = (clamped(I0, x, y + 1) - clamped(I0, x, y - 1)) / 2,
                         t = bilinear(I1, x + vector[0], y + vector[1]) - I0(y, x);
            sum += Means{gx,      gy,     t,      root,      gx * gx,   gy * gy,
                         gx * gy, gx * t, gy * t, vector[0], vector[1], t * t};
        }
    }
    Means means = sum / cell.area();
    means[UNEXPLAINED] -= means[T] * means[T];
    return means;
}

double weakestOf(const Means& means)
{
    return std::max((means[XX] + means[YY] - std::hypot(means[XX] - means[YY], 2 * means[XY])) / 2, 0.0);
}

double stepLength(const Means& means)
{
    const double damping = STEP_DAMPING * (means[XX] + means[YY]) + STEP_FLOOR;
    const Matx22d tensor(means[XX] + damping, means[XY], means[XY], means[YY] + damping);
    return norm(tensor.inv() * Vec2d(means[XT] - means[GX] * means[T], means[YT] - means[GY] * means[T]));
}

} // namespace

Mat_<ErrorTerms> errorTerms(const Mat1f& I0, const Mat1f& I1, const Mat2f& forward, const Mat2f& backward,
                            Mat1f& blank)
{
    blank.create(divUp(I0.rows, CELL), divUp(I0.cols, CELL));
    const Mat_<Means> cells = generate<Means>(blank.size(), [&](int x, int y) {
        return averageCell(I0, I1, forward, backward, Point(x, y) * CELL);
    });
    return generate<ErrorTerms>(cells.size(), [&](int x, int y) {
        const auto window = [&](int reach) {
            Means sum;
            for (int j = -reach; j <= reach; j++)
            {
                for (int i = -reach; i <= reach; i++)
                    sum += clamped(cells, x + i, y + j);
            }
            return sum / square(2 * reach + 1);
        };
        const Means& own = cells(y, x);
        const Means nearby = window(NEAR_REACH), wide = window(FAR_REACH);
        blank(y, x) = static_cast<float>(std::max(1 - weakestOf(wide) / BLANK_GRADIENT, 0.0));
        ErrorTerms terms = ErrorTerms::all(1);
        const double mismatch = MISMATCH_WEIGHT * wide[UNEXPLAINED] / (wide[XX] + wide[YY] + MISMATCH_FLOOR);
        terms[ROUND_TRIP] =
            std::pow(wide[ROOT_OF_MISS], 2) + std::pow(mismatch * std::min(mismatch / MISMATCH_KNEE, 1.0), 2);
        terms[NEAR_STEP] = stepLength(nearby);
        terms[FAR_STEP] = stepLength(wide);
        terms[BEND] = std::hypot(own[U] - nearby[U], own[V] - nearby[V]);
        terms[NOISE] = (own[UNEXPLAINED] + VARIANCE_FLOOR) / (weakestOf(own) + GRADIENT_FLOOR);
        for (int i = 0; i < FEATURES; i++)
            terms[i] = std::log(terms[i] + FLOORS[i]);
        return terms;
    });
}

Mat1f errorFromTerms(const Mat_<ErrorTerms>& terms, const Mat1f& blank, const ErrorTerms& weights, Size frame)
{
    const Mat1f cells = generate<float>(terms.size(), [&](int x, int y) {
        return static_cast<float>(std::exp(terms(y, x).dot(weights))) + blank(y, x);
    });
    return generate<float>(frame, [&](int x, int y) {
        return bilinear(cells, (x + 0.5f) / CELL - 0.5f, (y + 0.5f) / CELL - 0.5f);
    });
}

Mat1f estimateError(const Mat1f& I0, const Mat1f& I1, const Mat2f& forward, const Mat2f& backward)
{
    Mat1f blank;
    const Mat_<ErrorTerms> terms = errorTerms(I0, I1, forward, backward, blank);
    const Mat1f error = errorFromTerms(terms, blank, Vec<float, FEATURES + 1>(WEIGHTS), I0.size());
    return generate<float>(I0.size(),
                           [&](int x, int y) { return isKnown(forward(y, x)) ? error(y, x) : NAN; });
}

} // namespace cv::xflow::reference
