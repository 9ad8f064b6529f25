// SPDX-License-Identifier: Apache-2.0
// The points of doc/contract.md, as they apply to PDSceneFlow.
#include "test_precomp.hpp"

#include "support/flow_methods.hpp"
#include "support/memory_meter.hpp"
#include "support/scene_flow_fixture.hpp"

#include <thread>

namespace opencv_test {
namespace {

const Size SIZE(83, 62);

class SceneFlowContract : public SceneFlowFixture
{
protected:
    const RgbdCase scene = makeRgbdCase(SIZE);

    //! Less work than the presets do, as the suite makes hundreds of calls on a CPU OpenCL device.
    Ptr<PDSceneFlow> createQuick()
    {
        Ptr<PDSceneFlow> method = create(scene.camera);
        method->setIterations(6);
        return method;
    }

    template <typename Change>
    RgbdCase withImages(const Change& change) const
    {
        RgbdCase changed = scene;
        changed.image0 = change(scene.image0);
        changed.image1 = change(scene.image1);
        return changed;
    }

    RgbdCase converted(int depth, double scale, double offset = 0) const
    {
        return withImages([=](const Mat& image) {
            Mat result;
            image.convertTo(result, depth, scale, offset);
            return result;
        });
    }

    double errorOf(const Mat& motion) const { return meanError(motion, scene.motion); }
};

TEST_P(SceneFlowContract, AnySize)
{
    const Ptr<PDSceneFlow> method = createQuick();
    for (const Size size : {Size(1, 1), Size(2, 1), Size(1, 2), Size(3, 3), Size(7, 9), Size(18, 18),
                            Size(100, 24), Size(300, 12), Size(12, 300), Size(1, 257), Size(4099, 2)})
    {
        const RgbdCase sized = makeRgbdCase(size);
        method->setCameraMatrix(sized.camera);
        Mat flow;
        const Mat motion = run(*method, sized, flow);
        ASSERT_EQ(size, motion.size());
        ASSERT_EQ(size, flow.size());
        ASSERT_EQ(CV_32FC3, motion.type());
        ASSERT_EQ(CV_32FC2, flow.type());
        EXPECT_TRUE(checkRange(motion) && checkRange(flow)) << size;
    }
}

TEST_P(SceneFlowContract, WorkingMemoryIsBoundedAndReused)
{
    const Ptr<PDSceneFlow> method = createQuick();
    method->setIterations(1);
    const Size size(320, 240); // The padding of rows weighs most on small frames.
    const RgbdCase frames = makeRgbdCase(size);
    const ThreadsScope threads(2);
    Mat motion(size, CV_32FC3), flow(size, CV_32FC2);
    const auto calc = [&] {
        method->calc(frames.image0, frames.depth0, frames.image1, frames.depth1, motion, flow);
    };

    const MemoryMeter meter;
    calc();
    const int allocations = meter.deviceAllocations();
    EXPECT_EQ(backend() == BACKEND_OPENCL, allocations > 0);
    calc();
    EXPECT_EQ(allocations, meter.deviceAllocations());
    EXPECT_GT(meter.peak(), 0U);
    EXPECT_LE(meter.peak(), 250 * motion.total());
    method->collectGarbage();
    EXPECT_EQ(0U, meter.current());
}

TEST_P(SceneFlowContract, AnyImageType)
{
    const Ptr<PDSceneFlow> method = createQuick();
    const Mat expected = run(*method, scene);
    RgbdCase colour = withImages([](const Mat& image) { return image.clone(); });
    cvtColor(colour.image0, colour.image0, COLOR_GRAY2BGR);
    cvtColor(colour.image1, colour.image1, COLOR_GRAY2BGRA);
    EXPECT_TRUE(hasSameBits(expected, run(*method, colour)));

    const double limit = 1.05 * errorOf(expected);
    EXPECT_LT(errorOf(run(*method, converted(CV_16U, 16))), limit);
    EXPECT_LT(errorOf(run(*method, converted(CV_32F, 1))), limit);
    EXPECT_LT(errorOf(run(*method, converted(CV_64F, 1.0 / 255))), limit);

    const RgbdCase deep = converted(CV_16U, 4, 100);
    const Mat measured = run(*method, deep);
    method->setInputRange(100, 100 + 4 * 255);
    EXPECT_LT(medianDistance(expected, run(*method, deep)), 1e-5);
    method->setInputRange(0, 65535);
    EXPECT_GT(medianDistance(expected, run(*method, deep)), 1e-4);
    method->resetInputRange();
    EXPECT_TRUE(hasSameBits(measured, run(*method, deep)));
}

TEST_P(SceneFlowContract, RegionsMatsAndUMatsInAnyMix)
{
    const Ptr<PDSceneFlow> method = createQuick();
    Mat flow;
    const Mat motion = run(*method, scene, flow);
    const Mat blankMotion = Mat::zeros(SIZE, CV_32FC3), blankFlow = Mat::zeros(SIZE, CV_32FC2);
    Mat hostMotion = asRegion(blankMotion), hostFlow = asRegion(blankFlow);
    UMat deviceMotion = asDeviceRegion(blankMotion), deviceFlow = asDeviceRegion(blankFlow), fresh;
    method->calc(asRegion(scene.image0), asDeviceRegion(scene.depth0), asDeviceRegion(scene.image1),
                 asRegion(scene.depth1), hostMotion, deviceFlow);
    method->calc(asDeviceRegion(scene.image0), asRegion(scene.depth0), scene.image1,
                 scene.depth1.getUMat(ACCESS_READ), deviceMotion, hostFlow);
    method->calc(scene.image0, scene.depth0, scene.image1, scene.depth1, fresh);
    EXPECT_TRUE(hasSameBits(motion, fresh));

    // With what surrounds them, which must be untouched.
    const auto whole = [](auto region) { return region.adjustROI(99, 99, 99, 99); };
    EXPECT_TRUE(hasSameBits(whole(asRegion(motion)), whole(hostMotion)));
    EXPECT_TRUE(hasSameBits(whole(asRegion(motion)), whole(deviceMotion)));
    EXPECT_TRUE(hasSameBits(whole(asRegion(flow)), whole(hostFlow)));
    EXPECT_TRUE(hasSameBits(whole(asRegion(flow)), whole(deviceFlow)));
}

TEST_P(SceneFlowContract, MissingPixelsDoLittleHarm)
{
    const Ptr<PDSceneFlow> method = create(scene.camera);
    RgbdCase spoiled = converted(CV_32F, 1.0 / 255);
    const double clean = errorOf(run(*method, spoiled));
    RNG rng(3);
    for (Mat image : {spoiled.image0, spoiled.image1})
        for (const float bad : {NAN, INFINITY, -INFINITY, NAN, INFINITY})
            image.ptr<float>()[rng.uniform(0, SIZE.area())] = bad;
    const Mat motion = run(*method, spoiled);
    ASSERT_TRUE(checkRange(motion));
    EXPECT_LT(errorOf(motion), 1.05 * clean);

    spoiled.image0 = NAN;
    EXPECT_TRUE(checkRange(run(*createQuick(), spoiled)));
}

TEST_P(SceneFlowContract, UsedObjectGivesFreshBits)
{
    const Ptr<PDSceneFlow> method = createQuick();
    const std::string settings = settingsOf(*method);
    const Mat expected = run(*createQuick(), scene);
    RNG rng(1);
    for (const Size size : {Size(18, 18), SIZE, Size(101, 70)})
    {
        RgbdCase noise;
        noise.image0 = randomImage(size, CV_16UC3, 0, 999, rng);
        noise.image1 = randomImage(size, CV_16UC3, 0, 999, rng);
        noise.depth0 = randomImage(size, CV_32FC1, -1, 9, rng);
        noise.depth1 = randomImage(size, CV_16UC1, 0, 65536, rng);
        run(*method, noise);
        EXPECT_TRUE(hasSameBits(expected, run(*method, scene))) << "after " << size;
    }
    method->collectGarbage();
    EXPECT_TRUE(hasSameBits(expected, run(*method, scene)));
    EXPECT_EQ(settings, settingsOf(*method));
}

TEST_P(SceneFlowContract, SameBitsForAnyThreadCount)
{
    const RgbdCase frames = backend() == BACKEND_CPU ? makeRgbdCase({701, 403}) : scene;
    const Ptr<PDSceneFlow> method = createQuick();
    method->setCameraMatrix(frames.camera);
    const Mat expected = run(*method, frames);
    for (const int threads : {1, 3, 16})
    {
        const ThreadsScope scope(threads);
        EXPECT_TRUE(hasSameBits(expected, run(*method, frames))) << threads << " threads";
    }
}

TEST_P(SceneFlowContract, EachSettingActsAndRoundTripsAndBackendsAgree)
{
    RgbdCase frames = scene;
    scene.depth0.convertTo(frames.depth0, CV_16U, DATA_DEPTH_SCALE);
    scene.depth1.convertTo(frames.depth1, CV_16U, DATA_DEPTH_SCALE);
    const Ptr<PDSceneFlow> method = createQuick();
    const FileStorage initial(settingsOf(*method), FileStorage::READ | FileStorage::MEMORY);
    const Mat unchanged = run(*method, frames);
    const SettingValues changes = {{"fx", 90.5},
                                   {"fy", 55},
                                   {"cx", 20},
                                   {"cy", 50},
                                   {"depthScale", 4000},
                                   {"lambdaI", 0.2},
                                   {"lambdaD", 2},
                                   {"mu", 10},
                                   {"finestScale", isClassic() ? 0 : 1},
                                   {"scalesNumber", 1},
                                   {"warpingsNumber", 3},
                                   {"iterations", 14},
                                   {"useAcceleration", isClassic() ? 1 : 0},
                                   {"scheme", 1 - GetParam().preset}};
    for (const auto& [name, value] : changes)
    {
        SCOPED_TRACE(name);
        method->read(initial.root());
        applySetting(*method, name, value);
        Mat flow, cpuMotion, cpuFlow;
        const Mat changed = run(*method, frames, flow);
        EXPECT_GT(largestDifference(unchanged, changed), 1e-5);

        // Into the other preset without a camera, since the settings must say everything.
        const Ptr<PDSceneFlow> copy = PDSceneFlow::create(noArray(), 1 - GetParam().preset);
        const FileStorage stored(settingsOf(*method), FileStorage::READ | FileStorage::MEMORY);
        copy->read(stored.root());
        EXPECT_EQ(settingsOf(*method), settingsOf(*copy));
        copy->setBackend(BACKEND_CPU);
        copy->calc(frames.image0, frames.depth0, frames.image1, frames.depth1, cpuMotion, cpuFlow);
        EXPECT_LE(medianDistance(cpuFlow, flow), backend() == BACKEND_CPU ? 0 : 0.02);
        EXPECT_LE(medianDistance(cpuMotion, changed), backend() == BACKEND_CPU ? 0 : 2e-4);
    }
}

TEST_P(SceneFlowContract, StreamHasTheBitsOfPairs)
{
    for (const int type : {CV_8U, CV_16U})
    {
        const Ptr<PDSceneFlow> stream = createQuick(), pairs = createQuick();
        RgbdCase pair;
        Mat motion, flow, expectedFlow;
        for (int i = 0; i < 6; i++)
        {
            SCOPED_TRACE(cv::format("frame %d of type %d", i, type));
            pair.image0 = pair.image1.clone();
            pair.depth0 = pair.depth1.clone();
            // The same buffers every time, and a range that changes.
            const Rect view(i, i / 2, 60, 44);
            scene.image0(view).convertTo(pair.image1, type, type == CV_8U ? 1 : 10 + i);
            scene.depth0(view).convertTo(pair.depth1, CV_16U, DATA_DEPTH_SCALE, 20 * i);
            ASSERT_EQ(i > 0, i % 2 == 0 ? stream->calcNext(pair.image1, pair.depth1, motion, flow)
                                        : stream->calcNext(asDeviceRegion(pair.image1), asRegion(pair.depth1),
                                                           motion, flow));
            EXPECT_TRUE(hasSameBits(i > 0 ? run(*pairs, pair, expectedFlow) : Mat(), motion));
            EXPECT_TRUE(hasSameBits(expectedFlow, flow));

            // None of these may disturb the stream.
            if (i == 1)
                run(*stream, makeRgbdCase({33, 21}));
            if (i == 2)
                stream->collectGarbage();
            if (i == 3)
            {
                EXPECT_TRUE(isRefused([&] { stream->calcNext(scene.image0, scene.depth0, motion); },
                                      {"83x62", "60x44", "clear"}));
            }
            for (int k = 0; i == 4 && k < 2; k++)
                (k == 0 ? stream : pairs)->setDepthScale(4000);
        }
        stream->clear();
        EXPECT_FALSE(stream->calcNext(scene.image0, scene.depth0, motion));
    }
}

TEST_P(SceneFlowContract, ThreadsWithOwnOrSharedObjects)
{
    const Ptr<PDSceneFlow> shared = createQuick();
    const RgbdCase frames[] = {makeRgbdCase({40, 30}, 1), makeRgbdCase({49, 30}, 5)};
    const Mat expected[] = {run(*shared, frames[0]), run(*shared, frames[1])};
    const auto context = cv::ocl::OpenCLExecutionContext::getCurrent();
    const auto work = [&](int i, const Ptr<PDSceneFlow>& own) {
        if (backend() == BACKEND_OPENCL && i == 1)
            context.cloneWithNewQueue().bind();
        for (int round = 0; round < 4; round++)
            EXPECT_TRUE(hasSameBits(expected[i], run(round % 2 == 0 ? *own : *shared, frames[i])));
    };
    std::thread first(work, 0, createQuick()), second(work, 1, createQuick());
    first.join();
    second.join();
}

TEST_P(SceneFlowContract, BadArgumentsChangeNothing)
{
    const Ptr<PDSceneFlow> method = createQuick();
    const Mat expected = run(*method, scene), before(3, 3, CV_8UC1, Scalar(9));
    const std::string settings = settingsOf(*method);
    Mat output = before.clone();
    const auto refuses = [&](const Mat& image1, const Mat& depth1, const std::vector<std::string>& words) {
        return isRefused([&] { method->calc(scene.image0, scene.depth0, image1, depth1, output); }, words);
    };
    const Rect part(0, 0, 40, 30);
    EXPECT_TRUE(refuses(Mat(), scene.depth1, {"image1", "empty"}));
    EXPECT_TRUE(refuses(scene.image1, Mat(), {"depth1", "empty"}));
    EXPECT_TRUE(refuses(scene.image1, scene.depth1(part), {"depth1", "40x30", "83x62"}));
    EXPECT_TRUE(refuses(scene.image1(part), scene.depth1(part), {"40x30", "83x62"}));
    EXPECT_TRUE(refuses(scene.image1, scene.image1, {"depth1", "CV_8UC1", "CV_16U"}));
    EXPECT_TRUE(refuses(scene.image1, Mat(SIZE, CV_16UC3), {"depth1", "CV_16UC3"}));
    EXPECT_TRUE(refuses(Mat(SIZE, CV_8UC2), scene.depth1, {"image1", "CV_8UC2"}));
    ushort pixel = 0;
    const Mat huge(16384, 16385, CV_16UC1, &pixel);
    EXPECT_TRUE(isRefused([&] { method->calc(huge, huge, huge, huge, output); }, {"16385", "limit"}));

    const auto calc = [&](PDSceneFlow& with, OutputArray motion, OutputArray flow) {
        with.calc(scene.image0, scene.depth0, scene.image1, scene.depth1, motion, flow);
    };
    Mat1f oneChannel;
    EXPECT_TRUE(isRefused([&] { calc(*method, oneChannel, noArray()); }, {"motion", "CV_32FC3"}));
    EXPECT_TRUE(isRefused([&] { calc(*method, output, oneChannel); }, {"flow", "CV_32FC2"}));
    EXPECT_TRUE(isRefused([&] { calc(*method, output, output); }, {"same"}));
    EXPECT_TRUE(isRefused([&] { calc(*PDSceneFlow::create(), output, noArray()); }, {"camera"}));
    EXPECT_TRUE(isRefused([&] { PDSceneFlow::create(scene.camera, 7); }, {"preset", "7"}));

    const auto refusesCamera = [&](int row, int column, double value, const std::string& word) {
        Matx33d camera = scene.camera;
        camera(row, column) = value;
        return isRefused([&] { method->setCameraMatrix(camera); }, {word});
    };
    EXPECT_TRUE(refusesCamera(0, 0, 0, "fx"));
    EXPECT_TRUE(refusesCamera(1, 1, -5, "fy"));
    EXPECT_TRUE(refusesCamera(0, 2, NAN, "cx"));
    EXPECT_TRUE(isRefused([&] { method->setCameraMatrix(scene.camera.t()); }, {"camera"}));
    EXPECT_TRUE(isRefused([&] { method->setCameraMatrix(Matx22d::eye()); }, {"3x3"}));
    const SettingValues refusals = {
        {"depthScale", 0},   {"lambdaI", -1},       {"lambdaD", -1},    {"mu", -1},    {"finestScale", -1},
        {"scalesNumber", 0}, {"warpingsNumber", 0}, {"iterations", -1}, {"scheme", 2}, {"backend", 3}};
    for (const auto& refusal : refusals)
        EXPECT_TRUE(isRefused([&] { applySetting(*method, refusal.first, refusal.second); },
                              {refusal.first, cv::format("%g", refusal.second), "must be"}));

    EXPECT_TRUE(hasSameBits(before, output));
    EXPECT_EQ(settings, settingsOf(*method));
    EXPECT_TRUE(sameValues(scene.camera, method->getCameraMatrix()));
    EXPECT_TRUE(hasSameBits(expected, run(*method, scene)));
}

INSTANTIATE_TEST_CASE_P(CPU, SceneFlowContract, testing::ValuesIn(sceneFlowParams(BACKEND_CPU)), presetName);
INSTANTIATE_TEST_CASE_P(OpenCL, SceneFlowContract, testing::ValuesIn(sceneFlowParams(BACKEND_OPENCL)),
                        presetName);

} // namespace
} // namespace opencv_test
