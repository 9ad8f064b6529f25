// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_SCENE_FLOW_SCHEDULE_HPP
#define OPENCV_XFLOW_SCENE_FLOW_SCHEDULE_HPP

#include "frames/image_params.hpp"
#include "driver/ping_pong.hpp"
#include "cpu/plane.hpp"
#include "opencv2/xflow/dis.hpp"
#include "opencv2/xflow/scene_flow.hpp"
#include "scene_flow/params.hpp"

namespace cv::xflow::scene {

struct Params : ImageParams
{
    static constexpr const char* NAME = "xflow_PDSceneFlow";

    int scheme;                            //!< The preset, for what no setting changes.
    double fx = 0, fy = 0, cx = 0, cy = 0; //!< Focal lengths of 0 mean that there is no camera yet.
    double depthScale = 1000;
    double lambdaI = 0.04, lambdaD = 0.35, mu = 75;
    int finestScale = 1, scales = 16, warps = 1, iterations = 100;

    explicit Params(int preset);
    Settings settings();

    bool isClassic() const { return scheme == PDSceneFlow::PRESET_CLASSIC; }
    //! The pyramid levels to work on.
    Range levelsFor(Size frame) const;
    int iterationsAt(int levelsAboveFinest) const;
    Camera cameraAt(int level) const { return Vec4d(fx, fy, cx, cy) / (1 << level); }
};

//! The coarse-to-fine schedule, run by the stages of either backend. It holds two frames, in slots 0 and 1.
template <typename Stages>
class Engine
{
public:
    using Image = typename Stages::Image;

    Engine(const Stages& backendStages, const Params& settings) : stages(backendStages), params(settings)
    {
        opticalFlow->setBackend(std::is_same_v<Image, Mat> ? BACKEND_CPU : BACKEND_OPENCL);
        opticalFlow->setInputRange(0, 255);
    }

    void prepare(int slot, const Image& grey, const Image& depth)
    {
        std::vector<Level<Field>>& levels = pyramids[slot];
        levels.resize(params.levelsFor(grey.size()).end);
        hasDepth[slot] = stages.loadDepth(
            depth, depth.depth() == CV_16U ? static_cast<float>(params.depthScale) : 1, levels[0].depth);
        stages.loadGrey(grey, levels[0].image);
        for (size_t level = 1; level < levels.size(); level++)
            stages.halve(levels[level - 1], levels[level]);
    }

    //! From `slot` to the other one. Returns false, having written NaN, if a frame has no depth.
    bool estimate(int slot, const Image& motion, const Image& flow)
    {
        if (!hasDepth[0] || !hasDepth[1])
        {
            stages.fillUnknown(motion);
            stages.fillUnknown(flow);
            return false;
        }
        const Range levels = params.levelsFor(motion.size());
        reserve(pyramids[slot][levels.start].image.size());
        start(slot, levels.end - 1);
        for (int level = levels.end - 1; level >= levels.start; level--)
        {
            if (level < levels.end - 1)
                enlarge(pyramids[slot][level].image.size());
            solveLevel(slot, level, params.iterationsAt(level - levels.start));
        }
        stages.finish(values.current(), terms.anchor, levels.start, pyramids[slot][0].depth,
                      pyramids[1 - slot][0].depth, params.cameraAt(0), motion, flow);
        return true;
    }

private:
    using Field = typename Stages::Field;

    static Mat asImage(const Planes& field) { return field.mat(); }
    static UMat asImage(const UMat& field) { return field; }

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

    void start(int slot, int level)
    {
        const Size size = pyramids[slot][level].image.size();
        stages.zero(duals.current().ofFlow, size, 4);
        stages.zero(duals.current().ofDepth, size, 2);
        if (params.isClassic())
        {
            stages.zero(values.current(), size, 4);
            return;
        }
        opticalFlow->calc(asImage(pyramids[slot][0].image), asImage(pyramids[1 - slot][0].image),
                          startingFlow);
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

    void linearise(int slot, int level)
    {
        // The texels borrow two buffers that hold nothing between rounds, which saves 32 bytes a pixel.
        Texels<Field> texels = {std::move(values.next()), std::move(duals.next().ofFlow)};
        const Level<Field>&first = pyramids[slot][level], &second = pyramids[1 - slot][level];
        stages.connect(second.depth, params.cameraAt(level), links);
        stages.makeTexels(second, links, texels);
        stages.connect(first.depth, params.cameraAt(level), links);
        stages.linearise(first, texels, links, values.current(), static_cast<float>(params.mu),
                         !params.isClassic(), terms);
        values.next() = std::move(texels.image);
        duals.next().ofFlow = std::move(texels.depth);
    }

    void solveLevel(int slot, int level, int iterations)
    {
        for (int warp = 0; warp < params.warps; warp++)
        {
            linearise(slot, level);
            for (int done = 0, steps = iterations + 1; done < steps; done += ROUND)
            {
                const Round round = {std::min(steps - done, ROUND), done == 0, done + ROUND >= steps,
                                     static_cast<float>(params.lambdaI), static_cast<float>(params.lambdaD)};
                stages.iterate(terms, links, values.current(), duals.current(), round, values.next(),
                               duals.next());
                values.flip();
                duals.flip();
            }
            stages.filter(terms.anchor, values.current(), !params.isClassic(), values.next());
            values.flip();
        }
    }

    Stages stages;
    const Params& params;
    std::vector<Level<Field>> pyramids[2];
    bool hasDepth[2] = {};

    const Ptr<DISFlow> opticalFlow = DISFlow::create(DISFlow::PRESET_MEDIUM);
    Image startingFlow;
    Field links;
    Terms<Field> terms;
    PingPong<Field> values;
    PingPong<Duals<Field>> duals;
};

} // namespace cv::xflow::scene

#endif
