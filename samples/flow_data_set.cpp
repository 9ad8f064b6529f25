// SPDX-License-Identifier: Apache-2.0

// Turns videos into training data: for each NAME.mp4, one NAME.npy of small, half-precision flows. Pairs that
// span a cut are left out, as their flow means nothing.

#include <opencv2/videoio.hpp>
#include <opencv2/xflow.hpp>

#include <filesystem>
#include <iostream>

static void extract(const std::string& video, cv::xflow::FlowStream& stream)
{
    cv::VideoCapture capture(video);
    if (!capture.isOpened())
        CV_Error(cv::Error::StsError, "Cannot read " + video);

    // The file gets its name only when it is complete.
    const std::string name = std::filesystem::path(video).stem().string() + ".npy";
    cv::xflow::PendingFile file(name);
    const cv::Ptr<cv::xflow::NpyStack> stack = cv::xflow::NpyStack::create(file);

    stream.restart();
    cv::Mat frame, halves;
    cv::xflow::FlowProducts pair;
    int kept = 0, cuts = 0;
    for (bool hasFrame = true; hasFrame;)
    {
        hasFrame = capture.read(frame);
        if (hasFrame)
            stream.push(frame);
        else
            stream.finish();
        while (stream.popProducts(pair))
        {
            (pair.camera.isCut ? cuts : kept)++;
            if (pair.camera.isCut)
                continue;
            pair.forward.convertTo(halves, CV_16F);
            stack->append(halves);
        }
    }
    stack->commit();
    std::cout << name << ": " << kept << " flows, " << cuts << " left out at cuts\n";
}

int main(int argc, char** argv)
try
{
    if (argc < 2)
    {
        std::cerr << "Usage: " << argv[0] << " VIDEO...\n";
        return 2;
    }
    using cv::xflow::FlowStream;
    const cv::Ptr<FlowStream> stream = FlowStream::create(cv::xflow::createDenseFlow("dis", "medium"));
    stream->setPreferDevice(true);
    stream->setProducts(FlowStream::FORWARD | FlowStream::CAMERA, 4); // A quarter of each side.
    for (int i = 1; i < argc; i++)
        extract(argv[i], *stream);
    return 0;
}
catch (const cv::Exception& error)
{
    std::cerr << error.err << "\n";
    return 1;
}
