// SPDX-License-Identifier: Apache-2.0
// The stages of the precise fit, twice under the same names. test/reference/precise.cpp says plainly what
// each computes, and params.hpp names the planes of the fields.

#ifndef OPENCV_XFLOW_PRECISE_STAGES_HPP
#define OPENCV_XFLOW_PRECISE_STAGES_HPP

#include "cpu/plane.hpp"
#include "cpu/threads.hpp"
#include "ocl/device.hpp"
#include "precise/params.hpp"

namespace cv::xflow::precise {

class CpuStages
{
public:
    using Field = Planes;

    explicit CpuStages(Isa instructionSet) : isa(instructionSet) {}

    //! The coefficients of a quintic B-spline through a grey frame of bytes or floats.
    void prefilter(const Mat& grey, Field& spline) const;
    //! The spline along `flow`, and 1 where that is inside the frame and `valid`. Either may be empty.
    void sample(const Field& spline, const Mat& valid, const Mat& flow, Field& sampled) const;
    void measureCells(const Field& first, const Field& warped, Field& moments) const;
    static void matchExposure(const Field& moments, Field& exposure);
    //! The pixels' normal equations, collected on the next coarser grid.
    void linearise(const Field& first, const Field& warped, const Field& exposure, Field& terms) const;
    //! Sums normal equations on the next coarser grid.
    void collect(const Field& finer, Field& terms) const;

    //! A first spline, from the means of a flow.
    static void start(const Mat& flow, Field& finest);
    //! Averages coefficients on the next coarser grid.
    void shrink(const Field& finer, Field& level) const;
    //! How clearly the data ask for the detail that `level` adds to `coarser`, and how much data there is.
    void weigh(const Field& terms, const Field& coarser, const Field& level, Field& evidence) const;
    //! Takes over the change of `coarser`, which is empty for the coarsest level, and solves for the detail.
    void update(const Field& terms, const Field& coarser, const Field& evidence, float stiffness,
                const Field& level) const;
    //! The spline's vector at each pixel.
    void evaluate(const Field& finest, const Mat& flow) const;

private:
    Isa isa;
};

class OpenCLStages
{
public:
    using Field = ImageStack;

    explicit OpenCLStages(Device& owner) : device(owner) {}

    void prefilter(const ImageStack& grey, Field& spline) const;
    void sample(const Field& spline, const ImageStack& valid, const ImageStack& flow, Field& sampled) const;
    void measureCells(const Field& first, const Field& warped, Field& moments) const;
    void matchExposure(const Field& moments, Field& exposure) const;
    void linearise(const Field& first, const Field& warped, const Field& exposure, Field& terms) const;
    void collect(const Field& finer, Field& terms) const;
    void start(const ImageStack& flow, Field& finest) const;
    void shrink(const Field& finer, Field& level) const;
    void weigh(const Field& terms, const Field& coarser, const Field& level, Field& evidence) const;
    void update(const Field& terms, const Field& coarser, const Field& evidence, float stiffness,
                const Field& level) const;
    void evaluate(const Field& finest, const ImageStack& flow) const;

private:
    Device& device;
};

} // namespace cv::xflow::precise

#endif
