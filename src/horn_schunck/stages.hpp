// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_HORN_SCHUNCK_STAGES_HPP
#define OPENCV_XFLOW_HORN_SCHUNCK_STAGES_HPP

// The Jacobi iteration on both backends. test/reference/warping.cpp says what it computes.

#include "horn_schunck/round.hpp"
#include "warping/stages.hpp"

namespace cv::xflow::horn_schunck {

class CpuStages : public warping::CpuStages
{
public:
    using warping::CpuStages::CpuStages;

    //! The terms are softened by alpha^2.
    void iterate(const Field& terms, const Field& flow, const Round& round, Field& next) const;
};

class OpenCLStages : public warping::OpenCLStages
{
public:
    using warping::OpenCLStages::OpenCLStages;

    void iterate(const Field& terms, const Field& flow, const Round& round, Field& next) const;
};

} // namespace cv::xflow::horn_schunck

#endif
