// SPDX-License-Identifier: Apache-2.0
// The CLASSIC and DENSEFLOW presets keep their maths in every version. The numbers below are what version 1.0
// gave on the CPU, at every 16th pixel. Never edit them, or the frames.
#include "test_precomp.hpp"

#include "support/checks.hpp"
#include "support/environment.hpp"

namespace opencv_test {
namespace {

const Size SIZE(88, 56);
constexpr int SPACING = 16;

//! The frames come from a formula, as OpenCV's filters and random numbers may change.
Mat1b frameAt(double time)
{
    Mat1b frame(SIZE);
    frame.forEach([&](uchar& value, const int* at) {
        const bool isOnBoard = at[1] > 44 + time;
        const double x = at[1] - time * (isOnBoard ? 1.0 : -0.6), y = at[0] - time * (0.2 + 0.01 * at[1]);
        value = saturate_cast<uchar>(128 + 50 * std::sin(0.21 * x + 0.13 * y) +
                                     40 * std::sin(0.4 * y - 0.17 * x) +
                                     25 * std::sin(0.83 * x) * std::cos(0.71 * y));
    });
    return frame;
}

Mat1f depthAt(double time)
{
    Mat1f depth(SIZE);
    depth.forEach([&](float& value, const int* at) {
        value = static_cast<float>((at[1] > 44 + time ? 1.0 - 0.02 * time : 1.5) + 0.002 * at[0]);
    });
    return depth;
}

class PinnedPresets : public testing::TestWithParam<Backend>
{
protected:
    Mat flowOf(const Ptr<DenseFlow>& method) const
    {
        const OpenCLScope scope(GetParam() == BACKEND_OPENCL);
        Mat flow;
        method->setBackend(GetParam());
        method->calc(frameAt(0), frameAt(1), flow);
        EXPECT_EQ(GetParam(), method->getLastBackend());
        return flow;
    }

    static void expectStored(const Mat& field, const std::vector<double>& stored, double tolerance)
    {
        Mat samples;
        for (int y = SPACING / 2; y < field.rows; y += SPACING)
            for (int x = SPACING / 2; x < field.cols; x += SPACING)
                samples.push_back(field(Rect(x, y, 1, 1)).clone().reshape(1, field.channels()));
        const Mat1f expected = Mat(stored).reshape(1, static_cast<int>(stored.size()));
        EXPECT_TRUE(isClose(expected, samples, tolerance)) << samples.t();
        EXPECT_LT(medianDistance(expected, samples), 1e-3);
    }
};

TEST_P(PinnedPresets, HornSchunckClassic)
{
    expectStored(flowOf(HornSchunckFlow::create(HornSchunckFlow::PRESET_CLASSIC)),
                 {-0.48549, 0.29478, -0.52003, 0.34458, -0.46413, 0.64191, 0.79901,  0.53842,
                  1.04658,  1.57461, -0.60601, 0.26300, -0.62524, 0.51049, -0.50021, 0.51877,
                  0.76152,  0.67148, 0.85696,  0.49923, -0.58054, 0.27717, -0.79139, 0.46417,
                  -0.57052, 0.47029, 0.29627,  1.02731, 0.95906,  0.55588},
                 1e-4);
}

// Rounding moves the round at which this one stops. In 1.0 too, a value differs by 0.01 between backends.
TEST_P(PinnedPresets, TVL1Classic)
{
    expectStored(flowOf(TVL1Flow::create(TVL1Flow::PRESET_CLASSIC)),
                 {-0.63339, 0.27490, -0.62725, 0.42351, -0.58151, 0.61979, 0.98387,  0.81539,
                  0.99491,  0.94342, -0.60971, 0.27934, -0.61864, 0.41779, -0.58979, 0.62497,
                  0.98074,  0.80761, 0.99626,  0.94097, -0.63420, 0.25479, -0.62480, 0.41881,
                  -0.58538, 0.62549, 0.98063,  0.80680, 0.99567,  0.94554},
                 0.015);
}

TEST_P(PinnedPresets, TVL1Denseflow)
{
    expectStored(flowOf(TVL1Flow::create(TVL1Flow::PRESET_DENSEFLOW)),
                 {-0.60642, 0.29863, -0.59700, 0.43669, -0.55765, 0.58915, 0.98471,  0.76859,
                  1.00542,  0.92361, -0.60834, 0.29602, -0.59767, 0.43938, -0.57056, 0.60186,
                  0.97552,  0.76602, 1.00291,  0.92226, -0.61248, 0.29671, -0.59729, 0.43881,
                  -0.55889, 0.60211, 0.97915,  0.77989, 1.00447,  0.93929},
                 1e-3);
}

TEST_P(PinnedPresets, SceneFlowClassicInMillimetres)
{
    const OpenCLScope scope(GetParam() == BACKEND_OPENCL);
    const Ptr<PDSceneFlow> method =
        PDSceneFlow::create(Matx33d(80, 0, 43.5, 0, 80, 27.5, 0, 0, 1), PDSceneFlow::PRESET_CLASSIC);
    method->setBackend(GetParam());
    Mat motion;
    method->calc(frameAt(0), depthAt(0), frameAt(1), depthAt(1), motion);
    EXPECT_EQ(GetParam(), method->getLastBackend());
    expectStored(1000 * motion,
                 {-13.39098, 0.55704,   0.12706,   -13.54139, 5.51017,  0.66709,   -7.33911,  8.72973,
                  0.93833,   11.75571,  12.87522,  -18.43001, 7.47381,  16.89552,  -18.15253, -10.62786,
                  3.44016,   0.39903,   -11.15809, 10.31161,  1.00723,  -15.87969, 10.85552,  1.08965,
                  8.80133,   8.47654,   -18.75565, 4.11617,   10.65035, -18.43450, -10.57237, 5.49804,
                  0.57070,   -8.98648,  11.62823,  1.11242,   -8.04955, 12.36019,  1.14467,   12.31860,
                  4.37604,   -18.82343, 7.58795,   7.17030,   -18.48160},
                 2e-3);
}

INSTANTIATE_TEST_CASE_P(CPU, PinnedPresets, testing::Values(BACKEND_CPU));
INSTANTIATE_TEST_CASE_P(OpenCL, PinnedPresets, testing::Values(BACKEND_OPENCL));

} // namespace
} // namespace opencv_test
