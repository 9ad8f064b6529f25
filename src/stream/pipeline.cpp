// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "stream/pipeline.hpp"

#include "backend/choice.hpp"
#include "backend/transfer.hpp"

#include <algorithm>
#include <utility>

namespace cv::xflow {
namespace {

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

//! Whether all the valid pixels of these rows are alike, as in a frame that was dropped.
bool isBlank(InputArray frame, const Mat& mask, Range rows)
{
    const Mat pixels =
        frame.isUMat() ? fetchPixels(frame.getUMat().rowRange(rows)) : frame.getMat().rowRange(rows);
    Mat values;
    float seen = NAN;
    for (int y = 0; y < pixels.rows; y++)
    {
        pixels.row(y).convertTo(values, CV_32F);
        for (int x = 0; x < pixels.cols; x++)
        {
            const float value = values.ptr<float>(0, x)[pixels.channels() / 3];
            const bool isValid =
                std::isfinite(value) && (mask.empty() || mask.at<uchar>(rows.start + y, x) != 0);
            if (isValid && std::isfinite(seen) && value != seen)
                return false;
            seen = isValid ? value : seen;
        }
    }
    return true;
}

} // namespace

Pipeline::Pipeline(const Ptr<DenseFlow>& flowMethod, int frameGap, int pendingLimit)
    : method(flowMethod), runner(dynamic_cast<BatchRunner*>(flowMethod.get())),
      backend(runner != nullptr ? flowMethod->getBackend() : BACKEND_CPU), usualGap(frameGap),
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
        isCancelled = isDropping = true;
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

StreamImage Pipeline::takeSpare(std::vector<StreamImage>& spares)
{
    if (spares.empty())
        return {};
    StreamImage image = std::move(spares.back());
    spares.pop_back();
    return image;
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

void Pipeline::recycle(PairFlows& flows)
{
    const int directions = choice.needs(TO_LATER) && choice.needs(TO_EARLIER) ? 2 : 1;
    const size_t most = STAGES * batchLength() * directions;
    for (StreamImage& flow : std::exchange(flows, {}))
    {
        if (flow.isOnDevice && spareFlows.size() < most)
            spareFlows.push_back(std::move(flow));
        else if (!flow.isOnDevice && flow.onHost.u != nullptr)
            hostFlows.push_back(flow.onHost);
    }
    while (hostFlows.size() > most)
        hostFlows.pop_front();
}

Mat Pipeline::takeHostFlow()
{
    const auto isUnused = [](const Mat& flow) {
        return CV_XADD(&flow.u->refcount, 0) == 1 && CV_XADD(&flow.u->urefcount, 0) == 0;
    };
    const auto found = std::find_if(hostFlows.begin(), hostFlows.end(), isUnused);
    if (found == hostFlows.end())
        return {};
    Mat flow = std::move(*found);
    hostFlows.erase(found);
    return flow;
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

void Pipeline::setProducts(const ProductChoice& wanted)
{
    const std::scoped_lock turns(pushing, popping);
    const Lock lock(mutex);
    if (pushed > 0)
        CV_Error(Error::StsBadArg, "setProducts() must come before a video's first frame");
    choice = wanted;
    if (reference && choice.has(FlowStream::CAMERA))
        reference->thumbnail = thumbnailOf(*reference);
}

void Pipeline::checkFrame(InputArray frame, InputArray mask) const
{
    checkImage(frame, "frame");
    checkMask(mask, "mask", frame, "frame");
    if (!mask.empty() && runner != nullptr)
        runner->checkTakesMasks();
}

Pipeline::Input Pipeline::admit(InputArray frame, InputArray mask, StreamImage memory)
{
    Input input = {std::move(memory), frame.isUMat(), {}, fetchPixels(mask).clone()};
    StreamImage& image = input.image;
    image.isOnDevice = tryOnDevice(backend, frame.isUMat() || prefersDevice, hasLogged,
                                   [&] { uploader.upload(frame, image.onDevice); });
    if (!image.isOnDevice)
        fetchPixels(frame, image.onHost).copyTo(image.onHost);
    if (choice.has(FlowStream::CAMERA))
        input.thumbnail = thumbnailOf(input);
    return input;
}

Mat1f Pipeline::thumbnailOf(Input& input)
{
    if (input.mask.empty())
        return cells.thumbnail(input.image.array());
    Mat shown;
    fetchPixels(input.image.array()).copyTo(shown, input.mask);
    return cells.thumbnail(shown);
}

void Pipeline::takeContextOf(const Input& input)
{
    if (input.image.isOnDevice && context.empty())
        context = ocl::OpenCLExecutionContext::getCurrent();
}

void Pipeline::setReference(InputArray frame, InputArray mask, InputArray guess)
{
    checkFrame(frame, mask);
    checkGuess(guess, "guess", frame.size());
    const std::scoped_lock turns(pushing, popping);
    if (pushed > 0)
        CV_Error(Error::StsBadArg, "setReference() must come before a video's first frame");
    Input input = admit(frame, mask, {});
    const Mat start = fetchPixels(guess).clone();

    const Lock lock(mutex);
    takeContextOf(input);
    reference = std::move(input);
    gap = 0;
    lastFlows = {};
    lastFlows[TO_LATER].onHost = start;
}

void Pipeline::push(InputArray frame, InputArray mask)
{
    checkFrame(frame, mask);
    const Lock turn(pushing);
    Lock lock(mutex);
    if (isFinished)
        CV_Error(Error::StsBadArg, "a frame was pushed after finish(); call restart() for another video");
    if (reference)
        checkSameSize(frame, "frame", reference->image.array(), "the reference");
    if (pushed > 0 && frame.size() != size)
        CV_Error(Error::StsUnmatchedSizes,
                 format("frame %lld is %dx%d but those before were %dx%d; another video needs a new or "
                        "restarted stream",
                        static_cast<long long>(pushed), frame.cols(), frame.rows(), size.width, size.height));
    if (pairs() - popped >= maxPending)
        CV_Error(
            Error::StsOutOfRange,
            format("%d flows have not been taken; call pop(), or create the stream with a higher maxPending",
                   maxPending));
    if (std::exchange(size, frame.size()) != frame.size())
    {
        spareFrames = spareFlows = {};
        hostFlows.clear();
    }
    // Staying under maxPending means that a caller who takes what is ready never meets that limit.
    waitForWork(lock, [&] { return pairs() - ready < std::min(STAGES * batchLength(), maxPending - 1); });
    if (breakdown)
        std::rethrow_exception(breakdown);
    StreamImage memory = takeSpare(spareFrames);
    lock.unlock();
    Input input = admit(frame, mask, std::move(memory));
    // One row nearly always settles it, and saves a download.
    const int middle = frame.rows() / 2;
    input.isBlank = reference && isBlank(frame, input.mask, {middle, middle + 1}) &&
                    isBlank(frame, input.mask, {0, frame.rows()});
    lock.lock();
    takeContextOf(input);
    frames.push_back(std::move(input));
    pushed++;
    hasFrames.notify_one();
}

bool Pipeline::take(bool waits, const std::function<void(Result&)>& receive)
{
    const Lock turn(popping);
    Lock lock(mutex);
    waitForWork(lock, [&] { return !(waits || isFinished) || popped < ready || popped == pairs(); });
    if (popped == ready && breakdown)
        std::rethrow_exception(breakdown);
    if (popped == ready)
        return false;
    Result& next = results.front();
    lock.unlock();

    if (!next.error)
        receive(next);

    lock.lock();
    Result taken = std::move(next);
    results.pop_front();
    popped++;
    if (taken.error)
        std::rethrow_exception(taken.error);
    recycle(taken.flows);
    return true;
}

bool Pipeline::pop(OutputArray flow, bool waits)
{
    return take(waits, [&](const Result& result) {
        if (!choice.has(FlowStream::FORWARD))
            CV_Error(Error::StsBadArg, "FORWARD is not among the stream's products; call popProducts()");
        const StreamImage& computedFlow = result.flows[TO_LATER];
        const Mat& onHost = result.products.forward;
        checkOutput(flow, "flow", computedFlow.isOnDevice ? computedFlow.onDevice.size() : onHost.size(),
                    CV_32FC2);
        unshare(flow);
        if (computedFlow.isOnDevice)
            collector.deliver(computedFlow.onDevice, flow);
        else if (isWrittenInPlace(flow))
            storePixels(onHost, flow);
        else
            flow.getMatRef() = onHost;
    });
}

bool Pipeline::popProducts(FlowProducts& products, bool waits)
{
    return take(waits, [&](Result& result) {
        if (result.flows[TO_LATER].isOnDevice)
            collector.deliver(result.flows[TO_LATER].onDevice, result.products.forward);
        products = result.products;
    });
}

void Pipeline::finish()
{
    const Lock turn(pushing);
    const Lock lock(mutex);
    isFinished = true;
}

void Pipeline::restart()
{
    const std::scoped_lock turns(pushing, popping);
    Lock lock(mutex);
    holds++;
    isDropping = true;
    waitUntilIdle(lock);
    isDropping = false;
    holds--;
    if (breakdown)
        std::rethrow_exception(breakdown);
    for (Input& frame : std::exchange(frames, {}))
        spareFrames.push_back(std::move(frame.image));
    results.clear();
    lastFlows = {};
    reference.reset();
    gap = usualGap;
    pushed = computed = ready = popped = 0;
    video = newVideoNumber();
    isFinished = false;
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

} // namespace cv::xflow
