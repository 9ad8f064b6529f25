// SPDX-License-Identifier: Apache-2.0
// Coarse-to-fine warping, which TV-L1 and Horn-Schunck share. Both linearise the brightness, which holds for
// only about a pixel. So each solves for a correction after the second frame has been warped by the flow so
// far.
#ifndef OPENCV_XFLOW_WARPING_SCHEDULE_HPP
#define OPENCV_XFLOW_WARPING_SCHEDULE_HPP

#include "driver/dense_flow_base.hpp"
#include "driver/ping_pong.hpp"
#include "warping/params.hpp"

namespace cv::xflow::warping {

struct Params : FlowParams
{
    int scheme = 0; //!< The preset whose Scheme applies.
    int scales = 1;
    double scaleStep = 0.5;
    int warps = 1;
    int medianSize = 1;
    bool useExposureMatching = false, useStillPreference = false;

    Settings withWarpingSettings(int schemes, Settings own);
    void check() const;
    //! Gives `small`, a preset, the settings that choose kernels, and little work to do.
    void shareWithProbe(Params& small) const;
};

//! The sizes of the levels, the frame's first, and how to get from one to the next.
class Geometry
{
public:
    Geometry(Size frame, const Params& params, const Scheme& scheme);

    int levels() const { return static_cast<int>(sizes.size()); }
    Size size(int level) const { return sizes[level]; }
    //! From `level - 1` down to `level`, and from `level + 1` up to it.
    Resampling down(int level, bool isFlow) const;
    Resampling up(int level, bool isFlow) const;
    Split split() const;

private:
    Resampling resampling(Vec2d sourceStep, Vec2d gain) const;
    Vec2d ratio(int from, int to) const;

    std::vector<Size> sizes;
    double step;
    Scheme scheme;
};

//! The coarse-to-fine schedule, run by the stages of either backend. A method adds its solver.
template <typename Stages>
class Schedule
{
public:
    using Image = typename Stages::Image;
    using Field = typename Stages::Field;
    struct Pyramid
    {
        std::vector<Field> levels;
    };

    template <typename Target>
    Schedule(Target& backend, const Params& settings) : stages(backend.hardware()), common(settings)
    {}
    virtual ~Schedule() = default;

    void prepare(const Frame<Image>& frame, Pyramid& pyramid)
    {
        std::vector<Field>& levels = pyramid.levels;
        const Image& grey = frame.image;
        const Geometry geometry(grey.size(), common, scheme());
        levels.resize(geometry.levels());
        const bool isSplit = scheme().blurShare > 0;
        stages.loadGrey(grey, isSplit ? unsplit : levels[0]);
        for (int level = 0; level < geometry.levels(); level++)
        {
            if (level > 0)
                stages.resize(isSplit ? smoothed : levels[level - 1], geometry.size(level),
                              geometry.down(level, false), isSplit ? unsplit : levels[level]);
            if (isSplit)
                stages.split(unsplit, geometry.split(), smoothed, levels[level]);
        }
    }

    void estimate(const Pyramid& from, const Pyramid& to, const Image& guess, const Image& result)
    {
        const Geometry geometry(result.size(), common, scheme());
        const int coarsest = geometry.levels() - 1;
        // All levels share these, so they are made at full size first.
        for (Field& buffer : flow.buffers)
            stages.allocate(buffer, result.size(), 2);
        reserve(result.size());

        if (guess.empty())
            stages.zero(flow.current(), geometry.size(coarsest), 2);
        else
            stages.loadGuess(guess, flow.current());
        for (int level = 1; !guess.empty() && level <= coarsest; level++)
            resizeFlow(geometry.size(level), geometry.down(level, true));

        for (int level = coarsest; level >= 0; level--)
        {
            if (level < coarsest)
                resizeFlow(geometry.size(level), geometry.up(level, true));
            startLevel(geometry, level);
            if (common.useExposureMatching &&
                (level == coarsest || geometry.size(level).area() <= MAX_GAIN_AREA))
                stages.measureGain(from.levels[level], to.levels[level], flow.current(), measuredGain);
            const Field& gain = common.useExposureMatching ? measuredGain : none;
            if (common.useStillPreference && level < coarsest && guess.empty())
                stages.preferStill(from.levels[level], to.levels[level], gain, flow.current());
            stages.makeTexels(to.levels[level], gain, scheme().sampling, texels);
            for (int warp = 0; warp < common.warps; warp++)
            {
                stages.linearise(from.levels[level], texels, flow.current(), scheme().sampling,
                                 softening(geometry, level), terms);
                solve();
            }
        }
        stages.store(flow.current(), result);
    }

protected:
    virtual const Scheme& scheme() const = 0;
    virtual Softening softening(const Geometry& geometry, int level) const = 0;
    //! Sizes the solver's own buffers for the finest level.
    virtual void reserve(Size /*frame*/) {}
    virtual void startLevel(const Geometry& /*geometry*/, int /*level*/) {}
    //! Improves `flow` for the present `terms`.
    virtual void solve() = 0;

    void filterFlow()
    {
        if (common.medianSize <= 1)
            return;
        stages.median(flow.current(), common.medianSize, flow.next());
        flow.flip();
    }

    Stages stages;
    PingPong<Field> flow;
    Field terms;

private:
    void resizeFlow(Size size, const Resampling& resampling)
    {
        stages.resize(flow.current(), size, resampling, flow.next());
        flow.flip();
    }

    const Params& common;
    Field unsplit, smoothed, texels, measuredGain;
    const Field none{};
};

//! The accessors of the settings above.
#define XFLOW_WARPING_SETTINGS                                                                               \
    XFLOW_SETTING(int, ScalesNumber, scales)                                                                 \
    XFLOW_SETTING(double, ScaleStep, scaleStep)                                                              \
    XFLOW_SETTING(int, WarpingsNumber, warps)                                                                \
    XFLOW_SETTING(int, MedianFiltering, medianSize)

} // namespace cv::xflow::warping

#endif
