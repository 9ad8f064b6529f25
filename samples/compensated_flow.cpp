// SPDX-License-Identifier: Apache-2.0

// Removes the camera's motion, so that the flow shows what moves in the scene, and writes compensated.png.

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/xflow.hpp>
#if CV_VERSION_MAJOR >= 5
#include <opencv2/geometry.hpp>
#else
#include <opencv2/calib3d.hpp>
#endif

#include <iostream>

//! The homography from the first image to the second that most matches agree on; empty if there is none.
static cv::Mat cameraMotion(const cv::Mat& first, const cv::Mat& second)
{
    const cv::Ptr<cv::xflow::SURF> surf = cv::xflow::SURF::create();
    std::vector<cv::KeyPoint> points[2];
    cv::Mat descriptors[2];
    surf->detectAndCompute(first, cv::noArray(), points[0], descriptors[0]);
    surf->detectAndCompute(second, cv::noArray(), points[1], descriptors[1]);
    std::vector<cv::DMatch> matches;
    cv::xflow::NearestMatcher::create(cv::NORM_L2, true)->match(descriptors[0], descriptors[1], matches);

    std::vector<cv::Point2f> from, to;
    for (const cv::DMatch& match : matches)
    {
        from.push_back(points[0][match.queryIdx].pt);
        to.push_back(points[1][match.trainIdx].pt);
    }
    return from.size() < 4 ? cv::Mat() : cv::findHomography(from, to, cv::RANSAC, 1);
}

int main(int argc, char** argv)
{
    const cv::Mat first = argc == 3 ? cv::imread(argv[1]) : cv::Mat(),
                  second = argc == 3 ? cv::imread(argv[2]) : cv::Mat();
    if (first.empty() || second.empty())
    {
        std::cerr << "Usage: " << argv[0] << " FIRST_IMAGE SECOND_IMAGE (both readable)\n";
        return 2;
    }

    try
    {
        const cv::Mat homography = cameraMotion(first, second);
        if (homography.empty())
        {
            std::cerr << "The images have too few points in common\n";
            return 1;
        }
        cv::Mat steadied, flow, picture;
        cv::warpPerspective(second, steadied, homography, first.size(),
                            cv::INTER_LINEAR | cv::WARP_INVERSE_MAP, cv::BORDER_REPLICATE);
        cv::xflow::DISFlow::create(cv::xflow::DISFlow::PRESET_MEDIUM)->calc(first, steadied, flow);
        cv::xflow::flowToColor(flow, picture);
        std::cout << "The camera's motion is\n" << homography << "\n";
        return cv::imwrite("compensated.png", picture) ? 0 : 1;
    }
    catch (const cv::Exception& error)
    {
        std::cerr << error.err << "\n";
        return 1;
    }
}
