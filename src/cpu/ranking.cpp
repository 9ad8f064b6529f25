// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "cpu/ranking.hpp"

#include <array>
#include <numeric>

namespace cv::xflow {

// A radix sort: std::sort would take as long as the device takes to find the features.
void sortByRank(std::vector<Ranked>& entries)
{
    constexpr int BITS = 11, DIGITS = 3;
    const auto digitOf = [](Ranked entry, int digit) {
        return (entry.rank >> digit * BITS) & ((1U << BITS) - 1);
    };
    std::array<unsigned, (1 << BITS) + 1> starts[DIGITS] = {};
    for (const Ranked entry : entries)
        for (int digit = 0; digit < DIGITS; digit++)
            starts[digit][digitOf(entry, digit) + 1]++;
    std::vector<Ranked> sorted(entries.size());
    for (int digit = 0; digit < DIGITS; digit++)
    {
        std::partial_sum(starts[digit].begin(), starts[digit].end(), starts[digit].begin());
        for (const Ranked entry : entries)
            sorted[starts[digit][digitOf(entry, digit)]++] = entry;
        entries.swap(sorted);
    }
}

} // namespace cv::xflow
