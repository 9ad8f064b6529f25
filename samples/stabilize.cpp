// SPDX-License-Identifier: Apache-2.0

// Steadies a shaky video, and writes stabilized.avi. The camera's motion comes from the dense flow, so it
// needs no features.

#include <opencv2/imgproc.hpp>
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
        cv::Mat frame, flow, steadied;
        if (!capture.read(frame))
        {
            std::cerr << "Cannot read " << argv[1] << "\n";
            return 1;
        }
        const double rate = capture.get(cv::CAP_PROP_FPS);
        cv::VideoWriter writer("stabilized.avi", cv::VideoWriter::fourcc('M', 'J', 'P', 'G'),
                               rate > 0 ? rate : 25, frame.size());
        if (!writer.isOpened())
        {
            std::cerr << "Cannot write stabilized.avi\n";
            return 1;
        }

        const cv::Ptr<cv::xflow::DenseFlow> method = cv::xflow::createDenseFlow("dis", "medium");
        // From the steadied view to the latest frame.
        cv::Matx33d shake = cv::Matx33d::eye();
        do
        {
            if (method->calcNext(frame, flow))
            {
                const cv::xflow::GlobalMotion step =
                    cv::xflow::estimateGlobalMotion(flow, cv::xflow::GlobalMotion::SIMILARITY);
                // A motion that little of the frame follows is not the camera's, as at a cut.
                if (step.inlierShare > 0.2)
                    shake = step.matrix * shake;
                // The view slowly follows the camera, so that a deliberate pan is kept.
                shake = 0.95 * shake + 0.05 * cv::Matx33d::eye();
            }
            cv::warpPerspective(frame, steadied, shake, frame.size(), cv::INTER_LINEAR | cv::WARP_INVERSE_MAP,
                                cv::BORDER_REPLICATE);
            writer.write(steadied);
        } while (capture.read(frame));
        return 0;
    }
    catch (const cv::Exception& error)
    {
        std::cerr << error.err << "\n";
        return 1;
    }
}
