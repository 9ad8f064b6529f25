// SPDX-License-Identifier: Apache-2.0

// Follows a stream of RGB-D frames, and prints the camera's path. For the last pair it writes the 3-D motion,
// as motion.npy, and a mask of what moves on its own, as moving.png.

#include <opencv2/imgcodecs.hpp>
#include <opencv2/xflow.hpp>

#include <cstdlib>
#include <iostream>

int main(int argc, char** argv)
{
    const int firstFile = 6;
    if (argc < firstFile + 4 || (argc - firstFile) % 2 != 0)
    {
        std::cerr << "Usage: " << argv[0] << " FX FY CX CY UNITS_PER_METRE IMAGE DEPTH IMAGE DEPTH...\n";
        return 2;
    }

    try
    {
        const auto number = [&](int i) { return std::strtod(argv[i], nullptr); };
        const cv::Matx33d camera(number(1), 0, number(3), 0, number(2), number(4), 0, 0, 1);
        const cv::Ptr<cv::xflow::PDSceneFlow> sceneFlow = cv::xflow::PDSceneFlow::create(camera);
        sceneFlow->setDepthScale(number(5));

        // With a UMat among the arguments, the work goes to the GPU if there is one.
        cv::UMat motion;
        cv::Mat lastImage, lastDepth, moving;
        cv::Matx44d path = cv::Matx44d::eye();
        for (int i = firstFile; i < argc; i += 2)
        {
            // Without the flag, imread would cut the depth to 8 bits.
            const cv::Mat image = cv::imread(argv[i]), depth = cv::imread(argv[i + 1], cv::IMREAD_UNCHANGED);
            if (image.empty() || depth.empty())
            {
                std::cerr << "Cannot read " << argv[image.empty() ? i : i + 1] << "\n";
                return 1;
            }
            if (sceneFlow->calcNext(image, depth, motion))
            {
                const cv::xflow::RigidMotion step =
                    sceneFlow->estimateRigidMotion(lastImage, lastDepth, image, depth, motion, moving);
                path = path * step.pose;
                std::cout << cv::format(
                    "%s: the camera is at (%.1f, %.1f, %.1f) mm; %.0f%% of the points agree\n", argv[i],
                    1000 * path(0, 3), 1000 * path(1, 3), 1000 * path(2, 3), 100 * step.inlierShare);
            }
            else
            {
                for (const std::string& problem : sceneFlow->findInputProblems(depth))
                    std::cerr << "Warning: " << problem << "\n";
            }
            lastImage = image;
            lastDepth = depth;
        }
        cv::xflow::writeFlow("motion.npy", motion);
        return cv::imwrite("moving.png", moving) ? 0 : 1;
    }
    catch (const cv::Exception& error)
    {
        std::cerr << error.err << "\n";
        return 1;
    }
}
