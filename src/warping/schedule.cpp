// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "warping/schedule.hpp"

namespace cv::xflow::warping {

Settings Params::withWarpingSettings(int schemes, Settings own)
{
    own.insert(own.end(), {{"scalesNumber", &scales, 1, 1000},
                           {"scaleStep", &scaleStep, 0.01, 0.99},
                           {"warpingsNumber", &warps, 1, 10000},
                           {"medianFiltering", &medianSize, -1, 5},
                           {"useExposureMatching", &useExposureMatching, 0, 1, 0},
                           {"useStillPreference", &useStillPreference, 0, 1, 0},
                           {"useMissingAsMask", &useMissingAsMask, 0, 1, 0},
                           {"scheme", &scheme, 0, schemes - 1.0}});
    return withCommonSettings(own);
}

void Params::check() const
{
    FlowParams::check();
    if (medianSize % 2 == 0)
        refuseValue("medianFiltering", medianSize, "1, 3 or 5, or -1 for none");
}

void Params::shareWithProbe(Params& small) const
{
    static_cast<FlowParams&>(small) = *this;
    small.scales = std::min(scales, 2);
    small.warps = 1;
    small.medianSize = medianSize;
    small.useExposureMatching = useExposureMatching;
    small.useStillPreference = useStillPreference;
}

Geometry::Geometry(Size frame, const Params& params, const Scheme& levelScheme)
    : sizes({frame}), step(params.scaleStep), scheme(levelScheme)
{
    while (levels() < params.scales)
    {
        const Size next(cvRound(sizes.back().width * step), cvRound(sizes.back().height * step));
        if (std::min(next.width, next.height) < scheme.minSide || (scheme.isExact && next == sizes.back()))
            break;
        sizes.push_back(next);
    }
}

Vec2d Geometry::ratio(int from, int to) const
{
    return {static_cast<double>(sizes[from].width) / sizes[to].width,
            static_cast<double>(sizes[from].height) / sizes[to].height};
}

Resampling Geometry::resampling(Vec2d sourceStep, Vec2d gain) const
{
    return {sourceStep, scheme.isCentred ? (sourceStep - Vec2d::all(1)) / 2 : Vec2d(), gain};
}

Resampling Geometry::down(int level, bool isFlow) const
{
    const Vec2d gain = scheme.isExact ? ratio(level, level - 1) : Vec2d::all(step);
    return resampling(Vec2d(1 / gain[0], 1 / gain[1]), isFlow ? gain : Vec2d::all(1));
}

Resampling Geometry::up(int level, bool isFlow) const
{
    const Vec2d gain = scheme.isExact ? ratio(level, level + 1) : Vec2d::all(1 / step);
    return resampling(ratio(level + 1, level), isFlow ? gain : Vec2d::all(1));
}

Split Geometry::split() const
{
    const double sigma = 1.7;
    Split split = {0.3f, {}, scheme.blurShare};
    const auto gaussian = [&](int distance) {
        return std::exp(-0.5 * distance * distance / (sigma * sigma));
    };
    double total = 0;
    for (int i = -BLUR_RADIUS; i <= BLUR_RADIUS; i++)
        total += gaussian(i);
    for (int i = 0; i <= BLUR_RADIUS; i++)
        split.taps[i] = static_cast<float>(gaussian(i) / total);
    return split;
}

} // namespace cv::xflow::warping
