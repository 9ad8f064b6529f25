// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "hardware.hpp"
#include "inputs.hpp"
#include "messages.hpp"
#include "outputs.hpp"
#include "settings.hpp"

#include <opencv2/opencv_modules.hpp>
#if CV_VERSION_MAJOR >= 5
#include <opencv2/geometry.hpp>
#elif defined(HAVE_OPENCV_CALIB3D)
#include <opencv2/calib3d.hpp>
#endif

#include <climits>
#include <set>

namespace app {
namespace {

using Matches = std::vector<cv::DMatch>;

struct View
{
    cv::Mat image;
    std::vector<cv::KeyPoint> points;
    cv::UMat descriptors; //!< A UMat lets BACKEND_AUTO take the GPU.
};

cv::Ptr<cv::xflow::SURF> createDetector(const Arguments& arguments)
{
    const double threshold = parseReal("--threshold", arguments.get("--threshold", "100"));
    const int most = parseInteger("--max-features", arguments.get("--max-features", "0"), 0, INT_MAX);
    cv::Ptr<cv::xflow::SURF> surf = cv::xflow::SURF::create();
    surf->setUpright(arguments.has("--upright"));
    surf->setExtended(arguments.has("--extended"));
    try
    {
        surf->setHessianThreshold(threshold);
        surf->setMaxFeatures(most);
    }
    catch (const cv::Exception& error)
    {
        throw UsageError(causeOf(error));
    }
    applySettings(*surf, arguments.all("--set"));
    return surf;
}

double parseRatio(const Arguments& arguments)
{
    const double ratio = parseReal("--ratio", arguments.get("--ratio", "0.8"));
    if (ratio <= 0 || ratio > 1)
        throw UsageError("--ratio is " + arguments.get("--ratio") + "; it must be over 0 and at most 1");
    return ratio;
}

Matches distinctMatches(cv::DescriptorMatcher& matcher, const View& a, const View& b, double ratio)
{
    std::vector<Matches> nearest;
    matcher.knnMatch(a.descriptors, b.descriptors, nearest, 2, cv::noArray(), true);
    Matches matches;
    for (const Matches& two : nearest)
        if (ratio == 1 || (two.size() == 2 && two[0].distance < ratio * two[1].distance))
            matches.push_back(two[0]);
    return matches;
}

//! Also drops the matches that do not fit.
cv::Matx33d fitHomography([[maybe_unused]] const View& a, [[maybe_unused]] const View& b,
                          [[maybe_unused]] Matches& matches)
{
#if CV_VERSION_MAJOR >= 5 || defined(HAVE_OPENCV_CALIB3D)
    std::vector<cv::Point2f> from, to;
    for (const cv::DMatch& match : matches)
    {
        from.push_back(a.points[match.queryIdx].pt);
        to.push_back(b.points[match.trainIdx].pt);
    }
    std::vector<uchar> fits;
    const cv::Mat homography =
        matches.size() < 4 ? cv::Mat() : cv::findHomography(from, to, cv::RANSAC, 3, fits);
    Matches inliers;
    std::set<int> targets;
    for (size_t i = 0; !homography.empty() && i < matches.size(); i++)
        if (fits[i] != 0)
        {
            inliers.push_back(matches[i]);
            targets.insert(matches[i].trainIdx);
        }
    // Any four matches fit one, and so do any number that share a keypoint of B.
    constexpr size_t leastSupport = 8;
    if (targets.size() < leastSupport)
        throw std::runtime_error(
            cv::format("no homography fits %zu or more of the %zu matches", leastSupport, matches.size()));
    matches = inliers;
    return homography;
#else
    throw std::runtime_error("--homography needs OpenCV's calib3d module, which this build lacks");
#endif
}

std::vector<uchar> encodeHomography(const cv::Matx33d& homography)
{
    std::string text;
    for (int y = 0; y < 3; y++)
        text += cv::format("%.10g %.10g %.10g\n", homography(y, 0), homography(y, 1), homography(y, 2));
    return {text.begin(), text.end()};
}

std::vector<uchar> encodeCsv(const View& a, const View& b, const Matches& matches)
{
    std::string text = "x0,y0,x1,y1,distance\n";
    for (const cv::DMatch& match : matches)
    {
        const cv::Point2f from = a.points[match.queryIdx].pt, to = b.points[match.trainIdx].pt;
        text += cv::format("%.3f,%.3f,%.3f,%.3f,%.6f\n", from.x, from.y, to.x, to.y, match.distance);
    }
    return {text.begin(), text.end()};
}

cv::Mat asBytes(const cv::Mat& image)
{
    if (image.depth() == CV_8U)
        return image;
    cv::Mat values, bytes;
    image.reshape(1).convertTo(values, CV_32F);
    cv::patchNaNs(values, 0);
    values.setTo(0, cv::abs(values) > FLT_MAX);
    cv::normalize(values, bytes, 0, 255, cv::NORM_MINMAX, CV_8U);
    return bytes.reshape(image.channels());
}

cv::Mat paint(const View& a, const View& b, const Matches& matches)
{
    cv::Mat picture;
    cv::drawMatches(asBytes(a.image), a.points, asBytes(b.image), b.points, matches, picture,
                    cv::Scalar::all(-1), cv::Scalar::all(-1), std::vector<char>(),
                    cv::DrawMatchesFlags::NOT_DRAW_SINGLE_POINTS);
    return picture;
}

void run(const Arguments& arguments)
{
    const std::vector<std::string> images = arguments.operands({"the first image", "the second image"});
    const std::string csvPath = arguments.require("-o");
    const std::string picturePath = arguments.get("--draw"), homographyPath = arguments.get("--homography");
    const double ratio = parseRatio(arguments);
    const cv::Ptr<cv::xflow::SURF> surf = createDetector(arguments);
    const cv::Ptr<cv::xflow::NearestMatcher> matcher = cv::xflow::NearestMatcher::create();
    surf->setBackend(selectHardware(arguments));
    matcher->setBackend(surf->getBackend());

    Outputs outputs(images);
    outputs.declare(csvPath);
    if (!picturePath.empty())
        outputs.declarePicture(picturePath);
    if (!homographyPath.empty())
        outputs.declare(homographyPath);

    View a, b;
    a.image = readImage(images[0]);
    b.image = readImage(images[1]);
    for (View* view : {&a, &b})
        surf->detectAndCompute(view->image, cv::noArray(), view->points, view->descriptors);
    Matches matches = distinctMatches(*matcher, a, b, ratio);

    if (!homographyPath.empty())
        outputs.stage(homographyPath, encodeHomography(fitHomography(a, b, matches)));
    outputs.stage(csvPath, encodeCsv(a, b, matches));
    if (!picturePath.empty())
        outputs.stagePicture(picturePath, paint(a, b, matches));
    outputs.commit();

    report(cv::format("wrote '%s', %zu matches between %zu and %zu keypoints, computed on %s",
                      csvPath.c_str(), matches.size(), a.points.size(), b.points.size(),
                      describeBackend(surf->getLastBackend()).c_str()));
}

} // namespace

Command matchCommand()
{
    const Options options = {
        {"-o", "CSV", "the matches, as x0,y0,x1,y1,distance", "--output"},
        {"--draw", "PNG", "also draw the matches"},
        {"--homography", "FILE", "fit a homography by RANSAC, write it, and keep only the matches that fit"},
        {"--threshold", "T", "the least Hessian determinant of a keypoint (default 100)"},
        {"--max-features", "N", "keep each image's N strongest keypoints (default 0: all)"},
        {"--ratio", "R", "the nearest must be closer than R times the second (default 0.8; 1 keeps all)"},
        {"--upright", "", "skip the orientation"},
        {"--extended", "", "use descriptors of 128 values"},
        {"--set", "NAME=VALUE", "change one of SURF's settings; repeatable", "", true}};
    return {"match", "A B -o CSV", "Match SURF features between two images.", options + hardwareOptions(),
            run};
}

} // namespace app
