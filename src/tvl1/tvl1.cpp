// SPDX-License-Identifier: Apache-2.0
// Zach, Pock and Bischof, "A Duality Based Approach for Realtime TV-L1 Optical Flow", 2007.
//
// The flow minimises the absolute brightness error plus its own total variation, so it ignores outliers and
// keeps its edges. Two steps alternate: a threshold at each pixel fits the brightness, and a step on the dual
// variables smooths. warping/schedule.hpp repeats them from coarse to fine, warping the second frame each
// time.
#include "precomp.hpp"

#include "opencv2/xflow/tvl1.hpp"

#include "tvl1/stages.hpp"
#include "warping/schedule.hpp"

#include <algorithm>
#include <optional>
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

//! How many more rounds to start when a warp has not settled as soon as expected.
constexpr int EXTRA_ROUNDS = 3;

//! Which half of each ping-pong buffer holds a round's results.
struct Halves
{
    int flow, duals;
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
            useExposureMatching = useStillPreference = useMissingAsMask = true;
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

    Params forProbe(Size /*frame*/) const
    {
        Params small(scheme);
        shareWithProbe(small);
        small.gamma = static_cast<float>(gamma) != 0 ? 0.1 : 0;
        small.epsilon = epsilon > 0 ? 1e-6 : 0;
        small.innerIterations = warping::ROUND + 2;
        small.outerIterations = 1;
        return small;
    }

    bool hasUnitFloats() const override { return scheme != TVL1Flow::PRESET_DEFAULT; }

    const char* reproduces() const override
    {
        return scheme == TVL1Flow::PRESET_CLASSIC     ? "OpenCV's DualTVL1OpticalFlow"
               : scheme == TVL1Flow::PRESET_DENSEFLOW ? "denseflow"
                                                      : nullptr;
    }
};

template <typename Target>
class Engine final : public warping::Schedule<typename Target::template Stages<CpuStages, OpenCLStages>>
{
public:
    Engine(Target& backend, const Params& settings) : Engine::Schedule(backend, settings), params(settings) {}

private:
    using Stages = typename Target::template Stages<CpuStages, OpenCLStages>;
    using Base = warping::Schedule<Stages>;
    using Base::flow;
    using Base::stages;

    const warping::Scheme& scheme() const override { return SCHEMES[params.scheme]; }
    warping::Softening softening(const warping::Geometry& /*geometry*/, int /*level*/) const override
    {
        return {SOFTENING, 0};
    }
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
        if (!filterLast)
            this->filterFlow();
        runRounds();
        if (filterLast)
            this->filterFlow();
    }

    Round wholeRound()
    {
        const auto limit = static_cast<float>(params.epsilon * params.epsilon * flow.current().size().area());
        // The stages flush denormals, and must agree with this code on whether there is a test.
        return {warping::ROUND,
                static_cast<float>(params.lambda * params.theta),
                static_cast<float>(params.tau / params.theta),
                static_cast<float>(params.theta),
                static_cast<float>(params.gamma),
                0,
                limit < FLT_MIN ? 0 : limit};
    }

    //! All the iterations of a warp, with a median between the outer ones, until the flow settles.
    void runRounds()
    {
        Round round = wholeRound();
        const int innerRounds = divUp(params.innerIterations, warping::ROUND);
        const int64 rounds = int64(innerRounds) * params.outerIterations;
        std::vector<Halves> pending;                  // For each round that awaits its verdict.
        std::vector<std::optional<Halves>> settledIn; // For each layer.
        stages.startWarp();
        for (int64 i = 0; i < rounds; i++)
        {
            const int done = static_cast<int>(i % innerRounds) * warping::ROUND;
            if (i > 0 && done == 0 && params.medianSize > 1)
            {
                stages.medianUnlessSettled(flow.current(), params.medianSize, flow.next());
                flow.flip();
            }
            round.iterations = std::min(params.innerIterations - done, warping::ROUND);
            round.resetDuals = std::exchange(resetDuals, false);
            stages.iterate(this->terms, flow.current(), duals.current(), round, flow.next(), duals.next());
            flow.flip();
            duals.flip();
            if (round.settledChange == 0)
                continue;
            pending.push_back({flow.index, duals.index});
            // A warp mostly takes as many rounds as the one before; a round too many is far cheaper than a
            // read-back.
            const bool isDue = i + 1 >= lastRounds && (i + 1 - lastRounds) % EXTRA_ROUNDS == 0;
            if (!isDue && pending.size() < Stages::MAX_ROUNDS_AHEAD && i + 1 < rounds)
                continue;
            const std::vector<int> verdict = stages.takeVerdict();
            settledIn.resize(verdict.size());
            for (size_t layer = 0; layer < verdict.size(); layer++)
            {
                if (!settledIn[layer] && verdict[layer] != NOT_SETTLED)
                    settledIn[layer] = pending[verdict[layer]];
            }
            lastRounds = i + 1;
            if (std::count(verdict.begin(), verdict.end(), NOT_SETTLED) == 0)
            {
                const int last = *std::max_element(verdict.begin(), verdict.end());
                lastRounds -= static_cast<int>(pending.size()) - 1 - last;
                flow.index = pending[last].flow;
                duals.index = pending[last].duals;
                break;
            }
            pending.clear();
        }
        if constexpr (std::is_same_v<Stages, OpenCLStages>)
            collectLayers(settledIn);
    }

    //! A layer that settled early may have been left in the other half of a ping-pong buffer.
    void collectLayers(const std::vector<std::optional<Halves>>& settledIn)
    {
        std::vector<int> ofFlow, ofDuals;
        for (int layer = 0; layer < static_cast<int>(settledIn.size()); layer++)
        {
            const Halves halves = settledIn[layer].value_or(Halves{flow.index, duals.index});
            if (halves.flow != flow.index)
                ofFlow.push_back(layer);
            if (halves.duals != duals.index)
                ofDuals.push_back(layer);
        }
        stages.copyLayers(flow.next(), ofFlow, flow.current());
        stages.copyLayers(duals.next().ofFlow, ofDuals, duals.current().ofFlow);
        if (!hasLighting())
            return;
        stages.copyLayers(duals.next().lighting, ofDuals, duals.current().lighting);
        stages.copyLayers(duals.next().ofLighting, ofDuals, duals.current().ofLighting);
    }

    const Params& params;
    PingPong<Duals<typename Stages::Field>> duals;
    bool resetDuals = true;
    int64 lastRounds = EXTRA_ROUNDS; //!< Changes when the host waits, and never the result.
};

class Impl final : public DenseFlowBase<Impl, TVL1Flow, Params, Engine>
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

XFLOW_SETTING_BY_NAME(TVL1Flow, bool, UseExposureMatching, "useExposureMatching")
XFLOW_SETTING_BY_NAME(TVL1Flow, bool, UseStillPreference, "useStillPreference")

} // namespace cv::xflow
