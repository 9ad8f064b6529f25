// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "corners/stages.hpp"
#include "cpu/ranking.hpp"
#include "profile/profile.hpp"

#include "corners/peaks.simd.hpp"

#include "corners/peaks.simd_declarations.hpp"

#include <mutex>

namespace cv::xflow::corners {

void CpuStages::findPeaks(const Mat& grey, const Mat& mask, const Gradient& gradient,
                          const Response& response)
{
    const StageTimer timer("corner peaks", grey.size());
    ofStripes.clear();
    float strongest = 0;
    std::mutex mutex;
    parallelStripes(
        grey.rows, std::max(rowsFor(1 << 15, grey.cols), 2 * response.blockSize), [&](Range rows) {
            std::vector<Peak> peaks;
            const auto keep = [&](const Peak* found, int count) {
                peaks.insert(peaks.end(), found, found + count);
            };
            const float own = XFLOW_SIMD(isa, findPeaksInRows)(grey, mask, gradient, response, rows, keep);
            const std::lock_guard<std::mutex> lock(mutex);
            strongest = std::max(strongest, own);
            ofStripes.push_back(std::move(peaks));
        });
    threshold = strongest * response.qualityLevel;
}

std::vector<Peak> CpuStages::strongestPeaks(const Mat& /*mask*/, int count) const
{
    std::vector<int> counts(BINS);
    for (const std::vector<Peak>& peaks : ofStripes)
        for (const Peak& peak : peaks)
            counts[bitsOf(peak.response) >> BIN_SHIFT]++;
    unsigned bin = BINS;
    for (int total = 0; bin > 0 && total < count;)
        total += counts[--bin];
    const unsigned least = std::max(bin << BIN_SHIFT, bitsOf(threshold) + 1);
    std::vector<Peak> strongest;
    for (const std::vector<Peak>& peaks : ofStripes)
        std::copy_if(peaks.begin(), peaks.end(), std::back_inserter(strongest),
                     [&](const Peak& peak) { return bitsOf(peak.response) >= least; });
    return strongest;
}

} // namespace cv::xflow::corners
