// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_DIS_SCHEDULE_HPP
#define OPENCV_XFLOW_DIS_SCHEDULE_HPP

#include "driver/driver.hpp"
#include "driver/ping_pong.hpp"
#include "dis/params.hpp"

#include <utility>

namespace cv::xflow::dis {

struct Params : FlowParams
{
    static constexpr const char* NAME = "xflow_DISFlow";

    int finestScale = 2;
    int patchSize = 8;
    int patchStride = 4;
    int descentIterations = 6;
    int refinementIterations = 3;
    float alpha = 20, delta = 5, gamma = 10, edgeWeight = 0.1f;
    bool useMeanNormalization = true;
    bool useSpatialPropagation = true;
    bool useAntialiasing = false;
    bool useContrastNormalization = false;
    bool useWideSearch = false;
    bool useEdgeSnapping = false;
    bool useConsistencyCheck = false;

    static Params preset(int preset);
    Settings settings();

    PatchGrid grid() const { return {patchSize, patchStride}; }
    //! The pyramid levels to work on.
    Range levelsFor(Size frame) const;
};

//! The coarse-to-fine schedule, run by the stages of either backend.
template <typename Stages>
class Engine : public FlowEngine<typename Stages::Image>
{
public:
    using Image = typename Stages::Image;

    Engine(const Stages& backendStages, const Params& settings) : stages(backendStages), params(settings) {}

    void prepare(int slot, const Image& grey) override
    {
        nearlyDone = NO_SLOT;
        const Range levels = params.levelsFor(grey.size());
        if (params.useAntialiasing)
            stages.buildAntialiasedPyramid(grey, levels, params.grid(), pyramids[slot]);
        else
            stages.buildPyramid(grey, levels, params.grid(), pyramids[slot]);
    }

    void estimate(int slot, const Image& guess, const Image& flow) override
    {
        const Range levels = params.levelsFor(flow.size());
        if (std::exchange(nearlyDone, NO_SLOT) != slot || !guess.empty())
        {
            descend(slot, levels, guess);
            nearlyDone = params.useConsistencyCheck && guess.empty() ? 1 - slot : NO_SLOT;
        }
        finishLevel(slot, levels.start, true);
        stages.enlarge(flowFrom(slot), levels.start, flow);
    }

private:
    using Field = typename Stages::Field;
    using Level = typename Stages::Level;

    //! All but finishLevel() on the finest level, which the opposite direction may never need.
    void descend(int wanted, Range levels, const Image& guess)
    {
        const Range slots = params.useConsistencyCheck ? Range(0, 2) : Range(wanted, wanted + 1);
        for (int level = levels.end - 1; level >= levels.start; level--)
        {
            search(slots, level, levels, wanted, guess);
            for (int slot = slots.start; slot < slots.end; slot++)
                densify(slot, level);
            if (params.useConsistencyCheck)
                reconcile(level);
            for (int slot = slots.start; level > levels.start && slot < slots.end; slot++)
                finishLevel(slot, level, false);
        }
    }

    void search(Range slots, int level, Range levels, int guessedSlot, const Image& guess)
    {
        SearchPass pass = {params.grid(), (params.descentIterations + 1) / 2, params.useMeanNormalization,
                           level, params.useContrastNormalization ? CONTRAST_DAMPING : 0};
        for (int slot = 0; params.useContrastNormalization && slot < 2; slot++)
            stages.normalise(image(slot, level), pass.grid, normalised[slot]);
        const auto searched = [&](int slot) -> const Level& {
            return params.useContrastNormalization ? normalised[slot] : image(slot, level);
        };
        for (int slot = slots.start; slot < slots.end; slot++)
            stages.searchFromCoarser(searched(slot), searched(1 - slot),
                                     level == levels.end - 1 ? none : flowFrom(slot),
                                     slot == guessedSlot ? guess : Image(), pass, patchesOf(slot));

        // The finest level has the most patches, and the least to gain from searching widely.
        const int depth = params.useWideSearch ? std::min(level - levels.start, 2) : 0;
        pass.steps = params.descentIterations / 2;
        pass.randomCandidates = depth > 0 ? 8 : 0;
        pass.penaliseJumps = params.useWideSearch;
        for (int distance = 2 << depth; distance >= (depth > 0 ? 1 : 2); distance /= 2)
        {
            pass.neighbourDistance = params.useSpatialPropagation ? distance : 0;
            pass.seed = (level * 16 + distance) * pass.randomCandidates;
            // A small object that only one direction has found would fail the check.
            const bool exchanges = params.useConsistencyCheck && depth > 0 && distance == 2;
            for (int slot = 0; exchanges && slot < 2; slot++)
                stages.propose(patches[1 - slot], params.patchStride, proposals[slot]);
            for (int slot = slots.start; slot < slots.end; slot++)
            {
                stages.searchFromNeighbours(searched(slot), searched(1 - slot), patchesOf(slot),
                                            exchanges ? proposals[slot] : none, pass, sparePatches);
                std::swap(patchesOf(slot), sparePatches);
            }
        }
    }

    void densify(int slot, int level)
    {
        const auto& I0 = image(slot, level);
        const auto& I1 = image(1 - slot, level);
        Field& flow = flowFrom(slot);
        stages.densify(I0, I1, patchesOf(slot), params.grid(), flow);
        for (int distance = 6; params.useEdgeSnapping && distance >= 3; distance /= 2)
        {
            stages.snap(I0, I1, flow, distance, spareFlow);
            std::swap(flow, spareFlow);
        }
    }

    //! Checks the directions against each other, refills what fails, and runs the early rounds of refinement.
    void reconcile(int level)
    {
        checkBoth();
        for (int slot = 0; slot < 2; slot++)
        {
            // The medians that follow must not trust a refilled vector, so only the refill itself sees its
            // doubt.
            const Field* doubt = &doubts[slot];
            for (const int spacing : {9, 3, 1})
            {
                vote(slot, level, *doubt, spacing, &refillDoubts.next());
                refillDoubts.flip();
                doubt = &refillDoubts.current();
            }
        }
        for (int i = 2; i < params.refinementIterations; i++)
        {
            for (int slot = 0; slot < 2; slot++)
            {
                refine(slot, level, 1);
                median(slot, level);
            }
            checkBoth();
        }
    }

    void finishLevel(int slot, int level, bool isFinest)
    {
        const int iterations = params.refinementIterations;
        if (params.useConsistencyCheck)
        {
            refine(slot, level, std::min(iterations, 1));
            median(slot, level);
            // These cost least, as one direction runs them, and do most for smooth motion.
            refine(slot, level, isFinest ? iterations : std::min(iterations / 2, 1));
        }
        else // A coarser level only seeds the next search; refining it as long gains nothing measurable.
            refine(slot, level, isFinest ? iterations : divUp(iterations, 3));
    }

    void checkBoth()
    {
        for (int slot = 0; slot < 2; slot++)
            stages.check(flows[slot], flows[1 - slot], doubts[slot]);
    }

    void median(int slot, int level) { vote(slot, level, doubts[slot], 2, nullptr); }

    void vote(int slot, int level, const Field& doubt, int spacing, Field* newDoubt)
    {
        stages.vote(image(slot, level), flows[slot], doubt, spacing, spareFlow, newDoubt);
        std::swap(flows[slot], spareFlow);
    }

    void refine(int slot, int level, int iterations)
    {
        for (int i = 0; i < iterations; i++)
        {
            stages.refine(image(slot, level), image(1 - slot, level), flowFrom(slot),
                          {params.alpha, params.delta, params.gamma, params.edgeWeight}, spareFlow);
            std::swap(flowFrom(slot), spareFlow);
        }
    }

    const Level& image(int slot, int level) const { return pyramids[slot].levels[level]; }
    Field& patchesOf(int slot) { return patches[params.useConsistencyCheck ? slot : 0]; }
    Field& flowFrom(int slot) { return flows[params.useConsistencyCheck ? slot : 0]; }

    Stages stages;
    const Params& params;
    typename Stages::Pyramid pyramids[2];
    // All levels use the same buffers.
    Level normalised[2];
    Field patches[2], sparePatches, proposals[2], flows[2], spareFlow, doubts[2];
    PingPong<Field> refillDoubts;
    const Field none{};
    int nearlyDone = NO_SLOT; //!< The direction that lacks only finishLevel(), as a by-product of the other.
};

} // namespace cv::xflow::dis

#endif
