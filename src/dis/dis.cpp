// SPDX-License-Identifier: Apache-2.0
// Kroeger, Timofte, Dai and Van Gool, "Fast Optical Flow using Dense Inverse Search", 2016.
//
// On each level of a pyramid, overlapping patches slide over the second frame by Gauss-Newton steps. The
// search is inverse: it uses the first frame's gradients, so each patch inverts its matrix only once. The
// patches' vectors are then blended into a dense flow, which a few variational iterations refine.
//
// This file has the presets and the public class. schedule.hpp runs the levels, and stages.hpp lists the
// stages.
#include "precomp.hpp"

#include "opencv2/xflow/dis.hpp"

#include "catalog/version1.hpp"
#include "dis/schedule.hpp"

#include <tuple>

namespace cv::xflow {
namespace dis {

Params Params::presetOfVersion1(int preset)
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
    case DISFlow::PRESET_PRECISE:
        return Params::preset(preset);
    default:
        refuseValue("preset", preset,
                    "PRESET_ULTRAFAST, PRESET_FAST, PRESET_MEDIUM, PRESET_BEST or PRESET_PRECISE");
    }
    return params;
}

Params Params::preset(int preset)
{
    if (preset == DISFlow::PRESET_PRECISE)
    {
        // The patches need only come within a pixel. Large ones hold several particles, however sparse.
        Params params = Params::preset(DISFlow::PRESET_BEST);
        params.patchSize = 16;
        params.patchStride = 8;
        params.smoothingPasses = 0;
        params.useWideSearch = params.useEdgeSnapping = params.useConsistencyCheck = false;
        params.useModelFilling = params.useDominantMotion = false;
        params.preciseIterations = 8;
        return params;
    }
    Params params = presetOfVersion1(preset);
    params.useStillPreference = params.useMissingAsMask = true;
    if (preset == DISFlow::PRESET_BEST)
    {
        params.farMatchingScale = 0;
        params.useModelFilling = params.useDominantMotion = true;
        params.smoothingPasses = 4;
        params.epsilon = 0.001f;
        params.tolerance = 0.03f;
        return params;
    }
    params.alpha = 35;
    params.delta = 1;
    params.tolerance = 0.15f;
    params.useOversampling = preset != DISFlow::PRESET_MEDIUM;
    if (preset == DISFlow::PRESET_MEDIUM)
    {
        params.farMatchingScale = 2;
        params.descentIterations = 4;
        params.epsilon = 0.006f;
    }
    return params;
}

Settings Params::settings()
{
    return withCommonSettings({{"finestScale", &finestScale, 0, 15},
                               {"coarsestScale", &coarsestScale, -1, 15, -1},
                               {"farMatchingScale", &farMatchingScale, -1, 15, -1},
                               {"patchSize", &patchSize, MIN_PATCH, MAX_PATCH},
                               {"patchStride", &patchStride, 1, MAX_PATCH},
                               {"gradientDescentIterations", &descentIterations, 0, 10000},
                               {"variationalRefinementIterations", &refinementIterations, 0, 10000},
                               {"variationalRefinementAlpha", &alpha, 0, 1e6},
                               {"variationalRefinementDelta", &delta, 0, 1e6},
                               {"variationalRefinementGamma", &gamma, 0, 1e6},
                               {"variationalRefinementEdgeWeight", &edgeWeight, 0, 100},
                               {"variationalRefinementEpsilon", &epsilon, 1e-4f, 10, 0.01f},
                               {"variationalRefinementTolerance", &tolerance, 0, 10, 0},
                               {"smoothingPasses", &smoothingPasses, 0, 8, 0},
                               {"preciseIterations", &preciseIterations, 0, 1000, 0},
                               {"preciseSmoothing", &preciseSmoothing, 0, 1e5, 0},
                               {"useMissingAsMask", &useMissingAsMask, 0, 1, 0},
                               {"useOversampling", &useOversampling, 0, 1, 0},
                               {"useStillPreference", &useStillPreference, 0, 1, 0},
                               {"useModelFilling", &useModelFilling, 0, 1, 0},
                               {"useDominantMotion", &useDominantMotion, 0, 1, 0},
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
    const Plan plan = planFor(frame);
    small.finestScale = std::min(plan.searched.start, 1);
    small.coarsestScale = -1;
    small.farMatchingScale = plan.matched.empty() ? -1 : small.finestScale;
    small.smoothingPasses = std::min(smoothingPasses, 2);
    small.preciseIterations = std::min(preciseIterations, 2);
    small.patchStride = (patchSize + 1) / 2;
    small.descentIterations = defaults.descentIterations;
    small.refinementIterations = std::min(refinementIterations, 2);
    std::tie(small.alpha, small.delta, small.gamma, small.edgeWeight, small.epsilon, small.tolerance) =
        std::tie(defaults.alpha, defaults.delta, defaults.gamma, defaults.edgeWeight, defaults.epsilon,
                 defaults.tolerance);
    return small;
}

Size Params::probeSize() const
{
    // Three pyramid levels, whatever the patches.
    return ImageParams::probeSize() + Size(10, 6) * std::max(patchSize - 8, 0);
}

GreyFormat Params::greyFormat() const
{
    // The peaks of the brightest particles lie above a measured range, and clipping them would move them.
    return preciseIterations > 0 ? GreyFormat{0, 1000} : GreyFormat{GREY_SCALE};
}

RefineWeights Params::refineWeights() const
{
    // Scaled from the usual epsilon, which so gives exactly these floors.
    const float ratio = epsilon / 0.01f, scale = ratio * ratio;
    return {alpha, delta, gamma, edgeWeight, 1e-4f * scale, 1e-3f * scale + tolerance * tolerance};
}

Plan Params::planFor(Size frame) const
{
    const double longSide = std::max(frame.width, frame.height),
                 shortSide = std::min(frame.width, frame.height);
    // About two patches along, and at least half a patch across. A tiny filtered level holds too little to
    // match.
    const int along = std::max(2 * patchSize, useAntialiasing ? 24 : 0);
    const int deepest = std::max(
        0, std::min(cvRound(std::log2(longSide / along)), cvFloor(std::log2(2 * shortSide / patchSize))));
    const int finest = std::min(finestScale, std::max(deepest - 1, 0));
    const int coarsest = coarsestScale < 0 ? deepest : std::clamp(coarsestScale, finest, deepest);

    Plan plan = {Range(finest, coarsest + 1), Range(0, 0), Range(), -1,
                 useOversampling && finest > 0 && !useAntialiasing && !useContrastNormalization};
    const int lastMatched = std::max(farMatchingScale, finest);
    if (farMatchingScale >= 0 && lastMatched <= coarsest &&
        shortSide >= MIN_SEEDS_ACROSS << (lastMatched + 2))
    {
        const int scanned = std::max(lastMatched + 2, cvRound(std::log2(longSide / SCANNED_SIDE)));
        plan.matched = Range(lastMatched, std::min(scanned, coarsest) + 1);
        // The models take the place of the coarser levels.
        plan.searched.end = std::min(std::max(lastMatched, 2), coarsest) + 1;
    }
    if (useModelFilling && useConsistencyCheck)
        plan.lastFilled = finest + 1;
    plan.built = Range(plan.oversamples ? finest - 1 : finest,
                       std::max({plan.searched.end, plan.matched.end,
                                 plan.matched.empty() ? 0 : plan.seedLevel(plan.matched.start) + 1,
                                 plan.lastFilled < 0 ? 0 : plan.lastFilled + CELL_SHIFT + 1}));
    plan.restLevel = std::clamp(cvRound(std::log2(longSide / (2 * REST_POINTS))), finest, plan.built.end - 1);
    return plan;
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

XFLOW_SETTING_BY_NAME(DISFlow, int, CoarsestScale, "coarsestScale")
XFLOW_SETTING_BY_NAME(DISFlow, int, FarMatchingScale, "farMatchingScale")
XFLOW_SETTING_BY_NAME(DISFlow, float, VariationalRefinementEpsilon, "variationalRefinementEpsilon")
XFLOW_SETTING_BY_NAME(DISFlow, float, VariationalRefinementTolerance, "variationalRefinementTolerance")
XFLOW_SETTING_BY_NAME(DISFlow, int, SmoothingPasses, "smoothingPasses")
XFLOW_SETTING_BY_NAME(DISFlow, int, PreciseIterations, "preciseIterations")
XFLOW_SETTING_BY_NAME(DISFlow, float, PreciseSmoothing, "preciseSmoothing")
XFLOW_SETTING_BY_NAME(DISFlow, bool, UseOversampling, "useOversampling")
XFLOW_SETTING_BY_NAME(DISFlow, bool, UseStillPreference, "useStillPreference")
XFLOW_SETTING_BY_NAME(DISFlow, bool, UseModelFilling, "useModelFilling")
XFLOW_SETTING_BY_NAME(DISFlow, bool, UseDominantMotion, "useDominantMotion")

Ptr<DenseFlow> createDISOfVersion1(int preset)
{
    return makePtr<DISFlowImpl>(dis::Params::presetOfVersion1(preset));
}

} // namespace cv::xflow
