// SPDX-License-Identifier: Apache-2.0
// Commits the fault that its argument names, to show that a sanitized build would report it.

#include <opencv2/core.hpp>

#include <climits>

int main(int argc, char** argv)
{
    const std::string fault = argc == 2 ? argv[1] : "";
    const cv::Mat_<int> values(1, 16, INT_MAX);
    volatile int* const cell = reinterpret_cast<int*>(values.data);
    if (fault == "overrun")
        cell[0] = cell[values.cols];
    else if (fault == "overflow")
        cell[0] = cell[1] + argc;
    else if (fault == "race")
        cv::parallel_for_(cv::Range(0, 2), [&](const cv::Range& range) { cell[0] = range.start; });
    return 0;
}
