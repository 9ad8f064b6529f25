// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "opencv2/xflow/dis.hpp"

#include "dis/schedule.hpp"

#include <tuple>

namespace cv::xflow {
namespace dis {

Params Params::preset(int preset)
{
    Params params;
    switch (preset)
    {
    case DISFlow::PRESET_ULTRAFAST:
        params.refinementIterations = 0;
        break;
    case DISFlow::PRESET_FAST:
        break;
    case DISFlow::PRESET_MEDIUM:
        params.finestScale = 1;
        params.useAntialiasing = true;
        break;
    case DISFlow::PRESET_BEST:
        params.finestScale = 0;
        params.patchSize = 6;
        params.patchStride = 3;
        params.alpha = 35;
        params.delta = 1;
        params.edgeWeight = 0.15f;
        params.useAntialiasing = params.useContrastNormalization = true;
        params.useWideSearch = params.useEdgeSnapping = params.useConsistencyCheck = true;
        break;
    default:
        refuseValue("preset", preset, "PRESET_ULTRAFAST, PRESET_FAST, PRESET_MEDIUM or PRESET_BEST");
    }
    return params;
}

Settings Params::settings()
{
    return withCommonSettings({{"finestScale", &finestScale, 0, 15},
                               {"patchSize", &patchSize, MIN_PATCH, MAX_PATCH},
                               {"patchStride", &patchStride, 1, MAX_PATCH},
                               {"gradientDescentIterations", &descentIterations, 0, 10000},
                               {"variationalRefinementIterations", &refinementIterations, 0, 10000},
                               {"variationalRefinementAlpha", &alpha, 0, 1e6},
                               {"variationalRefinementDelta", &delta, 0, 1e6},
                               {"variationalRefinementGamma", &gamma, 0, 1e6},
                               {"variationalRefinementEdgeWeight", &edgeWeight, 0, 100},
                               {"useMeanNormalization", &useMeanNormalization},
                               {"useSpatialPropagation", &useSpatialPropagation},
                               {"useAntialiasing", &useAntialiasing},
                               {"useContrastNormalization", &useContrastNormalization},
                               {"useWideSearch", &useWideSearch},
                               {"useEdgeSnapping", &useEdgeSnapping},
                               {"useConsistencyCheck", &useConsistencyCheck}});
}

void Params::checkCombination() const
{
    if (patchStride > patchSize)
        refuseValue("patchStride", patchStride, format("at most patchSize, which is %d", patchSize));
}

Params Params::forProbe(Size frame) const
{
    const Params defaults;
    Params small = *this;
    small.finestScale = std::min(levelsFor(frame).start, 1);
    small.patchStride = (patchSize + 1) / 2;
    small.descentIterations = defaults.descentIterations;
    small.refinementIterations = std::min(refinementIterations, 2);
    std::tie(small.alpha, small.delta, small.gamma, small.edgeWeight) =
        std::tie(defaults.alpha, defaults.delta, defaults.gamma, defaults.edgeWeight);
    return small;
}

Size Params::probeSize() const
{
    // Three pyramid levels, whatever the patches.
    return ImageParams::probeSize() + Size(10, 6) * std::max(patchSize - 8, 0);
}

Range Params::levelsFor(Size frame) const
{
    const double longSide = std::max(frame.width, frame.height),
                 shortSide = std::min(frame.width, frame.height);
    // About two patches along, and at least half a patch across. A tiny filtered level holds too little to
    // match.
    const int along = std::max(2 * patchSize, useAntialiasing ? 24 : 0);
    const int coarsest = std::max(
        0, std::min(cvRound(std::log2(longSide / along)), cvFloor(std::log2(2 * shortSide / patchSize))));
    return {std::min(finestScale, std::max(coarsest - 1, 0)), coarsest + 1};
}

} // namespace dis

namespace {

class DISFlowImpl final : public DenseFlowBase<DISFlowImpl, DISFlow, dis::Params, dis::Engine>
{
public:
    using DenseFlowBase::DenseFlowBase;

    XFLOW_SETTING(int, FinestScale, finestScale)
    XFLOW_SETTING(int, PatchSize, patchSize)
    XFLOW_SETTING(int, PatchStride, patchStride)
    XFLOW_SETTING(int, GradientDescentIterations, descentIterations)
    XFLOW_SETTING(int, VariationalRefinementIterations, refinementIterations)
    XFLOW_SETTING(float, VariationalRefinementAlpha, alpha)
    XFLOW_SETTING(float, VariationalRefinementDelta, delta)
    XFLOW_SETTING(float, VariationalRefinementGamma, gamma)
    XFLOW_SETTING(float, VariationalRefinementEdgeWeight, edgeWeight)
    XFLOW_SETTING(bool, UseMeanNormalization, useMeanNormalization)
    XFLOW_SETTING(bool, UseSpatialPropagation, useSpatialPropagation)
    XFLOW_SETTING(bool, UseAntialiasing, useAntialiasing)
    XFLOW_SETTING(bool, UseContrastNormalization, useContrastNormalization)
    XFLOW_SETTING(bool, UseWideSearch, useWideSearch)
    XFLOW_SETTING(bool, UseEdgeSnapping, useEdgeSnapping)
    XFLOW_SETTING(bool, UseConsistencyCheck, useConsistencyCheck)
};

} // namespace

Ptr<DISFlow> DISFlow::create(int preset)
{
    return makePtr<DISFlowImpl>(dis::Params::preset(preset));
}

} // namespace cv::xflow
