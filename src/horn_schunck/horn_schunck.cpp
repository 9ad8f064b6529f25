// SPDX-License-Identifier: Apache-2.0
// Horn and Schunck, "Determining Optical Flow", 1981.
//
// The flow minimises the squared brightness error plus its own squared gradient. An iteration replaces each
// vector by its neighbours' mean, corrected along the image gradient. The classic preset does only that; the
// default one does it from coarse to fine, through warping/schedule.hpp.
#include "precomp.hpp"

#include "opencv2/xflow/horn_schunck.hpp"

#include "horn_schunck/stages.hpp"
#include "warping/schedule.hpp"

namespace cv::xflow {
namespace horn_schunck {
namespace {

//! In the order of the presets.
constexpr warping::Scheme SCHEMES[] = {
    {warping::FIVE_TAP_BLENDED, 12, true, true, 0.7f},
    {{8.f / 12, -1.f / 12, -0.75f, 0, 0, 0}, 12, true, true, 0},
};

struct Params : warping::Params
{
    static constexpr const char* NAME = "xflow_HornSchunckFlow";

    double alpha = 15;
    int iterations = 200;
    bool useDamping = false, useAcceleration = false;

    explicit Params(int preset)
    {
        scheme = preset;
        if (preset == HornSchunckFlow::PRESET_CLASSIC)
            return;
        if (preset != HornSchunckFlow::PRESET_DEFAULT)
            refuseValue("preset", preset, "PRESET_DEFAULT or PRESET_CLASSIC");
        scales = 100;
        useExposureMatching = useStillPreference = useDamping = useAcceleration = useMissingAsMask = true;
        warps = 3;
        medianSize = 5;
        alpha = 4;
        iterations = 40;
    }

    Settings settings()
    {
        return withWarpingSettings(std::size(SCHEMES), {{"alpha", &alpha, 1e-3, 1e6},
                                                        {"iterations", &iterations, 0, 1e6},
                                                        {"useDamping", &useDamping, 0, 1, 0},
                                                        {"useAcceleration", &useAcceleration, 0, 1, 0}});
    }

    bool isAccelerated() const { return useAcceleration && iterations > ROUND; }

    const char* reproduces() const override
    {
        return scheme == HornSchunckFlow::PRESET_CLASSIC ? "the method of 1981" : nullptr;
    }

    Params forProbe(Size /*frame*/) const
    {
        Params small(scheme);
        shareWithProbe(small);
        small.iterations = 2 * ROUND;
        small.useAcceleration = isAccelerated();
        return small;
    }
};

template <typename Target>
class Engine final : public warping::Schedule<typename Target::template Stages<CpuStages, OpenCLStages>>
{
public:
    Engine(Target& backend, const Params& settings) : Engine::Schedule(backend, settings), params(settings) {}

private:
    const warping::Scheme& scheme() const override { return SCHEMES[params.scheme]; }

    warping::Softening softening(const warping::Geometry& geometry, int level) const override
    {
        // On a small level fine texture is mostly aliasing, which a supple flow would follow.
        const bool isSmall = 6 * geometry.size(level).width < geometry.size(0).width;
        const double alpha = params.useDamping && isSmall ? 2 * params.alpha : params.alpha;
        return {static_cast<float>(alpha * alpha), params.useDamping ? 1.f : 0.f};
    }

    void solve() override
    {
        if (params.isAccelerated())
        {
            const int rounds = divUp(params.iterations, MOST_ACCELERATED);
            const Round round = acceleratedRound(static_cast<double>(params.iterations) / rounds);
            for (int i = 0; i < rounds; i++)
                run(round);
        }
        else
        {
            for (int done = 0; done < params.iterations; done += ROUND)
                run(plainRound(std::min(params.iterations - done, ROUND)));
        }
        this->filterFlow();
    }

    void run(const Round& round)
    {
        this->stages.iterate(this->terms, this->flow.current(), round, this->flow.next());
        this->flow.flip();
    }

    const Params& params;
};

class Impl final : public DenseFlowBase<Impl, HornSchunckFlow, Params, Engine>
{
public:
    using DenseFlowBase::DenseFlowBase;

    XFLOW_WARPING_SETTINGS
    XFLOW_SETTING(double, Alpha, alpha)
    XFLOW_SETTING(int, Iterations, iterations)
};

} // namespace
} // namespace horn_schunck

Ptr<HornSchunckFlow> HornSchunckFlow::create(int preset)
{
    return makePtr<horn_schunck::Impl>(horn_schunck::Params(preset));
}

XFLOW_SETTING_BY_NAME(HornSchunckFlow, bool, UseAcceleration, "useAcceleration")
XFLOW_SETTING_BY_NAME(HornSchunckFlow, bool, UseDamping, "useDamping")
XFLOW_SETTING_BY_NAME(HornSchunckFlow, bool, UseExposureMatching, "useExposureMatching")
XFLOW_SETTING_BY_NAME(HornSchunckFlow, bool, UseStillPreference, "useStillPreference")

} // namespace cv::xflow
