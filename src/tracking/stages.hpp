// SPDX-License-Identifier: Apache-2.0
// Lucas-Kanade's stages on both backends. test/reference/tracking.cpp says what each computes.
#ifndef OPENCV_XFLOW_TRACKING_STAGES_HPP
#define OPENCV_XFLOW_TRACKING_STAGES_HPP

#include "cpu/threads.hpp"
#include "ocl/device.hpp"
#include "tracking/params.hpp"

namespace cv::xflow::tracking {

//! A level is CV_8UC1 or CV_32FC1.
class CpuStages
{
public:
    explicit CpuStages(Isa instructions) : isa(instructions) {}

    //! Makes each level but the first from the one before it, as cv::pyrDown does.
    void fillPyramid(std::vector<Mat>& levels) const;

    //! Moves each track's end, from the coarsest level that both pyramids have down to the frames. Those that
    //! end outside the mask, if there is one, are lost.
    void follow(const std::vector<Mat>& first, const std::vector<Mat>& second, const Search& search,
                const Mat& mask, std::vector<Track>& tracks) const;

private:
    Isa isa;
};

class OpenCLStages
{
public:
    explicit OpenCLStages(Device& hardware) : device(hardware) {}

    void fillPyramid(std::vector<ImageStack>& levels) const;
    void follow(const std::vector<ImageStack>& first, const std::vector<ImageStack>& second,
                const Search& search, const ImageStack& mask, std::vector<Track>& tracks);

private:
    Device& device;
    ImageStack onDevice;
};

} // namespace cv::xflow::tracking

#endif
