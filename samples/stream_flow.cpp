// SPDX-License-Identifier: Apache-2.0

// Streams a video through a dense method, and prints how much each pair of frames moves.

#include <opencv2/core/ocl.hpp>
#include <opencv2/videoio.hpp>
#include <opencv2/xflow.hpp>

#include <iostream>

int main(int argc, char** argv)
{
    if (argc != 2)
    {
        std::cerr << "Usage: " << argv[0] << " VIDEO\n";
        return 2;
    }

    try
    {
        cv::VideoCapture capture(argv[1]);
        if (!capture.isOpened())
        {
            std::cerr << "Cannot read " << argv[1] << "\n";
            return 1;
        }

        const cv::Ptr<cv::xflow::DenseFlow> method = cv::xflow::createDenseFlow("dis", "medium");
        // The frames are Mats, so the device has to be asked for.
        method->setBackend(cv::ocl::useOpenCL() ? cv::xflow::BACKEND_OPENCL : cv::xflow::BACKEND_CPU);
        const cv::Ptr<cv::xflow::FlowStream> stream = cv::xflow::FlowStream::create(method);

        cv::Mat frame, flow;
        int pair = 0;
        for (bool hasFrame = true; hasFrame;)
        {
            hasFrame = capture.read(frame);
            if (hasFrame)
                stream->push(frame);
            else
                stream->finish();
            while (stream->pop(flow))
                std::cout << pair++ << ": " << cv::norm(flow) / std::sqrt(flow.total()) << " px (RMS)\n";
        }
        return 0;
    }
    catch (const cv::Exception& error)
    {
        std::cerr << error.err << "\n";
        return 1;
    }
}
