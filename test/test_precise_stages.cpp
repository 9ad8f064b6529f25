// SPDX-License-Identifier: Apache-2.0
// Each stage of the precise fit against its reference, on what the stage before it gave.
#include "test_precomp.hpp"

#include "precise/stages.hpp"
#include "reference/precise.hpp"
#include "support/stage_harness.hpp"

namespace opencv_test {
namespace {

namespace plain = reference::spline;

template <typename Rig>
auto stagesOf(Rig& rig)
{
    return rig.template stages<precise::CpuStages, precise::OpenCLStages>();
}

STAGE_TEST(PreciseStages, FromFramesToTerms)
{
    const auto stages = stagesOf(rig);
    for (const Size size : awkwardSizes())
    {
        SCOPED_TRACE(size);
        const FlowCase pair = makeFlowCase(size);
        const Mat1f darker = Mat1f(pair.frame1) * 0.8;
        const Mat valid = randomImage(size, CV_8UC1, 0, 9, rng);
        Mat2f flow = pair.truth + randomImage(size, CV_32FC2, -0.1, 0.1, rng);
        flow(rng.uniform(0, size.area())) = Vec2f(-900, 30000);

        typename decltype(stages)::Field splines[2], first, warped, moments, exposure, half, terms;
        stages.prefilter(rig.image(pair.frame0), splines[0]);
        stages.prefilter(rig.image(darker), splines[1]);
        EXPECT_TRUE(isClose(plain::prefilter(pair.frame0), rig.fetch(splines[0]), 5e-4));
        EXPECT_TRUE(isClose(plain::prefilter(darker), rig.fetch(splines[1]), 5e-4));

        stages.sample(splines[0], {}, {}, first);
        stages.sample(splines[1], rig.image(valid), rig.image(flow), warped);
        const Mat a = rig.fetch(first), b = rig.fetch(warped);
        EXPECT_TRUE(isClose(plain::sample(rig.fetch(splines[0]), {}, {}), a, 1e-4));
        EXPECT_TRUE(isClose(plain::sample(rig.fetch(splines[1]), valid, flow), b, 1e-4));

        stages.measureCells(first, warped, moments);
        EXPECT_TRUE(isClose(plain::measureCells(a, b), rig.fetch(moments, precise::MOMENTS), 2e-3));
        stages.matchExposure(moments, exposure);
        const Mat light = rig.fetch(exposure, precise::EXPOSURE_PLANES);
        EXPECT_TRUE(isClose(plain::matchExposure(a, b), light, 2e-3));

        stages.linearise(first, warped, exposure, half);
        EXPECT_TRUE(isClose(plain::linearise(a, b, light), rig.fetch(half, precise::TERMS), 5e-3));
        stages.collect(half, terms);
        EXPECT_TRUE(
            isClose(plain::collect(rig.fetch(half, precise::TERMS)), rig.fetch(terms, precise::TERMS), 1e-3));
    }
}

//! Those of random gradients and differences. The device has room for three more.
Mat randomTerms(Size size, RNG& rng)
{
    Mat_<Vec<float, 8>> terms(size, Vec<float, 8>());
    for (auto& term : terms)
    {
        for (int i = 0; i < 3; i++)
        {
            const Vec3f g(rng.uniform(-3.f, 3.f), rng.uniform(-3.f, 3.f), rng.uniform(-1.f, 1.f));
            term += Vec<float, 8>(g[0] * g[0], g[0] * g[1], g[1] * g[1], g[0] * g[2], g[1] * g[2], 0, 0, 0);
        }
    }
    return terms;
}

STAGE_TEST(PreciseStages, FromTermsToFlow)
{
    const auto stages = stagesOf(rig);
    for (const Size size : awkwardSizes())
    {
        SCOPED_TRACE(size);
        const Mat flow = randomImage(size, CV_32FC2, 2, 3, rng);
        typename decltype(stages)::Field level, coarser, evidence;
        stages.start(rig.image(flow), level);
        stages.shrink(level, coarser);
        EXPECT_TRUE(isClose(plain::start(flow), rig.fetch(level, 2), 1e-5));
        EXPECT_TRUE(isClose(plain::shrink(rig.fetch(level, 2)), rig.fetch(coarser, 2), 1e-5));

        const auto top = rig.field(randomTerms(coarser.size(), rng)),
                   terms = rig.field(randomTerms(level.size(), rng));
        const Mat wanted = plain::update(rig.fetch(top, precise::TERMS), {}, {}, 0, rig.fetch(coarser, 2));
        stages.update(top, {}, {}, 0, coarser);
        EXPECT_TRUE(isClose(wanted, rig.fetch(coarser), 1e-4));

        for (const float stiffness : {precise::STIFFNESS_FROM_DATA, 2.f})
        {
            const Mat equations = rig.fetch(terms, precise::TERMS), before = rig.fetch(level, 2);
            stages.weigh(terms, coarser, level, evidence);
            EXPECT_TRUE(
                isClose(plain::weigh(equations, rig.fetch(coarser), before), rig.fetch(evidence), 1e-4));
            stages.update(terms, coarser, evidence, stiffness, level);
            EXPECT_TRUE(
                isClose(plain::update(equations, rig.fetch(coarser), rig.fetch(evidence), stiffness, before),
                        rig.fetch(level), 1e-4));
        }

        const auto result = rig.image(flow);
        stages.evaluate(level, result);
        EXPECT_TRUE(isClose(plain::evaluate(rig.fetch(level, 2), size), rig.fetch(result), 1e-5));
    }
}

} // namespace
} // namespace opencv_test
