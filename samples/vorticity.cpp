// SPDX-License-Identifier: Apache-2.0
// From two frames of particles to a map of vorticity, with the error to expect.
#include <opencv2/imgcodecs.hpp>
#include <opencv2/xflow.hpp>

#include <iostream>

int main(int argc, char** argv)
try
{
    if (argc != 4 && argc != 5)
    {
        std::cerr << "usage: " << argv[0] << " FRAME0 FRAME1 VORTICITY.npy [MASK]\n";
        return 2;
    }
    const cv::Mat a = cv::imread(argv[1], cv::IMREAD_ANYDEPTH), b = cv::imread(argv[2], cv::IMREAD_ANYDEPTH);
    const cv::Mat mask = argc == 5 ? cv::imread(argv[4], cv::IMREAD_GRAYSCALE) : cv::Mat();
    if (a.empty() || b.empty() || (argc == 5 && mask.empty()))
    {
        std::cerr << "cannot read the frames or the mask\n";
        return 1;
    }

    const auto precise = cv::xflow::DISFlow::create(cv::xflow::DISFlow::PRESET_PRECISE);
    cv::Mat forward, backward, vorticity, error;
    precise->calcMasked(a, b, mask, mask, forward);
    cv::xflow::flowCurl(forward, vorticity, 2);
    cv::xflow::writeScalarField(argv[3], vorticity);

    precise->calcMasked(b, a, mask, mask, backward);
    cv::xflow::estimateError(a, b, forward, backward, error);
    std::cout << "expect a mean error of " << cv::mean(error, mask)[0] << " pixels\n";
    return 0;
}
catch (const cv::Exception& error)
{
    std::cerr << error.err << '\n';
    return 1;
}
