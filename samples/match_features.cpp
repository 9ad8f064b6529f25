// SPDX-License-Identifier: Apache-2.0

// Matches SURF features between two images, and draws the matches as matches.png.

#include <opencv2/imgcodecs.hpp>
#include <opencv2/xflow.hpp>

#include <iostream>

int main(int argc, char** argv)
{
    if (argc != 3)
    {
        std::cerr << "Usage: " << argv[0] << " FIRST_IMAGE SECOND_IMAGE\n";
        return 2;
    }

    try
    {
        const cv::Mat first = cv::imread(argv[1]), second = cv::imread(argv[2]);
        if (first.empty() || second.empty())
        {
            std::cerr << "Cannot read " << argv[first.empty() ? 1 : 2] << "\n";
            return 1;
        }

        // Descriptors in UMats stay on the GPU, if there is one, from the detector to the matcher.
        const cv::Ptr<cv::Feature2D> surf = cv::xflow::SURF::create(400);
        std::vector<cv::KeyPoint> firstPoints, secondPoints;
        cv::UMat firstDescriptors, secondDescriptors;
        surf->detectAndCompute(first, cv::noArray(), firstPoints, firstDescriptors);
        surf->detectAndCompute(second, cv::noArray(), secondPoints, secondDescriptors);

        std::vector<std::vector<cv::DMatch>> nearest;
        cv::xflow::NearestMatcher::create()->knnMatch(firstDescriptors, secondDescriptors, nearest, 2);

        // A match is trusted when the runner-up is clearly worse.
        std::vector<cv::DMatch> matches;
        for (const std::vector<cv::DMatch>& two : nearest)
            if (two.size() == 2 && two[0].distance < 0.8f * two[1].distance)
                matches.push_back(two[0]);
        std::cout << matches.size() << " matches between " << firstPoints.size() << " and "
                  << secondPoints.size() << " keypoints\n";

        cv::Mat picture;
        cv::drawMatches(first, firstPoints, second, secondPoints, matches, picture);
        return cv::imwrite("matches.png", picture) ? 0 : 1;
    }
    catch (const cv::Exception& error)
    {
        std::cerr << error.err << "\n";
        return 1;
    }
}
