// SPDX-License-Identifier: Apache-2.0
// What every dense method accepts and refuses: points 1, 2, 3 and 8 of doc/contract.md.
#include "test_precomp.hpp"

#include "support/flow_methods.hpp"
#include "support/memory_meter.hpp"

namespace opencv_test {
namespace {

Mat converted(const Mat& image, int depth, double scale, double offset = 0)
{
    Mat result;
    image.convertTo(result, depth, scale, offset);
    return result;
}

//! Sets a share of the values to NaN or an infinity.
Mat spoiled(const Mat& image, double share, RNG& rng)
{
    Mat result = image.clone();
    const float bad[] = {NAN, INFINITY, -INFINITY};
    const int count = static_cast<int>(result.total()) * result.channels();
    for (int i = 0; i < count * share; i++)
        result.ptr<float>()[rng.uniform(0, count)] = bad[i % 3];
    return result;
}

TEST_P(FlowContract, FollowsMotion)
{
    const Ptr<DenseFlow> flow = create();
    const FlowCase pair = makeCase();
    EXPECT_LT(meanError(run(*flow, pair), pair.truth), method().errorLimit);
    EXPECT_LT(largestValue(run(*flow, pair.frame0, pair.frame0)), method().errorAtRest);
}

TEST_P(FlowContract, AnySize)
{
    const Ptr<DenseFlow> flow = create();
    for (const Size size : {Size(1, 1), Size(2, 1), Size(1, 2), Size(3, 3), Size(7, 9), Size(18, 18),
                            Size(100, 24), Size(300, 12), Size(12, 300), Size(1, 257), Size(4099, 2)})
    {
        const Mat result = run(*flow, makeCase(size));
        ASSERT_EQ(size, result.size());
        ASSERT_EQ(CV_32FC2, result.type());
        EXPECT_TRUE(checkRange(result)) << size;
    }
}

TEST_P(FlowContract, RefusesHugeFramesAtOnce)
{
    const Ptr<DenseFlow> flow = create();
    uchar pixel = 0;
    Mat result;
    for (const Size size : {Size(16385, 16384), Size(32769, 1)})
    {
        const Mat huge(size, CV_8UC1, &pixel);
        EXPECT_TRUE(
            isRefused([&] { flow->calc(huge, huge, result); }, {std::to_string(size.width), "limit"}));
    }
}

TEST_P(FlowContract, WorkingMemoryIsBoundedAndReused)
{
    const Ptr<DenseFlow> flow = create();
    const FlowCase pair = makeCase(Size(640, 360));
    const ThreadsScope threads(2);
    UMat first, second, onDevice(pair.truth.size(), CV_32FC2);
    pair.frame0.copyTo(first);
    pair.frame1.copyTo(second);
    Mat onHost(pair.truth.size(), CV_32FC2);
    const auto calc = [&] {
        backend() == BACKEND_CPU ? flow->calc(pair.frame0, pair.frame1, onHost)
                                 : flow->calc(first, second, onDevice);
    };

    const MemoryMeter meter;
    calc();
    const int allocations = meter.deviceAllocations();
    EXPECT_EQ(backend() == BACKEND_OPENCL, allocations > 0);
    calc();
    EXPECT_EQ(allocations, meter.deviceAllocations());
    EXPECT_GT(meter.peak(), 0U);
    EXPECT_LE(meter.peak(), method().bytesPerPixel * pair.truth.total());
    flow->collectGarbage();
    EXPECT_EQ(0U, meter.current());
}

TEST_P(FlowContract, ColourGivesTheFlowOfItsGrey)
{
    const Ptr<DenseFlow> flow = create();
    Mat colour[2], withAlpha[2], grey[2];
    const FlowCase blue = makeCase({97, 64}, 1), green = makeCase({97, 64}, 2), red = makeCase({97, 64}, 3);
    cv::merge(std::vector<Mat>{blue.frame0, green.frame0, red.frame0}, colour[0]);
    cv::merge(std::vector<Mat>{blue.frame1, green.frame1, red.frame1}, colour[1]);
    for (int i = 0; i < 2; i++)
    {
        cvtColor(colour[i], grey[i], COLOR_BGR2GRAY);
        cvtColor(colour[i], withAlpha[i], COLOR_BGR2BGRA);
    }
    const Mat expected = run(*flow, grey[0], grey[1]);
    EXPECT_TRUE(hasSameBits(expected, run(*flow, colour[0], colour[1])));
    EXPECT_TRUE(hasSameBits(expected, run(*flow, asDeviceRegion(withAlpha[0]), asDeviceRegion(colour[1]))));
    EXPECT_TRUE(hasSameBits(expected, run(*flow, grey[0], withAlpha[1])));

    flow->setInputRange(0, 65535);
    const Mat deep[] = {converted(colour[0], CV_16U, 257), converted(withAlpha[1], CV_32F, 257)};
    for (int i = 0; i < 2; i++)
        cvtColor(deep[i], grey[i], COLOR_BGR2GRAY);
    EXPECT_LT(medianDistance(run(*flow, grey[0], grey[1]), run(*flow, deep[0], deep[1])), 0.03);
}

TEST_P(FlowContract, DeepFramesAreAsAccurate)
{
    const Ptr<DenseFlow> flow = create();
    const FlowCase pair = makeCase();
    const double limit = meanError(run(*flow, pair), pair.truth) * 1.05 + 0.002;
    const auto errorAs = [&](int depth, double scale, double offset, double hotValue = 0) {
        Mat first = converted(pair.frame0, depth, scale, offset);
        if (hotValue != 0)
            first(Rect(159, 120, 2, 2)) = hotValue;
        return meanError(run(*flow, first, converted(pair.frame1, depth, scale, offset)), pair.truth);
    };
    EXPECT_LT(errorAs(CV_16U, 257, 0), limit);
    EXPECT_LT(errorAs(CV_16U, 16, 0), limit);
    EXPECT_LT(errorAs(CV_16U, 4, 20000, 65535), limit);
    EXPECT_LT(errorAs(CV_16S, 8, -1000), limit);
    EXPECT_LT(errorAs(CV_32F, 1.0 / 255, 0), limit);
    EXPECT_LT(errorAs(CV_64F, 1.0 / 255, 0), limit);
    if (method().unitFloats)
        flow->setInputRange(0, 255);
    else
        EXPECT_LT(errorAs(CV_32F, 1, 0, 1e30), limit);
    EXPECT_LT(errorAs(CV_32F, 1, 0), limit);
}

TEST_P(FlowContract, InputRangeIsObeyed)
{
    const Ptr<DenseFlow> flow = create();
    const FlowCase pair = makeCase({97, 64});
    const Mat expected = run(*flow, pair), first = converted(pair.frame0, CV_16U, 4, 100),
              second = converted(pair.frame1, CV_16U, 4, 100), measured = run(*flow, first, second);
    flow->setInputRange(100, 100 + 4 * 255);
    EXPECT_LT(medianDistance(expected, run(*flow, first, second)), 1e-4);
    EXPECT_TRUE(hasSameBits(expected, run(*flow, pair)));
    flow->setInputRange(0, 65535);
    EXPECT_GT(medianDistance(expected, run(*flow, first, second)), 1e-3);
    EXPECT_EQ(Vec2d(0, 65535), flow->getInputRange());
    flow->resetInputRange();
    EXPECT_EQ(Vec2d(), flow->getInputRange());
    EXPECT_TRUE(hasSameBits(measured, run(*flow, first, second)));
}

TEST_P(FlowContract, RegionsMatsAndUMatsInAnyMix)
{
    const Ptr<DenseFlow> flow = create();
    const FlowCase pair = makeCase({75, 50});
    const Mat expected = run(*flow, pair), blank(expected.size(), CV_32FC2, Scalar::all(NAN));
    EXPECT_TRUE(hasSameBits(expected, run(*flow, asRegion(pair.frame0), asDeviceRegion(pair.frame1))));
    EXPECT_TRUE(hasSameBits(expected, run(*flow, pair.frame0.getUMat(ACCESS_READ), pair.frame1)));

    Mat region = asRegion(blank), around = asRegion(expected);
    UMat deviceRegion = asDeviceRegion(blank), fresh;
    flow->calc(asDeviceRegion(pair.frame0), pair.frame1, region);
    flow->calc(pair.frame0, pair.frame1, deviceRegion);
    flow->calc(pair.frame0, pair.frame1, fresh);
    EXPECT_TRUE(hasSameBits(expected, fresh));
    around.adjustROI(99, 99, 99, 99);
    EXPECT_TRUE(hasSameBits(around, region.adjustROI(99, 99, 99, 99)));
    EXPECT_TRUE(hasSameBits(around, deviceRegion.adjustROI(99, 99, 99, 99)));

    // Kernels can use neither a UMat that is mapped nor one made with OpenCL off.
    const UMat mapped = asDeviceRegion(pair.frame0);
    const Mat view = mapped.getMat(ACCESS_READ);
    UMat hostFrame, hostFlow;
    {
        const OpenCLScope off(false);
        pair.frame1.copyTo(hostFrame);
        blank.copyTo(hostFlow);
    }
    flow->calc(mapped, hostFrame, hostFlow);
    EXPECT_EQ(backend(), flow->getLastBackend());
    EXPECT_TRUE(hasSameBits(expected, hostFlow));
}

TEST_P(FlowContract, MissingPixelsDoLittleHarm)
{
    const Ptr<DenseFlow> flow = create();
    const FlowCase pair = makeCase();
    const Mat first = converted(pair.frame0, CV_32F, 1.0 / 255),
              second = converted(pair.frame1, CV_32F, 1.0 / 255);
    RNG rng(3);
    const Mat result = run(*flow, spoiled(first, 0.001, rng), spoiled(second, 0.001, rng));
    ASSERT_TRUE(checkRange(result));
    EXPECT_LT(meanError(result, pair.truth), 1.1 * meanError(run(*flow, first, second), pair.truth));

    const Mat nothing(first.size(), CV_32FC1, Scalar(NAN)), flat(first.size(), CV_32FC1, Scalar(3));
    EXPECT_TRUE(checkRange(run(*flow, nothing, second)));
    EXPECT_TRUE(checkRange(run(*flow, (first - 0.5) * 6e38, second * 1e-40)));
    EXPECT_LT(largestValue(run(*flow, nothing, nothing)), 1e-3);
    EXPECT_LT(largestValue(run(*flow, flat, flat)), 1e-3);
}

TEST_P(FlowContract, GuessesCountOnlyWhenAskedFor)
{
    const Ptr<DenseFlow> flow = create();
    const FlowCase far = makeFlowCase({200, 40}, {45, 0});
    const Mat unguided = run(*flow, far);
    EXPECT_TRUE(hasSameBits(unguided, run(*flow, far.frame0, far.frame1, far.truth)));

    flow->setUseInitialFlow(true);
    EXPECT_TRUE(hasSameBits(unguided, run(*flow, far)));
    const Rect visible(10, 5, 130, 30);
    const auto errorFrom = [&](const Mat& guess) {
        const Mat result = run(*flow, far.frame0, far.frame1, guess);
        EXPECT_TRUE(checkRange(result));
        return meanError(result(visible), far.truth(visible));
    };
    RNG rng(5);
    const double guided = errorFrom(far.truth);
    EXPECT_LT(guided, 0.5);
    EXPECT_LT(errorFrom(spoiled(far.truth, 0.001, rng)), 1.05 * guided);
    EXPECT_GT(errorFrom(Mat(far.truth.size(), CV_32FC2, Scalar::all(NAN))), 0);
    EXPECT_GT(errorFrom(randomImage(far.truth.size(), CV_32FC2, -1e38, 1e38, rng)), 0);
    EXPECT_GT(errorFrom(randomImage(far.truth.size(), CV_32FC2, -3e4, 3e4, rng)), 0);

    UMat inPlace = asDeviceRegion(far.truth);
    flow->calc(far.frame0, far.frame1, inPlace);
    EXPECT_TRUE(hasSameBits(run(*flow, far.frame0, far.frame1, far.truth), inPlace));
}

TEST_P(FlowContract, BadArgumentsChangeNothing)
{
    const Ptr<DenseFlow> flow = create();
    const FlowCase pair = makeCase({40, 30});
    const Mat expected = run(*flow, pair), before(3, 3, CV_8UC1, Scalar(9));
    const std::string settings = settingsOf(*flow);
    Mat output = before.clone();
    const auto refuses = [&](const Mat& I0, const Mat& I1, const std::vector<std::string>& words) {
        return isRefused([&] { flow->calc(I0, I1, output); }, words);
    };

    EXPECT_TRUE(refuses(Mat(), pair.frame1, {"I0", "empty"}));
    EXPECT_TRUE(refuses(pair.frame0, Mat(30, 41, CV_8UC1), {"40x30", "41x30"}));
    EXPECT_TRUE(refuses(pair.frame0, Mat(30, 40, CV_8UC2), {"I1", "CV_8UC2", "channels"}));
    EXPECT_TRUE(refuses(Mat(30, 40, CV_32SC1), pair.frame1, {"CV_32SC1", "CV_16U"}));
    EXPECT_TRUE(refuses(Mat(std::vector<int>{3, 4, 5}, CV_8UC1), pair.frame1, {"two-dimensional"}));
    Mat both(50, 40, CV_32FC2);
    EXPECT_TRUE(isRefused(
        [&] {
            flow->calcBidirectional(pair.frame0, pair.frame1, both.rowRange(0, 30), both.rowRange(20, 50));
        },
        {"same"}));
    Mat1f oneChannel;
    EXPECT_TRUE(isRefused([&] { flow->calc(pair.frame0, pair.frame1, oneChannel); }, {"flow", "CV_32FC2"}));
    EXPECT_TRUE(
        isRefused([&] { flow->calcBidirectional(pair.frame0, pair.frame1, output, output); }, {"same"}));
    flow->setUseInitialFlow(true);
    EXPECT_TRUE(refuses(pair.frame0, pair.frame1, {"guess", "3x3", "40x30"}));
    flow->setUseInitialFlow(false);

    EXPECT_TRUE(isRefused([&] { flow->setInputRange(5, 5); }, {"range", "5"}));
    EXPECT_TRUE(isRefused([&] { flow->setInputRange(0, NAN); }, {"range"}));
    EXPECT_TRUE(isRefused([&] { flow->setBackend(static_cast<Backend>(3)); }, {"backend", "3"}));
    EXPECT_TRUE(isRefused([&] { applySetting(*flow, "sharpness", 1); }, {"sharpness", "useInitialFlow"}));
    for (const auto& refusal : method().refusals)
        EXPECT_TRUE(isRefused([&] { applySetting(*flow, refusal.first, refusal.second); },
                              {refusal.first, cv::format("%g", refusal.second), "must be"}));

    EXPECT_TRUE(hasSameBits(before, output));
    EXPECT_EQ(settings, settingsOf(*flow));
    EXPECT_TRUE(hasSameBits(expected, run(*flow, pair)));
}

INSTANTIATE_TEST_CASE_P(CPU, FlowContract, testing::ValuesIn(flowParams(BACKEND_CPU)), methodName);
INSTANTIATE_TEST_CASE_P(OpenCL, FlowContract, testing::ValuesIn(flowParams(BACKEND_OPENCL)), methodName);

} // namespace
} // namespace opencv_test
