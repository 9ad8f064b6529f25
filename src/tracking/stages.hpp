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

    //! As cv::pyrDown.
    void halve(const Mat& level, Mat& half) const;

    //! follow() works on these tracks until finish() has put the results into them.
    void begin(std::vector<Track>& all) { tracks = &all; }
    //! Moves each track's end on one level. On level 0, it also loses those that end outside the mask, if
    //! any.
    void follow(const Mat& first, const Mat& second, int level, const Search& search, const Mat& mask) const;
    void finish(std::vector<Track>& /*all*/) { tracks = nullptr; }

private:
    Isa isa;
    std::vector<Track>* tracks = nullptr;
};

class OpenCLStages
{
public:
    explicit OpenCLStages(Device& hardware) : device(hardware) {}

    void halve(const ImageStack& level, ImageStack& half) const;
    void begin(std::vector<Track>& all);
    void follow(const ImageStack& first, const ImageStack& second, int level, const Search& search,
                const ImageStack& mask) const;
    void finish(std::vector<Track>& all) const;

private:
    Device& device;
    ImageStack tracks;
};

} // namespace cv::xflow::tracking

#endif
