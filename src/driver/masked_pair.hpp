// SPDX-License-Identifier: Apache-2.0
// Runs any dense method on a pair that has holes: pixels that are masked or not finite.
//
// The method runs twice. The first time the holes are filled smoothly, so that they have no edge to follow.
// The second time they show what the other frame does along that first flow, so that they pull nowhere. After
// each run, the vectors that start or end in a hole are replaced from those around them.

#ifndef OPENCV_XFLOW_DRIVER_MASKED_PAIR_HPP
#define OPENCV_XFLOW_DRIVER_MASKED_PAIR_HPP

#include "driver/frame.hpp"
#include "frames/grey.hpp"
#include "holes/stages.hpp"

namespace cv::xflow {

//! While it lives, its thread works on a pair with holes. The self-check must then take such a pair too.
class HoleScope
{
public:
    HoleScope(Size frameSize, Vec2i frameTypes);
    ~HoleScope();
    HoleScope(const HoleScope&) = delete;
    HoleScope& operator=(const HoleScope&) = delete;

    //! Null if there is none.
    static const HoleScope* current();

    const Size size;
    const Vec2i types;

private:
    const HoleScope* const outer;
};

void warnOfEmptyFrame();

template <typename Target, typename Engine>
class MaskedPair
{
public:
    using Image = typename Target::Image;

    //! Takes a copy of the pair in grey. Returns false, and has none, if the pair has no holes.
    bool load(Target& backend, const ImageParams& params, const Frame<Image> (&frames)[2])
    {
        types = {frames[0].image.type(), frames[1].image.type()};
        const HoleScope scope(frames[0].image.size(), types);
        const int depths[] = {frames[0].image.depth(), frames[1].image.depth()};
        const auto mark = [&](int i, float blank) {
            markHoles(backend, frames[i].image, frames[i].mask, blank, luma[i], valid[i], hasHoles,
                      hasData[i]);
        };
        for (int i = 0; i < 2; i++)
        {
            if (params.isMeasured(depths[0]) || params.isMeasured(depths[1]))
            {
                mark(i, NAN);
                measureRange(backend, luma[i], buffers[i]);
            }
            mark(i, 0);
        }
        for (int i = 0; i < 2; i++)
            isEmpty[i] = !hasData[i].take(backend);
        if (!hasHoles.take(backend))
            return false;
        if ((isEmpty[0] || isEmpty[1]) && !std::exchange(hasWarned, true))
            warnOfEmptyFrame();

        for (int i = 0; i < 2; i++)
            grey[i] = depths[i] == CV_8U
                          ? luma[i]
                          : toGrey(backend, luma[i], params.rangeFor(depths[i]),
                                   rangeUseFor(depths[i], depths[1 - i]), buffers[1 - i].extremes, buffers[i],
                                   {0, params.greyFormat().headroom});
        return true;
    }

    //! The flow from frame `from` of the loaded pair to the other.
    void estimate(Target& backend, Engine& engine, int from, const Image& guess, const Image& flow)
    {
        const HoleScope scope(flow.size(), types);
        const typename holes::Filler<Target>::Stages stages(backend.hardware());
        const int to = 1 - from;
        const auto run = [&](const Image& result) {
            for (int i = 0; i < 2; i++)
                engine.prepare({grey[i], {}, valid[i]}, pyramids[i]);
            engine.estimate(pyramids[from], pyramids[to], guess, result);
            // Even a vector that leaves the picture means nothing if there is none to compare with.
            stages.trust(result, valid[isEmpty[to] ? to : from], valid[to], trusted);
            filler.fill(stages, trusted, result);
        };

        for (int i = 0; i < 2; i++)
            filler.fill(stages, valid[i], grey[i]);
        backend.create(firstFlow, flow.size(), CV_32FC2);
        run(firstFlow);
        stages.borrow(grey[from], firstFlow, true, valid[to], grey[to]);
        stages.borrow(grey[to], firstFlow, false, valid[from], grey[from]);
        run(flow);
    }

private:
    Vec2i types;
    Image luma[2], valid[2], grey[2], trusted, firstFlow;
    GreyBuffers<Image> buffers[2];
    Flag hasHoles, hasData[2];
    bool isEmpty[2] = {}, hasWarned = false;
    typename Engine::Pyramid pyramids[2];
    holes::Filler<Target> filler;
};

} // namespace cv::xflow

#endif
