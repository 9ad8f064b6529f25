// SPDX-License-Identifier: Apache-2.0
// Settings as version 1.0 stored them must be read whole by every later version. Never edit the texts.
#include "test_precomp.hpp"

#include "support/flow_methods.hpp"

namespace opencv_test {
namespace {

void expectReadWhole(Algorithm& algorithm, const std::string& text)
{
    const int mode = FileStorage::READ | FileStorage::MEMORY;
    const FileStorage stored("%YAML:1.0\n---\n" + text, mode);
    algorithm.read(stored.root());
    const FileStorage written(settingsOf(algorithm), mode);
    ASSERT_GT(stored.root().size(), 3U);
    for (const FileNode& setting : stored.root())
    {
        if (!setting.isString())
        {
            EXPECT_FLOAT_EQ(setting.real(), written[setting.name()].real()) << setting.name();
        }
    }
}

//! A preset that has changed since must not show through.
void expectMethodOfVersion1(const char* method, const std::string& preset, const std::string& text)
{
    const Ptr<DenseFlow> loaded = createDenseFlow(method, method == std::string("dis") ? "best" : "default");
    expectReadWhole(*loaded, text);
    EXPECT_EQ(settingsOf(*createDenseFlow(method, preset + "-1.0")), settingsOf(*loaded));
}

TEST(StoredSettings, DIS)
{
    expectMethodOfVersion1("dis", "best", R"(
format: 3
name: xflow_DISFlow
finestScale: 0
patchSize: 6
patchStride: 3
gradientDescentIterations: 6
variationalRefinementIterations: 3
variationalRefinementAlpha: 35.
variationalRefinementDelta: 1.
variationalRefinementGamma: 10.
variationalRefinementEdgeWeight: 1.5000000596046448e-01
useMeanNormalization: 1
useSpatialPropagation: 1
useAntialiasing: 1
useContrastNormalization: 1
useWideSearch: 1
useEdgeSnapping: 1
useConsistencyCheck: 1
useInitialFlow: 0
useWarmStart: 0
inputBlack: 0.
inputWhite: 0.
backend: 0
)");
}

TEST(StoredSettings, TVL1)
{
    expectMethodOfVersion1("tvl1", "denseflow", R"(
format: 3
name: xflow_TVL1Flow
tau: 2.5000000000000000e-01
lambda: 1.4999999999999999e-01
theta: 2.9999999999999999e-01
gamma: 0.
epsilon: 1.0000000000000000e-02
innerIterations: 300
outerIterations: 1
scalesNumber: 5
scaleStep: 8.0000000000000004e-01
warpingsNumber: 5
medianFiltering: 1
scheme: 2
useInitialFlow: 0
useWarmStart: 0
inputBlack: 0.
inputWhite: 0.
backend: 0
)");
}

TEST(StoredSettings, HornSchunck)
{
    expectMethodOfVersion1("hs", "classic", R"(
format: 3
name: xflow_HornSchunckFlow
alpha: 15.
iterations: 200
scalesNumber: 1
scaleStep: 5.0000000000000000e-01
warpingsNumber: 1
medianFiltering: 1
scheme: 1
useInitialFlow: 0
useWarmStart: 0
inputBlack: 0.
inputWhite: 0.
backend: 0
)");
}

TEST(StoredSettings, TheWarpingDefaultsOfVersion1HaveNoGuards)
{
    for (const char* method : {"tvl1", "hs"})
    {
        for (const char* guard : {"useExposureMatching", "useStillPreference"})
            EXPECT_EQ(0, getSetting(*createDenseFlow(method, "default-1.0"), guard))
                << method << ", " << guard;
    }
    EXPECT_EQ(0, getSetting(*createDenseFlow("hs", "default-1.0"), "useDamping"));
    EXPECT_EQ(0, getSetting(*createDenseFlow("hs", "default-1.0"), "useAcceleration"));
}

TEST(StoredSettings, SceneFlow)
{
    expectReadWhole(*PDSceneFlow::create(), R"(
format: 3
name: xflow_PDSceneFlow
fx: 525.
fy: 520.
cx: 3.1950000000000000e+02
cy: 2.3950000000000000e+02
depthScale: 1000.
lambdaI: 4.0000000000000001e-02
lambdaD: 3.4999999999999998e-01
mu: 75.
finestScale: 1
scalesNumber: 16
warpingsNumber: 1
iterations: 100
scheme: 1
inputBlack: 0.
inputWhite: 0.
backend: 0
)");
}

#ifdef OPENCV_ENABLE_NONFREE
TEST(StoredSettings, SURF)
{
    expectReadWhole(*SURF::create(), R"(
format: 3
name: xflow_SURF
hessianThreshold: 400.
nOctaves: 3
nOctaveLayers: 2
extended: 1
upright: 1
maxFeatures: 0
inputBlack: 0.
inputWhite: 0.
backend: 0
)");
}
#endif

TEST(StoredSettings, Matcher)
{
    expectReadWhole(*NearestMatcher::create(), R"(
format: 3
name: xflow_NearestMatcher
normType: 2
crossCheck: 1
backend: 0
)");
}

} // namespace
} // namespace opencv_test
