// SPDX-License-Identifier: Apache-2.0
// The three drop-ins beside OpenCV's functions, and the point tracker.
#include "flow_tables.hpp"
#include "opencv2/xflow/drop_in.hpp"
#include "support/checks.hpp"
#include "support/memory_meter.hpp"
#include "support/tracks.hpp"

namespace opencv_test {
namespace {

constexpr int POINTS = 2000;

void findCorners(bool isOurs, InputArray image, OutputArray corners)
{
    isOurs ? xflow::goodFeaturesToTrack(image, corners, POINTS, 1e-4, 8)
           : cv::goodFeaturesToTrack(image, corners, POINTS, 1e-4, 8);
}

void followPoints(bool isOurs, InputArray first, InputArray second, InputArray points, Tracked& result)
{
    isOurs ? xflow::calcOpticalFlowPyrLK(first, second, points, result.points, result.status, result.errors)
           : cv::calcOpticalFlowPyrLK(first, second, points, result.points, result.status, result.errors);
}

void findFlow(bool isOurs, InputArray first, InputArray second, InputOutputArray flow)
{
    (isOurs ? xflow::calcOpticalFlowFarneback : cv::calcOpticalFlowFarneback)(first, second, flow, 0.5, 3, 15,
                                                                              3, 5, 1.2, 0);
}

//! The frames and the flow stay on the device. The points are vectors, which most programs need them as.
template <typename Image>
Call dropInCall(const std::string& name, bool isOurs)
{
    const FlowCase pair = benchmarkFrames(perf::sz1080p);
    Image first, second, flow(perf::sz1080p, CV_32FC2);
    pair.frame0.copyTo(first);
    pair.frame1.copyTo(second);
    std::vector<Point2f> points;
    findCorners(false, pair.frame0, points);
    if (name == "corners")
        return [=]() mutable { findCorners(isOurs, first, points); };
    if (name == "lucas_kanade")
        return [=, result = Tracked()]() mutable { followPoints(isOurs, first, second, points, result); };
    if (name == "farneback")
        return [=]() mutable { findFlow(isOurs, first, second, flow); };
    return [=, tracker = PointTracker::create(POINTS), isSecond = false]() mutable {
        tracker->track(std::exchange(isSecond, !isSecond) ? second : first, points, noArray());
    };
}

Setup dropInSetup(const std::string& name, bool isOurs)
{
    return [=](Backend backend) {
        return (backend == BACKEND_OPENCL ? dropInCall<UMat> : dropInCall<Mat>)(name, isOurs);
    };
}

const char* const DROP_INS[] = {"corners", "lucas_kanade", "farneback"};

Benchmarks trackingBenchmarks()
{
    Benchmarks all;
    for (const Backend backend : {BACKEND_CPU, BACKEND_OPENCL})
    {
        for (const char* name : DROP_INS)
            all.add(name, perf::sz1080p, backend, dropInSetup(name, true), dropInSetup(name, false));
        all.add("point_tracker", perf::sz1080p, backend, dropInSetup("point_tracker", true), Setup());
    }
    return all;
}

INSTANTIATE_TEST_CASE_P(Tracking, Speed, testing::ValuesIn(trackingBenchmarks()), benchmarkName);

//! Keeps the worst value of each measure over the pairs.
class Worst
{
public:
    void lowest(const std::string& row, double value) { keep(row, value, -1); }
    void highest(const std::string& row, double value) { keep(row, value, 1); }

    void print(const std::string& column) const
    {
        for (const auto& [row, value] : rows)
            report("Agreement with OpenCV's CPU results", row, column, cv::format("%.4f", value));
    }

private:
    void keep(const std::string& row, double value, int sign)
    {
        const auto found =
            std::find_if(rows.begin(), rows.end(), [&](const auto& entry) { return entry.first == row; });
        if (found == rows.end())
            rows.emplace_back(row, value);
        else if (!(sign * value <= sign * found->second))
            found->second = value;
    }

    std::vector<std::pair<std::string, double>> rows;
};

void compareOn(const FlowCase& pair, Worst& worst)
{
    UMat first;
    pair.frame0.copyTo(first);
    std::vector<Point2f> corners[2];
    Tracked tracks[2];
    Mat2f flows[2];
    for (const int isOurs : {0, 1})
    {
        const _InputArray from = isOurs != 0 ? _InputArray(first) : pair.frame0;
        findCorners(isOurs != 0, from, corners[isOurs]);
        followPoints(isOurs != 0, from, pair.frame1, corners[0], tracks[isOurs]);
        findFlow(isOurs != 0, from, pair.frame1, flows[isOurs]);
    }
    worst.lowest("corners: share that are the same", shareInCommon(corners[0], corners[1]));
    const Agreement agreement = compareTracks(tracks[0], tracks[1]);
    worst.lowest("Lucas-Kanade: share with the same status", agreement.sameStatus);
    worst.highest("Lucas-Kanade: median distance, px", agreement.medianDistance);
    worst.highest("Lucas-Kanade: 95% are within, px", agreement.distance95);
    std::vector<double> distances;
    for (const Vec2f& difference : Mat2f(flows[0] - flows[1]))
        distances.push_back(cv::norm(difference));
    worst.highest("Farneback: median distance, px", percentile(distances, 0.5));
    worst.highest("Farneback: 90% are within, px", percentile(distances, 0.9));
    if (!pair.truth.empty())
        worst.highest("Farneback: change in mean error, share",
                      std::abs(meanError(flows[1], pair.truth) / meanError(flows[0], pair.truth) - 1));
}

TEST(Accuracy, DropIns)
{
    const std::vector<FlowCase> cases = readFlowCases();
    for (const Backend backend : backendsHere())
    {
        const OpenCLScope scope(backend == BACKEND_OPENCL);
        Worst timed, all;
        compareOn(benchmarkFrames(perf::sz1080p), timed);
        timed.print(std::string("timed pair, ") + backendName(backend));
        for (const FlowCase& pair : cases)
            compareOn(pair, all);
        all.print(std::string("worst pair, ") + backendName(backend));
    }
}

TEST(Accuracy, PointTracker)
{
    const std::string table = "Median drift over 30 frames, pixels";
    for (const char* name : {"building.jpg", "graf1.png", "baboon.jpg", "fruits.jpg"})
    {
        const DriftingClip clip(readSample(name), {440, 400}, 30);
        const auto put = [&](const std::string& column, const Drift& drift) {
            report(table, name, column, cv::format("%.3f (%d points)", drift.median, drift.survivors));
        };
        put("a loop over OpenCV's calls", clip.driftOfOpenCV(500));
        for (const Backend backend : backendsHere())
        {
            const OpenCLScope scope(backend == BACKEND_OPENCL);
            put(std::string("PointTracker, ") + backendName(backend), clip.driftOfTracker(backend, 500));
        }
    }
}

TEST(Memory, DropIns)
{
    for (const Backend backend : backendsHere())
    {
        const OpenCLScope scope(backend == BACKEND_OPENCL);
        for (const std::string name : DROP_INS)
        {
            for (const bool isOurs : {true, false})
            {
                const Call call = dropInSetup(name, isOurs)(backend);
                releaseDropInMemory();
                const MemoryMeter meter;
                millisecondsOf(call, backend);
                report("Working memory, bytes per pixel", name + "_1920x1080" + (isOurs ? "" : ", OpenCV"),
                       backendName(backend),
                       cv::format("%.1f", static_cast<double>(meter.peak()) / perf::sz1080p.area()));
            }
        }
    }
}

} // namespace
} // namespace opencv_test
