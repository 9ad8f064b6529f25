// SPDX-License-Identifier: Apache-2.0
// What a user waits for: batches on the device, host to host, the stream, and the CPU on many small pairs.
#include "benchmark.hpp"

#include "opencv2/videoio.hpp"
#include "support/clips.hpp"
#include "support/memory_meter.hpp"

#include <thread>

namespace opencv_test {
namespace {

const Size SMALL(341, 256);
constexpr int PAIRS = 64;

Ptr<DenseFlow> createRow(const std::string& row, Backend backend)
{
    const size_t split = row.find('_');
    Ptr<DenseFlow> method = createDenseFlow(row.substr(0, split), row.substr(split + 1));
    method->setBackend(backend);
    return method;
}

struct Pairs
{
    std::vector<Mat> I0, I1;
};

//! Different real pairs: each pair of XFLOW_DATA, whole, then its middle, its left and its right, at 341x256.
Pairs realPairs()
{
    static const std::vector<FlowCase> cases = readFlowCases();
    Pairs pairs;
    for (size_t i = 0; i < PAIRS; i++)
    {
        const FlowCase& pair = cases.at(i % cases.size());
        const int part = static_cast<int>(i / cases.size()) % 4, cols = pair.frame0.cols;
        const int left = part == 1 ? cols / 6 : part == 3 ? cols / 3 : 0;
        const Range columns = part == 0 ? Range::all() : Range(left, left + 2 * cols / 3);
        cv::resize(pair.frame0.colRange(columns), pairs.I0.emplace_back(), SMALL, 0, 0, INTER_AREA);
        cv::resize(pair.frame1.colRange(columns), pairs.I1.emplace_back(), SMALL, 0, 0, INTER_AREA);
    }
    return pairs;
}

//! The start of OpenCV's sample video, in grey at 341x256. Empty if XFLOW_SAMPLES does not have it.
std::vector<Mat> readClip()
{
    const char* samples = std::getenv("XFLOW_SAMPLES");
    VideoCapture capture(std::string(samples != nullptr ? samples : "") + "/vtest.avi");
    std::vector<Mat> clip;
    for (Mat frame, small; clip.size() <= PAIRS && capture.read(frame);)
    {
        cv::resize(frame, small, SMALL);
        cvtColor(small, clip.emplace_back(), COLOR_BGR2GRAY);
    }
    return clip.size() > PAIRS ? clip : std::vector<Mat>();
}

//! After a call that builds kernels and buffers.
double warmMilliseconds(const Call& call, Backend backend, double seconds = 0.4)
{
    call();
    return medianMilliseconds(call, backend, seconds);
}

double streamMilliseconds(const Ptr<DenseFlow>& method, const FlowCase& pair, int frames)
{
    return warmMilliseconds(
               [&] {
                   const Ptr<FlowStream> stream = FlowStream::create(method);
                   Mat flow;
                   int taken = 0;
                   for (int i = 0; i <= frames; i++)
                   {
                       stream->push(i % 2 == 0 ? pair.frame0 : pair.frame1);
                       if (i == frames)
                           stream->finish();
                       while (stream->pop(flow))
                           taken++;
                   }
                   CV_Assert(taken == frames);
               },
               BACKEND_CPU) /
           frames;
}

const std::string ROWS[] = {"dis_ultrafast", "dis_fast",     "dis_medium",     "dis_best",
                            "tvl1_default",  "tvl1_classic", "tvl1_denseflow", "hs_default"};

class Throughput : public testing::TestWithParam<std::string>
{
};

TEST_P(Throughput, OpenCLBatch)
{
    const OpenCLScope on;
    const Pairs pairs = realPairs();
    const Ptr<DenseFlow> method = createRow(GetParam(), BACKEND_OPENCL);
    const std::vector<UMat> I0 = onDevice(pairs.I0), I1 = onDevice(pairs.I1);
    std::vector<UMat> flows(PAIRS);
    const auto add = [&](const char* column, const Call& call) {
        report("Batches of 64 pairs of 341x256, ms a pair: " + hardwareName(BACKEND_OPENCL), GetParam(),
               column, rounded(warmMilliseconds(call, BACKEND_OPENCL) / PAIRS));
    };
    add("calc, on the device", [&] {
        for (int i = 0; i < PAIRS; i++)
            method->calc(I0[i], I1[i], flows[i]);
    });
    add("calcBatch, on the device", [&] { method->calcBatch(I0, I1, flows); });
    if (const std::vector<Mat> clip = readClip(); !clip.empty())
    {
        const std::vector<UMat> frames = onDevice(clip), first(frames.begin(), frames.end() - 1),
                                second(frames.begin() + 1, frames.end());
        add("the same on vtest.avi", [&] { method->calcBatch(first, second, flows); });
    }
    add("calcBatch, Mats to new Mats", [&] {
        std::vector<Mat> fresh;
        method->calcBatch(pairs.I0, pairs.I1, fresh);
    });
}

TEST_P(Throughput, OpenCLTransfers)
{
    const OpenCLScope on;
    const FlowCase pair = benchmarkFrames(perf::sz1080p);
    const Ptr<DenseFlow> method = createRow(GetParam(), BACKEND_OPENCL);
    const std::string table =
        "1920x1080 with and without transfers, ms a pair: " + hardwareName(BACKEND_OPENCL);
    const std::vector<UMat> frames = onDevice({pair.frame0, pair.frame1});
    UMat flow;
    const double alone = warmMilliseconds([&] { method->calc(frames[0], frames[1], flow); }, BACKEND_OPENCL);
    report(table, GetParam(), "calc, on the device", rounded(alone));
    const Call toNewMat = [&] {
        Mat fresh;
        method->calc(pair.frame0, pair.frame1, fresh);
    };
    report(table, GetParam(), "calc, Mats to a new Mat", rounded(warmMilliseconds(toNewMat, BACKEND_OPENCL)));
    report(table, GetParam(), "FlowStream, host to host",
           rounded(streamMilliseconds(method, pair, std::clamp(cvRound(400 / alone), 4, 1000))));
}

//! One-thread objects that share nothing, each on the whole batch, stand for separate processes.
double separateMilliseconds(const std::string& row, const Pairs& pairs, int threads)
{
    const ThreadsScope one(1);
    std::vector<double> times(threads);
    std::vector<std::thread> workers;
    workers.reserve(threads);
    for (double& time : times)
    {
        workers.emplace_back([&] {
            const Ptr<DenseFlow> method = createRow(row, BACKEND_CPU);
            std::vector<Mat> flows(PAIRS);
            method->calc(pairs.I0[0], pairs.I1[0], flows[0]);
            const Call all = [&] {
                for (int i = 0; i < PAIRS; i++)
                    method->calc(pairs.I0[i], pairs.I1[i], flows[i]);
            };
            time = medianMilliseconds(all, BACKEND_CPU, 1) / PAIRS;
        });
    }
    double pairsPerMillisecond = 0;
    for (int i = 0; i < threads; i++)
    {
        workers[i].join();
        pairsPerMillisecond += 1 / times[i];
    }
    return 1 / pairsPerMillisecond;
}

TEST_P(Throughput, CPUBatch)
{
    const OpenCLScope off(false);
    const Pairs once = realPairs();
    Pairs pairs;
    const int threads = cv::getNumThreads();
    for (int i = 0; i < threads; i++)
    {
        pairs.I0.insert(pairs.I0.end(), once.I0.begin(), once.I0.end());
        pairs.I1.insert(pairs.I1.end(), once.I1.begin(), once.I1.end());
    }
    const Ptr<DenseFlow> method = createRow(GetParam(), BACKEND_CPU);
    std::vector<Mat> flows;
    const double batched =
        warmMilliseconds([&] { method->calcBatch(pairs.I0, pairs.I1, flows); }, BACKEND_CPU, 1) /
        static_cast<double>(pairs.I0.size());
    const double separate = separateMilliseconds(GetParam(), once, threads);
    const std::string table =
        cv::format("Batches of %d pairs of 341x256, ms a pair: ", static_cast<int>(flows.size())) +
        hardwareName(BACKEND_CPU);
    report(table, GetParam(), "calcBatch", rounded(batched));
    report(table, GetParam(), "separate one-thread objects", rounded(separate));
    report(table, GetParam(), "share of their speed", cv::format("%.0f%%", 100 * separate / batched));
}

INSTANTIATE_TEST_CASE_P(Dense, Throughput, testing::ValuesIn(ROWS), rowName);

TEST(DeepFrames, DIS)
{
    const OpenCLScope off(false);
    for (const Size size : {SMALL, perf::sz1080p})
    {
        const FlowCase pair = benchmarkFrames(size);
        // Twelve bits, with noise in the low ones as from a camera.
        RNG rng(1);
        const auto deepened = [&](const Mat& frame) {
            return Mat(Mat1w(frame) * 16 + randomImage(size, CV_16UC1, 0, 16, rng));
        };
        const Mat deep[] = {deepened(pair.frame0), deepened(pair.frame1)};
        for (const char* name : {"dis_ultrafast", "dis_fast", "dis_medium"})
        {
            for (const int threads : {1, cv::getNumThreads()})
            {
                const ThreadsScope scope(threads);
                const Ptr<DenseFlow> method = createRow(name, BACKEND_CPU);
                Mat flow;
                const double ofBytes =
                    warmMilliseconds([&] { method->calc(pair.frame0, pair.frame1, flow); }, BACKEND_CPU, 0.2);
                const double ofDeep =
                    warmMilliseconds([&] { method->calc(deep[0], deep[1], flow); }, BACKEND_CPU, 0.2);
                const std::string table = "16-bit frames with a measured range: " + hardwareName(BACKEND_CPU);
                const std::string row = cv::format("%s_%dx%d", name, size.width, size.height);
                report(table, row, "8-bit, ms", rounded(ofBytes));
                report(table, row, "16-bit, ms", rounded(ofDeep));
                report(table, row, "ratio", rounded(ofDeep / ofBytes));
            }
        }
    }
}

TEST(Memory, Sequences)
{
    const std::vector<Mat> clip = makeClip(PAIRS, SMALL);
    for (const Backend backend : backendsHere())
    {
        const OpenCLScope scope(backend == BACKEND_OPENCL);
        const auto add = [&](const std::string& row, const std::function<void(const Ptr<DenseFlow>&)>& work) {
            const Ptr<DenseFlow> method = createRow("dis_medium", backend);
            work(method);
            method->collectGarbage();
            const MemoryMeter meter;
            work(method);
            report("Working memory of dis_medium at 341x256, MB", row, hardwareName(backend),
                   rounded(static_cast<double>(meter.peak()) / 1e6));
        };
        for (const int length : {1, 192, 1920})
        {
            std::vector<Mat> frames(length + 1), flows(length);
            for (size_t i = 0; i < frames.size(); i++)
                frames[i] = clip[i % clip.size()];
            for (Mat& flow : flows)
                flow.create(SMALL, CV_32FC2);
            add(cv::format("calcSequence, %d", length),
                [&](const Ptr<DenseFlow>& method) { method->calcSequence(frames, flows); });
            add(cv::format("FlowStream, %d", length), [&](const Ptr<DenseFlow>& method) {
                streamMilliseconds(method, {"", clip[0], clip[1], Mat()}, length);
            });
        }
    }
}

} // namespace
} // namespace opencv_test
