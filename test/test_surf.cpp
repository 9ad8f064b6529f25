// SPDX-License-Identifier: Apache-2.0
#include "test_precomp.hpp"

#include "support/flow_methods.hpp"
#include "support/memory_meter.hpp"

#if CV_VERSION_MAJOR >= 5
#include "opencv2/geometry.hpp"
#endif

#include <thread>

namespace opencv_test {
namespace {

#ifndef OPENCV_ENABLE_NONFREE

TEST(SURF, SaysThatItIsLeftOut)
{
    EXPECT_TRUE(isRefused([] { SURF::create(); }, {"OPENCV_ENABLE_NONFREE"}));
}

#else

struct Features
{
    std::vector<KeyPoint> points;
    Mat descriptors;

    //! Everything, a row for each keypoint.
    Mat table() const
    {
        Mat1f rows(0, 7);
        for (const KeyPoint& p : points)
            rows.push_back(
                Mat1f(Matx<float, 1, 7>(p.pt.x, p.pt.y, p.size, p.angle, p.response, p.octave, p.class_id)));
        if (!points.empty())
            hconcat(rows.clone(), descriptors, rows);
        return Mat(rows);
    }
};

const KeyPoint* findNear(const std::vector<KeyPoint>& points, Point2f at, float size, float distance)
{
    const auto found = std::find_if(points.begin(), points.end(), [&](const KeyPoint& point) {
        return cv::norm(point.pt - at) <= distance && std::abs(point.size / size - 1) < 0.2f;
    });
    return found == points.end() ? nullptr : &*found;
}

class SURFTest : public testing::TestWithParam<Backend>
{
protected:
    Ptr<SURF> create(double threshold = 100)
    {
        if (!openCL && GetParam() == BACKEND_OPENCL)
            openCL = std::make_unique<OpenCLScope>();
        Ptr<SURF> surf = SURF::create(threshold);
        surf->setBackend(GetParam());
        return surf;
    }

    Features run(SURF& surf, InputArray picture, InputArray mask = noArray()) const
    {
        Features features;
        surf.detectAndCompute(picture, mask, features.points, features.descriptors);
        EXPECT_EQ(GetParam(), surf.getLastBackend());
        return features;
    }

    const Mat1b image = makeTexture({260, 220}, 5);

private:
    std::unique_ptr<OpenCLScope> openCL;
};

TEST_P(SURFTest, FindsABlobWhereItIs)
{
    for (const int sign : {1, -1})
    {
        Mat1b picture(120, 140);
        for (auto pixel = picture.begin(); pixel != picture.end(); ++pixel)
            *pixel = saturate_cast<uchar>(
                128 - sign * 100 *
                          std::exp(-std::pow(cv::norm(Point2d(pixel.pos()) - Point2d(70.3, 55.6)), 2) / 50));
        const Features found = run(*create(1000), picture);
        ASSERT_FALSE(found.points.empty());
        EXPECT_LT(cv::norm(found.points[0].pt - Point2f(70.3f, 55.6f)), 0.15);
        EXPECT_NEAR(26, found.points[0].size, 5);
        EXPECT_EQ(sign, found.points[0].class_id);
        EXPECT_NEAR(1, cv::norm(found.descriptors.row(0)), 1e-5);
    }
}

TEST_P(SURFTest, AngleTurnsWithTheImage)
{
    const Ptr<SURF> surf = create(1000);
    const Mat picture = readSample("graf1.png")(Rect(200, 120, 400, 400));
    const Features upright = run(*surf, picture);
    for (const int degrees : {45, 90})
    {
        const Matx23d turn = getRotationMatrix2D(Point2f(199.5f, 199.5f), -degrees, 1);
        Mat turned;
        warpAffine(picture, turned, turn, picture.size(), INTER_CUBIC, BORDER_REFLECT);
        const Features after = run(*surf, turned);
        std::vector<float> errors;
        for (const KeyPoint& point : upright.points)
        {
            if (const KeyPoint* same = findNear(
                    after.points, Point2d(turn * Vec3d(point.pt.x, point.pt.y, 1)), point.size, 1.5f))
                errors.push_back(std::abs(std::remainder(same->angle - point.angle - degrees, 360.f)));
        }
        ASSERT_GT(errors.size(), 50U);
        std::sort(errors.begin(), errors.end());
        // Square wavelets are less exact along the diagonals.
        EXPECT_LT(errors[errors.size() / 2], degrees == 90 ? 3 : 10) << degrees;
    }
}

TEST_P(SURFTest, FarCornerGivesTheSamePoints)
{
    // White, so that the integral wraps around.
    const Ptr<SURF> surf = create(400);
    surf->setNOctaves(
        GetParam() == BACKEND_CPU || cv::ocl::Device::getDefault().type() != cv::ocl::Device::TYPE_CPU ? 4
                                                                                                       : 1);
    const int side = surf->getNOctaves() == 4 ? 8192 : 4608;
    Mat1b huge(side, side, 255);
    const Point near(304, 304), far(side - 568, side - 528);
    image.copyTo(huge(Rect(near, image.size())));
    image.copyTo(huge(Rect(far, image.size())));
    const std::vector<KeyPoint> points = run(*surf, huge).points;
    size_t pairs = 0;
    for (const KeyPoint& point : points)
        pairs += point.pt.x < 1000 &&
                         findNear(points, point.pt + Point2f(far - near), point.size, 0.01f) != nullptr
                     ? 1
                     : 0;
    EXPECT_GT(pairs, 50U);
    EXPECT_EQ(points.size(), 2 * pairs);
}

TEST_P(SURFTest, BackendsAgreeAndCountLikeOpenCV)
{
    const Ptr<SURF> surf = create(400);
    const Mat picture = readSample("graf1.png");
    const std::vector<KeyPoint> points = run(*surf, picture).points;
    EXPECT_NEAR(2901, points.size(), 0.25 * 2901);
    std::vector<KeyPoint> onCpu;
    SURF::create(400)->detect(picture, onCpu);
    const auto shared = std::count_if(points.begin(), points.end(), [&](const KeyPoint& point) {
        return findNear(onCpu, point.pt, point.size, 0.01f) != nullptr;
    });
    EXPECT_GE(shared, 0.99 * std::max(points.size(), onCpu.size()));
}

TEST_P(SURFTest, MaskLimitAndGivenKeypoints)
{
    const Ptr<SURF> surf = create();
    const Features all = run(*surf, image);
    EXPECT_TRUE(std::is_sorted(all.points.begin(), all.points.end(),
                               [](const KeyPoint& a, const KeyPoint& b) { return a.response > b.response; }));
    Features given = {all.points, Mat()};
    for (KeyPoint& point : given.points)
        point.angle = -1;
    surf->compute(image, given.points, given.descriptors);
    EXPECT_TRUE(hasSameBits(all.table(), given.table()));

    Mat1b mask = Mat1b::zeros(image.size());
    mask.colRange(100, 260) = 1;
    const Mat table = all.table();
    Mat expected;
    for (int i = 0; expected.rows < 20; i++)
    {
        if (mask(all.points[i].pt) != 0)
            expected.push_back(table.row(i));
    }
    surf->setMaxFeatures(20);
    EXPECT_TRUE(hasSameBits(expected, run(*surf, image, asDeviceRegion(mask)).table()));
}

TEST_P(SURFTest, AnyOrdinaryImageAndNoHiddenState)
{
    const Ptr<SURF> surf = create();
    const Mat expected = run(*create(), image).table();
    for (const Size size : {Size(1, 1), Size(300, 3), Size(5, 300), Size(400, 300)})
    {
        const Features none = run(*surf, Mat1b(size, 90));
        EXPECT_TRUE(none.points.empty() && none.descriptors.empty()) << size;
    }
    Mat colour, deep;
    cvtColor(image, colour, COLOR_GRAY2BGRA);
    image.convertTo(deep, CV_16U, 16);
    EXPECT_NEAR(expected.rows, run(*surf, deep).points.size(), 0.2 * expected.rows);
    surf->setInputRange(0, 16 * 255);
    for (const Mat& picture : {asRegion(image), colour, deep})
        EXPECT_TRUE(hasSameBits(expected, run(*surf, picture).table()));
    Features onDevice;
    UMat descriptors;
    surf->detectAndCompute(asDeviceRegion(image), noArray(), onDevice.points, descriptors);
    descriptors.copyTo(onDevice.descriptors);
    EXPECT_TRUE(hasSameBits(expected, onDevice.table()));

    const ThreadsScope threads(5);
    const auto again = [&] { EXPECT_TRUE(hasSameBits(expected, run(*surf, image).table())); };
    std::thread other(again);
    again();
    other.join();
}

TEST_P(SURFTest, EachSettingActsAndRoundTrips)
{
    const Mat unchanged = run(*create(), image).table();
    for (const auto& [name, value] : SettingValues{{"hessianThreshold", 900},
                                                   {"nOctaves", 1},
                                                   {"nOctaveLayers", 2},
                                                   {"extended", 1},
                                                   {"upright", 1},
                                                   {"maxFeatures", 9}})
    {
        const Ptr<SURF> surf = create(), copy = SURF::create();
        applySetting(*surf, name, value);
        const Features changed = run(*surf, image);
        EXPECT_FALSE(hasSameBits(unchanged, changed.table())) << name;
        EXPECT_EQ(surf->descriptorSize(), changed.descriptors.cols);
        copy->read(FileStorage(settingsOf(*surf), FileStorage::READ | FileStorage::MEMORY).root());
        EXPECT_TRUE(hasSameBits(changed.table(), run(*copy, image).table())) << name;
    }
}

TEST_P(SURFTest, BadArgumentsAndMemory)
{
    const Ptr<SURF> surf = create();
    std::vector<KeyPoint> points = {KeyPoint(5, NAN, 9)};
    Mat descriptors;
    EXPECT_TRUE(isRefused([&] { surf->detect(image, points, Mat1b(3, 4)); }, {"mask", "4x3", "260x220"}));
    EXPECT_TRUE(isRefused([&] { surf->detect(image, points, Mat1f(image.size())); }, {"mask", "CV_8UC1"}));
    EXPECT_TRUE(isRefused([&] { surf->compute(image, points, descriptors); }, {"keypoint 0"}));
    EXPECT_TRUE(isRefused([] { SURF::create(-1); }, {"hessianThreshold", "-1"}));
    EXPECT_TRUE(isRefused([&] { surf->setNOctaves(0); }, {"nOctaves"}));
    EXPECT_EQ(1U, points.size());

    const MemoryMeter meter;
    surf->detect(image, points);
    EXPECT_GT(meter.peak(), 0U);
    EXPECT_LE(meter.peak(), 64 * image.total());
}

INSTANTIATE_TEST_CASE_P(CPU, SURFTest, testing::Values(BACKEND_CPU));
INSTANTIATE_TEST_CASE_P(OpenCL, SURFTest, testing::Values(BACKEND_OPENCL));

#endif

} // namespace
} // namespace opencv_test
