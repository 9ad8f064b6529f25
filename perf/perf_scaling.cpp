// SPDX-License-Identifier: Apache-2.0
#include "benchmark.hpp"

namespace opencv_test {
namespace {

constexpr int MOST_THREADS = 16;
constexpr double SECONDS_PER_CELL = 0.2;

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

    double alone = 0;
    const int most = std::min(getNumThreads(), MOST_THREADS);
    for (int threads = 1; threads <= most; threads *= 2)
    {
        const ThreadsScope scope(threads);
        const double time = medianMilliseconds(call, BACKEND_CPU, SECONDS_PER_CELL);
        if (threads == 1)
            alone = time;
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
