// SPDX-License-Identifier: Apache-2.0
// Farneback's stages against the reference, and the whole against OpenCV. The contract suite has the rest.
#include "test_precomp.hpp"

#include "farneback/stages.hpp"
#include "opencv2/xflow/drop_in.hpp"
#include "reference/farneback.hpp"
#include "support/either_side.hpp"
#include "support/stage_harness.hpp"

namespace opencv_test {
namespace {

using namespace cv::xflow::farneback;

Mat fetchPolynomials(const CpuPolynomials& values)
{
    const Plane<float> four = values.four(), fifth = values.fifth();
    Mat joined;
    merge(std::vector<Mat>{Mat(four.rows, four.cols, CV_32FC4, four.data, four.stride * sizeof(float)),
                           Mat(four.rows, four.cols, CV_32FC1, fifth.data, fifth.stride * sizeof(float))},
          joined);
    return joined;
}

Mat fetchPolynomials(const OpenCLStages::Polynomials& values)
{
    Mat joined;
    merge(std::vector<Mat>{OpenCLRig::fetch(values.four), OpenCLRig::fetch(values.fifth)}, joined);
    return joined;
}

STAGE_TEST(FarnebackStages, Shrink)
{
    auto stages = rig.template stages<CpuStages, OpenCLStages>();
    typename decltype(stages)::Level level;
    for (const Size size : awkwardSizes())
    {
        for (const double scale : {1.0, 0.8, 0.5, 0.2})
        {
            const Mat grey = randomImage(size, scale == 0.8 ? CV_32FC1 : CV_8UC1, 0, 255, rng);
            const Size smaller(cvCeil(size.width * scale), cvCeil(size.height * scale));
            stages.shrink(rig.image(grey), blurFor(scale), smaller, level);
            EXPECT_TRUE(
                isClose(reference::shrinkBlurred(grey, blurFor(scale), smaller), rig.fetch(level), 1e-3))
                << size << " by " << scale;
        }
    }
}

STAGE_TEST(FarnebackStages, Fit)
{
    auto stages = rig.template stages<CpuStages, OpenCLStages>();
    typename decltype(stages)::Polynomials polynomials;
    for (const Size size : awkwardSizes())
    {
        for (const int radius : {5, 7, 2})
        {
            const Mat level = randomImage(size, CV_32FC1, 0, 255, rng);
            stages.fitPolynomials(rig.field(level), polynomialFilters(radius, 1.3), polynomials);
            EXPECT_TRUE(
                isClose(reference::fitPolynomials(level, radius, 1.3), fetchPolynomials(polynomials), 1e-4))
                << size << " radius " << radius;
        }
    }
}

STAGE_TEST(FarnebackStages, ResizeFlow)
{
    auto stages = rig.template stages<CpuStages, OpenCLStages>();
    for (const Size size : awkwardSizes())
    {
        const Size smaller(divUp(size.width * 2, 5), divUp(size.height, 2));
        Mat guess = randomImage(size, CV_32FC2, -3, 3, rng);
        const auto coarse = rig.image(Mat(smaller, CV_32FC2)), fine = rig.image(guess);
        guess.col(size.width / 2) = Scalar(NAN, 1);
        stages.startFlow(rig.image(guess), 0.4f, coarse);
        EXPECT_TRUE(isClose(reference::startFlow(guess, 0.4f, smaller), rig.fetch(coarse), 1e-5)) << size;
        stages.enlargeFlow(coarse, 2, fine);
        EXPECT_TRUE(isClose(reference::enlargeFlow(rig.fetch(coarse), 2, size), rig.fetch(fine), 1e-3))
            << size;
    }
}

STAGE_TEST(FarnebackStages, Iterate)
{
    auto stages = rig.template stages<CpuStages, OpenCLStages>();
    typename decltype(stages)::Polynomials polynomials[2];
    const auto check = [&](Size size, int side, bool isGaussian) {
        for (auto& ofFrame : polynomials)
            stages.fitPolynomials(rig.field(randomImage(size, CV_32FC1, 0, 255, rng)),
                                  polynomialFilters(5, 1.1), ofFrame);
        const Mat flow = randomImage(size, CV_32FC2, -4, 4, rng);
        const auto next = rig.image(flow);
        const Window window = averagingWindow(side, isGaussian);
        stages.iterate(polynomials[0], polynomials[1], rig.image(flow), window, 0.01f, next);
        EXPECT_TRUE(isClose(reference::iterateFarneback(fetchPolynomials(polynomials[0]),
                                                        fetchPolynomials(polynomials[1]), flow, window, 0.01),
                            rig.fetch(next), 2e-3, 0.002))
            << size << " window " << side;
    };
    for (const Size size : awkwardSizes())
    {
        check(size, 4, false);
        check(size, 7, size.width % 2 == 0);
    }
    // A device goes through a window this wide in several runs.
    check({270, 1}, 133, true);
}

struct Arguments
{
    double scale;
    int levels, window, iterations, radius;
    double sigma;
    int flags;
};

using FarnebackDropIn = EitherSide;

TEST_P(FarnebackDropIn, GivesOpenCVsFlow)
{
    enterSide();
    const Rect part(150, 100, 213, 142);
    const Mat first = readSample("rubberwhale1.png")(part).clone(),
              second = readSample("rubberwhale2.png")(part).clone();
    RNG rng(1);
    const Mat guess = randomImage(first.size(), CV_32FC2, -1, 2, rng);
    const auto check = [&](const Arguments& a, int depth, double gain) {
        Mat from, to, expected = guess.clone();
        first.convertTo(from, depth, gain);
        second.convertTo(to, depth, gain);
        cv::calcOpticalFlowFarneback(from, to, expected, a.scale, a.levels, a.window, a.iterations, a.radius,
                                     a.sigma, a.flags);
        UMat flow = onSide(guess);
        xflow::calcOpticalFlowFarneback(from, to, flow, a.scale, a.levels, a.window, a.iterations, a.radius,
                                        a.sigma, a.flags);
        EXPECT_TRUE(isClose(expected, flow, 2e-3, 0.01)) << "window " << a.window << ", gain " << gain;
    };
    const Arguments usual = {0.5, 3, 15, 3, 5, 1.2, 0};
    for (const Arguments& arguments : {usual, Arguments{0.8, 4, 10, 2, 7, 1.5, OPTFLOW_FARNEBACK_GAUSSIAN},
                                       Arguments{0.3, 1, 20, 1, 5, 0, OPTFLOW_USE_INITIAL_FLOW},
                                       Arguments{0.5, 0, 9, 2, 2, 0.7, OPTFLOW_USE_INITIAL_FLOW},
                                       Arguments{0.5, 2, 9, 0, 5, 1.1, OPTFLOW_USE_INITIAL_FLOW}})
        check(arguments, CV_8U, 1);
    check(usual, CV_32F, 0.5);
    check(usual, CV_16U, 257);
    releaseDropInMemory();
}

INSTANTIATE_EITHER_SIDE(FarnebackDropIn);

TEST(Farneback, TakesOpenCVsDefaultsAndFlags)
{
    const FlowCase pair = makeFlowCase({131, 97});
    Mat expected, flow;
    FarnebackOpticalFlow::create()->calc(pair.frame0, pair.frame1, expected);
    const Ptr<FarnebackFlow> method = FarnebackFlow::create();
    method->calc(pair.frame0, pair.frame1, flow);
    EXPECT_TRUE(isClose(expected, flow, 2e-3, 0.02));
    method->setFlags(OPTFLOW_USE_INITIAL_FLOW | OPTFLOW_FARNEBACK_GAUSSIAN);
    EXPECT_TRUE(method->getUseInitialFlow());
    method->setUseInitialFlow(false);
    EXPECT_EQ(OPTFLOW_FARNEBACK_GAUSSIAN, method->getFlags());
    EXPECT_TRUE(isRefused([] { FarnebackFlow::create(3, 1); }, {"pyrScale", "1"}));
}

} // namespace
} // namespace opencv_test
