// SPDX-License-Identifier: Apache-2.0
// The mean and the 95th percentile of a flow's lengths.
//
// The percentile is found without sorting. Squared lengths are not negative, so their bits are in the order
// of their values. One histogram finds the top bits of the answer, and a second, of that bin alone, the next
// ones.
#include "precomp.hpp"

#include "tools/flow_field.hpp"
#include "tools/on_device.hpp"

#include <mutex>
#include <numeric>

namespace cv::xflow {
namespace {

constexpr int BIN_BITS = 11, BINS = 1 << BIN_BITS;
constexpr int GROUP_SIZE = 64, MAX_GROUPS = 1024;

struct Tally
{
    std::vector<int> counts = std::vector<int>(BINS);
    double sumOfLengths = 0; //!< Of the vectors that were counted.
};

//! Counts the known vectors whose squared lengths, shifted right by `shift` bits, are in the `BINS` from
//! `first`.
using TallyFunction = std::function<Tally(int shift, int first)>;

Tally tallyOnHost(const Mat2f& flow, int shift, int first)
{
    Tally tally;
    std::vector<double> rowSums(flow.rows);
    std::mutex mutex;
    parallelStripes(flow.rows, rowsFor(1 << 16, flow.cols), [&](Range rows) {
        // Neighbours often share a bin, and would wait for each other in one histogram.
        constexpr int WAYS = 4;
        std::vector<int> counts(BINS * WAYS);
        for (int y = rows.start; y < rows.end; y++)
        {
            const Vec2f* vectors = flow[y];
            double sum = 0;
            for (int x = 0; x < flow.cols; x++)
            {
                Cv32suf squared;
                squared.f = vectors[x].dot(vectors[x]);
                const unsigned bin = (squared.u >> shift) - first;
                if (bin < BINS && isKnown(vectors[x]))
                {
                    counts[bin * WAYS + x % WAYS]++;
                    sum += std::sqrt(squared.f);
                }
            }
            rowSums[y] = sum;
        }
        const std::lock_guard<std::mutex> lock(mutex);
        for (int i = 0; i < BINS * WAYS; i++)
            tally.counts[i / WAYS] += counts[i];
    });
    tally.sumOfLengths = std::accumulate(rowSums.begin(), rowSums.end(), 0.0);
    return tally;
}

//! `buffer` gets the counts, followed by each work-group's sum.
Tally tallyOnDevice(OpenCLBackend& backend, const UMat& flow, int shift, int first, ImageStack& buffer)
{
    static const KernelFile file = {"motion",
                                    BuildOptions().define("BINS", BINS).define("GROUP_SIZE", GROUP_SIZE)};
    const int groups = std::min(flow.rows, MAX_GROUPS);
    Mat1i numbers(1, BINS + groups, 0);
    backend.copyInput(numbers, buffer);
    backend.device.launch(file, "tallyLengths", Grid{Size(groups, 1), Size(GROUP_SIZE, 1)}, reads(flow),
                          shift, first, writes(buffer));
    backend.device.download(buffer, numbers);
    return {numbers.colRange(0, BINS), sum(Mat(1, groups, CV_32F, &numbers(BINS)))[0]};
}

//! The bin of the item that has `rank` items before it. `rank` is left counting from the start of that bin.
int findBin(const Tally& tally, int64& rank)
{
    int bin = 0;
    for (; bin < BINS - 1 && rank >= tally.counts[bin]; bin++)
        rank -= tally.counts[bin];
    return bin;
}

MotionStats measure(const TallyFunction& tally)
{
    constexpr int COARSE_SHIFT = 31 - BIN_BITS, FINE_SHIFT = COARSE_SHIFT - BIN_BITS;
    const Tally coarse = tally(COARSE_SHIFT, 0);
    const int64 count = std::accumulate(coarse.counts.begin(), coarse.counts.end(), int64(0));
    MotionStats stats;
    stats.validPixels = static_cast<int>(count);
    stats.mean = stats.percentile95 = NAN;
    if (count == 0)
        return stats;
    int64 rank = (95 * count - 1) / 100;
    const int first = findBin(coarse, rank) << BIN_BITS;
    Cv32suf squared;
    squared.i = (first + findBin(tally(FINE_SHIFT, first), rank)) << FINE_SHIFT;
    stats.mean = coarse.sumOfLengths / static_cast<double>(count);
    stats.percentile95 = std::sqrt(static_cast<double>(squared.f));
    return stats;
}

} // namespace

MotionStats RepeatedTools::measureMotion(InputArray flow)
{
    checkField(flow, "flow");
    const auto probe = [](const Mat& small, OutputArray result) {
        UMat onDevice;
        if (result.isUMat())
            storePixels(small, onDevice);
        const MotionStats found = xflow::measureMotion(result.isUMat() ? _InputArray(onDevice) : small);
        storePixels(Mat(Vec3f(Vec3d(100 * found.mean, 100 * found.percentile95, found.validPixels))), result);
    };
    MotionStats stats;
    const auto job = [&](OpenCLBackend& backend) {
        ImageStack staging;
        const UMat vectors = backend.input(flow, staging);
        stats = measure(
            [&](int shift, int first) { return tallyOnDevice(backend, vectors, shift, first, tallyBuffer); });
    };
    if (flow.depth() == CV_32F && runOnDevice("measureMotion", flow.isUMat(), probe, job))
        return stats;
    const Mat2f vectors = flowField(flow, "flow");
    return measure([&](int shift, int first) { return tallyOnHost(vectors, shift, first); });
}

MotionStats measureMotion(InputArray flow)
{
    return RepeatedTools().measureMotion(flow);
}

} // namespace cv::xflow
