// SPDX-License-Identifier: Apache-2.0
#include "reference/farneback.hpp"

#include "reference/sampling.hpp"

namespace cv::xflow::reference {
namespace {

using namespace farneback;
using Terms = Vec<double, TERMS>;

template <typename T>
Mat_<T> resized(const Mat_<T>& image, Size size)
{
    return generate<T>(size, [&](int x, int y) {
        return bilinear(image, (x + 0.5f) * image.cols / size.width - 0.5f,
                        (y + 0.5f) * image.rows / size.height - 0.5f);
    });
}

//! The sum of `at(dx, dy)` under a window's weights.
template <typename T, typename At>
T windowSum(const Window& window, const At& at)
{
    T sum = T();
    for (int dy = -window.radius; dy <= window.radius; dy++)
        for (int dx = -window.radius; dx <= window.radius; dx++)
            sum += at(dx, dy) *
                   (window.peak * window.peak * std::exp(-1.0 * window.falloff * (dx * dx + dy * dy)));
    return sum;
}

Terms equationsAt(const Polynomials& first, const Polynomials& second, Point at, Vec2f vector)
{
    const Point2f to = Point2f(at) + Point2f(vector);
    const Terms own = first(at);
    const bool isInside = Rect2f(0, 0, first.cols - 1.f, first.rows - 1.f).contains(to);
    const Terms other = isInside ? Terms(bilinear(second, to.x, to.y)) : Terms(0, 0, own[2], own[3], own[4]);
    double weight = 1;
    for (const int gap : {at.x, at.y, first.cols - 1 - at.x, first.rows - 1 - at.y})
        weight *= gap < 2 ? OUTER_EDGE_WEIGHT : gap < 5 ? INNER_EDGE_WEIGHT : 1;
    const Terms mean = (own + other) / 2;
    const Matx22d curvature = weight * Matx22d(mean[2], mean[4] / 2, mean[4] / 2, mean[3]);
    const Vec2d change = weight * Vec2d(own[0] - other[0], own[1] - other[1]) / 2 + curvature * Vec2d(vector);
    const Matx22d matrix = curvature.t() * curvature;
    const Vec2d side = curvature.t() * change;
    return {matrix(0, 0), matrix(0, 1), matrix(1, 1), side[0], side[1]};
}

} // namespace

Mat1f shrinkBlurred(const Mat1f& grey, const Window& blur, Size size)
{
    const auto blurred = [&](int x, int y) {
        return windowSum<double>(blur, [&](int dx, int dy) { return mirroredAt(grey, x + dx, y + dy); });
    };
    return resized(generate<float>(grey.size(), blurred), size);
}

Polynomials fitPolynomials(const Mat1f& level, int radius, double sigma)
{
    const Window window = {radius, static_cast<float>(0.5 / (sigma * sigma)), 1};
    const auto basis = [](int x, int y) { return Vec6d(x, y, x * x, y * y, x * y, 1); };
    const Matx66d inverse =
        windowSum<Matx66d>(window, [&](int x, int y) { return basis(x, y) * basis(x, y).t(); }).inv();
    return generate<Polynomials::value_type>(level.size(), [&](int x, int y) {
        const Vec6d fit = inverse * windowSum<Vec6d>(window, [&](int dx, int dy) {
                              return basis(dx, dy) * clamped(level, x + dx, y + dy);
                          });
        return Terms(fit.val);
    });
}

Mat2f startFlow(const Mat2f& guess, float gain, Size size)
{
    const Size2d sides(static_cast<double>(guess.cols) / size.width,
                       static_cast<double>(guess.rows) / size.height);
    return generate<Vec2f>(size, [&](int x, int y) {
        const Rect2d pixel(Point2d(x * sides.width, y * sides.height), sides);
        Vec3d sum;
        for (int row = cvFloor(pixel.y); row < std::min(cvCeil(pixel.br().y), guess.rows); row++)
            for (int column = cvFloor(pixel.x); column < std::min(cvCeil(pixel.br().x), guess.cols); column++)
                if (const Vec2f vector = guess(row, column); checkRange(vector))
                    sum += (pixel & Rect2d(column, row, 1, 1)).area() * Vec3d(vector[0], vector[1], 1);
        return sum[2] > 1e-9 ? Vec2d(sum[0], sum[1]) * (gain / sum[2]) : Vec2d();
    });
}

Mat2f enlargeFlow(const Mat2f& coarse, float gain, Size size)
{
    return gain * resized(coarse, size);
}

Mat2f iterateFarneback(const Polynomials& first, const Polynomials& second, const Mat2f& flow,
                       const Window& window, double damping)
{
    const Mat_<Terms> equations = generate<Terms>(flow.size(), [&](int x, int y) {
        return equationsAt(first, second, {x, y}, flow(y, x));
    });
    return generate<Vec2f>(flow.size(), [&](int x, int y) {
        const auto sums =
            windowSum<Terms>(window, [&](int dx, int dy) { return clamped(equations, x + dx, y + dy); });
        const double xx = sums[0], xy = sums[1], yy = sums[2];
        return Vec2d(yy * sums[3] - xy * sums[4], xx * sums[4] - xy * sums[3]) /
               (xx * yy - xy * xy + damping);
    });
}

} // namespace cv::xflow::reference
