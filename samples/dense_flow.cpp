// SPDX-License-Identifier: Apache-2.0

// Computes the optical flow between two images, and writes it as flow.flo and as the picture flow.png.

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

        // With a UMat among the arguments, the work goes to the GPU if there is one.
        const cv::Ptr<cv::xflow::DISFlow> dis = cv::xflow::DISFlow::create(cv::xflow::DISFlow::PRESET_MEDIUM);
        cv::UMat flow;
        dis->calc(first, second, flow);
        std::cout << "Computed on "
                  << (dis->getLastBackend() == cv::xflow::BACKEND_OPENCL ? "OpenCL" : "the CPU") << "\n";

        // A good flow pulls the second image back onto the first.
        cv::Mat pulledBack;
        cv::xflow::warpByFlow(second, flow, pulledBack);
        std::cout << "PSNR to the first image: " << cv::PSNR(first, second) << " dB as it is, "
                  << cv::PSNR(first, pulledBack) << " dB after warping\n";

        cv::Mat picture;
        cv::xflow::flowToColor(flow, picture);
        cv::xflow::writeFlow("flow.flo", flow);
        return cv::imwrite("flow.png", picture) ? 0 : 1;
    }
    catch (const cv::Exception& error)
    {
        std::cerr << error.err << "\n";
        return 1;
    }
}
