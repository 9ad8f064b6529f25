// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_SCENE_FLOW_SCHEDULE_HPP
#define OPENCV_XFLOW_SCENE_FLOW_SCHEDULE_HPP

#include "dis/schedule.hpp"
#include "opencv2/xflow/dis.hpp"
#include "opencv2/xflow/scene_flow.hpp"
#include "scene_flow/stages.hpp"

namespace cv::xflow::scene {

struct Params : ImageParams
{
    static constexpr const char* NAME = "xflow_PDSceneFlow";

    int scheme;                            //!< The preset, for what no setting changes.
    double fx = 0, fy = 0, cx = 0, cy = 0; //!< Focal lengths of 0 mean that there is no camera yet.
    double depthScale = 1000;
    double lambdaI = 0.04, lambdaD = 0.35, mu = 75;
    int finestScale = 1, scales = 16, warps = 1, iterations = 100;
    double maxDepth = MAX_DEPTH;
    bool useAcceleration = false;

    explicit Params(int preset);
    Settings settings();

    bool isClassic() const { return scheme == PDSceneFlow::PRESET_CLASSIC; }
    //! The pyramid levels to work on.
    Range levelsFor(Size frame) const;
    int iterationsAt(int levelsAboveFinest) const;
    Camera cameraAt(int level) const { return Vec4d(fx, fy, cx, cy) / (1 << level); }
};

//! The coarse-to-fine schedule, run by the stages of either backend.
template <typename Target>
class Engine
{
public:
    using Image = typename Target::Image;
    using Stages = typename Target::template Stages<CpuStages, OpenCLStages>;
    using Field = typename Stages::Field;

    struct Pyramid
    {
        std::vector<Level<Field>> levels;
        bool hasDepth = false;
        typename dis::Engine<Target>::Pyramid forOpticalFlow;
    };

    Engine(Target& target, const Params& settings)
        : backend(target), stages(target.hardware()), params(settings), opticalFlow(target, opticalFlowParams)
    {}

    void prepare(const Frame<Image>& frame, Pyramid& pyramid)
    {
        std::vector<Level<Field>>& levels = pyramid.levels;
        levels.resize(params.levelsFor(frame.image.size()).end);
        const float unitsPerMetre = frame.depth.depth() == CV_16U ? static_cast<float>(params.depthScale) : 1;
        pyramid.hasDepth = stages.loadDepth(frame.depth, unitsPerMetre, static_cast<float>(params.maxDepth),
                                            levels[0].depth);
        stages.loadGrey(frame.image, levels[0].image);
        for (size_t level = 1; level < levels.size(); level++)
            stages.halve(levels[level - 1], levels[level]);
        if (!params.isClassic())
            opticalFlow.prepare({asImage(levels[0].image)}, pyramid.forOpticalFlow);
    }

    //! Returns false, having written NaN, if a frame has no depth. `flow` may be empty.
    bool estimate(const Pyramid& from, const Pyramid& to, const Image& motion, const Image& flow)
    {
        if (!from.hasDepth || !to.hasDepth)
        {
            stages.fillUnknown(motion);
            stages.fillUnknown(flow);
            return false;
        }
        const Range levels = params.levelsFor(motion.size());
        reserve(from.levels[levels.start].image.size());
        start(from, to, levels.end - 1);
        for (int level = levels.end - 1; level >= levels.start; level--)
        {
            if (level < levels.end - 1)
                enlarge(from.levels[level].image.size());
            solveLevel(from.levels[level], to.levels[level], params.cameraAt(level),
                       params.iterationsAt(level - levels.start),
                       !params.useAcceleration   ? PUBLISHED_PACES
                       : level == levels.end - 1 ? FIRST_PACES
                                                 : LATER_PACES);
        }
        stages.finish(values.current(), terms.anchor, levels.start, from.levels[0].depth, to.levels[0].depth,
                      params.cameraAt(0), motion, flow);
        return true;
    }

private:
    static Mat asImage(const Planes& field) { return field.mat(); }
    static ImageStack asImage(const ImageStack& field) { return field; }

    //! All levels share these, so they are made at the finest size first.
    void reserve(Size size)
    {
        for (int i = 0; i < 2; i++)
        {
            stages.allocate(values.buffers[i], size, 4);
            stages.allocate(duals.buffers[i].ofFlow, size, 4);
            stages.allocate(duals.buffers[i].ofDepth, size, 2);
        }
    }

    void start(const Pyramid& from, const Pyramid& to, int level)
    {
        const Size size = from.levels[level].image.size();
        stages.zero(duals.current().ofFlow, size, 4);
        stages.zero(duals.current().ofDepth, size, 2);
        if (params.isClassic())
        {
            stages.zero(values.current(), size, 4);
            return;
        }
        backend.create(startingFlow, from.levels[0].image.size(), CV_32FC2);
        opticalFlow.estimate(from.forOpticalFlow, to.forOpticalFlow, {}, startingFlow);
        stages.seed(startingFlow, level, size, values.current());
    }

    void enlarge(Size size)
    {
        stages.enlarge(values.current(), size, 2, values.next());
        stages.enlarge(duals.current().ofFlow, size, 1, duals.next().ofFlow);
        stages.enlarge(duals.current().ofDepth, size, 1, duals.next().ofDepth);
        values.flip();
        duals.flip();
    }

    void linearise(const Level<Field>& first, const Level<Field>& second, const Camera& camera)
    {
        // The texels borrow two buffers that hold nothing between rounds, which saves 32 bytes a pixel.
        Texels<Field> texels = {std::move(values.next()), std::move(duals.next().ofFlow)};
        stages.connect(second.depth, camera, links);
        stages.makeTexels(second, links, texels);
        stages.connect(first.depth, camera, links);
        stages.linearise(first, texels, links, values.current(), static_cast<float>(params.mu),
                         !params.isClassic(), terms);
        values.next() = std::move(texels.image);
        duals.next().ofFlow = std::move(texels.depth);
    }

    void solveLevel(const Level<Field>& first, const Level<Field>& second, const Camera& camera,
                    int iterations, const Paces& paces)
    {
        for (int warp = 0; warp < params.warps; warp++)
        {
            linearise(first, second, camera);
            for (int done = 0, steps = iterations + 1; done < steps; done += ROUND)
            {
                const Round round = {std::min(steps - done, ROUND),
                                     done == 0,
                                     done + ROUND >= steps,
                                     static_cast<float>(params.lambdaI),
                                     static_cast<float>(params.lambdaD),
                                     paces};
                stages.iterate(terms, links, values.current(), duals.current(), round, values.next(),
                               duals.next());
                values.flip();
                duals.flip();
            }
            stages.filter(terms.anchor, values.current(), !params.isClassic(), values.next());
            values.flip();
        }
    }

    Target& backend;
    Stages stages;
    const Params& params;

    const dis::Params opticalFlowParams = dis::Params::presetOfVersion1(DISFlow::PRESET_MEDIUM);
    dis::Engine<Target> opticalFlow;
    Image startingFlow;
    Field links;
    Terms<Field> terms;
    PingPong<Field> values;
    PingPong<Duals<Field>> duals;
};

} // namespace cv::xflow::scene

#endif
