// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "opencv2/xflow/tvl1.hpp"

#include "common/dense_flow_base.hpp"
#include "tvl1/stages.hpp"
#include "warping/driver.hpp"

#include <utility>

namespace cv::xflow {
namespace tvl1 {
namespace {

//! In the order of the presets.
constexpr warping::Scheme SCHEMES[] = {
    {warping::FIVE_TAP_BLENDED, 12, true, true, 0.43f},
    {{0.5f, 0, -0.75f, 0, 1, 0}, 16, true, false, 0},
    {{0.5f, 0, -0.5f, 0, 0, 0}, 16, false, false, 0},
};

struct Params : warping::Params
{
    static constexpr const char* NAME = "xflow_TVL1Flow";

    double tau = 0.25, lambda = 0.15, theta = 0.3, gamma = 0, epsilon = 0.01;
    int innerIterations = 30, outerIterations = 10;

    explicit Params(int preset)
    {
        scheme = preset;
        scales = 5;
        scaleStep = 0.8;
        warps = 5;
        medianSize = 5;
        switch (preset)
        {
        case TVL1Flow::PRESET_DEFAULT:
            scales = 100;
            scaleStep = 0.6;
            warps = 3;
            lambda = 0.3;
            epsilon = 0;
            outerIterations = 1;
            break;
        case TVL1Flow::PRESET_CLASSIC:
            break;
        case TVL1Flow::PRESET_DENSEFLOW:
            medianSize = 1;
            innerIterations = 300;
            outerIterations = 1;
            break;
        default:
            refuseValue("preset", preset, "PRESET_DEFAULT, PRESET_CLASSIC or PRESET_DENSEFLOW");
        }
    }

    Settings settings()
    {
        return withWarpingSettings(std::size(SCHEMES), {{"tau", &tau, 1e-4, 10},
                                                        {"lambda", &lambda, 0, 1e3},
                                                        {"theta", &theta, 1e-4, 100},
                                                        {"gamma", &gamma, 0, 100},
                                                        {"epsilon", &epsilon, 0, 1e3},
                                                        {"innerIterations", &innerIterations, 1, 1e6},
                                                        {"outerIterations", &outerIterations, 1, 1e6}});
    }

    bool hasUnitFloats() const override { return scheme != TVL1Flow::PRESET_DEFAULT; }
};

template <typename Stages>
class Engine final : public warping::Driver<Stages>
{
public:
    Engine(const Stages& backendStages, const Params& settings)
        : Base(backendStages, settings), params(settings)
    {}

private:
    using Base = warping::Driver<Stages>;
    using Base::flow;
    using Base::stages;

    const warping::Scheme& scheme() const override { return SCHEMES[params.scheme]; }
    float softening() const override { return SOFTENING; }
    bool hasLighting() const { return static_cast<float>(params.gamma) != 0; }

    void reserve(Size frame) override
    {
        for (auto& buffer : duals.buffers)
            allocateDuals(stages, frame, hasLighting(), buffer);
    }

    void startLevel(const warping::Geometry& geometry, int level) override
    {
        resetDuals = true;
        if (!hasLighting())
            return;
        if (level == geometry.levels() - 1)
            stages.zero(duals.next().lighting, geometry.size(level), 1);
        else
            stages.resize(duals.current().lighting, geometry.size(level), geometry.up(level, false),
                          duals.next().lighting);
        duals.flip();
    }

    void solve() override
    {
        // The programs that the other presets follow filter first, and so end on an unfiltered flow.
        const bool filterLast = params.scheme == TVL1Flow::PRESET_DEFAULT;
        bool isSettled = false;
        for (int outer = 0; outer < params.outerIterations && !isSettled; outer++)
        {
            if (!filterLast)
                this->filterFlow();
            for (int done = 0; done < params.innerIterations && !isSettled;
                 done += Stages::ROUNDS_AHEAD * warping::ROUND)
                isSettled =
                    runRounds(std::min(params.innerIterations - done, Stages::ROUNDS_AHEAD * warping::ROUND));
            if (filterLast)
                this->filterFlow();
        }
    }

    //! Returns whether the flow settled.
    bool runRounds(int iterations)
    {
        Round round = {0,
                       static_cast<float>(params.lambda * params.theta),
                       static_cast<float>(params.tau / params.theta),
                       static_cast<float>(params.theta),
                       static_cast<float>(params.gamma),
                       0,
                       static_cast<float>(params.epsilon * params.epsilon * flow.current().size().area())};
        // The stages flush denormals, and must agree with this code on whether there is a test.
        if (round.settledChange < FLT_MIN)
            round.settledChange = 0;
        const int rounds = divUp(iterations, warping::ROUND);
        for (int i = 0; i < rounds; i++)
        {
            round.iterations = std::min(iterations - i * warping::ROUND, warping::ROUND);
            round.resetDuals = std::exchange(resetDuals, false);
            stages.iterate(this->terms, flow.current(), duals.current(), round, flow.next(), duals.next());
            flip();
        }
        const int settled = round.settledChange > 0 ? stages.takeVerdict() : NOT_SETTLED;
        // The rounds after it wrote nothing.
        if (settled != NOT_SETTLED && (rounds - 1 - settled) % 2 == 1)
            flip();
        return settled != NOT_SETTLED;
    }

    void flip()
    {
        flow.flip();
        duals.flip();
    }

    const Params& params;
    PingPong<Duals<typename Stages::Field>> duals;
    bool resetDuals = true;
};

class Impl final : public DenseFlowBase<TVL1Flow, Params, Engine, CpuStages, OpenCLStages>
{
public:
    using DenseFlowBase::DenseFlowBase;

    XFLOW_WARPING_SETTINGS
    XFLOW_SETTING(double, Tau, tau)
    XFLOW_SETTING(double, Lambda, lambda)
    XFLOW_SETTING(double, Theta, theta)
    XFLOW_SETTING(double, Gamma, gamma)
    XFLOW_SETTING(double, Epsilon, epsilon)
    XFLOW_SETTING(int, InnerIterations, innerIterations)
    XFLOW_SETTING(int, OuterIterations, outerIterations)
};

} // namespace
} // namespace tvl1

Ptr<TVL1Flow> TVL1Flow::create(int preset)
{
    return makePtr<tvl1::Impl>(tvl1::Params(preset));
}

} // namespace cv::xflow
