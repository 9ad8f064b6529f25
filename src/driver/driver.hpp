// SPDX-License-Identifier: Apache-2.0
// What every method on two frames shares: the choice of backend, conversion to grey, and a video's last
// frame.
//
// A method is a class template, Engine<CpuBackend> or Engine<OpenCLBackend>, with two steps:
// - prepare(grey frame, pyramid) does all the work that needs one frame only;
// - estimate(pyramid, pyramid, ...) finds the motion from one prepared frame to another.

#ifndef OPENCV_XFLOW_DRIVER_DRIVER_HPP
#define OPENCV_XFLOW_DRIVER_DRIVER_HPP

#include "backend/choice.hpp"
#include "frames/grey.hpp"
#include "settings/configurable.hpp"

#include <utility>

namespace cv::xflow {

template <typename Image>
struct Frame
{
    Image image, depth = {}; //!< Only scene flow has a depth.
};
using FrameArgument = Frame<_InputArray>;

//! All that a method needs of one frame.
template <typename Engine>
struct PreparedFrame
{
    typename Engine::Pyramid pyramid;
    GreyBuffers<typename Engine::Image> buffers;
};

//! Implements the calls that dense flow and scene flow have in common. The protected ones need the lock.
template <typename Interface, typename Params, template <typename> class Engine>
class Driver : public Configurable<Interface, Params>
{
public:
    using Configurable<Interface, Params>::Configurable;

    void clear() override
    {
        const Lock lock(this->mutex);
        video = {};
    }

    void collectGarbage() override
    {
        const Lock lock(this->mutex);
        moveVideoToHost();
        choice.release();
    }

    Backend getLastBackend() const override
    {
        const Lock lock(this->mutex);
        return choice.lastBackend();
    }

    XFLOW_INPUT_RANGE_SETTING

protected:
    using typename Configurable<Interface, Params>::Lock;

    template <typename Target>
    struct Workspace
    {
        using Image = typename Target::Image;

        explicit Workspace(const Params& params) : engine(backend, params) {}

        Target backend;
        Engine<Target> engine;
        PreparedFrame<Engine<Target>> prepared[2];
        // Staging for arguments that the backend cannot use in place.
        Frame<Image> pair[2];
        Image guess, flow, motion;
        // Copies that must outlast the caller's.
        Frame<Image> lastFrame, nextFrame;
        Image keptGuess, lastFlow;
    };

    //! Runs the method on a small pair like the one at hand, for the self-check.
    virtual Mat probe(Backend backend, const FrameArgument& first, const FrameArgument& second) const = 0;

    //! Prepares both frames, and calls `estimate(workspace)`.
    template <typename Estimate>
    void runPair(const FrameArgument& first, const FrameArgument& second, bool hasUMatOutput,
                 const Estimate& estimate)
    {
        video.isPrepared = false;
        const SelfCheck check(Params::NAME, [&](Backend backend) { return probe(backend, first, second); });
        const auto job = [&](const auto& work) {
            prepare(*work, {input(*work, first, 0), input(*work, second, 1)}, false);
            estimate(*work);
        };
        choice.run(this->params.backend, hasUMatOutput || hasUMat(first) || hasUMat(second), job,
                   this->params);
    }

    //! Whether a video is under way. Throws unless a frame of this size can come next.
    bool continuesVideo(Size size) const
    {
        if (!video.size.empty() && size != video.size)
            CV_Error(
                Error::StsUnmatchedSizes,
                format("the frame is %dx%d but the one before was %dx%d; call clear() to start another video",
                       size.width, size.height, video.size.width, video.size.height));
        return !video.size.empty();
    }

    /** Keeps a copy of a video's next frame. If there is one before it, calls `estimate(workspace,
    isUnbroken)`.

    `isUnbroken` says that the workspace's previous job was this video's previous pair.
    */
    template <typename Estimate>
    void runNext(const FrameArgument& frame, bool hasUMatOutput, const Estimate& estimate)
    {
        const auto job = [&](const auto& work) {
            auto& last = lastFrameFor(work);
            const bool isLastPrepared = std::exchange(video.isPrepared, false);
            copy(work->backend, frame, work->nextFrame);
            if (!video.size.empty())
            {
                const SelfCheck check(Params::NAME, [&](Backend backend) {
                    return probe(backend, {last.image, last.depth}, frame);
                });
                prepare(*work, {last, work->nextFrame}, isLastPrepared);
                estimate(*work, isLastPrepared);
                std::swap(work->prepared[0], work->prepared[1]);
            }
            // Nothing may fail once the video has moved on.
            work->backend.endCall();
            std::swap(last, work->nextFrame);
            keepVideoIn(work);
            video.isPrepared = !std::exchange(video.size, frame.image.size()).empty();
        };
        choice.run(this->params.backend, hasUMatOutput || hasUMat(frame), job, this->params);
    }

private:
    using CpuWork = std::shared_ptr<Workspace<CpuBackend>>;
    using DeviceWork = std::shared_ptr<Workspace<OpenCLBackend>>;

    //! A video's last frame is in `holder->lastFrame` or, if there is no holder, in `onHost`.
    struct Video
    {
        Size size;
        Frame<Mat> onHost;
        DeviceWork holder;
        bool isPrepared = false; //!< In `prepared[0]` of the workspace that ran last.
    };

    void onSettingsChanged() override { video.isPrepared = false; }

    static bool hasUMat(const FrameArgument& frame) { return frame.image.isUMat() || frame.depth.isUMat(); }

    template <typename Target, typename Image = typename Target::Image>
    static Frame<Image> input(Workspace<Target>& work, const FrameArgument& frame, int index)
    {
        return {work.backend.input(frame.image, work.pair[index].image),
                work.backend.input(frame.depth, work.pair[index].depth)};
    }

    template <typename Target>
    static void copy(Target& backend, const FrameArgument& frame, Frame<typename Target::Image>& kept)
    {
        backend.copyInput(frame.image, kept.image);
        backend.copyInput(frame.depth, kept.depth);
    }

    //! A measured range depends on both frames, so the first may need preparing again although
    //! `isFirstPrepared`.
    template <typename Target>
    void prepare(Workspace<Target>& work, const Frame<typename Target::Image> (&frames)[2],
                 bool isFirstPrepared) const
    {
        const int depths[] = {frames[0].image.depth(), frames[1].image.depth()};
        const bool isMeasured[] = {this->params.isMeasured(depths[0]), this->params.isMeasured(depths[1])};
        for (int i = isFirstPrepared && isMeasured[0] ? 1 : 0; (isMeasured[0] || isMeasured[1]) && i < 2; i++)
            measureRange(work.backend, frames[i].image, work.prepared[i].buffers);
        for (int i = isFirstPrepared && !isMeasured[0] ? 1 : 0; i < 2; i++)
        {
            // Frames of different depths have no scale in common, but show the same scene.
            const RangeUse use = depths[0] == depths[1]   ? RangeUse::Joined
                                 : depths[1 - i] == CV_8U ? RangeUse::MatchOther
                                                          : RangeUse::Own;
            const auto grey = toGrey(work.backend, frames[i].image, this->params.rangeFor(depths[i]), use,
                                     work.prepared[1 - i].buffers.extremes, work.prepared[i].buffers);
            work.engine.prepare({grey, frames[i].depth}, work.prepared[i].pyramid);
        }
    }

    void moveVideoToHost()
    {
        if (const DeviceWork& from = video.holder)
            video.onHost = {from->backend.toHost(from->lastFrame.image),
                            from->backend.toHost(from->lastFrame.depth)};
        video.holder.reset();
        video.isPrepared = false;
    }

    Frame<Mat>& lastFrameFor(const CpuWork& /*work*/)
    {
        if (video.holder)
            moveVideoToHost();
        return video.onHost;
    }

    Frame<UMat>& lastFrameFor(const DeviceWork& work)
    {
        if (video.holder != work)
        {
            moveVideoToHost();
            copy(work->backend, {video.onHost.image, video.onHost.depth}, work->lastFrame);
        }
        return work->lastFrame;
    }

    void keepVideoIn(const CpuWork& /*work*/) {}
    void keepVideoIn(const DeviceWork& work) { video = {video.size, {}, work}; }

    BackendChoice<Workspace> choice;
    Video video;
};

} // namespace cv::xflow

#endif
