// SPDX-License-Identifier: Apache-2.0

#ifndef OPENCV_XFLOW_DRIVER_DENSE_FLOW_BASE_HPP
#define OPENCV_XFLOW_DRIVER_DENSE_FLOW_BASE_HPP

#include "driver/driver.hpp"
#include "opencv2/xflow/dense_flow.hpp"

namespace cv::xflow {

//! The settings that every dense method has, and the checks of a call against them.
struct FlowParams : ImageParams
{
    bool useInitialFlow = false, useWarmStart = false;

    Settings withCommonSettings(Settings own);
    //! Throws if settings that are each valid do not go together. Setters cannot, as their order is free.
    virtual void checkCombination() const {}
    void checkFlow(InputOutputArray flow, const char* name, Size size) const;
    //! `backward` is null for one direction.
    void checkPair(InputArray I0, InputArray I1, InputOutputArray forward,
                   const _InputOutputArray* backward) const;
};

/** Implements DenseFlow. `Impl` is the class that derives from this one.

`Engine` has `estimate(from, to, guess, flow)`, where the guess may be empty or be the flow itself.
`Params::forProbe(size)` gives settings that use the same kernels as frames of that size, but are quick and
well-behaved.
*/
template <typename Impl, typename Interface, typename Params, template <typename> class Engine>
class DenseFlowBase : public Driver<Interface, Params, Engine>
{
public:
    using Driver<Interface, Params, Engine>::Driver;

    void calc(InputArray I0, InputArray I1, InputOutputArray flow) override
    {
        const Lock lock(this->mutex);
        this->params.checkPair(I0, I1, flow, nullptr);
        this->runPair({I0}, {I1}, flow.isUMat(), [&](auto& work) {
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

    void checkCombination() const override { this->snapshot().checkCombination(); }

    XFLOW_SETTING(bool, UseInitialFlow, useInitialFlow)
    XFLOW_SETTING(bool, UseWarmStart, useWarmStart)

private:
    using typename Driver<Interface, Params, Engine>::Lock;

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
        if (hasGuess && mayFailLate)
            work.backend.copyInput(guess, work.keptGuess);
        try
        {
            const Image result = work.backend.output(flow, size, CV_32FC2, work.flow);
            work.engine.estimate(work.prepared[from].pyramid, work.prepared[1 - from].pyramid, guess, result);
            work.backend.deliver(result, flow);
            finish(result);
        }
        catch (...)
        {
            if (wasEmpty)
                flow.release();
            else if (hasGuess && mayFailLate)
                work.keptGuess.copyTo(flow);
            throw;
        }
    }

    Mat probe(Backend backend, const FrameArgument& first, const FrameArgument& second) const override
    {
        Params small = probeParams(this->params.forProbe(first.image.size()), backend);
        small.useInitialFlow = small.useInitialFlow || small.useWarmStart;
        const Mat I0 = probeImage(first.image.type(), first.image.cols(), 0, small);
        const Mat I1 = probeImage(second.image.type(), first.image.cols(), 1, small);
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
};

} // namespace cv::xflow

#endif
