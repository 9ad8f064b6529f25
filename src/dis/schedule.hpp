// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_DIS_SCHEDULE_HPP
#define OPENCV_XFLOW_DIS_SCHEDULE_HPP

#include "dis/far_matcher.hpp"
#include "precise/fit.hpp"

#include <atomic>
#include <utility>

namespace cv::xflow::dis {

/** The coarse-to-fine schedule, run by the stages of either backend.

A vector's "doubt" is its forward-backward error as a byte; see stages.hpp. Direction 0 goes from `frames[0]`
to `frames[1]`. Direction 1 goes back, and runs only for the consistency check.
*/
template <typename Target>
class Engine
{
public:
    using Image = typename Target::Image;
    using Stages = typename Target::template Stages<CpuStages, OpenCLStages>;
    struct Pyramid : Stages::Pyramid
    {
        //! Batches move all of `levels` about, so these follow the last level there: first the finest one
        //! oversampled, and then the precise fit's spline.
        bool hasOversampled = false, hasSpline = false;
        Image mask;
        uint64 serial = 0; //!< Differs each time that any pyramid is built.
    };

    Engine(Target& backend, const Params& settings)
        : stages(backend.hardware()), params(settings), fit(backend)
    {}

    void prepare(const Frame<Image>& grey, Pyramid& pyramid)
    {
        static std::atomic<uint64> built{0};
        pyramid.serial = ++built;
        plan = params.planFor(grey.image.size());
        pyramid.mask = grey.mask;
        Level oversampled, spline;
        if (std::exchange(pyramid.hasSpline, false))
        {
            std::swap(spline, pyramid.levels.back());
            pyramid.levels.pop_back();
        }
        if (std::exchange(pyramid.hasOversampled, false))
            std::swap(oversampled, pyramid.levels.back());
        if (params.useAntialiasing)
            stages.buildAntialiasedPyramid(grey.image, plan.built, params.grid(), pyramid);
        else
            stages.buildPyramid(grey.image, plan.built, params.grid(), pyramid);
        if (plan.oversamples)
        {
            stages.oversample(pyramid.levels[plan.searched.start - 1], params.grid(), oversampled);
            pyramid.levels.push_back(std::move(oversampled));
            pyramid.hasOversampled = true;
        }
        if (params.preciseIterations > 0)
        {
            fit.prepare(grey.image, spline);
            pyramid.levels.push_back(std::move(spline));
            pyramid.hasSpline = true;
        }
    }

    void estimate(const Pyramid& from, const Pyramid& to, const Image& guess, const Image& flow)
    {
        plan = params.planFor(flow.size());
        const bool isReverse =
            std::exchange(reversePair, {}) == SerialPair(from.serial, to.serial) && guess.empty();
        frames[0] = isReverse ? &to : &from;
        frames[1] = isReverse ? &from : &to;
        if (!isReverse)
        {
            descend(guess);
            if (params.useConsistencyCheck && guess.empty())
                reversePair = {to.serial, from.serial};
        }
        const int direction = isReverse ? 1 : 0;
        const int finest = plan.searched.start;
        finishLevel(direction, finest);
        matcher.smooth(levelsOf(direction), levelsOf(1 - direction), finest, params, flows[direction],
                       spareFlow);
        stages.enlarge(flows[direction], finest, flow);
        if (params.preciseIterations > 0)
            fit.improve({from.levels.back(), from.mask}, {to.levels.back(), to.mask},
                        params.preciseIterations, params.preciseSmoothing, flow);
    }

private:
    using Field = typename Stages::Field;
    using Level = typename Stages::Level;
    using SerialPair = std::pair<uint64, uint64>;

    //! All but finishLevel() on the finest level, which the opposite direction may never need.
    void descend(const Image& guess)
    {
        if (params.useStillPreference)
            stages.judgeRest(image(0, plan.restLevel), image(1, plan.restLevel), rest);
        if (!plan.matched.empty())
            matchFar();
        for (int level = plan.searched.end - 1; level >= plan.searched.start; level--)
        {
            search(level, guess);
            for (int direction = 0; direction < directions(); direction++)
                densify(direction, level);
            if (params.useConsistencyCheck)
                reconcile(level);
            for (int direction = 0; level > plan.searched.start && direction < directions(); direction++)
                finishLevel(direction, level);
        }
    }

    void matchFar()
    {
        // The flows are not in use yet, and lend their memory to the histograms. The three trade places.
        for (Field* field : {&flows[0], &flows[1], &spareFlow})
            stages.reserve(*field, image(0, plan.matched.start).size());
        matcher.match(levelsOf(0), levelsOf(1), plan, params.useWideSearch, directions(), flows);
    }

    void search(int level, const Image& guess)
    {
        SearchPass pass = {params.grid(), (params.descentIterations + 1) / 2, params.useMeanNormalization,
                           level, params.useContrastNormalization ? CONTRAST_DAMPING : 0};
        for (int direction = 0; params.useContrastNormalization && direction < 2; direction++)
            stages.normalise(image(direction, level), pass.grid, normalised[direction]);
        const auto searched = [&](int direction) -> const Level& {
            return pass.isOversampled                ? oversampledOf(direction)
                   : params.useContrastNormalization ? normalised[direction]
                                                     : image(direction, level);
        };
        const bool hasModels = !plan.matched.empty() && level >= plan.matched.start;
        pass.modelShift = hasModels ? plan.seedLevel(plan.matched.start) - level : 0;
        for (int direction = 0; direction < directions(); direction++)
            stages.searchFromCoarser(searched(direction), searched(1 - direction),
                                     level == plan.searched.end - 1 ? none : flows[direction],
                                     hasModels ? matcher.modelsOf(direction) : none,
                                     params.useStillPreference ? rest : none,
                                     direction == 0 ? guess : Image(), pass, patches[direction]);

        // The finest level has the most patches, and the least to gain from searching widely. Far matching
        // leaves less to find at the others.
        const int depth =
            params.useWideSearch ? std::min(level - plan.searched.start, plan.matched.empty() ? 2 : 1) : 0;
        pass.isOversampled = isOversampled(level);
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

    void finishLevel(int direction, int level)
    {
        const bool isFinest = level == plan.searched.start;
        if (level <= plan.lastFilled)
            matcher.fill(levelsOf(direction), levelsOf(1 - direction), level, doubts[direction],
                         flows[direction]);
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
            stages.refine(image(direction, level),
                          isOversampled(level) ? oversampledOf(1 - direction) : image(1 - direction, level),
                          flows[direction], params.refineWeights(), spareFlow);
            std::swap(flows[direction], spareFlow);
        }
    }

    const std::vector<Level>& levelsOf(int direction) const { return frames[direction]->levels; }
    const Level& image(int direction, int level) const { return levelsOf(direction)[level]; }
    const Level& oversampledOf(int direction) const
    {
        return levelsOf(direction).rbegin()[frames[direction]->hasSpline ? 1 : 0];
    }
    bool isOversampled(int level) const { return plan.oversamples && level == plan.searched.start; }
    int directions() const { return params.useConsistencyCheck ? 2 : 1; }

    Stages stages;
    const Params& params;
    precise::Fit<Target> fit;
    Plan plan = {};
    FarMatcher<Stages> matcher{stages};
    const Pyramid* frames[2] = {};
    // All levels use the same buffers.
    Level normalised[2];
    Field rest, patches[2], sparePatches, proposals[2], flows[2], spareFlow, doubts[2];
    PingPong<Field> refillDoubts;
    const Field none{};
    SerialPair reversePair; //!< The pair for which direction 1 lacks only finishLevel(), if any.
};

} // namespace cv::xflow::dis

#endif
