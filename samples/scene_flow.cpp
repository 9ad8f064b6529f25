// SPDX-License-Identifier: Apache-2.0

// Follows a stream of RGB-D frames, and prints the mean 3-D motion from each frame to the next.

#include <opencv2/imgcodecs.hpp>
#include <opencv2/xflow.hpp>

#include <cmath>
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
        for (int i = firstFile; i < argc; i += 2)
        {
            // Without the flag, imread would cut the depth to 8 bits.
            const cv::Mat image = cv::imread(argv[i]), depth = cv::imread(argv[i + 1], cv::IMREAD_UNCHANGED);
            if (image.empty() || depth.empty())
            {
                std::cerr << "Cannot read " << argv[image.empty() ? i : i + 1] << "\n";
                return 1;
            }
            if (!sceneFlow->calcNext(image, depth, motion))
                continue;

            // A point without depth has NaN for its motion.
            cv::Vec3d sum;
            int points = 0;
            for (const cv::Vec3f& metres : cv::Mat3f(motion.getMat(cv::ACCESS_READ)))
                if (!std::isnan(metres[0]))
                {
                    sum += metres;
                    points++;
                }
            const cv::Vec3d mean = sum * (1000.0 / points);
            std::cout << cv::format("%s: %d points moved %.1f mm right, %.1f mm down and %.1f mm forward\n",
                                    argv[i], points, mean[0], mean[1], mean[2]);
        }
        return 0;
    }
    catch (const cv::Exception& error)
    {
        std::cerr << error.err << "\n";
        return 1;
    }
}
