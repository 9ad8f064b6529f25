// SPDX-License-Identifier: Apache-2.0
// Measures smooth motion to a small part of a pixel, starting from a flow that is right to about one.
//
// The flow is a sum of quadratic B-splines, each with half the spacing of the one before, as in Szeliski and
// Coughlan's spline-based registration (1997). A pass warps the second frame, and takes a Gauss-Newton step
// on each level from the coarsest down. A level's detail is kept only where it stands out from the noise, as
// in a local Wiener filter. So a plain shift is averaged over the whole frame, and a small eddy survives.

#ifndef OPENCV_XFLOW_PRECISE_FIT_HPP
#define OPENCV_XFLOW_PRECISE_FIT_HPP

#include "precise/stages.hpp"

namespace cv::xflow::precise {

template <typename Target>
class Fit
{
public:
    using Image = typename Target::Image;
    using Stages = typename Target::template Stages<CpuStages, OpenCLStages>;
    using Field = typename Stages::Field;

    //! A frame's spline, and its mask if it has one.
    struct Side
    {
        const Field& spline;
        const Image& valid;
    };

    explicit Fit(Target& backend) : stages(backend.hardware()) {}

    void prepare(const Image& grey, Field& spline) const { stages.prefilter(grey, spline); }

    //! `wavelength`, if not 0, fixes the smoothing: waves of the flow that long keep half their size.
    void improve(const Side& from, const Side& to, int passes, float wavelength, const Image& flow)
    {
        start(flow);
        stages.sample(from.spline, from.valid, Image(), first);
        for (int pass = 0; pass < passes; pass++)
        {
            stages.evaluate(levels[0].coefficients, flow);
            stages.sample(to.spline, to.valid, flow, warped);
            stages.measureCells(first, warped, moments);
            stages.matchExposure(moments, exposure);
            stages.linearise(first, warped, exposure, halfTerms);
            solve(wavelength);
        }
        stages.evaluate(levels[0].coefficients, flow);
    }

private:
    struct Level
    {
        Field coefficients, terms, evidence;
    };

    void start(const Image& flow)
    {
        size_t count = 1;
        for (Size size = finestSize(flow.size()); std::max(size.width, size.height) > COARSEST_SIDE; count++)
            size = coarserSize(size);
        levels.resize(count);
        stages.start(flow, levels[0].coefficients);
        for (size_t i = 1; i < count; i++)
            stages.shrink(levels[i - 1].coefficients, levels[i].coefficients);
    }

    void solve(float wavelength)
    {
        for (size_t i = 0; i < levels.size(); i++)
            stages.collect(i == 0 ? halfTerms : levels[i - 1].terms, levels[i].terms);
        stages.update(levels.back().terms, none, none, 0, levels.back().coefficients);
        for (int i = static_cast<int>(levels.size()) - 2; i >= 0; i--)
        {
            Level& level = levels[i];
            const Field& coarser = levels[i + 1].coefficients;
            stages.weigh(level.terms, coarser, level.coefficients, level.evidence);
            stages.update(level.terms, coarser, level.evidence, stiffness(wavelength, i), level.coefficients);
        }
    }

    static float stiffness(float wavelength, int level)
    {
        // Measured: the wavelength, in spacings, that a stiffness of 1 halves.
        constexpr float HALVED = 3.5f;
        const float ratio = wavelength / (HALVED * static_cast<float>(FINEST_SPACING << level));
        return wavelength == 0 ? STIFFNESS_FROM_DATA : std::min(std::pow(ratio, 6.f), MAX_STIFFNESS);
    }

    Stages stages;
    Field first, warped, moments, exposure, halfTerms;
    std::vector<Level> levels; //!< The finest first.
    const Field none{};
};

} // namespace cv::xflow::precise

#endif
