// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "matcher/stages.hpp"

#include "profile/profile.hpp"

#include "matcher/search.simd.hpp"

#include "matcher/search.simd_declarations.hpp"

namespace cv::xflow::matcher {

void CpuStages::search(const Mat& query, const Mat& train, const Mat& mask, const Goal& goal, int set,
                       Lists& lists) const
{
    const StageTimer timer("nearest", Size(train.rows, query.rows));
    // Each task packs the train set for itself, which a few queries would not repay.
    const int grain = std::max(16, static_cast<int>(500000 / train.total()));
    const Mat allowed = mask.empty() ? Mat() : mask;
    lists.resize(query.rows);
    parallelStripes(query.rows, grain, [&](Range rows) {
        XFLOW_SIMD(isa, searchRows)
        (query, train, allowed, goal, set, rows, lists);
        for (int row = rows.start; row < rows.end; row++)
            keepNearest(lists[row], goal.count);
    });
}

} // namespace cv::xflow::matcher
