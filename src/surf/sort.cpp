// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#ifdef OPENCV_ENABLE_NONFREE

#include "cpu/ranking.hpp"
#include "surf/params.hpp"

#include <tuple>

namespace cv::xflow::surf {

void sortBlobs(std::vector<Blob>& blobs)
{
    sortStrongestFirst(blobs, [](const Blob& a, const Blob& b) {
        return std::tie(a.y, a.x, a.size, a.octave) < std::tie(b.y, b.x, b.size, b.octave);
    });
}

} // namespace cv::xflow::surf

#endif
