// SPDX-License-Identifier: Apache-2.0

// Makes the frame halfway between two images, and writes it as middle.png.

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/xflow.hpp>

#include <iostream>

int main(int argc, char** argv)
{
    const cv::Mat frames[] = {argc == 3 ? cv::imread(argv[1]) : cv::Mat(),
                              argc == 3 ? cv::imread(argv[2]) : cv::Mat()};
    if (frames[0].empty() || frames[0].size() != frames[1].size())
    {
        std::cerr << "Usage: " << argv[0] << " FIRST_IMAGE SECOND_IMAGE (readable, and of one size)\n";
        return 2;
    }

    cv::Mat flows[2], halfway[2], weights[2];
    cv::xflow::DISFlow::create(cv::xflow::DISFlow::PRESET_MEDIUM)
        ->calcBidirectional(frames[0], frames[1], flows[0], flows[1]);
    for (int i = 0; i < 2; i++)
    {
        // From the middle, a frame lies about half of the flow towards it away.
        const cv::Mat towards = (flows[1 - i] - flows[i]) / 4;
        cv::xflow::warpByFlow(frames[i], towards, halfway[i]);

        // Where the other frame does not show a pixel, this one has to supply it.
        cv::Mat mask, confidence;
        cv::xflow::findOcclusions(flows[i], flows[1 - i], mask, confidence);
        cv::xflow::warpByFlow(1.25 - confidence, towards, weights[i]);
    }

    cv::Mat middle;
    cv::blendLinear(halfway[0], halfway[1], weights[0], weights[1], middle);
    std::cout << "The two halves agree to " << cv::PSNR(halfway[0], halfway[1]) << " dB; the frames to "
              << cv::PSNR(frames[0], frames[1]) << " dB\n";
    return cv::imwrite("middle.png", middle) ? 0 : 1;
}
