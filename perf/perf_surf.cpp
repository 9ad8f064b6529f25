// SPDX-License-Identifier: Apache-2.0
#include "benchmark.hpp"

#ifdef OPENCV_ENABLE_NONFREE

#include "opencv2/core/utils/filesystem.hpp"
#include "support/memory_meter.hpp"

#ifdef XFLOW_HAVE_XFEATURES2D
#include "opencv2/xfeatures2d/nonfree.hpp"
#endif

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

//! Null without contrib's xfeatures2d.
Ptr<Feature2D> openCVSurf([[maybe_unused]] double threshold)
{
#ifdef XFLOW_HAVE_XFEATURES2D
    return xfeatures2d::SURF::create(threshold);
#else
    return nullptr;
#endif
}

Call peerCall(Backend backend)
{
    if (!openCVSurf(400))
        throw SkipTestException("OpenCV's xfeatures2d module is missing");
    const Call onHost = featureCall<Mat>(openCVSurf(400));
    return backend == BACKEND_CPU ? onHost : fastestOf({onHost, featureCall<UMat>(openCVSurf(400))}, backend);
}

Benchmarks surfBenchmarks()
{
    Benchmarks all;
    for (const Backend backend : {BACKEND_CPU, BACKEND_OPENCL})
        all.add("surf", perf::sz1080p, backend, surfCall, peerCall);
    return all;
}

INSTANTIATE_TEST_CASE_P(SURF, Speed, testing::ValuesIn(surfBenchmarks()), benchmarkName);

//! Correct and all matches of the 2000 strongest points, with a ratio test of 0.8.
Vec2i countMatches(Feature2D& surf, const std::string& folder, int second)
{
    std::vector<KeyPoint> points[2];
    Mat descriptors[2];
    for (int i = 0; i < 2; i++)
    {
        surf.detectAndCompute(readGrey(folder + cv::format("img%d.png", i == 0 ? 1 : second)), noArray(),
                              points[i], descriptors[i]);
        // Both detectors list the strongest first.
        descriptors[i] = descriptors[i].rowRange(0, std::min(descriptors[i].rows, 2000));
    }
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

void reportMatches(const std::string& root, const std::string& column,
                   const std::function<Ptr<Feature2D>(double threshold)>& create)
{
    const std::string table = "SURF matches: correct / all";
    const Ptr<Feature2D> surf = create(20);
    Vec2i total;
    double logSum = 0;
    for (const char* set : {"bikes", "boat", "graf", "leuven"})
    {
        for (int second = 2; second <= 4; second++)
        {
            const Vec2i counts = countMatches(*surf, root + set + "/", second);
            report(table, cv::format("%s, 1 to %d", set, second), column,
                   cv::format("%d / %d", counts[0], counts[1]));
            total += counts;
            logSum += std::log(counts[0]);
        }
    }
    report(table, "correct, geometric mean", column, cv::format("%.1f", std::exp(logSum / 12)));
    report(table, "precision, pooled", column, cv::format("%.3f", static_cast<double>(total[0]) / total[1]));

    std::vector<KeyPoint> points;
    create(400)->detect(readGrey(root + "graf/img1.png"), points);
    report(table, "points in graf 1 at threshold 400", column, std::to_string(points.size()));
    create(400)->detect(benchmarkImage(), points);
    report(table, "points in the timed image", column, std::to_string(points.size()));
}

TEST(Accuracy, SURF)
{
    const std::string root = folderFrom("XFLOW_DATA") + "/oxford/";
    if (!cv::utils::fs::exists(root))
        throw SkipTestException("the data has no oxford folder");
    if (openCVSurf(400))
        reportMatches(root, "OpenCV", openCVSurf);
    for (const Backend backend : backendsHere())
    {
        const OpenCLScope scope(backend == BACKEND_OPENCL);
        reportMatches(root, backendName(backend), [&](double threshold) {
            Ptr<SURF> surf = SURF::create(threshold);
            surf->setBackend(backend);
            return surf;
        });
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
