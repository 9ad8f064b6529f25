// SPDX-License-Identifier: Apache-2.0
#include "reference/precise.hpp"

#include "reference/sampling.hpp"

namespace cv::xflow::reference::spline {

using namespace precise;

namespace {

//! The sum of `term(i, j)`, with both from `first` to `last`.
template <typename T, typename Term>
T sumOver(int first, int last, const Term& term)
{
    T sum = {};
    for (int j = first; j <= last; j++)
    {
        for (int i = first; i <= last; i++)
            sum += T(term(i, j));
    }
    return sum;
}

double quintic(double x)
{
    const auto power = [&](int knot) { return std::pow(std::max(knot - std::abs(x), 0.0), 5); };
    return (power(3) - 6 * power(2) + 15 * power(1)) / 120;
}

//! Of fine point 2i + offset in coarse point i.
float halvingTap(int offset)
{
    return offset == -2 || offset == 1 ? 0.25f : 0.75f;
}

template <typename T>
T subdivided(const Mat_<T>& coarser, int x, int y)
{
    return coarser.empty() ? T() : bilinear(coarser, x / 2.f + 0.25f, y / 2.f + 0.25f);
}

//! The two frames' values at the pixels of a cell that count.
std::vector<Vec2d> pixelsOf(const Mat2f& first, const Mat2f& warped, int cellX, int cellY)
{
    std::vector<Vec2d> pixels;
    const Rect cell = Rect(cellX * CELL, cellY * CELL, CELL, CELL) & Rect(Point(), first.size());
    for (int y = cell.y; y < cell.br().y; y++)
    {
        for (int x = cell.x; x < cell.br().x; x++)
        {
            if (first(y, x)[1] * warped(y, x)[1] > 0)
                pixels.emplace_back(first(y, x)[0], warped(y, x)[0]);
        }
    }
    return pixels;
}

template <typename Value>
double meanOf(const std::vector<Vec2d>& pixels, const Value& value)
{
    double sum = 0;
    for (const Vec2d& pixel : pixels)
        sum += value(pixel[0], pixel[1]);
    return sum / std::max<double>(static_cast<double>(pixels.size()), 1);
}

struct Equations
{
    Equations(const Terms& terms, const Mat4f& coarser, const Mat2f& level, int x, int y)
    {
        const auto& at = terms(y, x);
        const Vec4f coarse = subdivided(coarser, x, y);
        matrix = {at[XX], at[XY], at[XY], at[YY]};
        weight = trace(matrix) / 2;
        inherited = Vec2d(coarse[CHANGE_U], coarse[CHANGE_V]);
        detail = Vec2d(level(y, x)) + inherited - Vec2d(coarse[U], coarse[V]);
        pull = Vec2d(at[PULL_X], at[PULL_Y]) - matrix * inherited;
    }

    Vec2d solve(const Vec2d& right, double damping) const
    {
        return (matrix + Matx22d::eye() * damping).inv() * right;
    }

    Matx22d matrix;
    double weight;
    Vec2d inherited, detail, pull;
};

} // namespace

Mat1f prefilter(const Mat1f& grey)
{
    return generate<float>(grey.size(), [&](int x, int y) {
        return sumOver<float>(-FILTER_RADIUS, FILTER_RADIUS, [&](int i, int j) {
            return SPLINE_FILTER.taps[std::abs(i)] * SPLINE_FILTER.taps[std::abs(j)] *
                   mirroredAt(grey, x + i, y + j);
        });
    });
}

Mat2f sample(const Mat1f& spline, const Mat1b& valid, const Mat2f& flow)
{
    return generate<Vec2f>(spline.size(), [&](int x, int y) {
        const Vec2f vector = flow.empty() ? Vec2f() : flow(y, x), end = Vec2f(x, y) + vector;
        const int left = std::clamp(x + cvFloor(vector[0]), 0, spline.cols - 1),
                  top = std::clamp(y + cvFloor(vector[1]), 0, spline.rows - 1);
        const auto value = sumOver<float>(-2, 3, [&](int i, int j) {
            return quintic(vector[0] - std::floor(vector[0]) - i) *
                   quintic(vector[1] - std::floor(vector[1]) - j) * clamped(spline, left + i, top + j);
        });
        const bool counts =
            std::min({end[0], end[1], spline.cols - 1 - end[0], spline.rows - 1 - end[1]}) >= MARGIN &&
            (valid.empty() || valid(cvFloor(end[1] + 0.5f), cvFloor(end[0] + 0.5f)) != 0);
        return Vec2f(value, counts ? 1 : 0);
    });
}

Moments measureCells(const Mat2f& first, const Mat2f& warped)
{
    return generate<Moments::value_type>(cellsOf(first.size()), [&](int x, int y) {
        const std::vector<Vec2d> pixels = pixelsOf(first, warped, x, y);
        const double a = pixels.empty() ? first(y * CELL, x * CELL)[0]
                                        : meanOf(pixels, [](double p, double) { return p; }),
                     t = meanOf(pixels, [](double p, double q) { return q - p; });
        return Vec6d(static_cast<double>(pixels.size()), a, t,
                     meanOf(pixels, [&](double p, double) { return (p - a) * (p - a); }),
                     meanOf(pixels, [&](double p, double q) { return (q - p - t) * (q - p - t); }),
                     meanOf(pixels, [&](double p, double q) { return (p - a) * (q - p - t); }));
    });
}

Mat3f matchExposure(const Mat2f& first, const Mat2f& warped)
{
    return generate<Vec3f>(cellsOf(first.size()), [&](int x, int y) {
        // The mean of `ofCell(pixels)` over 3x3 cells, by their counts and triangular weights.
        const auto pooled = [&](const auto& ofCell) {
            const auto sums = sumOver<Vec2d>(-1, 1, [&](int i, int j) {
                const std::vector<Vec2d> pixels = pixelsOf(first, warped, x + i, y + j);
                return Vec2d(ofCell(pixels), 1) *
                       static_cast<double>(pixels.size() * (2 - std::abs(i)) * (2 - std::abs(j)));
            });
            return sums[0] / std::max(sums[1], 1.0);
        };
        const auto mean = [&](const auto& value) {
            return pooled([&](const auto& pixels) { return meanOf(pixels, value); });
        };
        const double a = mean([](double p, double) { return p; }),
                     b = mean([](double, double q) { return q; });
        const double gain =
            std::sqrt((mean([&](double p, double) { return (p - a) * (p - a); }) + CONTRAST_FLOOR) /
                      (mean([&](double, double q) { return (q - b) * (q - b); }) + CONTRAST_FLOOR));
        const auto miss = [&](double p, double q) { return std::pow((q - b) * gain + a - p, 2); };
        return Vec3d(gain, a - gain * b, std::exp(pooled([&](const auto& pixels) {
                         return std::log(meanOf(pixels, miss) + NOISE_FLOOR);
                     })));
    });
}

Terms linearise(const Mat2f& first, const Mat2f& warped, const Mat3f& exposure)
{
    const auto lightAt = [&](int x, int y) {
        return bilinear(exposure, (x + 0.5f) / CELL - 0.5f, (y + 0.5f) / CELL - 0.5f);
    };
    const Mat2f meanAndDifference = generate<Vec2f>(first.size(), [&](int x, int y) {
        const float a = first(y, x)[0], b = warped(y, x)[0] * lightAt(x, y)[GAIN] + lightAt(x, y)[OFFSET];
        return Vec2f((a + b) / 2, b - a);
    });
    return collect(generate<Terms::value_type>(first.size(), [&](int x, int y) {
        const auto at = [&](int i, int j) { return clamped(meanAndDifference, x + i, y + j); };
        const auto slope = [&](int i, int j) {
            return (8 * (at(i, j) - at(-i, -j)) + at(-2 * i, -2 * j) - at(2 * i, 2 * j))[0] / 12;
        };
        const auto mismatch = sumOver<float>(-1, 1, [&](int i, int j) {
            return square(at(i, j)[1]) * (2 - std::abs(i)) * (2 - std::abs(j)) / 16;
        });
        const float gx = slope(1, 0), gy = slope(0, 1), t = at(0, 0)[1];
        return Terms::value_type(gx * gx, gx * gy, gy * gy, -gx * t, -gy * t) *
               (first(y, x)[1] * warped(y, x)[1] / (MISMATCH_SHARE * mismatch + lightAt(x, y)[NOISE]));
    }));
}

Terms collect(const Terms& finer)
{
    return generate<Terms::value_type>(coarserSize(finer.size()), [&](int x, int y) {
        return sumOver<Terms::value_type>(-2, 1, [&](int i, int j) {
            const bool exists = Rect(Point(), finer.size()).contains(Point(2 * x + i, 2 * y + j));
            return clamped(finer, 2 * x + i, 2 * y + j) * (exists ? halvingTap(i) * halvingTap(j) : 0);
        });
    });
}

Mat2f start(const Mat2f& flow)
{
    return generate<Vec2f>(finestSize(flow.size()), [&](int x, int y) {
        return sumOver<Vec2f>(-3, 0, [&](int i, int j) { return clamped(flow, 4 * x + i, 4 * y + j) / 16; });
    });
}

Mat2f shrink(const Mat2f& finer)
{
    return generate<Vec2f>(coarserSize(finer.size()), [&](int x, int y) {
        return sumOver<Vec2f>(-2, 1, [&](int i, int j) {
            return clamped(finer, 2 * x + i, 2 * y + j) * (halvingTap(i) * halvingTap(j) / 4);
        });
    });
}

Mat2f weigh(const Terms& terms, const Mat4f& coarser, const Mat2f& level)
{
    return generate<Vec2f>(level.size(), [&](int x, int y) {
        const Equations at(terms, coarser, level, x, y);
        const Vec2d asked = at.pull + at.matrix * at.detail;
        return Vec2d(asked.dot(at.solve(asked, EVIDENCE_DAMPING * at.weight + WEIGHT_FLOOR)) / 2, at.weight);
    });
}

Mat4f update(const Terms& terms, const Mat4f& coarser, const Mat2f& evidence, float stiffness,
             const Mat2f& level)
{
    return generate<Vec4f>(level.size(), [&](int x, int y) {
        const auto pool = sumOver<Vec2d>(-POOL_RADIUS, POOL_RADIUS, [&](int i, int j) {
            const auto tap = [](int offset) {
                return (POOL_RADIUS + 1 - std::abs(offset)) / square(POOL_RADIUS + 1);
            };
            return evidence.empty() ? Vec2f() : clamped(evidence, x + i, y + j) * (tap(i) * tap(j));
        });
        const double fromData = pool[0] > SIGNIFICANCE
                                    ? std::min<double>(RELUCTANCE / (pool[0] - SIGNIFICANCE), MAX_STIFFNESS)
                                    : MAX_STIFFNESS;
        const double spring =
            (pool[1] + WEIGHT_FLOOR) * (stiffness == STIFFNESS_FROM_DATA ? fromData : stiffness);
        const Equations at(terms, coarser, level, x, y);
        Vec2f change =
            at.solve(at.pull - spring * at.detail, STEP_DAMPING * at.weight + spring + WEIGHT_FLOOR);
        for (int i = 0; i < 2; i++)
            change[i] = std::clamp(change[i], -MAX_STEP, MAX_STEP) + static_cast<float>(at.inherited[i]);
        return Vec4f(level(y, x)[0] + change[0], level(y, x)[1] + change[1], change[0], change[1]);
    });
}

Mat2f evaluate(const Mat2f& finest, Size frame)
{
    const Mat2f half =
        generate<Vec2f>(coarserSize(frame), [&](int x, int y) { return subdivided(finest, x, y); });
    return generate<Vec2f>(frame, [&](int x, int y) { return subdivided(half, x, y); });
}

} // namespace cv::xflow::reference::spline
