// SPDX-License-Identifier: Apache-2.0
// The two threads of a Pipeline: one computes, and one downloads.
#include "precomp.hpp"

#include "stream/pipeline.hpp"

namespace cv::xflow {

void Pipeline::joinContext(bool& hasJoined)
{
    if (!hasJoined && !context.empty())
    {
        context.cloneWithNewQueue().bind();
        hasJoined = true;
    }
}

void Pipeline::computeBatches()
{
    bool hasJoined = false;
    Courier courier;
    Lock lock(mutex);
    computingId = std::this_thread::get_id();
    for (;;)
    {
        hasFrames.wait(lock, [&] { return isCancelled || (computed < pairs() && holds == 0 && !isParked); });
        if (isCancelled)
            return;
        joinContext(hasJoined);
        const int64 first = computed;
        const int count = nextBatchLength();
        std::vector<Input*> inputs(count + gap);
        for (size_t i = 0; i < inputs.size(); i++)
            inputs[i] = &frames[i];
        std::vector<Result> outcomes(count);
        for (int i = 0; i < count; i++)
        {
            const Input& second = frames[i + gap];
            for (const Direction direction : {TO_LATER, TO_EARLIER})
            {
                StreamImage& flow = outcomes[i].flows[direction];
                if (choice.needs(direction) && second.image.isOnDevice)
                    flow = {true, {}, takeSpare(spareFlows).onDevice};
                else if (choice.needs(direction) && runner != nullptr)
                    flow.onHost = takeHostFlow();
            }
            outcomes[i].thumbnails = {(reference ? *reference : frames[i]).thumbnail, second.thumbnail};
            outcomes[i].isWantedOnHost =
                !second.cameFromDevice || !second.image.isOnDevice || !choice.isPlain();
        }
        isComputing = true;
        lock.unlock();

        compute(first, inputs, outcomes, hasJoined ? &courier : nullptr);

        lock.lock();
        for (Result& outcome : outcomes)
        {
            results.push_back(std::move(outcome));
            spareFrames.push_back(std::move(frames.front().image));
            frames.pop_front();
            computed++;
        }
        isComputing = false;
        hasComputed.notify_one();
        if (isCancelled)
            hasReady.notify_all();
    }
}

void Pipeline::compute(int64 first, const std::vector<Input*>& inputs, std::vector<Result>& outcomes,
                       Courier* courier)
{
    const auto attempt = [&](Range range) -> std::exception_ptr {
        try
        {
            for (const Direction direction : {TO_LATER, TO_EARLIER})
            {
                if (choice.needs(direction))
                    computePairs(first, inputs, range, direction, outcomes);
            }
            if (courier != nullptr)
                courier->finish();
            return nullptr;
        }
        catch (...)
        {
            lastFlows = {};
            return std::current_exception();
        }
    };
    const int count = static_cast<int>(outcomes.size());
    const bool isWarm = runner != nullptr && method->getUseWarmStart();
    if (runner != nullptr && !isWarm && !reference && count > 1 && !attempt(Range(0, count)))
        return;
    // After a batch has failed, this finds the pairs that are at fault.
    for (int i = 0; i < count && !isDropping; i++)
        outcomes[i].error = attempt(Range(i, i + 1));
}

void Pipeline::computePairs(int64 first, const std::vector<Input*>& inputs, Range range, Direction direction,
                            std::vector<Result>& outcomes)
{
    // The backward flows are the forward flows of the same frames in reverse.
    const auto nth = [&](int i, int count) {
        return range.start + (direction == TO_LATER ? i : count - 1 - i);
    };
    Batch batch;
    batch.gap = gap;
    batch.hasReference = reference.has_value();
    batch.name = reference               ? FrameName{video, -1}
                 : direction == TO_LATER ? FrameName{video, first + range.start}
                                         : FrameName{newVideoNumber(), 0};
    batch.earlierFlow = lastFlows[direction].array();
    batch.cancellation = &isDropping;
    const auto add = [&](Input& input) {
        const _InputArray image = input.image.array();
        batch.frames.push_back({image, image.size(), image.type(), input.mask});
    };
    if (reference)
        add(*reference);
    for (int i = 0; i < range.size() + gap; i++)
        add(*inputs[nth(i, range.size() + gap)]);
    for (int i = 0; i < range.size(); i++)
    {
        const auto [from, to] = !reference              ? std::pair(i, i + gap)
                                : direction == TO_LATER ? std::pair(0, i + 1)
                                                        : std::pair(i + 1, 0);
        batch.pairs.push_back({from, to, outcomes[nth(i, range.size())].flows[direction].array()});
    }

    if (runner == nullptr)
    {
        const Batch::Pair& pair = batch.pairs.front();
        const Batch::Input &from = batch.frames[pair.from], &to = batch.frames[pair.to];
        return method->calcMasked(from.image, to.image, from.mask, to.mask, pair.flow);
    }
    runner->runBatch(batch);
    // Motion that has built up against a reference must outlast a dropped frame.
    if (method->getUseWarmStart() && !inputs[range.end - 1]->isBlank)
    {
        StreamImage& last = outcomes[range.end - 1].flows[direction];
        lastFlows[direction].isOnDevice = last.isOnDevice;
        last.array().copyTo(lastFlows[direction].array());
    }
}

void Pipeline::downloadResults()
{
    bool hasJoined = false;
    ProductMaker maker;
    Lock lock(mutex);
    for (;;)
    {
        hasComputed.wait(lock, [&] { return isCancelled || ready < computed; });
        if (isCancelled)
            return;
        Result& next = results[ready - popped];
        if (!next.error && next.isWantedOnHost && !isDropping)
        {
            joinContext(hasJoined);
            lock.unlock();
            try
            {
                next.products = maker.make(choice, next.flows, next.thumbnails);
            }
            catch (...)
            {
                next.error = std::current_exception();
            }
            lock.lock();
            recycle(next.flows);
        }
        ready++;
        hasReady.notify_all();
    }
}

} // namespace cv::xflow
