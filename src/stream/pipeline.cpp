// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "stream/pipeline.hpp"

#include "backend/choice.hpp"
#include "backend/transfer.hpp"

#include <algorithm>
#include <utility>

namespace cv::xflow {
namespace {

constexpr int STAGES = 3;

StreamImage takeSpare(std::vector<StreamImage>& spares)
{
    if (spares.empty())
        return {};
    StreamImage image = std::move(spares.back());
    spares.pop_back();
    return image;
}

//! Whether the caller expects the pixels to arrive in the memory that `flow` has.
bool isWrittenInPlace(OutputArray flow)
{
    if (!takesAnyMemory(flow))
        return true;
    const Mat& image = flow.getMatRef();
    return !image.empty() && (image.u == nullptr || image.isSubmatrix());
}

//! Lets go of memory that the caller may have kept an earlier flow in.
void unshare(OutputArray flow)
{
    if (flow.isUMat() && !flow.fixedSize() && !flow.empty())
    {
        const UMat& image = flow.getUMatRef();
        if (image.u->urefcount > 1 && !image.isSubmatrix() && !image.u->tempUMat())
            flow.release();
    }
    else if (!isWrittenInPlace(flow))
        flow.release();
}

} // namespace

Pipeline::Pipeline(const Ptr<DenseFlow>& flowMethod, int frameGap, int pendingLimit)
    : method(flowMethod), runner(dynamic_cast<BatchRunner*>(flowMethod.get())),
      backend(runner != nullptr ? flowMethod->getBackend() : BACKEND_CPU), gap(frameGap),
      maxPending(pendingLimit)
{
    const auto start = [this](void (Pipeline::*stage)()) {
        return std::thread([this, stage] {
            try
            {
                (this->*stage)();
            }
            catch (...)
            {
                const Lock lock(mutex);
                breakdown = std::current_exception();
                hasReady.notify_all();
            }
        });
    };
    computing = start(&Pipeline::computeBatches);
    try
    {
        downloading = start(&Pipeline::downloadResults);
    }
    catch (...)
    {
        stop();
        throw;
    }
}

Pipeline::~Pipeline()
{
    stop();
}

void Pipeline::stop()
{
    {
        const Lock lock(mutex);
        isCancelled = true;
    }
    hasFrames.notify_all();
    hasComputed.notify_all();
    hasReady.notify_all();
    for (std::thread* thread : {&computing, &downloading})
    {
        if (thread->joinable())
            thread->join();
    }
}

int Pipeline::batchLength() const
{
    return std::max(std::min(pairsAtOnce(size) / 2, (maxPending - 1) / STAGES), 1);
}

int Pipeline::nextBatchLength() const
{
    // A batch runs on one backend, and a pair's backend must not depend on its neighbours.
    const auto usesDevice = [&](int pair) {
        return frames[pair].image.isOnDevice || frames[pair + gap].image.isOnDevice;
    };
    const int64 most = std::min<int64>(pairs() - computed, batchLength());
    int count = 1;
    while (count < most && usesDevice(count) == usesDevice(0))
        count++;
    return count;
}

void Pipeline::recycle(const StreamImage& flow)
{
    if (static_cast<int>(spareFlows.size()) < STAGES * batchLength())
        spareFlows.push_back(flow);
}

template <typename Condition>
void Pipeline::waitForWork(Lock& lock, const Condition& isDone)
{
    if (std::exchange(isParked, false))
        hasFrames.notify_one();
    waitingCallers++;
    hasReady.wait(lock, [&] { return breakdown || isDone(); });
    waitingCallers--;
}

void Pipeline::push(InputArray frame)
{
    checkImage(frame, "frame");
    const Lock turn(pushing);
    Lock lock(mutex);
    if (isFinished)
        CV_Error(Error::StsBadArg,
                 "a frame was pushed after finish(); create another stream for another video");
    if (pushed > 0 && frame.size() != size)
        CV_Error(
            Error::StsUnmatchedSizes,
            format("frame %lld is %dx%d but those before were %dx%d; create another stream for another video",
                   static_cast<long long>(pushed), frame.cols(), frame.rows(), size.width, size.height));
    if (pairs() - popped >= maxPending)
        CV_Error(
            Error::StsOutOfRange,
            format("%d flows have not been taken; call pop(), or create the stream with a higher maxPending",
                   maxPending));
    size = frame.size();
    // Staying under maxPending means that a caller who takes what is ready never meets that limit.
    waitForWork(lock, [&] { return pairs() - ready < std::min(STAGES * batchLength(), maxPending - 1); });
    if (breakdown)
        std::rethrow_exception(breakdown);
    Input input = {takeSpare(spareFrames), frame.isUMat()};
    lock.unlock();

    StreamImage& image = input.image;
    image.isOnDevice = tryOnDevice(backend, frame.isUMat() || prefersDevice, hasLogged,
                                   [&] { uploader.upload(frame, image.onDevice); });
    if (!image.isOnDevice)
        fetchPixels(frame, image.onHost).copyTo(image.onHost);

    lock.lock();
    if (image.isOnDevice && context.empty())
        context = ocl::OpenCLExecutionContext::getCurrent();
    frames.push_back(std::move(input));
    pushed++;
    hasFrames.notify_one();
}

void Pipeline::handOver(const StreamImage& result, OutputArray flow)
{
    unshare(flow);
    if (result.isOnDevice)
        collector.deliver(result.onDevice, flow);
    else if (isWrittenInPlace(flow))
        storePixels(result.onHost, flow);
    else
        flow.getMatRef() = result.onHost;
}

bool Pipeline::pop(OutputArray flow, bool waits)
{
    const Lock turn(popping);
    Lock lock(mutex);
    waitForWork(lock, [&] { return !(waits || isFinished) || popped < ready || popped == pairs(); });
    if (popped == ready && breakdown)
        std::rethrow_exception(breakdown);
    if (popped == ready)
        return false;
    checkOutput(flow, "flow", size, CV_32FC2);
    Result& next = results.front();
    lock.unlock();

    // If this fails, the flow is still there to take.
    if (!next.error)
        handOver(next.flow, flow);

    lock.lock();
    const Result taken = std::move(next);
    results.pop_front();
    popped++;
    if (taken.error)
        std::rethrow_exception(taken.error);
    if (taken.flow.isOnDevice)
        recycle(taken.flow);
    return true;
}

void Pipeline::finish()
{
    const Lock turn(pushing);
    const Lock lock(mutex);
    isFinished = true;
}

void Pipeline::hold()
{
    Lock lock(mutex);
    holds++;
    waitUntilIdle(lock);
}

void Pipeline::release()
{
    const Lock lock(mutex);
    holds--;
    hasFrames.notify_one();
}

void Pipeline::park()
{
    Lock lock(mutex);
    isParked = waitingCallers == 0;
    holds++;
    waitUntilIdle(lock);
    holds--;
    hasFrames.notify_one();
}

void Pipeline::waitUntilIdle(Lock& lock)
{
    // A user's own method may fork or exit.
    if (isComputing && computingId == std::this_thread::get_id())
        return;
    hasReady.wait(lock, [&] { return breakdown || (!isComputing && (ready == computed || isCancelled)); });
}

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
            outcomes[i].flow = second.image.isOnDevice ? takeSpare(spareFlows) : StreamImage();
            outcomes[i].flow.isOnDevice = second.image.isOnDevice;
            outcomes[i].isWantedOnHost = !second.cameFromDevice;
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
            computePairs(first, inputs, range, outcomes);
            if (courier != nullptr)
                courier->finish();
            return nullptr;
        }
        catch (...)
        {
            lastFlow = {};
            return std::current_exception();
        }
    };
    const int count = static_cast<int>(outcomes.size());
    const bool isWarm = runner != nullptr && method->getUseWarmStart();
    if (runner != nullptr && !isWarm && count > 1 && !attempt(Range(0, count)))
        return;
    // After a batch has failed, this finds the pairs that are at fault.
    for (int i = 0; i < count && !isCancelled; i++)
        outcomes[i].error = attempt(Range(i, i + 1));
}

void Pipeline::computePairs(int64 first, const std::vector<Input*>& inputs, Range range,
                            std::vector<Result>& outcomes)
{
    StreamImage& last = outcomes[range.end - 1].flow;
    if (runner == nullptr)
        return method->calc(inputs[range.start]->image.array(), inputs[range.start + gap]->image.array(),
                            last.array());
    Batch batch;
    batch.gap = gap;
    batch.name = {video, first + range.start};
    batch.earlierFlow = lastFlow.array();
    batch.cancellation = &isCancelled;
    for (int i = range.start; i < range.end + gap; i++)
    {
        const _InputArray image = inputs[i]->image.array();
        batch.frames.push_back({image, image.size(), image.type()});
    }
    for (int i = 0; i < range.size(); i++)
        batch.pairs.push_back({i, i + gap, outcomes[range.start + i].flow.array()});
    runner->runBatch(batch);
    if (method->getUseWarmStart())
    {
        lastFlow.isOnDevice = last.isOnDevice;
        last.array().copyTo(lastFlow.array());
    }
}

void Pipeline::downloadResults()
{
    bool hasJoined = false;
    Courier courier;
    Lock lock(mutex);
    for (;;)
    {
        hasComputed.wait(lock, [&] { return isCancelled || ready < computed; });
        if (isCancelled)
            return;
        Result& next = results[ready - popped];
        if (!next.error && next.flow.isOnDevice && next.isWantedOnHost)
        {
            joinContext(hasJoined);
            lock.unlock();
            StreamImage downloaded;
            try
            {
                courier.deliver(next.flow.onDevice, downloaded.onHost);
            }
            catch (...)
            {
                next.error = std::current_exception();
            }
            lock.lock();
            recycle(std::exchange(next.flow, downloaded));
        }
        ready++;
        hasReady.notify_all();
    }
}

} // namespace cv::xflow
