// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#ifdef OPENCV_ENABLE_NONFREE

#include "cpu/ranking.hpp"
#include "surf/params.hpp"

#include <tuple>

namespace cv::xflow::surf {

std::vector<int> rankBlobs(const std::vector<Blob>& blobs)
{
    struct Entry
    {
        float response;
        int index;
    };
    std::vector<Entry> entries(blobs.size());
    for (int i = 0; i < static_cast<int>(blobs.size()); i++)
        entries[i] = {blobs[i].response, i};
    sortStrongestFirst(entries, [&](Entry first, Entry second) {
        const Blob &a = blobs[first.index], &b = blobs[second.index];
        return std::tie(a.y, a.x, a.size, a.octave) < std::tie(b.y, b.x, b.size, b.octave);
    });
    std::vector<int> order(entries.size());
    std::transform(entries.begin(), entries.end(), order.begin(), [](Entry entry) { return entry.index; });
    return order;
}

} // namespace cv::xflow::surf

#endif
