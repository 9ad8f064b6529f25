// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "driver/driver.hpp"

namespace cv::xflow {
namespace {

template <typename Image>
bool shareRegion(const Image& a, const Image& b)
{
    Size whole;
    Point originA, originB;
    a.locateROI(whole, originA);
    b.locateROI(whole, originB);
    return !(Rect(originA, a.size()) & Rect(originB, b.size())).empty();
}

bool overlap(InputArray a, InputArray b)
{
    if (a.getObj() == b.getObj())
        return true;
    if (a.empty() || b.empty() || a.kind() != b.kind() || a.dims() > 2 || b.dims() > 2)
        return false;
    return a.isMat() ? a.getMat().datastart == b.getMat().datastart && shareRegion(a.getMat(), b.getMat())
                     : a.getUMat().u == b.getUMat().u && shareRegion(a.getUMat(), b.getUMat());
}

//! Runs `job`, which may fail after it has written `flow`. If so, a second attempt finds the guess as it was.
template <typename Job>
void keepingGuess(FlowWorkspace<DeviceSide>& work, InputOutputArray flow, bool isAtRisk, const Job& job)
{
    const bool wasEmpty = flow.empty();
    if (isAtRisk && !wasEmpty)
        work.side.copyInput(flow, work.keptGuess);
    try
    {
        job();
    }
    catch (const Exception&)
    {
        if (wasEmpty)
            flow.release();
        else if (isAtRisk)
            work.keptGuess.copyTo(flow);
        throw;
    }
}

//! Nothing falls back from the CPU.
template <typename Job>
void keepingGuess(FlowWorkspace<HostSide>& /*work*/, InputOutputArray /*flow*/, bool /*isAtRisk*/,
                  const Job& job)
{
    job();
}

} // namespace

Settings FlowParams::withCommonSettings(Settings own)
{
    own.push_back({"useInitialFlow", &useInitialFlow});
    own.push_back({"useWarmStart", &useWarmStart});
    return withImageSettings(own);
}

void FlowDriver::checkFlow(InputOutputArray flow, const char* name, Size size) const
{
    checkOutput(flow, name, size, CV_32FC2);
    if (params.useInitialFlow && !flow.empty() &&
        (flow.dims() > 2 || flow.size() != size || flow.type() != CV_32FC2))
        CV_Error(Error::StsBadArg,
                 format("the guess in %s is %s of %dx%d; it must be CV_32FC2 of %dx%d, or empty", name,
                        typeToString(flow.type()).c_str(), flow.cols(), flow.rows(), size.width,
                        size.height));
}

template <typename Side>
void FlowDriver::prepare(FlowWorkspace<Side>& work, const typename Side::Image (&frames)[2],
                         int readySlot) const
{
    if (!work.engine)
        work.engine = method.makeEngine(work.side);
    convertPair(work.side, params, frames, readySlot,
                [&](int slot, const auto& grey) { work.engine->prepare(slot, grey); });
}

template <typename Side>
typename Side::Image FlowDriver::estimate(FlowWorkspace<Side>& work, int slot, Size size,
                                          InputOutputArray flow, const typename Side::Image& fallback) const
{
    using Image = typename Side::Image;
    const Image guess = params.useInitialFlow && !flow.empty() ? work.side.input(flow, work.guess) : fallback;
    const bool wasEmpty = flow.empty();
    try
    {
        Image result = work.side.output(flow, size, CV_32FC2, work.flow);
        work.engine->estimate(slot, guess, result);
        work.side.deliver(result, flow);
        return result;
    }
    catch (...)
    {
        // Otherwise a second attempt would take the unwritten memory for a guess.
        if (wasEmpty)
            flow.release();
        throw;
    }
}

void FlowDriver::calc(InputArray I0, InputArray I1, InputOutputArray forward,
                      const _InputOutputArray* backward)
{
    checkImage(I0, "I0");
    checkImage(I1, "I1");
    checkSameSize(I0, "I0", I1, "I1");
    const Size size = I0.size();
    checkFlow(forward, backward != nullptr ? "forward" : "flow", size);
    if (backward != nullptr)
    {
        checkFlow(*backward, "backward", size);
        if (overlap(forward, *backward))
            CV_Error(Error::StsBadArg, "forward and backward use the same memory; they must be apart");
    }
    method.checkCombination();

    forgetPrepared();
    const bool hasUMat =
        I0.isUMat() || I1.isUMat() || forward.isUMat() || (backward != nullptr && backward->isUMat());
    choice.run(params.backend, hasUMat, [&](const auto& work) {
        prepare(*work, {work->side.input(I0, work->frames[0]), work->side.input(I1, work->frames[1])},
                NO_SLOT);
        keepingGuess(*work, forward, params.useInitialFlow && backward != nullptr, [&] {
            estimate(*work, 0, size, forward);
            if (backward != nullptr)
                estimate(*work, 1, size, *backward);
        });
    });
}

bool FlowDriver::calcNext(InputArray frame, InputOutputArray flow)
{
    checkImage(frame, "frame");
    const Size size = frame.size();
    const bool hasLast = video.hasFrame();
    video.checkNext(size);
    if (hasLast)
        checkFlow(flow, "flow", size);
    method.checkCombination();

    choice.run(params.backend, frame.isUMat() || flow.isUMat(), [&](const auto& work) {
        video.advance(work, {frame}, [&](int lastSlot, int readySlot) {
            prepare(*work, work->videoFrames[0], readySlot);
            const bool isWarm = params.useWarmStart && readySlot != NO_SLOT;
            keepingGuess(*work, flow, params.useInitialFlow && params.useWarmStart, [&] {
                const auto result = estimate(*work, lastSlot, size, flow,
                                             isWarm ? work->lastFlow : decltype(work->lastFlow)());
                if (params.useWarmStart)
                    work->side.copyInput(result, work->lastFlow);
            });
        });
    });
    return hasLast;
}

void FlowDriver::releaseMemory()
{
    video.moveToHost();
    choice.release();
}

} // namespace cv::xflow
