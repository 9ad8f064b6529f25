// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#ifdef OPENCV_ENABLE_NONFREE

#include "surf/params.hpp"

#include <array>
#include <numeric>
#include <tuple>

namespace cv::xflow::surf {

namespace {

//! Stronger blobs have lower ranks. Responses are positive, so their bits are in the order of their values.
struct Ranked
{
    unsigned rank, index;
};

// A radix sort: std::sort would take as long as the device takes to find the blobs.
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

} // namespace

void sortBlobs(std::vector<Blob>& blobs)
{
    std::vector<Ranked> entries(blobs.size());
    for (unsigned i = 0; i < blobs.size(); i++)
    {
        Cv32suf bits;
        bits.f = blobs[i].response;
        entries[i] = {~bits.u, i};
    }
    sortByRank(entries);
    std::vector<Blob> sorted(blobs.size());
    std::transform(entries.begin(), entries.end(), sorted.begin(),
                   [&](Ranked entry) { return blobs[entry.index]; });
    blobs.swap(sorted);

    const auto isTie = [](const Blob& a, const Blob& b) { return a.response == b.response; };
    for (auto first = blobs.begin(); (first = std::adjacent_find(first, blobs.end(), isTie)) != blobs.end();)
    {
        const auto end =
            std::find_if(first, blobs.end(), [&](const Blob& blob) { return !isTie(blob, *first); });
        std::sort(first, end, [](const Blob& a, const Blob& b) {
            return std::tie(a.y, a.x, a.size, a.octave) < std::tie(b.y, b.x, b.size, b.octave);
        });
        first = end;
    }
}

} // namespace cv::xflow::surf

#endif
