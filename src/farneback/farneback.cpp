// SPDX-License-Identifier: Apache-2.0
// Farneback, "Two-Frame Motion Estimation Based on Polynomial Expansion", 2003.
//
// The image round each pixel is fitted by a quadratic. Shifting a quadratic changes its linear part by its
// curvature times the shift, which gives two equations for the motion. They are averaged over a window and
// solved, from coarse to fine. The pyramid, the borders and the constants follow OpenCV's CPU results.
#include "precomp.hpp"

#include "opencv2/xflow/farneback.hpp"

#include "driver/dense_flow_base.hpp"
#include "driver/ping_pong.hpp"
#include "farneback/stages.hpp"

namespace cv::xflow {
namespace farneback {
namespace {

constexpr int MIN_LEVEL_SIDE = 32;

struct Params : FlowParams
{
    static constexpr const char* NAME = "xflow_FarnebackFlow";

    int levels = 1, windowSize = 13, iterations = 2, polyRadius = 5;
    double scaleStep = 0.5, polySigma = 1.1, damping = 1e-3;
    bool fastPyramids = false, useGaussianWindow = false;

    Settings settings()
    {
        return withCommonSettings({{"numLevels", &levels, 0, 1000},
                                   {"pyrScale", &scaleStep, 0.001, 0.999},
                                   {"fastPyramids", &fastPyramids},
                                   {"winSize", &windowSize, 1, 1001},
                                   {"numIters", &iterations, 0, 1e6},
                                   {"polyN", &polyRadius, 1, MAX_POLY_RADIUS},
                                   {"polySigma", &polySigma, 0, 1000},
                                   {"damping", &damping, 1e-20, 1e20},
                                   {"useGaussianWindow", &useGaussianWindow}});
    }

    void setFlags(int flags)
    {
        useInitialFlow = (flags & OPTFLOW_USE_INITIAL_FLOW) != 0;
        useGaussianWindow = (flags & OPTFLOW_FARNEBACK_GAUSSIAN) != 0;
    }

    const char* reproduces() const override { return "OpenCV's calcOpticalFlowFarneback"; }

    //! Large enough for two levels.
    Size probeSize() const override { return {73, 2 * MIN_LEVEL_SIDE}; }

    Params forProbe(Size /*frame*/) const
    {
        Params small;
        static_cast<FlowParams&>(small) = *this;
        small.polyRadius = polyRadius;
        return small;
    }
};

template <typename Target>
class Engine
{
public:
    using Image = typename Target::Image;

    //! Only the grey frame. The polynomials of all levels would take more memory than OpenCV needs, so
    //! estimate() makes those of one level at a time.
    struct Pyramid
    {
        std::vector<Image> levels = std::vector<Image>(1);
    };

    Engine(Target& target, const Params& settings)
        : backend(target), stages(target.hardware()), params(settings)
    {}

    void prepare(const Frame<Image>& frame, Pyramid& pyramid)
    {
        backend.copyLayers(frame.image, pyramid.levels[0]);
    }

    void estimate(const Pyramid& from, const Pyramid& to, const Image& guess, const Image& flow)
    {
        const Size full = flow.size();
        for (Image& buffer : flows.buffers)
            backend.create(buffer, full, CV_32FC2);
        const Filters filters = polynomialFilters(params.polyRadius, params.polySigma);
        const Window window = averagingWindow(params.windowSize, params.useGaussianWindow);
        const std::vector<double> scales = scalesFor(full);

        Image current;
        for (auto scale = scales.rbegin(); scale != scales.rend(); ++scale)
        {
            const Size size(cvRound(full.width * *scale), cvRound(full.height * *scale));
            // Only the very last step writes the caller's flow, which may hold the guess.
            const auto advance = [&](int stepsLeft) {
                flows.flip();
                return std::exchange(
                    current, *scale == 1 && stepsLeft == 0 ? flow : Stages::cornerOf(flows.current(), size));
            };
            if (const Image coarser = advance(params.iterations); coarser.empty())
                stages.startFlow(guess, static_cast<float>(*scale), current);
            else
                stages.enlargeFlow(coarser, static_cast<float>(1 / params.scaleStep), current);
            for (int i = 0; i < 2 && params.iterations > 0; i++)
            {
                stages.shrink((i == 0 ? from : to).levels[0], blurFor(*scale), size, level);
                stages.fitPolynomials(level, filters, polynomials[i]);
            }
            for (int left = params.iterations - 1; left >= 0; left--)
            {
                const Image last = advance(left);
                stages.iterate(polynomials[0], polynomials[1], last, window,
                               static_cast<float>(params.damping), current);
            }
        }
    }

private:
    using Stages = typename Target::template Stages<CpuStages, OpenCLStages>;

    //! Each level's size as a share of the frame's, from the finest.
    std::vector<double> scalesFor(Size frame) const
    {
        std::vector<double> scales = {1};
        while (static_cast<int>(scales.size()) <= params.levels &&
               std::min(frame.width, frame.height) * (scales.back() * params.scaleStep) >= MIN_LEVEL_SIDE)
            scales.push_back(scales.back() * params.scaleStep);
        return scales;
    }

    Target& backend;
    Stages stages;
    const Params& params;
    typename Stages::Level level;
    typename Stages::Polynomials polynomials[2];
    PingPong<Image> flows;
};

class Impl final : public DenseFlowBase<Impl, FarnebackFlow, Params, Engine>
{
public:
    using DenseFlowBase::DenseFlowBase;

    XFLOW_SETTING(int, NumLevels, levels)
    XFLOW_SETTING(double, PyrScale, scaleStep)
    XFLOW_SETTING(bool, FastPyramids, fastPyramids)
    XFLOW_SETTING(int, WinSize, windowSize)
    XFLOW_SETTING(int, NumIters, iterations)
    XFLOW_SETTING(int, PolyN, polyRadius)
    XFLOW_SETTING(double, PolySigma, polySigma)
    XFLOW_SETTING(double, Damping, damping)

    void setFlags(int flags) override
    {
        change([&](Params& changed) { changed.setFlags(flags); });
    }
    int getFlags() const override
    {
        const Params now = snapshot();
        return (now.useInitialFlow ? OPTFLOW_USE_INITIAL_FLOW : 0) |
               (now.useGaussianWindow ? OPTFLOW_FARNEBACK_GAUSSIAN : 0);
    }
};

} // namespace
} // namespace farneback

Ptr<FarnebackFlow> FarnebackFlow::create(int numLevels, double pyrScale, bool fastPyramids, int winSize,
                                         int numIters, int polyN, double polySigma, int flags)
{
    farneback::Params params;
    params.levels = numLevels;
    params.scaleStep = pyrScale;
    params.fastPyramids = fastPyramids;
    params.windowSize = winSize;
    params.iterations = numIters;
    params.polyRadius = polyN;
    params.polySigma = polySigma;
    params.setFlags(flags);
    return makePtr<farneback::Impl>(params);
}

} // namespace cv::xflow
