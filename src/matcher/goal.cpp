// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "matcher/goal.hpp"

#include <algorithm>
#include <tuple>

namespace cv::xflow::matcher {

void keepNearest(std::vector<DMatch>& list, int count)
{
    const auto isBefore = [](const DMatch& a, const DMatch& b) {
        return std::tie(a.distance, a.imgIdx, a.trainIdx) < std::tie(b.distance, b.imgIdx, b.trainIdx);
    };
    if (!std::is_sorted(list.begin(), list.end(), isBefore))
        std::sort(list.begin(), list.end(), isBefore);
    if (list.size() > static_cast<size_t>(count))
        list.resize(count);
}

float offer(std::vector<DMatch>& list, const DMatch& match, int count, float bound)
{
    list.push_back(match);
    // Sorting only when the list has doubled keeps a large count cheap.
    if (list.size() / 2 < static_cast<size_t>(count))
        return bound;
    keepNearest(list, count);
    return list.back().distance;
}

} // namespace cv::xflow::matcher
