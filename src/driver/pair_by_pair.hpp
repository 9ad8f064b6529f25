// SPDX-License-Identifier: Apache-2.0
// Runs a batch's pairs separately: on the CPU side by side, and on a device if there is room for only one.

#ifndef OPENCV_XFLOW_DRIVER_PAIR_BY_PAIR_HPP
#define OPENCV_XFLOW_DRIVER_PAIR_BY_PAIR_HPP

#include "driver/batch.hpp"

#include <mutex>
#include <utility>

namespace cv::xflow {

//! The first pair that needs a frame of a sequence prepares it, and the last gives its memory to another
//! frame.
template <typename Work>
class PairByPair
{
public:
    PairByPair(Work& workspace, const Batch& pairs)
        : owner(workspace), batch(pairs), slots(pairs.frames.size())
    {
        for (const Batch::Pair& pair : batch.pairs)
        {
            const int uses = batch.canShareFrames(pair, owner.params) ? 1 : 0;
            slots[pair.from].usesLeft += uses;
            slots[pair.to].usesLeft += uses;
        }
        for (std::unique_ptr<Prepared>& kept : std::exchange(owner.sharedFrames, {}))
        {
            const int64 index = kept->name.number - batch.name.number;
            const bool isOurs = index >= 0 && index < static_cast<int64>(slots.size()) &&
                                kept->name.isSameAs(batch.name + index);
            (isOurs ? slots[index].frame : spares.emplace_back()) = std::move(kept);
        }
    }

    //! Threads may call this at the same time, each with its own workspace.
    void run(Work& work, const Batch::Pair& pair)
    {
        const Batch::Input &first = batch.frames[pair.from], &second = batch.frames[pair.to];
        const bool shares = batch.canShareFrames(pair, owner.params);
        // The later frame comes first: while this thread prepares it, another may be preparing the earlier
        // one.
        const Prepared* to = shares ? &take(work, pair.to) : nullptr;
        const Prepared* from = shares ? &take(work, pair.from) : nullptr;
        const bool isPrepared = shares && !from->mayHaveHoles && !to->mayHaveHoles;
        if (!isPrepared)
            work.preparePair({work.input({first.image}, 0), work.input({second.image}, 1)}, false);

        const auto result = work.backend.output(pair.flow, first.size, CV_32FC2, work.flow);
        if (isPrepared)
            work.engine.estimate(from->pyramid, to->pyramid, {}, result);
        else
            work.estimatePair(0, {}, result);
        work.backend.deliver(result, pair.flow);
        if (shares)
        {
            giveBack(pair.from);
            giveBack(pair.to);
        }
    }

    //! Leaves the prepared frames in the workspace, for the next batch.
    void finish()
    {
        owner.sharedFrames = std::move(spares);
        for (Slot& slot : slots)
        {
            if (slot.frame)
                owner.sharedFrames.push_back(std::move(slot.frame));
        }
    }

private:
    using Prepared = typename Work::Prepared;

    struct Slot
    {
        std::mutex preparing;
        std::unique_ptr<Prepared> frame;
        int usesLeft = 0;
    };

    const Prepared& take(Work& work, int index)
    {
        Slot& slot = slots[index];
        const std::lock_guard<std::mutex> lock(slot.preparing);
        if (!slot.frame)
        {
            std::unique_ptr<Prepared> frame = takeSpare();
            work.prepareAlone(work.input({batch.frames[index].image}, 0), *frame);
            frame->name = batch.name + index;
            slot.frame = std::move(frame);
        }
        return *slot.frame;
    }

    std::unique_ptr<Prepared> takeSpare()
    {
        const std::lock_guard<std::mutex> lock(mutex);
        if (spares.empty())
            return std::make_unique<Prepared>();
        std::unique_ptr<Prepared> frame = std::move(spares.back());
        spares.pop_back();
        return frame;
    }

    void giveBack(int index)
    {
        const std::lock_guard<std::mutex> lock(mutex);
        const bool startsNextBatch = index >= static_cast<int>(slots.size()) - batch.gap;
        if (--slots[index].usesLeft == 0 && !startsNextBatch)
            spares.push_back(std::move(slots[index].frame));
    }

    Work& owner;
    const Batch& batch;
    std::vector<Slot> slots; //!< One for each frame.
    std::mutex mutex;        //!< For the spares and the counts.
    std::vector<std::unique_ptr<Prepared>> spares;
};

//! Calls `run(part, threads)` for a batch's small pairs and for its large ones. That many threads should each
//! take whole pairs. With 1, all threads share the work on each pair.
void splitForThreads(const Batch& batch, const std::function<void(const Batch&, int)>& run);

//! Calls `run` with parts of a batch that has UMats, as batches of Mats. Only the calling thread may transfer
//! them.
void runThroughHost(const Batch& batch, int pairsInPart, const std::function<void(const Batch&)>& run);

template <typename Work>
void runPairByPair(Work& work, const Batch& batch, int threads)
{
    if (threads > 1 && batch.hasUMat())
        return runThroughHost(batch, 4 * threads,
                              [&](const Batch& part) { runPairByPair(work, part, threads); });
    while (static_cast<int>(work.helpers.size()) < threads - 1)
        work.helpers.push_back(std::make_unique<Work>(work.params));
    PairByPair<Work> runner(work, batch);
    parallelTasks(static_cast<int>(batch.pairs.size()), threads, [&](int index, int thread) {
        if (!batch.isCancelled())
            runner.run(thread == 0 ? work : *work.helpers[thread - 1], batch.pairs[index]);
    });
    runner.finish();
}

} // namespace cv::xflow

#endif
