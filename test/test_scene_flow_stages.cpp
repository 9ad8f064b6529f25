// SPDX-License-Identifier: Apache-2.0
#include "test_precomp.hpp"

#include "reference/scene_flow.hpp"
#include "scene_flow/stages.hpp"
#include "support/stage_harness.hpp"

namespace opencv_test {
namespace {

using namespace cv::xflow::scene;

const Camera CAMERA(210, 190, 30.5f, 11);
constexpr int BORDER = warping::FIELD_BORDER;

//! A rough surface with a step and holes.
Level<Mat1f> makeLevel(Size size, RNG& rng)
{
    Level<Mat1f> level = {makeTexture(size, rng.next()), Mat(makeTexture(size, rng.next()) / 2000 + 1)};
    level.depth.colRange(0, (size.width + 1) / 2) += 0.4;
    level.depth.setTo(0, randomImage(size, CV_8UC1, 0, 20, rng) == 0);
    return level;
}

template <typename Rig>
auto loadLevel(Rig& rig, const Level<Mat1f>& level)
{
    return Level<decltype(rig.field(Mat()))>{rig.field(level.image, BORDER), rig.field(level.depth, BORDER)};
}

Mat4f makeValues(Size size, RNG& rng)
{
    Mat values = randomImage(size, CV_32FC4, -1, 1, rng);
    cv::multiply(values, Scalar(3, 3, 0.05, 1), values);
    return values;
}

STAGE_TEST(SceneStages, HalveAndEnlarge)
{
    const auto stages = rig.template stages<CpuStages, OpenCLStages>();
    Level<typename decltype(stages)::Field> result;
    for (const Size size : awkwardSizes())
    {
        SCOPED_TRACE(size);
        const Level<Mat1f> level = makeLevel(size, rng), expected = reference::halve(level);
        stages.halve(loadLevel(rig, level), result);
        EXPECT_TRUE(isClose(expected.image, rig.fetch(result.image), 1e-5));
        EXPECT_TRUE(isClose(expected.depth, rig.fetch(result.depth), 1e-6));
        for (const int channels : {2, 4})
        {
            const Mat coarser = randomImage(halved(size), CV_32FC(channels), -5, 5, rng);
            stages.enlarge(rig.field(coarser, BORDER), size, 2, result.image);
            EXPECT_TRUE(
                isClose(reference::enlargeByBinomial(coarser, size, 2), rig.fetch(result.image), 1e-5));
        }
    }
}

STAGE_TEST(SceneStages, ConnectAndLinearise)
{
    const auto stages = rig.template stages<CpuStages, OpenCLStages>();
    using Field = typename decltype(stages)::Field;
    Field links;
    Texels<Field> texels;
    Terms<Field> terms;
    for (const Size size : awkwardSizes())
    {
        for (const bool dropUnseen : {false, true})
        {
            SCOPED_TRACE(testing::Message() << size << " drop " << dropUnseen);
            const Level<Mat1f> first = makeLevel(size, rng), second = makeLevel(size, rng);
            const Mat4f values = makeValues(size, rng);
            stages.connect(rig.field(second.depth, BORDER), CAMERA, links);
            EXPECT_TRUE(isClose(reference::connect(second.depth, CAMERA), rig.fetch(links), 1e-4));
            stages.makeTexels(loadLevel(rig, second), links, texels);
            stages.connect(rig.field(first.depth, BORDER), CAMERA, links);
            stages.linearise(loadLevel(rig, first), texels, links, rig.field(values), 75, dropUnseen, terms);
            const Terms<Mat4f> expected = reference::linearise(first, second, CAMERA, values, 75, dropUnseen);
            EXPECT_TRUE(isClose(expected.brightness, rig.fetch(terms.brightness), 1e-3));
            EXPECT_TRUE(isClose(expected.range, rig.fetch(terms.range), 1e-4));
            EXPECT_TRUE(isClose(expected.anchor, rig.fetch(terms.anchor), 1e-5));
        }
    }
}

STAGE_TEST(SceneStages, Iterate)
{
    const auto stages = rig.template stages<CpuStages, OpenCLStages>();
    using Field = typename decltype(stages)::Field;
    for (const Size size : awkwardSizes())
    {
        const int rest = rng.uniform(1, ROUND + 1);
        const scene::Paces paces = rest % 2 == 0 ? scene::PUBLISHED_PACES : scene::Paces{3, 2, 5};
        SCOPED_TRACE(testing::Message() << size << ", " << ROUND << " and " << rest << " steps");
        const Level<Mat1f> first = makeLevel(size, rng);
        Mat4f values = makeValues(size, rng), flowDuals = randomImage(size, CV_32FC4, -0.7, 0.7, rng);
        Mat2f depthDuals = randomImage(size, CV_32FC2, -0.7, 0.7, rng);
        const Mat2f links = reference::connect(first.depth, CAMERA);
        const Terms<Mat4f> terms =
            reference::linearise(first, makeLevel(size, rng), CAMERA, values, 75, true);

        const Terms<Field> loaded = {rig.field(terms.brightness), rig.field(terms.range), Field()};
        Field fields[2] = {rig.field(values)};
        Duals<Field> duals[2] = {{rig.field(flowDuals), rig.field(depthDuals)}};
        stages.iterate(loaded, rig.field(links), fields[0], duals[0], {ROUND, 1, 0, 0.04f, 0.35f, paces},
                       fields[1], duals[1]);
        stages.iterate(loaded, rig.field(links), fields[1], duals[1], {rest, 0, 1, 0.04f, 0.35f, paces},
                       fields[0], duals[0]);
        reference::iteratePrimalDual(terms, links, ROUND + rest - 1, 0.04f, 0.35f, values, flowDuals,
                                     depthDuals, paces);
        EXPECT_TRUE(isClose(values, rig.fetch(fields[0]), 1e-3));
        EXPECT_TRUE(isClose(flowDuals, rig.fetch(duals[0].ofFlow), 1e-3));
        EXPECT_TRUE(isClose(depthDuals, rig.fetch(duals[0].ofDepth), 1e-4));
    }
}

STAGE_TEST(SceneStages, FilterAndFinish)
{
    const auto stages = rig.template stages<CpuStages, OpenCLStages>();
    typename decltype(stages)::Field filtered;
    for (const Size size : awkwardSizes())
    {
        for (const int level : {0, 1})
        {
            SCOPED_TRACE(testing::Message() << size << " level " << level);
            const Level<Mat1f> full = makeLevel(size, rng), own = level == 0 ? full : reference::halve(full);
            const Mat4f values = makeValues(own.image.size(), rng);
            const Mat4f anchor = reference::linearise(own, makeLevel(values.size(), rng), CAMERA,
                                                      makeValues(values.size(), rng), 75, false)
                                     .anchor;
            stages.filter(rig.field(anchor, BORDER), rig.field(values, BORDER), level == 0, filtered);
            // Rounding may tip a sum of weights that is all but exactly half.
            EXPECT_TRUE(
                isClose(reference::weightedMedian(anchor, values, level == 0), rig.fetch(filtered), 0, 1e-3));

            const Mat1f second = makeLevel(size, rng).depth;
            const auto motion = rig.image(Mat3f::zeros(size));
            stages.finish(rig.field(values, BORDER), rig.field(anchor, BORDER), level, rig.field(full.depth),
                          rig.field(second), CAMERA, motion, {});
            EXPECT_TRUE(isClose(reference::motionFrom(values, anchor, level, full.depth, second, CAMERA),
                                rig.fetch(motion), 1e-6, 0, Unknowns::MustMatch));
        }
    }
}

TEST(SceneFlow, HolesDoNotPullDepthChangeToZero)
{
    const Mat1b image = makeTexture({96, 72}, 1);
    for (const int preset : {PDSceneFlow::PRESET_DEFAULT, PDSceneFlow::PRESET_CLASSIC})
    {
        // Halving keeps the even rows, which here are all holes.
        Mat1f near(image.size(), 0.3f), far(image.size(), 0.32f);
        for (int y = 0; y < image.rows; y += 2)
            near.row(y) = 0, far.row(y) = 0;
        Mat3f motion;
        PDSceneFlow::create(Matx33d(100, 0, 48, 0, 100, 36, 0, 0, 1), preset)
            ->calc(image, near, image, far, motion);
        EXPECT_NEAR(0.02, cv::mean(motion, near > 0)[2], 0.002) << preset;
    }
}

} // namespace
} // namespace opencv_test
