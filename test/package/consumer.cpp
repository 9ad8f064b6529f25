// SPDX-License-Identifier: Apache-2.0
// Usage: consumer FIRST SECOND FLOW. It fails unless the flow explains most of the images' difference.
#include <opencv2/imgcodecs.hpp>
#include <opencv2/xflow.hpp>

#include <iostream>

int main(int argc, char** argv)
{
    if (argc != 4)
        return 2;
    const cv::Mat first = cv::imread(argv[1]), second = cv::imread(argv[2]);

    // The cast needs the type information to be right across the library's boundary.
    const cv::Ptr<cv::Algorithm> algorithm = cv::xflow::DISFlow::create();
    cv::Mat flow, pulledBack;
    dynamic_cast<cv::DenseOpticalFlow&>(*algorithm).calc(first, second, flow);
    cv::xflow::writeFlow(argv[3], flow);

    cv::xflow::warpByFlow(second, flow, pulledBack);
    const double gain = cv::PSNR(first, pulledBack) - cv::PSNR(first, second);
    std::cout << "Warping by the flow gains " << gain << " dB\n";
    return gain > 3 ? 0 : 1;
}
