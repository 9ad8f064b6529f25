// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "driver/pair_by_pair.hpp"

#include "backend/transfer.hpp"

#include <algorithm>

namespace cv::xflow {

namespace {

//! Threads share a larger pair well, and one for each would take much memory.
constexpr int MAX_PIXELS = 1 << 20;

int threadsForPairs(const Batch& batch)
{
    // About what a thread needs to be of use inside one pair.
    constexpr int PIXELS_PER_THREAD = 1 << 16;
    int pixels = 0;
    for (const Batch::Pair& pair : batch.pairs)
        pixels = std::max(pixels, batch.frames[pair.from].size.area());
    const int threads = std::min(threadCount(), static_cast<int>(batch.pairs.size()));
    return pixels <= MAX_PIXELS && threads >= std::min(threadCount(), pixels / PIXELS_PER_THREAD) ? threads
                                                                                                  : 1;
}

} // namespace

void splitForThreads(const Batch& batch, const std::function<void(const Batch&, int)>& run)
{
    // A sequence must keep its order, and nearly always has one size.
    if (batch.gap > 0)
        return run(batch, threadsForPairs(batch));
    for (const bool isSmall : {true, false})
    {
        Batch part = batch;
        part.pairs.clear();
        std::copy_if(batch.pairs.begin(), batch.pairs.end(), std::back_inserter(part.pairs),
                     [&](const Batch::Pair& pair) {
                         return (batch.frames[pair.from].size.area() <= MAX_PIXELS) == isSmall;
                     });
        if (!part.pairs.empty())
            run(part, threadsForPairs(part));
    }
}

void runThroughHost(const Batch& batch, int pairsInPart, const std::function<void(const Batch&)>& run)
{
    const int count = static_cast<int>(batch.pairs.size());
    std::vector<Mat> flows(pairsInPart);
    for (int start = 0; start < count && !batch.isCancelled(); start += pairsInPart)
    {
        const Range range(start, std::min(start + pairsInPart, count));
        Batch part;
        part.gap = batch.gap;
        part.name = batch.name + start;
        part.cancellation = batch.cancellation;
        // A sequence's frames keep their order, and so their names.
        const int distance = batch.gap > 0 ? batch.gap : range.size();
        std::vector<Mat> frames(range.size() + distance);
        part.frames.resize(frames.size());
        const auto fetch = [&](int index, int place) {
            if (frames[place].empty())
                frames[place] = fetchPixels(batch.frames[index].image);
            part.frames[place] = {frames[place], batch.frames[index].size, batch.frames[index].type};
        };
        for (int i = 0; i < range.size(); i++)
        {
            const Batch::Pair& pair = batch.pairs[start + i];
            fetch(pair.from, i);
            fetch(pair.to, i + distance);
            part.pairs.push_back(
                {i, i + distance, pair.flow.isUMat() ? _InputOutputArray(flows[i]) : pair.flow});
        }
        run(part);
        for (int i = 0; i < range.size() && !batch.isCancelled(); i++)
        {
            if (batch.pairs[start + i].flow.isUMat())
                storePixels(flows[i], batch.pairs[start + i].flow);
        }
    }
}

} // namespace cv::xflow
