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
constexpr int COARSE_SHIFT = 31 - BIN_BITS, FINE_SHIFT = COARSE_SHIFT - BIN_BITS;
constexpr int GROUP_SIZE = 64, MAX_GROUPS = 1024;

struct Tally
{
    std::vector<int> counts = std::vector<int>(BINS);
    double sumOfLengths = 0; //!< Only the coarse tally needs it.
};

//! Counts the known vectors whose squared lengths, shifted right by `shift` bits, are in the `BINS` from
//! `first`.
using TallyFunction = std::function<Tally(int shift, int first)>;

//! An unknown vector gets -0, which adds nothing to a sum, and whose sign bit puts it outside every bin.
void squareLengths(const float* components, std::vector<float>& squares)
{
    for (size_t x = 0; x < squares.size(); x++)
    {
        const float u = components[2 * x], v = components[2 * x + 1];
        Cv32suf squared;
        squared.f = u * u + v * v;
        // Without a branch, the compiler vectorises the loop.
        const unsigned known = (isKnown(u) ? ~0U : 0) & (isKnown(v) ? ~0U : 0);
        squared.u = (squared.u & known) | (~known << 31);
        squares[x] = squared.f;
    }
}

//! Neighbours often share a bin, and would wait for each other if it had only one counter.
constexpr int WAYS = 4;

void countInBins(const std::vector<float>& squares, int shift, int first, int* counts)
{
    for (size_t x = 0; x < squares.size(); x++)
    {
        Cv32suf squared;
        squared.f = squares[x];
        if (const unsigned bin = (squared.u >> shift) - first; bin < BINS)
            counts[bin * WAYS + x % WAYS]++;
    }
}

double sumOfRoots(std::vector<float>& squares)
{
    for (float& value : squares)
        value = std::sqrt(value);
    return sum(squares)[0];
}

Tally tallyOnHost(const Mat2f& flow, int shift, int first)
{
    Tally tally;
    std::vector<double> rowSums(flow.rows);
    std::mutex mutex;
    parallelStripes(flow.rows, rowsFor(1 << 16, flow.cols), [&](Range rows) {
        std::vector<int> counts(BINS * WAYS);
        std::vector<float> squares(flow.cols);
        for (int y = rows.start; y < rows.end; y++)
        {
            squareLengths(flow.ptr<float>(y), squares);
            countInBins(squares, shift, first, counts.data());
            if (shift == COARSE_SHIFT)
                rowSums[y] = sumOfRoots(squares);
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
