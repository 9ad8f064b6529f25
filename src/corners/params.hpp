// SPDX-License-Identifier: Apache-2.0
// What the corner detector's stages take and give.
#ifndef OPENCV_XFLOW_CORNERS_PARAMS_HPP
#define OPENCV_XFLOW_CORNERS_PARAMS_HPP

#include "ocl/program.hpp"
#include "settings/settings.hpp"

namespace cv::xflow::corners {

constexpr int MAX_GRADIENT_SIZE = 31;

//! The two factors of the gradient filter, with `2 radius + 1` taps each.
XFLOW_KERNEL_STRUCT(Gradient, int radius; float smooth[MAX_GRADIENT_SIZE], slope[MAX_GRADIENT_SIZE]);

//! How the gradients' products become a response. Their sums over a block are first multiplied by `scale`.
XFLOW_KERNEL_STRUCT(Response, int blockSize, isHarris; float scale, k, qualityLevel);

//! A pixel with a response that is strong enough, and that none of its eight neighbours exceeds.
XFLOW_KERNEL_STRUCT(Peak, float response; ushort x, y);

//! Peaks are counted by the leading bits of their response, to find the strongest without sorting them all.
constexpr int BIN_SHIFT = 19, BINS = 1 << (31 - BIN_SHIFT);

//! The settings that CornerDetector and PointTracker share.
struct Rules
{
    double qualityLevel = 0.01, minDistance = 8, k = 0.04;
    int blockSize = 3, gradientSize = 3;
    bool useHarrisDetector = false;

    Settings withCornerSettings(Settings own);
    void check() const;

    Gradient gradient() const;
    //! For an image in which `white` stands for 1.
    Response response(double white) const;
    //! Rules that take the same kernels, and leave the self-check's frame some clear corners.
    Rules forProbe() const;
};

} // namespace cv::xflow::corners

#endif
