// SPDX-License-Identifier: Apache-2.0
#include "test_precomp.hpp"

#include "opencv2/video.hpp"
#include "support/flow_methods.hpp"

namespace opencv_test {
namespace {

TEST(DIS, AccessorsReachTheirSettings)
{
    const Ptr<DISFlow> dis = DISFlow::create();
    dis->setFinestScale(3);
    dis->setPatchSize(11);
    dis->setPatchStride(5);
    dis->setGradientDescentIterations(9);
    dis->setVariationalRefinementIterations(7);
    dis->setVariationalRefinementAlpha(1.5f);
    dis->setVariationalRefinementDelta(2.5f);
    dis->setVariationalRefinementGamma(3.5f);
    dis->setUseMeanNormalization(false);

    const std::string path = cv::tempfile(".xml");
    dis->save(path);
    const Ptr<DISFlow> loaded = Algorithm::load<DISFlow>(path);
    std::remove(path.c_str());
    EXPECT_EQ(3, loaded->getFinestScale());
    EXPECT_EQ(11, loaded->getPatchSize());
    EXPECT_EQ(5, loaded->getPatchStride());
    EXPECT_EQ(9, loaded->getGradientDescentIterations());
    EXPECT_EQ(7, loaded->getVariationalRefinementIterations());
    EXPECT_EQ(1.5f, loaded->getVariationalRefinementAlpha());
    EXPECT_EQ(2.5f, loaded->getVariationalRefinementDelta());
    EXPECT_EQ(3.5f, loaded->getVariationalRefinementGamma());
    EXPECT_FALSE(loaded->getUseMeanNormalization());
    EXPECT_TRUE(loaded->getUseSpatialPropagation());
}

TEST(DIS, RefusesWhatCannotRun)
{
    EXPECT_TRUE(isRefused([] { DISFlow::create(42); }, {"preset", "42", "PRESET_FAST"}));
    const Ptr<DISFlow> dis = DISFlow::create();
    EXPECT_TRUE(isRefused([&] { dis->setVariationalRefinementAlpha(NAN); }, {"variationalRefinementAlpha"}));
    dis->setPatchStride(9);
    const Mat frame = Mat::zeros(40, 40, CV_8UC1);
    Mat flow;
    EXPECT_TRUE(isRefused([&] { dis->calc(frame, frame, flow); }, {"patchStride", "9", "8"}));
    EXPECT_TRUE(flow.empty());
}

TEST(DIS, EveryPatchSizeFollowsMotion)
{
    const FlowCase pair = makeFlowCase({240, 180}, {7.5f, 4.25f});
    const Ptr<DISFlow> dis = DISFlow::create(DISFlow::PRESET_MEDIUM);
    for (int size = 4; size <= 16; size++)
    {
        for (const int stride : {size / 2, size})
        {
            dis->setPatchSize(size);
            dis->setPatchStride(stride);
            Mat flow;
            dis->calc(pair.frame0, pair.frame1, flow);
            EXPECT_LT(evaluateFlow(flow, pair.truth).epe, 0.2) << "patch " << size << ", stride " << stride;
        }
    }
}

TEST(DIS, IsNoLessAccurateThanOpenCV)
{
    const std::vector<FlowCase> cases = readFlowCases();
    for (const int preset : {DISFlow::PRESET_ULTRAFAST, DISFlow::PRESET_FAST, DISFlow::PRESET_MEDIUM})
    {
        double logSum = 0;
        for (const FlowCase& pair : cases)
        {
            Mat ours, peer;
            DISFlow::create(preset)->calc(pair.frame0, pair.frame1, ours);
            DISOpticalFlow::create(preset)->calc(pair.frame0, pair.frame1, peer);
            const double ratio = evaluateFlow(ours, pair.truth).epe / evaluateFlow(peer, pair.truth).epe;
            EXPECT_LE(ratio, 1.3) << pair.name << ", preset " << preset;
            logSum += std::log(ratio);
        }
        EXPECT_LE(logSum, 0) << "preset " << preset;
    }
}

} // namespace
} // namespace opencv_test
