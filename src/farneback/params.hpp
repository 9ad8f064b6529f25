// SPDX-License-Identifier: Apache-2.0
// The filters of Farneback's method, as all its stages take them.
#ifndef OPENCV_XFLOW_FARNEBACK_PARAMS_HPP
#define OPENCV_XFLOW_FARNEBACK_PARAMS_HPP

#include "ocl/program.hpp"

namespace cv::xflow::farneback {

//! The coefficients of a pixel's polynomial, which are those of x, y, x^2, y^2 and xy. Its equations have as
//! many terms: the matrix's xx, xy and yy, and the right side's x and y.
constexpr int TERMS = 5;
constexpr int MAX_POLY_RADIUS = 31;

//! Longer components are cut to this, which keeps the arithmetic finite.
constexpr float MAX_COMPONENT = 1e5f;

//! Polynomials are unreliable near the frame's edge. These weights hold within 2 and within 5 pixels of it.
constexpr float OUTER_EDGE_WEIGHT = 0.14f, INNER_EDGE_WEIGHT = 0.4472f;

//! The weights `peak * exp(-falloff * d^2)`, at distances d of up to `radius`. A box has no falloff.
XFLOW_KERNEL_STRUCT(Window, int radius; float falloff, peak);

//! Three separable filters give the least-squares polynomial. Each has its taps from the centre outwards.
//! `slope` is odd, and the others are even.
XFLOW_KERNEL_STRUCT(Filters, int radius; float smooth[MAX_POLY_RADIUS + 1], slope[MAX_POLY_RADIUS + 1],
                                         curve[MAX_POLY_RADIUS + 1]);

//! The blur that comes before the frame is shrunk by this factor.
Window blurFor(double scale);
//! The window over which the equations are averaged.
Window averagingWindow(int size, bool isGaussian);
Filters polynomialFilters(int radius, double sigma);

float weightAt(const Window& window, int distance);

//! Where a pixel of a resized axis lies in the source: `share` of the way from `index` to the next.
struct Sample
{
    int index;
    float share;
};
Sample sampleFor(int index, int length, int sourceLength);

} // namespace cv::xflow::farneback

#endif
