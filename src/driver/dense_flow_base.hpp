// SPDX-License-Identifier: Apache-2.0

#ifndef OPENCV_XFLOW_DRIVER_DENSE_FLOW_BASE_HPP
#define OPENCV_XFLOW_DRIVER_DENSE_FLOW_BASE_HPP

#include "driver/driver.hpp"
#include "driver/layered.hpp"
#include "opencv2/xflow/dense_flow.hpp"

namespace cv::xflow {

//! The settings that every dense method has, and the checks of a call against them.
struct FlowParams : ImageParams
{
    bool useInitialFlow = false, useWarmStart = false;
    bool useMissingAsMask = false; //!< A setting of the methods that take masks.

    Settings withCommonSettings(Settings own);
    //! Throws if settings that are each valid do not go together. Setters cannot, as their order is free.
    virtual void checkCombination() const {}
    //! Whether the method has work left, which may fail, once it has written to the caller's flow.
    virtual bool writesFlowEarly() const { return false; }
    //! What the method would no longer reproduce if it took a mask. Null if it takes one.
    virtual const char* reproduces() const { return nullptr; }
    bool masksMissingPixels() const override { return useMissingAsMask && reproduces() == nullptr; }
    void checkTakesMasks() const;

    void checkFlow(InputOutputArray flow, const char* name, Size size) const;
    //! `backward` is null for one direction.
    void checkPair(InputArray I0, InputArray I1, InputOutputArray forward,
                   const _InputOutputArray* backward) const;
};

//! The self-check's batch: two pairs for each pair of types in `batch`. Its results are UMats, to take the
//! kernel that copies layers.
Mat runProbeBatch(DenseFlow& method, const FlowParams& params, const Batch& batch);

//! The self-check's pair with holes, of frames of these types.
Mat runProbeWithHoles(DenseFlow& method, const FlowParams& params, Vec2i types);

/** Implements DenseFlow. `Impl` is the class that derives from this one.

`Engine` has `estimate(from, to, guess, flow)`, where the guess may be empty or be the flow itself.
`Params::forProbe(size)` gives settings that use the same kernels as frames of that size, but are quick and
well-behaved.
*/
template <typename Impl, typename Interface, typename Params, template <typename> class Engine>
class DenseFlowBase : public Driver<Interface, Params, Engine>, public BatchRunner
{
public:
    using Driver<Interface, Params, Engine>::Driver;

    void calc(InputArray I0, InputArray I1, InputOutputArray flow) override
    {
        calcMasked(I0, I1, noArray(), noArray(), flow);
    }

    void calcMasked(InputArray I0, InputArray I1, InputArray mask0, InputArray mask1,
                    InputOutputArray flow) override
    {
        const Lock lock(this->mutex);
        this->params.checkPair(I0, I1, flow, nullptr);
        checkMask(mask0, "mask0", I0, "I0");
        checkMask(mask1, "mask1", I1, "I1");
        if (!mask0.empty() || !mask1.empty())
            this->params.checkTakesMasks();
        this->runPair({I0, {}, mask0}, {I1, {}, mask1}, flow.isUMat(), [&](auto& work) {
            estimate(work, 0, I0.size(), flow, false, [](const auto& /*result*/) {});
        });
    }

    void calcBidirectional(InputArray I0, InputArray I1, InputOutputArray forward,
                           InputOutputArray backward) override
    {
        const Lock lock(this->mutex);
        this->params.checkPair(I0, I1, forward, &backward);
        this->runPair({I0}, {I1}, forward.isUMat() || backward.isUMat(), [&](auto& work) {
            estimate(work, 0, I0.size(), forward, true, [&](const auto& /*result*/) {
                estimate(work, 1, I0.size(), backward, false, [](const auto& /*result*/) {});
            });
        });
    }

    bool calcNext(InputArray frame, InputOutputArray flow) override
    {
        const Lock lock(this->mutex);
        checkImage(frame, "frame");
        const bool hasLast = this->continuesVideo(frame.size()), isWarm = this->params.useWarmStart;
        if (hasLast)
            this->params.checkFlow(flow, "flow", frame.size());
        this->params.checkCombination();
        this->runNext({frame}, flow.isUMat(), [&](auto& work, bool isUnbroken) {
            const auto keepForNextPair = [&](const auto& result) {
                if (isWarm)
                    work.backend.copyInput(result, work.lastFlow);
            };
            estimate(work, 0, frame.size(), flow, isWarm, keepForNextPair, isWarm && isUnbroken);
        });
        return hasLast;
    }

    void calcBatch(InputArrayOfArrays I0, InputArrayOfArrays I1, OutputArrayOfArrays flows) override
    {
        const Lock lock(this->mutex);
        this->params.checkCombination();
        run(BatchArguments(I0, I1).attachFlows(flows, this->params.useInitialFlow));
    }

    void calcSequence(InputArrayOfArrays frames, OutputArrayOfArrays flows, int gap) override
    {
        const Lock lock(this->mutex);
        this->params.checkCombination();
        run(BatchArguments(frames, gap).attachFlows(flows, this->params.useInitialFlow));
    }

    void runBatch(const Batch& batch) override
    {
        const Lock lock(this->mutex);
        this->params.checkCombination();
        run(batch);
    }

    void checkTakesMasks() const override { this->snapshot().checkTakesMasks(); }

    void collectGarbage() override
    {
        Driver<Interface, Params, Engine>::collectGarbage();
        const Lock lock(this->mutex);
        chunkPixels = INT_MAX;
    }

    void checkCombination() const override { this->snapshot().checkCombination(); }

    XFLOW_SETTING(bool, UseInitialFlow, useInitialFlow)
    XFLOW_SETTING(bool, UseWarmStart, useWarmStart)

private:
    using typename Driver<Interface, Params, Engine>::Lock;

    void run(const Batch& batch)
    {
        if (batch.pairs.empty())
            return;
        if (batch.flowsMayBeGuesses || (batch.gap > 0 && this->params.useWarmStart) || batch.hasReference ||
            batch.hasMask())
            return runOneByOne(batch);
        Progress progress;
        const SelfCheck check(
            Params::NAME, [&](Backend backend) { return probeBatch(backend, batch, progress.frameSize); });
        const auto job = [&](auto& work) {
            if constexpr (std::is_same_v<decltype(work.backend), CpuBackend>)
                splitForThreads(batch,
                                [&](const Batch& part, int threads) { runPairByPair(work, part, threads); });
            else
                runOnDevice(work, batch, chunkPixels, progress);
        };
        this->runJob(batch.hasUMat(), job, [&] {
            const int64 failed = std::exchange(progress.chunkPixels, 0);
            chunkPixels = failed > 0 ? failed / 2 : chunkPixels;
            return failed > 0;
        });
    }

    //! A warm start needs the pair before, a guess must outlast a failure, and holes take two runs.
    void runOneByOne(const Batch& batch)
    {
        if (batch.hasMask())
            this->params.checkTakesMasks();
        const bool isWarm = (batch.gap > 0 || batch.hasReference) && this->params.useWarmStart;
        _InputArray earlier = batch.earlierFlow;
        for (size_t i = 0; i < batch.pairs.size() && !batch.isCancelled(); i++)
        {
            const Batch::Pair& pair = batch.pairs[i];
            const Batch::Input &first = batch.frames[pair.from], &second = batch.frames[pair.to];
            const bool startsWarm = isWarm && earlier.size() == first.size;
            if (this->params.useInitialFlow && !batch.flowsMayBeGuesses)
                pair.flow.release();
            const auto job = [&](auto& work) {
                if (startsWarm)
                    work.backend.copyInput(earlier, work.lastFlow);
                estimate(
                    work, 0, first.size, pair.flow, false, [](const auto& /*result*/) {}, startsWarm);
            };
            this->runPair({first.image, {}, first.mask}, {second.image, {}, second.mask}, pair.flow.isUMat(),
                          job, batch.hasReference && pair.from == 0 ? batch.name : FrameName());
            earlier = pair.flow;
        }
    }

    /** Writes the flow from `work.prepared[from]` to the other frame, and then calls `finish(result)`.

    After a failure the next attempt must find the caller's guess as it was. `mayFailLate` says that `finish`
    can fail once the flow has overwritten the guess, which is then restored from a copy.
    */
    template <typename Work, typename Finish>
    void estimate(Work& work, int from, Size size, InputOutputArray flow, bool mayFailLate,
                  const Finish& finish, bool startsWarm = false) const
    {
        using Image = typename Work::Image;
        const bool wasEmpty = flow.empty(), hasGuess = this->params.useInitialFlow && !wasEmpty;
        const Image guess = hasGuess     ? work.backend.input(flow, work.guess)
                            : startsWarm ? work.lastFlow
                                         : Image();
        const bool keepsGuess = hasGuess && (mayFailLate || work.hasHoles || this->params.writesFlowEarly());
        if (keepsGuess)
            work.backend.copyInput(guess, work.keptGuess);
        try
        {
            const Image result = work.backend.output(flow, size, CV_32FC2, work.flow);
            work.estimatePair(from, guess, result);
            work.backend.deliver(result, flow);
            finish(result);
        }
        catch (...)
        {
            if (wasEmpty)
                flow.release();
            else if (keepsGuess)
                work.keptGuess.copyTo(flow);
            throw;
        }
    }

    Mat probe(Backend backend, const FrameArgument& first, const FrameArgument& second) const override
    {
        if (HoleScope::current() != nullptr)
            return probeWithHoles(backend, *HoleScope::current());
        Params small = probeParams(this->params.forProbe(first.image.size()), backend);
        small.useInitialFlow = small.useInitialFlow || small.useWarmStart;
        const Mat I0 = probeImage(first.image.type(), 0, small);
        const Mat I1 = probeImage(second.image.type(), 1, small);
        Impl method(small);
        Mat flow, backward(I0.size(), CV_32FC2, Scalar(-1, 0));
        method.calc(I0, I1, flow);
        // Starting from a guess takes a kernel of its own.
        if (small.useInitialFlow)
        {
            method.calc(I1, I0, backward);
            flow.push_back(backward);
        }
        return flow;
    }

    Mat probeBatch(Backend backend, const Batch& batch, Size frameSize) const
    {
        if (HoleScope::current() != nullptr)
            return probeWithHoles(backend, *HoleScope::current());
        Params small = probeParams(this->params.forProbe(frameSize), backend);
        small.useInitialFlow = false;
        Impl method(small);
        return runProbeBatch(method, small, batch);
    }

    Mat probeWithHoles(Backend backend, const HoleScope& pair) const
    {
        Params small = probeParams(this->params.forProbe(pair.size), backend);
        small.useInitialFlow = small.useInitialFlow || small.useWarmStart;
        Impl method(small);
        return runProbeWithHoles(method, small, pair.types);
    }

    int64 chunkPixels = INT_MAX; //!< Lowered when the device runs out of memory.
};

} // namespace cv::xflow

#endif
