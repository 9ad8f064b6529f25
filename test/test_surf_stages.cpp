// SPDX-License-Identifier: Apache-2.0
#include "test_precomp.hpp"

#ifdef OPENCV_ENABLE_NONFREE

#include "reference/surf.hpp"
#include "support/stage_harness.hpp"
#include "surf/stages.hpp"

namespace opencv_test {
namespace {

using namespace cv::xflow::surf;

//! Strongest first.
Mat1f asRows(const std::vector<Blob>& blobs)
{
    Mat1f rows(0, 6);
    for (const int index : rankBlobs(blobs))
    {
        const Blob& blob = blobs[index];
        rows.push_back(
            Mat1f(Matx<float, 1, 6>(blob.x, blob.y, blob.size, blob.response, blob.octave, blob.sign)));
    }
    return rows;
}

STAGE_TEST(SURFStages, Integrate)
{
    const auto stages = rig.template stages<CpuStages, OpenCLStages>();
    typename decltype(stages)::Field integral;
    std::vector<Size> sizes = awkwardSizes();
    sizes.emplace_back(301, 517);
    for (const Size size : sizes)
    {
        for (const int type : {CV_8UC1, CV_32FC1})
        {
            const Mat grey = randomImage(size, type, -20, 280, rng);
            stages.integrate(rig.image(grey), integral);
            EXPECT_TRUE(hasSameBits(Mat1i(reference::integrate(grey)), rig.fetch(integral)))
                << size << " " << type;
        }
    }
}

STAGE_TEST(SURFStages, Detect)
{
    auto stages = rig.template stages<CpuStages, OpenCLStages>();
    typename decltype(stages)::Field integral;
    size_t total = 0;
    for (const Size size : {Size(1, 1), Size(22, 40), Size(23, 23), Size(64, 65), Size(331, 277)})
    {
        for (const bool isNoise : {false, true})
        {
            // Noise at threshold 0 overfills the device's first buffer.
            const Detection detection = {rng.uniform(3, 6), rng.uniform(2, 5), isNoise ? 0.f : 100.f};
            SCOPED_TRACE(testing::Message()
                         << size << " noise " << isNoise << " layers " << detection.layers);
            const Mat1b grey =
                isNoise ? randomImage(size, CV_8UC1, 0, 256, rng) : Mat(makeTexture(size, rng.next()));
            stages.integrate(rig.image(grey), integral);
            const std::vector<Blob> expected = reference::detectBlobs(reference::integrate(grey), detection),
                                    found = stages.detect(integral, detection);
            ASSERT_EQ(expected.size(), found.size());
            // Rounding may swap two all but equal responses.
            EXPECT_TRUE(isClose(asRows(expected), asRows(found), 1e-4, 0.01));
            total += found.size();
        }
    }
    EXPECT_GT(total, 1000U);
}

STAGE_TEST(SURFStages, Describe)
{
    auto stages = rig.template stages<CpuStages, OpenCLStages>();
    typename decltype(stages)::Field integral;
    const Mat1b grey = makeTexture({200, 150}, 3);
    const Mat1d sums = reference::integrate(grey);
    stages.integrate(rig.image(grey), integral);
    for (const bool extended : {false, true})
    {
        std::vector<KeyPoint> points = {KeyPoint(-500, 9e5f, 20), KeyPoint(50, 50, 9e5f),
                                        KeyPoint(50.3f, 50.3f, 1e-3f)};
        while (points.size() < 200)
            points.emplace_back(rng.uniform(-10.f, 210.f), rng.uniform(-10.f, 160.f), rng.uniform(5.f, 70.f));
        const auto descriptors = rig.image(Mat1f(200, extended ? 128 : 64, NAN));
        stages.describe(integral, points, false, descriptors);
        Mat1f angles, expectedAngles, expected;
        for (const KeyPoint& point : points)
        {
            angles.push_back(point.angle);
            expectedAngles.push_back(reference::orient(sums, point));
            expected.push_back(reference::describe(sums, point, extended));
        }
        // Rounding may move a sample to the next pixel, or a response to the next window.
        EXPECT_TRUE(isClose(expectedAngles, angles, 1e-4, 0.02));
        EXPECT_TRUE(isClose(expected, rig.fetch(descriptors), 1e-5, 0.02));
        EXPECT_TRUE(isClose(expected, rig.fetch(descriptors), 0.02));
    }
}

} // namespace
} // namespace opencv_test

#endif
