// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#ifdef OPENCV_ENABLE_NONFREE

#include "surf/params.hpp"

#include <array>
#include <tuple>

namespace cv::xflow::surf {

// A radix sort: std::sort alone would take as long as the device takes to find the blobs.
void sortBlobs(std::vector<Blob>& blobs)
{
    constexpr int BITS = 11;
    std::vector<Blob> sorted(blobs.size());
    for (int shift = 0; shift < 32; shift += BITS)
    {
        // Responses are positive, so their bits are in the order of their values.
        const auto digitOf = [&](const Blob& blob) {
            Cv32suf bits;
            bits.f = blob.response;
            return (~bits.u >> shift) & ((1U << BITS) - 1);
        };
        std::array<unsigned, (1 << BITS) + 1> starts = {};
        for (const Blob& blob : blobs)
            starts[digitOf(blob) + 1]++;
        for (size_t digit = 1; digit < starts.size(); digit++)
            starts[digit] += starts[digit - 1];
        for (const Blob& blob : blobs)
            sorted[starts[digitOf(blob)]++] = blob;
        blobs.swap(sorted);
    }
    for (auto first = blobs.begin(); first != blobs.end();)
    {
        const auto end = std::find_if(first, blobs.end(),
                                      [&](const Blob& blob) { return blob.response != first->response; });
        std::sort(first, end, [](const Blob& a, const Blob& b) {
            return std::tie(a.y, a.x, a.size, a.octave) < std::tie(b.y, b.x, b.size, b.octave);
        });
        first = end;
    }
}

} // namespace cv::xflow::surf

#endif
