// SPDX-License-Identifier: Apache-2.0
// The corner detector on both backends. test/reference/tracking.cpp says what it computes.
#ifndef OPENCV_XFLOW_CORNERS_STAGES_HPP
#define OPENCV_XFLOW_CORNERS_STAGES_HPP

#include "corners/params.hpp"
#include "cpu/threads.hpp"
#include "ocl/device.hpp"

namespace cv::xflow::corners {

class CpuStages
{
public:
    explicit CpuStages(Isa instructions) : isa(instructions) {}

    //! Finds the peaks of a grey image, where the mask is set or if there is none.
    void findPeaks(const Mat& grey, const Mat& mask, const Gradient& gradient, const Response& response);
    //! At least `count` of those, or all, in any order. No peak that is left out is as strong as one of them.
    std::vector<Peak> strongestPeaks(const Mat& mask, int count) const;

private:
    Isa isa;
    std::vector<std::vector<Peak>> ofStripes;
    float threshold = 0;
};

class OpenCLStages
{
public:
    explicit OpenCLStages(Device& hardware) : device(hardware) {}

    void findPeaks(const ImageStack& grey, const ImageStack& mask, const Gradient& gradient,
                   const Response& response);
    std::vector<Peak> strongestPeaks(const ImageStack& mask, int count);

private:
    Device& device;
    UMat gradients, responses, tally;
    ImageStack list;
    float qualityLevel = 0;
};

//! Takes peaks from the strongest down, but for those within `minDistance` of one taken or of `occupied`.
//! `strongestPeaks` is a stage's.
std::vector<Peak> chooseCorners(const std::function<std::vector<Peak>(int)>& strongestPeaks, Size image,
                                int most, double minDistance, const std::vector<Point2f>& occupied);

//! The whole detector. `most` is 0 for no limit, and `white` is the grey level that stands for 1.
template <typename Stages, typename Image>
std::vector<Peak> findCorners(Stages& stages, const Image& grey, const Image& mask, const Rules& rules,
                              double white, int most, const std::vector<Point2f>& occupied = {})
{
    stages.findPeaks(grey, mask, rules.gradient(), rules.response(white));
    return chooseCorners([&](int count) { return stages.strongestPeaks(mask, count); }, grey.size(),
                         most > 0 ? most : INT_MAX, rules.minDistance, occupied);
}

} // namespace cv::xflow::corners

#endif
