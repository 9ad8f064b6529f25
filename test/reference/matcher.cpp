// SPDX-License-Identifier: Apache-2.0
#include "reference/matcher.hpp"

#include <algorithm>
#include <tuple>

namespace cv::xflow::reference {

matcher::Lists nearest(const Mat1f& query, const std::vector<Mat>& sets, const std::vector<Mat>& masks,
                       const matcher::Goal& goal)
{
    matcher::Lists lists(query.rows);
    for (int q = 0; q < query.rows; q++)
    {
        std::vector<DMatch>& list = lists[q];
        for (int set = 0; set < static_cast<int>(sets.size()); set++)
        {
            for (int t = 0; t < sets[set].rows; t++)
            {
                float sum = 0;
                for (int i = 0; i < query.cols; i++)
                {
                    const float difference = query(q, i) - sets[set].at<float>(t, i);
                    sum += goal.isL1 ? std::abs(difference) : difference * difference;
                }
                if (sum < goal.bound &&
                    (masks.empty() || masks[set].empty() || masks[set].at<uchar>(q, t) != 0))
                    list.emplace_back(q, t, set, sum);
            }
        }
        const auto rank = [](const DMatch& m) { return std::tie(m.distance, m.imgIdx, m.trainIdx); };
        std::sort(list.begin(), list.end(),
                  [&](const DMatch& a, const DMatch& b) { return rank(a) < rank(b); });
        list.resize(std::min<size_t>(list.size(), goal.count));
    }
    return lists;
}

} // namespace cv::xflow::reference
