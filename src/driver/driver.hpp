// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_DRIVER_DRIVER_HPP
#define OPENCV_XFLOW_DRIVER_DRIVER_HPP

// Everything about a dense flow call but the method itself: checks, backend, conversion, and video.

#include "backend/choice.hpp"
#include "frames/image_params.hpp"

namespace cv::xflow {

//! The settings that every dense method has.
struct FlowParams : ImageParams
{
    bool useInitialFlow = false, useWarmStart = false;

    Settings withCommonSettings(Settings own);
};

//! A method on one side. It holds two prepared frames, in slots 0 and 1.
template <typename Image>
class FlowEngine
{
public:
    virtual ~FlowEngine() = default;

    //! Takes a grey image as grey.hpp defines it, and does not keep it.
    virtual void prepare(int slot, const Image& grey) = 0;
    //! Computes the flow from `slot` to the other one. `guess` may be empty, or be `flow` itself.
    virtual void estimate(int slot, const Image& guess, const Image& flow) = 0;
};

class FlowMethod
{
public:
    virtual ~FlowMethod() = default;

    virtual std::unique_ptr<FlowEngine<Mat>> makeEngine(HostSide& side) const = 0;
    virtual std::unique_ptr<FlowEngine<UMat>> makeEngine(DeviceSide& side) const = 0;
    //! Throws if settings that are each valid do not go together. Setters cannot, as their order is free.
    virtual void checkCombination() const {}
};

template <typename Side>
struct FlowWorkspace
{
    using Image = typename Side::Image;

    Side side;
    std::unique_ptr<FlowEngine<Image>> engine;
    Image frames[2], videoFrames[1][2], guess, keptGuess, flow, lastFlow;
};

//! Not thread-safe. It reads `params` afresh on each call.
class FlowDriver
{
public:
    FlowDriver(const FlowMethod& flowMethod, const FlowParams& flowParams)
        : method(flowMethod), params(flowParams)
    {}

    //! `backward` is null for one direction.
    void calc(InputArray I0, InputArray I1, InputOutputArray forward, const _InputOutputArray* backward);
    bool calcNext(InputArray frame, InputOutputArray flow);

    void endVideo() { video = VideoState(); }
    //! The video's last frame will be prepared again.
    void forgetPrepared() { video.forgetPrepared(); }
    //! Frees all but the video's last frame.
    void releaseMemory();
    Backend lastBackend() const { return choice.lastBackend(); }

private:
    void checkFlow(InputOutputArray flow, const char* name, Size size) const;

    template <typename Side>
    void prepare(FlowWorkspace<Side>& work, const typename Side::Image (&frames)[2], int readySlot) const;
    //! Returns the image that the flow was written to. `fallback` is the guess if the caller has none.
    template <typename Side>
    typename Side::Image estimate(FlowWorkspace<Side>& work, int slot, Size size, InputOutputArray flow,
                                  const typename Side::Image& fallback = {}) const;

    const FlowMethod& method;
    const FlowParams& params;
    BackendChoice<FlowWorkspace> choice;
    VideoState video;
};

} // namespace cv::xflow

#endif
