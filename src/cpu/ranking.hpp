// SPDX-License-Identifier: Apache-2.0
// Sorts features by their strength.
#ifndef OPENCV_XFLOW_CPU_RANKING_HPP
#define OPENCV_XFLOW_CPU_RANKING_HPP

#include "opencv2/core.hpp"

#include <algorithm>

namespace cv::xflow {

struct Ranked
{
    unsigned rank, index;
};

void sortByRank(std::vector<Ranked>& entries);

//! Floats that are not negative have their bits in the order of their values.
inline unsigned bitsOf(float value)
{
    Cv32suf bits;
    bits.f = value;
    return bits.u;
}

//! Sorts by the member `response`, which must be positive, and equal ones by `comesFirst`.
template <typename Feature, typename Order>
void sortStrongestFirst(std::vector<Feature>& features, const Order& comesFirst)
{
    std::vector<Ranked> entries(features.size());
    for (unsigned i = 0; i < features.size(); i++)
        entries[i] = {~bitsOf(features[i].response), i};
    sortByRank(entries);
    std::vector<Feature> sorted(features.size());
    std::transform(entries.begin(), entries.end(), sorted.begin(),
                   [&](Ranked entry) { return features[entry.index]; });
    features.swap(sorted);

    const auto isTie = [](const Feature& a, const Feature& b) { return a.response == b.response; };
    for (auto first = features.begin();
         (first = std::adjacent_find(first, features.end(), isTie)) != features.end();)
    {
        const auto end =
            std::find_if(first, features.end(), [&](const Feature& other) { return !isTie(other, *first); });
        std::sort(first, end, comesFirst);
        first = end;
    }
}

} // namespace cv::xflow

#endif
