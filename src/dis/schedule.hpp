// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_DIS_SCHEDULE_HPP
#define OPENCV_XFLOW_DIS_SCHEDULE_HPP

#include "common/flow_driver.hpp"
#include "dis/params.hpp"

namespace cv::xflow::dis {

struct Params : FlowParams
{
    static constexpr const char* NAME = "xflow_DISFlow";

    int finestScale = 2;
    int patchSize = 8;
    int patchStride = 4;
    int descentIterations = 6;
    int refinementIterations = 3;
    float alpha = 20, delta = 5, gamma = 10;
    bool useMeanNormalization = true;
    bool useSpatialPropagation = true;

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
        stages.buildPyramid(grey, params.levelsFor(grey.size()), params.grid(), pyramids[slot]);
    }

    void estimate(int slot, const Image& guess, const Image& flow) override
    {
        const Range levels = params.levelsFor(flow.size());
        buffers.resize(levels.end);
        const Field none;
        const Field* coarser = &none;
        for (int level = levels.end - 1; level >= levels.start; level--)
            coarser = &solveLevel(slot, level, level == levels.start, *coarser, guess);
        stages.enlarge(*coarser, levels.start, flow);
    }

private:
    using Field = typename Stages::Field;

    const Field& solveLevel(int slot, int level, bool isFinest, const Field& coarser, const Image& guess)
    {
        const auto& I0 = pyramids[slot].levels[level];
        const auto& I1 = pyramids[1 - slot].levels[level];
        auto& [patches, flows] = buffers[level];

        SearchPass pass = {params.grid(), (params.descentIterations + 1) / 2, params.useMeanNormalization,
                           params.useSpatialPropagation, level};
        stages.searchFromCoarser(I0, I1, coarser, guess, pass, patches[0]);
        pass.steps = params.descentIterations / 2;
        stages.searchFromNeighbours(I0, I1, patches[0], pass, patches[1]);
        stages.densify(I0, I1, patches[1], pass.grid, flows[0]);

        // A coarser level only seeds the next search; refining it as long gains nothing measurable.
        const int iterations = isFinest ? params.refinementIterations : divUp(params.refinementIterations, 3);
        for (int i = 0; i < iterations; i++)
            stages.refine(I0, I1, flows[i % 2], {params.alpha, params.delta, params.gamma}, flows[1 - i % 2]);
        return flows[iterations % 2];
    }

    struct LevelBuffers
    {
        Field patches[2], flows[2];
    };

    Stages stages;
    const Params& params;
    typename Stages::Pyramid pyramids[2];
    std::vector<LevelBuffers> buffers;
};

} // namespace cv::xflow::dis

#endif
