// SPDX-License-Identifier: Apache-2.0
#include "benchmark.hpp"

#ifdef OPENCV_ENABLE_NONFREE

#include "opencv2/core/utils/filesystem.hpp"
#include "support/memory_meter.hpp"

#include <fstream>

namespace opencv_test {
namespace {

Mat benchmarkImage()
{
    const char* root = std::getenv("XFLOW_DATA");
    const std::string path = std::string(root != nullptr ? root : "") + "/oxford/graf/img1.png";
    Mat image = cv::utils::fs::exists(path) ? readGrey(path) : Mat1b(makeTexture({800, 640}, 1));
    cv::resize(image, image, perf::sz1080p, 0, 0, INTER_CUBIC);
    return image;
}

template <typename Image>
Call featureCall(const Ptr<Feature2D>& method)
{
    Image image, descriptors;
    benchmarkImage().copyTo(image);
    return [=, points = std::vector<KeyPoint>()]() mutable {
        method->detectAndCompute(image, noArray(), points, descriptors);
    };
}

Call surfCall(Backend backend)
{
    return (backend == BACKEND_OPENCL ? featureCall<UMat> : featureCall<Mat>)(SURF::create(400));
}

Benchmarks surfBenchmarks()
{
    const Setup sift = [](Backend /*backend*/) { return featureCall<Mat>(SIFT::create()); };
    Benchmarks all;
    all.add("surf", perf::sz1080p, BACKEND_CPU, surfCall, sift);
    all.add("surf", perf::sz1080p, BACKEND_OPENCL, surfCall, Setup());
    return all;
}

INSTANTIATE_TEST_CASE_P(SURF, Speed, testing::ValuesIn(surfBenchmarks()), benchmarkName);

//! Correct and all matches of the 2000 strongest points, with a ratio test of 0.8.
Vec2i countMatches(SURF& surf, const std::string& folder, int second)
{
    std::vector<KeyPoint> points[2];
    Mat descriptors[2];
    for (int i = 0; i < 2; i++)
        surf.detectAndCompute(readGrey(folder + cv::format("img%d.png", i == 0 ? 1 : second)), noArray(),
                              points[i], descriptors[i]);
    Matx33d homography;
    std::ifstream file(folder + cv::format("H1to%dp", second));
    for (double& value : homography.val)
        file >> value;
    CV_Assert(!file.fail());

    std::vector<std::vector<DMatch>> matches;
    BFMatcher().knnMatch(descriptors[0], descriptors[1], matches, 2);
    Vec2i counts;
    for (const std::vector<DMatch>& two : matches)
    {
        if (two[0].distance >= 0.8 * two[1].distance)
            continue;
        const Point2f from = points[0][two[0].queryIdx].pt;
        const Vec3d to = homography * Vec3d(from.x, from.y, 1);
        counts += Vec2i(
            cv::norm(Point2d(to[0], to[1]) / to[2] - Point2d(points[1][two[0].trainIdx].pt)) < 3 ? 1 : 0, 1);
    }
    return counts;
}

TEST(Accuracy, SURF)
{
    const std::string root = folderFrom("XFLOW_DATA") + "/oxford/", table = "SURF matches: correct / all";
    if (!cv::utils::fs::exists(root))
        throw SkipTestException("the data has no oxford folder");
    for (const Backend backend : backendsHere())
    {
        const OpenCLScope scope(backend == BACKEND_OPENCL);
        const Ptr<SURF> surf = SURF::create(20);
        surf->setMaxFeatures(2000);
        surf->setBackend(backend);
        Vec2i total;
        double logSum = 0;
        for (const char* set : {"bikes", "boat", "graf", "leuven"})
        {
            for (int second = 2; second <= 4; second++)
            {
                const Vec2i counts = countMatches(*surf, root + set + "/", second);
                report(table, cv::format("%s, 1 to %d", set, second), backendName(backend),
                       cv::format("%d / %d", counts[0], counts[1]));
                total += counts;
                logSum += std::log(counts[0]);
            }
        }
        report(table, "correct, geometric mean", backendName(backend),
               cv::format("%.1f", std::exp(logSum / 12)));
        report(table, "precision, pooled", backendName(backend),
               cv::format("%.3f", static_cast<double>(total[0]) / total[1]));

        std::vector<KeyPoint> points;
        surf->setMaxFeatures(0);
        surf->setHessianThreshold(400);
        surf->detect(readGrey(root + "graf/img1.png"), points);
        report(table, "points in graf 1 at threshold 400", backendName(backend),
               std::to_string(points.size()));
        surf->detect(benchmarkImage(), points);
        report(table, "points in the timed image", backendName(backend), std::to_string(points.size()));
    }
}

TEST(Memory, SURF)
{
    for (const Backend backend : backendsHere())
    {
        const OpenCLScope scope(backend == BACKEND_OPENCL);
        const Call call = surfCall(backend);
        const MemoryMeter meter;
        call();
        report("Working memory, bytes per pixel", "surf_1920x1080, with its descriptors",
               backendName(backend),
               cv::format("%.1f", static_cast<double>(meter.peak()) / perf::sz1080p.area()));
    }
}

} // namespace
} // namespace opencv_test

#endif
