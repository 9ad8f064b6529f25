// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "corners/params.hpp"

#include "opencv2/imgproc.hpp"

namespace cv::xflow::corners {

Settings Rules::withCornerSettings(Settings own)
{
    own.insert(own.end(), {{"qualityLevel", &qualityLevel, 0, 1e6},
                           {"minDistance", &minDistance, 0, 1e9},
                           {"blockSize", &blockSize, 1, 255},
                           {"gradientSize", &gradientSize, -1, MAX_GRADIENT_SIZE},
                           {"useHarrisDetector", &useHarrisDetector},
                           {"k", &k, -1e6, 1e6}});
    return own;
}

void Rules::check() const
{
    if (gradientSize % 2 == 0)
        refuseValue("gradientSize", gradientSize, "odd, or -1 for Scharr's filter");
}

Gradient Rules::gradient() const
{
    Mat1f slope, smooth;
    getDerivKernels(slope, smooth, 1, 0, gradientSize);
    Gradient result = {static_cast<int>(slope.total()) / 2, {}, {}};
    std::copy(slope.begin(), slope.end(), result.slope);
    // The smallest filter smooths over a single pixel.
    std::copy(smooth.begin(), smooth.end(), result.smooth + result.radius - smooth.total() / 2);
    return result;
}

Response Rules::response(double white) const
{
    const double unit = (gradientSize < 0 ? 8 : std::ldexp(1, gradientSize - 1)) * blockSize * white;
    return {blockSize, useHarrisDetector ? 1 : 0, static_cast<float>(1 / (unit * unit)),
            static_cast<float>(k), static_cast<float>(qualityLevel)};
}

Rules Rules::forProbe() const
{
    Rules small;
    small.gradientSize = gradientSize;
    return small;
}

} // namespace cv::xflow::corners
