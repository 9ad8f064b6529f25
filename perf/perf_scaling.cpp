// SPDX-License-Identifier: Apache-2.0
#include "benchmark.hpp"

namespace opencv_test {
namespace {

constexpr int MOST_THREADS = 16;
constexpr int TURNS = 3;
constexpr double SECONDS_PER_TURN = 0.1;

class Scaling : public testing::TestWithParam<std::string>
{
};

TEST_P(Scaling, Threads)
{
    const std::string& row = GetParam();
    const std::string table = "Thread scaling, ms and speed-up: " + hardwareName(BACKEND_CPU);
    const OpenCLScope off(false);
    const Call call = findSetup(row)(BACKEND_CPU);
    call();

    // The counts take turns, so that a change in the machine's load hits them all.
    std::map<int, std::vector<double>> times;
    for (int turn = 0; turn < TURNS; turn++)
    {
        for (int threads = 1; threads <= std::min(getNumThreads(), MOST_THREADS); threads *= 2)
        {
            const ThreadsScope scope(threads);
            times[threads].push_back(medianMilliseconds(call, BACKEND_CPU, SECONDS_PER_TURN));
        }
    }
    for (auto& [threads, own] : times)
    {
        std::sort(own.begin(), own.end());
        const double time = own[TURNS / 2], alone = times[1][TURNS / 2];
        report(table, row, std::to_string(threads),
               rounded(time) + (threads > 1 ? cv::format(" (%.1fx)", alone / time) : ""));
    }
}

INSTANTIATE_TEST_CASE_P(CPU, Scaling,
                        testing::Values("dis_ultrafast_1920x1080", "dis_fast_1920x1080",
                                        "dis_medium_1920x1080", "dis_best_1920x1080",
                                        "tvl1_default_1920x1080", "hs_default_1920x1080",
                                        "pd_classic_640x480", "pd_default_640x480", "surf_1920x1080",
                                        "nearest_two_8192x8192"),
                        rowName);

} // namespace
} // namespace opencv_test
