// SPDX-License-Identifier: Apache-2.0
#include "reference/tracking.hpp"

#include "reference/sampling.hpp"

namespace cv::xflow::reference {
namespace {

using namespace tracking;

Matx22d outer(const Vec2d& vector)
{
    return vector * vector.t();
}

double smallerEigenvalue(const Matx22d& tensor)
{
    return trace(tensor) / 2 - std::hypot((tensor(0, 0) - tensor(1, 1)) / 2, tensor(0, 1));
}

//! The window of `at(x, y)` from `corner` on, read bilinearly and rounded to whole numbers.
template <typename At>
Mat1d windowOf(const At& at, Point2f corner, const Search& search)
{
    const Point pixel(cvFloor(corner.x), cvFloor(corner.y));
    const float right = corner.x - pixel.x, down = corner.y - pixel.y;
    const auto rounded = [](float share) {
        return std::ldexp(cvRound(std::ldexp(share, SHARE_BITS)), -SHARE_BITS);
    };
    const double own = rounded((1 - right) * (1 - down)), beside = rounded(right * (1 - down)),
                 under = rounded((1 - right) * down);
    return generate<double>({search.width, search.height}, [&](int column, int row) {
        const int x = pixel.x + column, y = pixel.y + row;
        return std::floor(own * at(x, y) + beside * at(x + 1, y) + under * at(x, y + 1) +
                          (1 - own - beside - under) * at(x + 1, y + 1) + 0.5);
    });
}

Mat1d valuesAt(const Mat1f& image, Point2f corner, const Search& search)
{
    return windowOf([&](int x, int y) { return mirroredAt(image, x, y) * (1 << VALUE_BITS); }, corner,
                    search);
}

Mat1d scharrAt(const Mat1f& image, Point along, Point2f corner, const Search& search)
{
    const auto gradient = [&](int x, int y) {
        float sum = 0;
        for (int side = -1; side <= 1; side++)
        {
            const Point at(x + side * along.y, y + side * along.x), after = at + along, before = at - along;
            sum += (side == 0 ? 10.f : 3.f) *
                   (mirroredAt(image, after.x, after.y) - mirroredAt(image, before.x, before.y));
        }
        return Rect(Point(), image.size()).contains(Point(x, y)) ? sum : 0;
    };
    return windowOf(gradient, corner, search);
}

} // namespace

Mat1f cornerPeaks(const Mat1f& grey, const Mat1b& mask, const corners::Gradient& gradient,
                  const corners::Response& rule)
{
    const Mat2d gradients = generate<Vec2d>(grey.size(), [&](int x, int y) {
        Vec2d sum;
        for (int j = 0; j <= 2 * gradient.radius; j++)
            for (int i = 0; i <= 2 * gradient.radius; i++)
                sum += mirroredAt(grey, x + i - gradient.radius, y + j - gradient.radius) *
                       Vec2d(gradient.slope[i] * gradient.smooth[j], gradient.smooth[i] * gradient.slope[j]);
        return sum;
    });
    const Mat1f responses = generate<float>(grey.size(), [&](int x, int y) {
        Matx22d tensor;
        for (int j = 0; j < rule.blockSize; j++)
            for (int i = 0; i < rule.blockSize; i++)
                tensor += rule.scale * outer(mirroredAt(gradients, x + i - rule.blockSize / 2,
                                                        y + j - rule.blockSize / 2));
        return rule.isHarris != 0 ? determinant(tensor) - rule.k * trace(tensor) * trace(tensor)
                                  : smallerEigenvalue(tensor);
    });
    double strongest = 0;
    minMaxIdx(responses, nullptr, &strongest, nullptr, nullptr, mask);
    return generate<float>(grey.size(), [&](int x, int y) {
        bool isPeak = Rect(1, 1, grey.cols - 2, grey.rows - 2).contains(Point(x, y)) &&
                      (mask.empty() || mask(y, x) != 0) &&
                      responses(y, x) > std::max(strongest, 0.0) * rule.qualityLevel;
        for (int i = 0; isPeak && i < 9; i++)
            isPeak = responses(y, x) >= responses(y + i / 3 - 1, x + i % 3 - 1);
        return isPeak ? responses(y, x) : 0;
    });
}

Mat1f halveLevel(const Mat1f& level)
{
    const float taps[] = {1, 4, 6, 4, 1};
    return generate<float>({divUp(level.cols, 2), divUp(level.rows, 2)}, [&](int x, int y) {
        float sum = 0;
        for (int i = 0; i < 25; i++)
            sum += taps[i % 5] * taps[i / 5] * mirroredAt(level, 2 * x + i % 5 - 2, 2 * y + i / 5 - 2);
        return sum / 256;
    });
}

Track followTrack(const Mat1f& first, const Mat1f& second, int level, const Search& search, Track track)
{
    const float scale = std::ldexp(1.f, level);
    const Point2f half = Point2f(Point(search.width - 1, search.height - 1)) / 2;
    const Rect2f allowed = Rect(Point(-search.width, -search.height), Point(first.size()));
    const Point2f start = Point2f(track.fromX, track.fromY) / scale - half;
    if (!allowed.contains(start))
        return track;
    const Mat1d values = valuesAt(first, start, search), gx = scharrAt(first, {1, 0}, start, search),
                gy = scharrAt(first, {0, 1}, start, search);
    const Matx22d tensor = TENSOR_SCALE * Matx22d(gx.dot(gx), gx.dot(gy), gx.dot(gy), gy.dot(gy));
    const double eigenvalue = smallerEigenvalue(tensor) / values.size().area();
    if (level == 0 && search.errorKind == MIN_EIGENVALUE)
        track.error = static_cast<float>(eigenvalue);
    if (eigenvalue < search.minEigenvalue || determinant(tensor) < FLT_EPSILON)
        return track;

    Point2f corner = Point2f(track.toX, track.toY) / scale - half, last;
    bool hasSettled = false;
    for (int count = 0; count < search.maxSteps && !hasSettled; count++)
    {
        if (!allowed.contains(corner))
            return track;
        const Mat1d difference = valuesAt(second, corner, search) - values;
        const Point2f step =
            Vec2f(-TENSOR_SCALE * (tensor.inv() * Vec2d(difference.dot(gx), difference.dot(gy))));
        const bool isShort = step.dot(step) <= search.lastStepSquared;
        hasSettled =
            isShort || (count > 0 && std::max(std::abs(step.x + last.x), std::abs(step.y + last.y)) < SWING);
        corner += hasSettled && !isShort ? step / 2 : step;
        track.toX = (corner.x + half.x) * scale;
        track.toY = (corner.y + half.y) * scale;
        last = step;
    }
    if (level > 0 || (search.errorKind == MEAN_DIFFERENCE && !allowed.contains(corner)))
        return track;
    track.isFound = 1;
    if (search.errorKind == MEAN_DIFFERENCE)
        track.error =
            static_cast<float>(mean(abs(valuesAt(second, corner, search) - values))[0] / (1 << VALUE_BITS));
    return track;
}

} // namespace cv::xflow::reference
