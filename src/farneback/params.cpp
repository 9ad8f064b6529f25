// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "farneback/params.hpp"

namespace cv::xflow::farneback {
namespace {

//! Steeper Gaussians differ from this one by less than a float shows, and would vanish beside their centre.
constexpr double MAX_FALLOFF = 30;

double falloffOf(double sigma)
{
    return std::min(0.5 / (sigma * sigma), MAX_FALLOFF);
}

//! The sum of `d^power * exp(-falloff * d^2)` over a window.
double moment(int radius, double falloff, int power)
{
    double sum = 0;
    for (int d = -radius; d <= radius; d++)
        sum += std::pow(d, power) * std::exp(-falloff * d * d);
    return sum;
}

Window gaussian(int radius, double falloff)
{
    return {radius, static_cast<float>(falloff), static_cast<float>(1 / moment(radius, falloff, 0))};
}

} // namespace

Window blurFor(double scale)
{
    // The frame itself gets the taps 1, 2, 1.
    if (scale == 1)
        return gaussian(1, std::log(2.0));
    const double sigma = (1 / scale - 1) / 2;
    return gaussian(std::max(cvRound(5 * sigma) / 2, 1), falloffOf(sigma));
}

Window averagingWindow(int size, bool isGaussian)
{
    const int radius = size / 2;
    // A box of an even size is a pixel wider, but keeps its height, as in OpenCV.
    return isGaussian ? gaussian(radius, falloffOf(0.3 * radius)) : Window{radius, 0, 1.f / size};
}

Filters polynomialFilters(int radius, double sigma)
{
    // Under separable weights, 1, x and x^2 - variance are orthogonal, so each has a filter of its own.
    const double falloff = falloffOf(sigma < FLT_EPSILON ? 0.3 * radius : sigma);
    const double total = moment(radius, falloff, 0), variance = moment(radius, falloff, 2) / total;
    const double spreadOfSquares = moment(radius, falloff, 4) / total - variance * variance;
    Filters filters = {radius, {}, {}, {}};
    for (int d = 0; d <= radius; d++)
    {
        const double weight = std::exp(-falloff * d * d) / total;
        filters.smooth[d] = static_cast<float>(weight);
        filters.slope[d] = static_cast<float>(weight * d / variance);
        filters.curve[d] = static_cast<float>(weight * (d * d - variance) / spreadOfSquares);
    }
    return filters;
}

float weightAt(const Window& window, int distance)
{
    return std::abs(distance) > window.radius ? 0
                                              : window.peak * std::exp(-window.falloff * distance * distance);
}

Sample sampleFor(int index, int length, int sourceLength)
{
    const double position = std::clamp((index + 0.5) * sourceLength / length - 0.5, 0.0, sourceLength - 1.0);
    return {cvFloor(position), static_cast<float>(position - cvFloor(position))};
}

} // namespace cv::xflow::farneback
