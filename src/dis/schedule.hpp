// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_DIS_SCHEDULE_HPP
#define OPENCV_XFLOW_DIS_SCHEDULE_HPP

#include "dis/stages.hpp"
#include "driver/dense_flow_base.hpp"
#include "driver/ping_pong.hpp"

#include <atomic>
#include <utility>

namespace cv::xflow::dis {

struct Params : FlowParams
{
    static constexpr const char* NAME = "xflow_DISFlow";
    static constexpr int FIXED_GREY_SCALE = GREY_SCALE;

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
    void checkCombination() const override;
    Params forProbe(Size frame) const;
    Size probeSize() const override;

    PatchGrid grid() const { return {patchSize, patchStride}; }
    //! The pyramid levels to work on.
    Range levelsFor(Size frame) const;
};

/** The coarse-to-fine schedule, run by the stages of either backend.

Direction 0 goes from `frames[0]` to `frames[1]`. Direction 1 goes back, and runs only for the consistency
check.
*/
template <typename Target>
class Engine
{
public:
    using Image = typename Target::Image;
    using Stages = typename Target::template Stages<CpuStages, OpenCLStages>;
    struct Pyramid : Stages::Pyramid
    {
        uint64 serial = 0; //!< Differs each time that any pyramid is built.
    };

    Engine(Target& backend, const Params& settings) : stages(backend.hardware()), params(settings) {}

    void prepare(const Frame<Image>& grey, Pyramid& pyramid)
    {
        static std::atomic<uint64> built{0};
        pyramid.serial = ++built;
        const Range levels = params.levelsFor(grey.image.size());
        if (params.useAntialiasing)
            stages.buildAntialiasedPyramid(grey.image, levels, params.grid(), pyramid);
        else
            stages.buildPyramid(grey.image, levels, params.grid(), pyramid);
    }

    void estimate(const Pyramid& from, const Pyramid& to, const Image& guess, const Image& flow)
    {
        const Range levels = params.levelsFor(flow.size());
        const bool isReverse =
            std::exchange(reversePair, {}) == SerialPair(from.serial, to.serial) && guess.empty();
        frames[0] = isReverse ? &to : &from;
        frames[1] = isReverse ? &from : &to;
        if (!isReverse)
        {
            descend(levels, guess);
            if (params.useConsistencyCheck && guess.empty())
                reversePair = {to.serial, from.serial};
        }
        const int direction = isReverse ? 1 : 0;
        finishLevel(direction, levels.start, true);
        stages.enlarge(flows[direction], levels.start, flow);
    }

private:
    using Field = typename Stages::Field;
    using Level = typename Stages::Level;
    using SerialPair = std::pair<uint64, uint64>;

    //! All but finishLevel() on the finest level, which the opposite direction may never need.
    void descend(Range levels, const Image& guess)
    {
        for (int level = levels.end - 1; level >= levels.start; level--)
        {
            search(level, levels, guess);
            for (int direction = 0; direction < directions(); direction++)
                densify(direction, level);
            if (params.useConsistencyCheck)
                reconcile(level);
            for (int direction = 0; level > levels.start && direction < directions(); direction++)
                finishLevel(direction, level, false);
        }
    }

    void search(int level, Range levels, const Image& guess)
    {
        SearchPass pass = {params.grid(), (params.descentIterations + 1) / 2, params.useMeanNormalization,
                           level, params.useContrastNormalization ? CONTRAST_DAMPING : 0};
        for (int direction = 0; params.useContrastNormalization && direction < 2; direction++)
            stages.normalise(image(direction, level), pass.grid, normalised[direction]);
        const auto searched = [&](int direction) -> const Level& {
            return params.useContrastNormalization ? normalised[direction] : image(direction, level);
        };
        for (int direction = 0; direction < directions(); direction++)
            stages.searchFromCoarser(searched(direction), searched(1 - direction),
                                     level == levels.end - 1 ? none : flows[direction],
                                     direction == 0 ? guess : Image(), pass, patches[direction]);

        // The finest level has the most patches, and the least to gain from searching widely.
        const int depth = params.useWideSearch ? std::min(level - levels.start, 2) : 0;
        pass.steps = params.descentIterations / 2;
        pass.randomCandidates = depth > 0 ? 8 : 0;
        pass.penaliseJumps = params.useWideSearch;
        for (int distance = 2 << depth; distance >= (depth > 0 ? 1 : 2); distance /= 2)
        {
            pass.neighbourDistance = params.useSpatialPropagation ? distance : 0;
            pass.seed = (level * 16 + distance) * pass.randomCandidates;
            // A small object that only one direction has found would fail the consistency check, so each
            // direction proposes its vectors to the other.
            const bool exchanges = params.useConsistencyCheck && depth > 0 && distance == 2;
            for (int direction = 0; exchanges && direction < 2; direction++)
                stages.propose(patches[1 - direction], params.patchStride, proposals[direction]);
            for (int direction = 0; direction < directions(); direction++)
            {
                stages.searchFromNeighbours(searched(direction), searched(1 - direction), patches[direction],
                                            exchanges ? proposals[direction] : none, pass, sparePatches);
                std::swap(patches[direction], sparePatches);
            }
        }
    }

    void densify(int direction, int level)
    {
        const auto& I0 = image(direction, level);
        const auto& I1 = image(1 - direction, level);
        Field& flow = flows[direction];
        stages.densify(I0, I1, patches[direction], params.grid(), flow);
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
        for (int direction = 0; direction < 2; direction++)
        {
            // Each pass refills doubted vectors from nearer neighbours. The medians that follow must not
            // trust a refilled vector, so only these passes see its lowered doubt.
            const Field* doubt = &doubts[direction];
            for (const int spacing : {9, 3, 1})
            {
                vote(direction, level, *doubt, spacing, &refillDoubts.next());
                refillDoubts.flip();
                doubt = &refillDoubts.current();
            }
        }
        for (int i = 2; i < params.refinementIterations; i++)
        {
            for (int direction = 0; direction < 2; direction++)
            {
                refine(direction, level, 1);
                median(direction, level);
            }
            checkBoth();
        }
    }

    void finishLevel(int direction, int level, bool isFinest)
    {
        const int iterations = params.refinementIterations;
        if (params.useConsistencyCheck)
        {
            refine(direction, level, std::min(iterations, 1));
            median(direction, level);
            // Only the wanted direction runs the finest level's iterations, so most are spent there.
            refine(direction, level, isFinest ? iterations : std::min(iterations / 2, 1));
        }
        else // A coarser level only seeds the next search; refining it as long gains nothing measurable.
            refine(direction, level, isFinest ? iterations : divUp(iterations, 3));
    }

    void checkBoth()
    {
        for (int direction = 0; direction < 2; direction++)
            stages.check(flows[direction], flows[1 - direction], doubts[direction]);
    }

    void median(int direction, int level) { vote(direction, level, doubts[direction], 2, nullptr); }

    void vote(int direction, int level, const Field& doubt, int spacing, Field* newDoubt)
    {
        stages.vote(image(direction, level), flows[direction], doubt, spacing, spareFlow, newDoubt);
        std::swap(flows[direction], spareFlow);
    }

    void refine(int direction, int level, int iterations)
    {
        for (int i = 0; i < iterations; i++)
        {
            stages.refine(image(direction, level), image(1 - direction, level), flows[direction],
                          {params.alpha, params.delta, params.gamma, params.edgeWeight}, spareFlow);
            std::swap(flows[direction], spareFlow);
        }
    }

    const Level& image(int direction, int level) const { return frames[direction]->levels[level]; }
    int directions() const { return params.useConsistencyCheck ? 2 : 1; }

    Stages stages;
    const Params& params;
    const Pyramid* frames[2] = {};
    // All levels use the same buffers.
    Level normalised[2];
    Field patches[2], sparePatches, proposals[2], flows[2], spareFlow, doubts[2];
    PingPong<Field> refillDoubts;
    const Field none{};
    SerialPair reversePair; //!< The pair for which direction 1 lacks only finishLevel(), if any.
};

} // namespace cv::xflow::dis

#endif
