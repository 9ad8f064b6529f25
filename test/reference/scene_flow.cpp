// SPDX-License-Identifier: Apache-2.0
#include "reference/scene_flow.hpp"

#include "reference/sampling.hpp"

namespace cv::xflow::reference {

using namespace scene;

namespace {

const float BINOMIAL[] = {1.f / 16, 4.f / 16, 6.f / 16, 4.f / 16, 1.f / 16};

Vec3d backProject(const Camera& camera, double x, double y, double z)
{
    return {(x - camera[2]) * z / camera[0], (y - camera[3]) * z / camera[1], z};
}

float limited(float value, float centre = 0)
{
    return std::min(std::max(value, centre - 1), centre + 1);
}

float westOf(const Mat2f& links, int x, int y)
{
    return x > 0 ? links(y, x - 1)[0] : 0;
}

float northOf(const Mat2f& links, int x, int y)
{
    return y > 0 ? links(y - 1, x)[1] : 0;
}

//! The value and its derivatives: forward and backward differences, weighted by their links.
Mat3f withDerivatives(const Mat1f& image, const Mat2f& links, bool isDepth)
{
    const auto pixel = [&](int x, int y) {
        const float own = image(y, x);
        const auto derivative = [&](int dx, int dy, float before, float after) {
            return (before * (own - clamped(image, x - dx, y - dy)) +
                    after * (clamped(image, x + dx, y + dy) - own)) /
                   (before + after + TINY);
        };
        return isDepth && own == 0 ? Vec3f()
                                   : Vec3f(own, derivative(1, 0, westOf(links, x, y), links(y, x)[0]),
                                           derivative(0, 1, northOf(links, x, y), links(y, x)[1]));
    };
    return generate<Vec3f>(image.size(), pixel);
}

template <typename T>
Mat_<T> enlargeAs(const Mat_<T>& coarser, Size size, float gain)
{
    const auto pixel = [&](int x, int y) {
        T sum;
        for (int j = y % 2; j < 5; j += 2)
        {
            for (int i = x % 2; i < 5; i += 2)
                sum += clamped(coarser, (x + i - 2) / 2, (y + j - 2) / 2) * (4 * BINOMIAL[i] * BINOMIAL[j]);
        }
        sum[0] *= gain;
        sum[1] *= gain;
        return sum;
    };
    return generate<T>(size, pixel);
}

} // namespace

Level<Mat1f> halve(const Level<Mat1f>& finer)
{
    Level<Mat1f> level = {Mat1f(halved(finer.image.size())), Mat1f(halved(finer.image.size()))};
    for (int y = 0; y < level.image.rows; y++)
    {
        for (int x = 0; x < level.image.cols; x++)
        {
            const float centre = finer.depth(2 * y, 2 * x);
            float grey = 0, sum = 0, total = 0;
            for (int i = 0; i < 25; i++)
            {
                const float tap = BINOMIAL[i % 5] * BINOMIAL[i / 5],
                            z = clamped(finer.depth, 2 * x + i % 5 - 2, 2 * y + i / 5 - 2);
                const float weight = z > 0 ? tap * std::max(DEPTH_REACH - std::abs(z - centre), 0.f) : 0;
                grey += tap * clamped(finer.image, 2 * x + i % 5 - 2, 2 * y + i / 5 - 2);
                sum += weight * (z - centre);
                total += weight;
            }
            level.image(y, x) = grey;
            level.depth(y, x) = centre > 0 ? centre + sum / (total + TINY) : 0;
        }
    }
    return level;
}

Mat2f connect(const Mat1f& depth, const Camera& camera)
{
    const auto link = [&](int x, int y, int axis) {
        const Point next(x + 1 - axis, y + axis);
        if (next.x == depth.cols || next.y == depth.rows)
            return 0.f;
        const Vec3d gap =
            backProject(camera, next.x, next.y, depth(next)) - backProject(camera, x, y, depth(y, x));
        const double distance = std::sqrt(gap[axis] * gap[axis] + gap[2] * gap[2]);
        return distance > 0 ? static_cast<float>(2 / (distance + TINY)) : 1.f;
    };
    return generate<Vec2f>(depth.size(), [&](int x, int y) { return Vec2f(link(x, y, 0), link(x, y, 1)); });
}

Mat enlargeByBinomial(const Mat& coarser, Size size, float gain)
{
    return coarser.channels() == 2 ? Mat(enlargeAs<Vec2f>(coarser, size, gain))
                                   : enlargeAs<Vec4f>(coarser, size, gain);
}

Terms<Mat4f> linearise(const Level<Mat1f>& first, const Level<Mat1f>& second, const Camera& camera,
                       const Mat4f& values, float mu, bool dropUnseen)
{
    const Size size = values.size();
    const Mat2f links = connect(first.depth, camera), secondLinks = connect(second.depth, camera);
    const Mat3f greys = withDerivatives(second.image, secondLinks, false),
                depths = withDerivatives(second.depth, secondLinks, true);
    const Mat1f missing = generate<float>(size, [&](int x, int y) { return second.depth(y, x) > 0 ? 0 : 1; });
    Terms<Mat4f> terms = {Mat4f(size), Mat4f(size), Mat4f(size)};
    for (int y = 0; y < size.height; y++)
    {
        for (int x = 0; x < size.width; x++)
        {
            const float u = values(y, x)[0], v = values(y, x)[1], ownZ = first.depth(y, x);
            const Vec3f grey = bilinear(greys, x + u, y + v), z = bilinear(depths, x + u, y + v);
            const float warpedZ = bilinear(missing, x + u, y + v) > 0
                                      ? clamped(second.depth, cvFloor(x + u + 0.5f), cvFloor(y + v + 0.5f))
                                      : z[0];
            const bool isSeen =
                !dropUnseen || Rect2f(-0.5f, -0.5f, size.width, size.height).contains(Point2f(x + u, y + v));
            const bool hasRange = !dropUnseen || (isSeen && warpedZ > 0 && ownZ > 0);
            const float zt = hasRange && warpedZ > 0 ? warpedZ - ownZ : 0;

            terms.brightness(y, x) =
                isSeen ? Vec4f(grey[1], grey[2], grey[0] - first.image(y, x) - grey[1] * u - grey[2] * v, 0)
                       : Vec4f();
            terms.brightness(y, x)[3] =
                hasRange ? mu / (1 + STEEPNESS * (square(z[1]) + square(z[2]) + square(zt))) : 0;
            terms.range(y, x) =
                Vec4f(z[1], z[2], zt - z[1] * u - z[2] * v,
                      links(y, x)[0] + links(y, x)[1] + westOf(links, x, y) + northOf(links, x, y));
            terms.anchor(y, x) = Vec4f(u, v, zt, ownZ);
        }
    }
    return terms;
}

void iteratePrimalDual(const Terms<Mat4f>& terms, const Mat2f& links, int iterations, float lambdaI,
                       float lambdaD, Mat4f& values, Mat4f& flowDuals, Mat2f& depthDuals,
                       const scene::Paces& paces)
{
    const auto dualAt = [&](int x, int y, int i) {
        return i < 2 ? flowDuals(y, x).val + 2 * i : depthDuals(y, x).val;
    };
    const Mat3f steps = generate<Vec3f>(values.size(), [&](int x, int y) {
        const Vec4f range = terms.range(y, x);
        const float m = paces.term * terms.brightness(y, x)[3];
        return Vec3f(1 / (m * std::abs(range[0]) + paces.flow * lambdaI * range[3] + TINY),
                     1 / (m * std::abs(range[1]) + paces.flow * lambdaI * range[3] + TINY),
                     1 / (m + paces.depth * lambdaD * range[3] + TINY));
    });
    Mat4f bars = values.clone();
    for (int iteration = 0; iteration < iterations; iteration++)
    {
        for (int y = 0; y < values.rows; y++)
        {
            for (int x = 0; x < values.cols; x++)
            {
                const Vec4f &range = terms.range(y, x), &bar = bars(y, x), &east = clamped(bars, x + 1, y),
                            &south = clamped(bars, x, y + 1);
                float& q = values(y, x)[3];
                q = limited(q + paces.term * (range[2] + range[0] * bar[0] + range[1] * bar[1] - bar[2]) /
                                    (1 + std::abs(range[0]) + std::abs(range[1])));
                for (int i = 0; i < 3; i++)
                {
                    float* dual = dualAt(x, y, i);
                    const float step = (i < 2 ? paces.flow : paces.depth) / 2;
                    const float px = dual[0] + step * (east[i] - bar[i]),
                                py = dual[1] + step * (south[i] - bar[i]);
                    const float scale = 1 / std::sqrt(std::max(px * px + py * py, 1.f));
                    dual[0] = px * scale;
                    dual[1] = py * scale;
                }
            }
        }
        for (int y = 0; y < values.rows; y++)
        {
            for (int x = 0; x < values.cols; x++)
            {
                const auto divergence = [&](int i) {
                    return links(y, x)[0] * dualAt(x, y, i)[0] -
                           westOf(links, x, y) * dualAt(std::max(x - 1, 0), y, i)[0] +
                           links(y, x)[1] * dualAt(x, y, i)[1] -
                           northOf(links, x, y) * dualAt(x, std::max(y - 1, 0), i)[1];
                };
                const Vec4f &grey = terms.brightness(y, x), &range = terms.range(y, x), old = values(y, x);
                const Vec3f& step = steps(y, x);
                const float pull = grey[3] * old[3];
                const float u = old[0] - step[0] * (pull * range[0] - lambdaI * divergence(0));
                const float v = old[1] - step[1] * (pull * range[1] - lambdaI * divergence(1));
                const float w = old[2] + step[2] * (pull + lambdaD * divergence(2));
                const float move = limited((grey[2] + grey[0] * u + grey[1] * v) /
                                           (step[0] * square(grey[0]) + step[1] * square(grey[1]) + TINY));
                values(y, x) = Vec4f(u - step[0] * grey[0] * move, v - step[1] * grey[1] * move, w, old[3]);
                bars(y, x) = 2 * values(y, x) - old;
            }
        }
    }
}

Mat4f weightedMedian(const Mat4f& anchor, const Mat4f& values, bool skipHoles)
{
    const auto component = [&](int x, int y, int channel) {
        std::pair<float, float> window[9]; // Value and weight.
        float total = 0;
        for (int i = 0; i < 9; i++)
        {
            const Vec4f start = clamped(anchor, x + i % 3 - 1, y + i / 3 - 1);
            const float value = clamped(values, x + i % 3 - 1, y + i / 3 - 1)[channel];
            window[i] = {channel < 2    ? limited(value, start[channel])
                         : start[3] > 0 ? value
                                        : 0,
                         1 / (1 + MEDIAN_DEPTH * square(start[3] - anchor(y, x)[3]) +
                              MEDIAN_RESIDUAL * square(start[2]))};
            if (skipHoles && start[3] == 0)
                window[i].second = 0;
            total += window[i].second;
        }
        if (anchor(y, x)[3] == 0)
            return window[4].first;
        std::sort(window, window + 9);
        int i = 0;
        for (float upTo = window[0].second; upTo < total / 2; upTo += window[i].second)
            i++;
        return window[i].first;
    };
    return generate<Vec4f>(values.size(), [&](int x, int y) {
        return Vec4f(component(x, y, 0), component(x, y, 1), component(x, y, 2), values(y, x)[3]);
    });
}

Mat3f motionFrom(const Mat4f& values, const Mat4f& anchor, int level, const Mat1f& depth,
                 const Mat1f& secondDepth, const Camera& camera)
{
    const float factor = 1 << level;
    const auto pixel = [&](int x, int y) {
        const float z = depth(y, x);
        if (z == 0)
            return Vec3f::all(NAN);
        Vec3d sum, total;
        for (int i = 0; i < 4; i++)
        {
            const int column = (x >> level) + i % 2, row = (y >> level) + i / 2;
            const float weight = (1 - std::abs(x / factor - column)) * (1 - std::abs(y / factor - row)) /
                                 (square((clamped(anchor, column, row)[3] - z) / z) + ENLARGE_FLOOR);
            const Vec3d weights(weight, weight, clamped(anchor, column, row)[3] > 0 ? weight : 0);
            sum += weights.mul(Vec3f(clamped(values, column, row).val));
            total += weights;
        }
        Vec3d uvw(sum[0] / total[0], sum[1] / total[1], 0);
        const float moved = clamped(secondDepth, x + cvRound(factor * uvw[0]), y + cvRound(factor * uvw[1]));
        uvw[2] = total[2] > 0                                      ? sum[2] / total[2]
                 : moved > 0 && std::abs(moved - z) <= DEPTH_REACH ? moved - z
                                                                   : 0;
        return Vec3f(backProject(camera, x + factor * uvw[0], y + factor * uvw[1], z + uvw[2]) -
                     backProject(camera, x, y, z));
    };
    return generate<Vec3f>(depth.size(), pixel);
}

Mat3f classicSceneFlow(const Mat& grey0, const Mat1f& metres0, const Mat& grey1, const Mat1f& metres1,
                       const Vec4f& camera)
{
    std::vector<Level<Mat1f>> first = {{grey0, metres0}}, second = {{grey1, metres1}};
    const int coarsest = std::max(cvRound(0.5 * std::log2(grey0.total() / 300.0)), 1);
    for (int level = 1; level <= coarsest; level++)
    {
        first.push_back(halve(first.back()));
        second.push_back(halve(second.back()));
    }
    Mat4f values = Mat4f::zeros(first.back().image.size()), flowDuals = values.clone();
    Mat2f depthDuals = Mat2f::zeros(values.size());
    Terms<Mat4f> terms;
    for (int level = coarsest; level >= 1; level--)
    {
        const Size size = first[level].image.size();
        if (level < coarsest)
        {
            values = enlargeByBinomial(values, size, 2);
            flowDuals = enlargeByBinomial(flowDuals, size, 1);
            depthDuals = enlargeByBinomial(depthDuals, size, 1);
        }
        const Camera scaled = camera / (1 << level);
        terms = linearise(first[level], second[level], scaled, values, 75, false);
        iteratePrimalDual(terms, connect(first[level].depth, scaled), std::max(100 - 15 * (level - 1), 25),
                          0.04f, 0.35f, values, flowDuals, depthDuals);
        values = weightedMedian(terms.anchor, values, false);
    }
    return motionFrom(values, terms.anchor, 1, metres0, metres1, camera);
}

} // namespace cv::xflow::reference
