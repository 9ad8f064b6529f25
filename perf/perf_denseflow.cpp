// SPDX-License-Identifier: Apache-2.0
#include "benchmark.hpp"

#include "../apps/xflow/video/quantise.hpp"
#include "support/checks.hpp"
#include "support/peers.hpp"

#include <filesystem>

namespace opencv_test {
namespace {

namespace fs = std::filesystem;

constexpr int PAIRS = 80, BOUND = 20;

VideoCapture openVideo()
{
    const char* samples = std::getenv("XFLOW_SAMPLES");
    VideoCapture video;
    if (!samples || !video.open(std::string(samples) + "/vtest.avi"))
        throw SkipTestException("vtest.avi cannot be decoded");
    return video;
}

//! The peer takes about a second a pair, so both get the start of the video, as a folder of lossless frames.
std::vector<std::string> extractFrames(const fs::path& folder)
{
    VideoCapture video = openVideo();
    fs::create_directories(folder);
    std::vector<std::string> paths;
    for (Mat frame; paths.size() <= PAIRS && video.read(frame);)
    {
        paths.push_back((folder / cv::format("%zu.bmp", paths.size())).string());
        imwrite(paths.back(), frame);
    }
    return paths;
}

Mat smallGrey(const Mat& colour)
{
    Mat frame;
    cvtColor(colour, frame, COLOR_BGR2GRAY);
    resize(frame, frame, Size(341, 256));
    return frame;
}

std::string flowName(const fs::path& folder, int axis, size_t index)
{
    return (folder / cv::format("flow_%c_%05zu.jpg", "xy"[axis], index)).string();
}

std::vector<Mat2f> plainLoop(DenseOpticalFlow& method, const std::vector<std::string>& frames,
                             const fs::path& folder)
{
    fs::create_directories(folder);
    std::vector<Mat2f> flows(frames.size() - 1);
    Mat previous = smallGrey(imread(frames[0]));
    for (size_t i = 0; i < flows.size(); i++)
    {
        const Mat next = smallGrey(imread(frames[i + 1]));
        method.calc(previous, next, flows[i]);
        for (int axis = 0; axis < 2; axis++)
            imwrite(flowName(folder, axis, i), app::quantiseToBound(flows[i], axis, BOUND));
        previous = next;
    }
    return flows;
}

void reportAgreement(const std::string& row, const std::vector<Mat2f>& ours, const std::vector<Mat2f>& peers)
{
    double all = 0, agreeing = 0, moving = 0, movingAndAgreeing = 0;
    for (size_t i = 0; i < ours.size(); i++)
    {
        Mat differences[2], planes[2], length;
        for (int axis = 0; axis < 2; axis++)
            absdiff(app::quantiseToBound(ours[i], axis, BOUND), app::quantiseToBound(peers[i], axis, BOUND),
                    differences[axis]);
        split(peers[i], planes);
        magnitude(planes[0], planes[1], length);
        const Mat agrees = (differences[0] <= 1) & (differences[1] <= 1), moves = length > 1;
        all += agrees.total();
        agreeing += countNonZero(agrees);
        moving += countNonZero(moves);
        movingAndAgreeing += countNonZero(agrees & moves);
    }
    const std::string table = "xflow denseflow: within one grey level of cv::optflow in x and y, before JPEG";
    report(table, row, "all pixels", cv::format("%.2f%%", 100 * agreeing / all));
    report(table, row, "moving over 1 px", cv::format("%.2f%%", 100 * movingAndAgreeing / moving));
}

TEST(Denseflow, EndToEnd)
{
    const Ptr<TVL1Flow> method = TVL1Flow::create(TVL1Flow::PRESET_DENSEFLOW);
    const Ptr<DenseOpticalFlow> peer = openCVTVL1(*method);
    const fs::path program = fs::path(testing::internal::GetArgvs()[0]).parent_path() / "xflow";
    const fs::path work = tempfile();
    const std::vector<std::string> frames = extractFrames(work / "vtest");

    const std::string command =
        cv::format(R"("%s" denseflow "%s" -if -s=1 -b=%d -ns=256 -o="%s" --backend=cpu --threads=%d)",
                   program.string().c_str(), (work / "vtest").string().c_str(), BOUND,
                   (work / "out").string().c_str(), getNumThreads());
    TickMeter ourTime, peerTime;
    ourTime.start();
    ASSERT_EQ(0, std::system(command.c_str())) << command;
    ourTime.stop();
    peerTime.start();
    const std::vector<Mat2f> peerFlows = plainLoop(*peer, frames, work / "peer");
    peerTime.stop();
    const std::string table = "xflow denseflow -s=1 -b=20 -ns=256, end to end: " + hardwareName(BACKEND_CPU);
    const std::string row = cv::format("vtest.avi, %d pairs", PAIRS);
    reportTime(table, row, false, ourTime.getTimeMilli());
    reportTime(table, row, true, peerTime.getTimeMilli());

    // The library's flow stands for the program's before JPEG, as their files are shown to be the same.
    const std::vector<Mat2f> flows = plainLoop(*method, frames, work / "library");
    for (size_t i = 0; i < flows.size(); i++)
        for (int axis = 0; axis < 2; axis++)
            EXPECT_EQ(0, largestDifference(imread(flowName(work / "library", axis, i)),
                                           imread(flowName(work / "out" / "vtest", axis, i))));
    reportAgreement(cv::format("vtest.avi, the first %d pairs", PAIRS), flows, peerFlows);
    fs::remove_all(work);
}

TEST(Denseflow, AgreementOverTheVideo)
{
    const Ptr<TVL1Flow> method = TVL1Flow::create(TVL1Flow::PRESET_DENSEFLOW);
    const Ptr<DenseOpticalFlow> peer = openCVTVL1(*method);
    VideoCapture video = openVideo();
    std::vector<Mat2f> flows, peerFlows;
    Mat previous, frame;
    for (int i = 0; video.read(frame); i++, previous = smallGrey(frame))
    {
        if (i % 25 != 1)
            continue;
        method->calc(previous, smallGrey(frame), flows.emplace_back());
        peer->calc(previous, smallGrey(frame), peerFlows.emplace_back());
    }
    reportAgreement("vtest.avi, every 25th pair", flows, peerFlows);
}

} // namespace
} // namespace opencv_test
