// SPDX-License-Identifier: Apache-2.0
// What every method on two frames shares: the choice of backend, and a video's last frame.

#ifndef OPENCV_XFLOW_DRIVER_DRIVER_HPP
#define OPENCV_XFLOW_DRIVER_DRIVER_HPP

#include "backend/choice.hpp"
#include "driver/workspace.hpp"
#include "settings/configurable.hpp"

#include <utility>

namespace cv::xflow {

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
    using WorkspaceOn = Workspace<Target, Params, Engine>;

    //! Runs the method on a small pair like the one at hand, for the self-check.
    virtual Mat probe(Backend backend, const FrameArgument& first, const FrameArgument& second) const = 0;

    //! Prepares both frames, and calls `estimate(workspace)`. If the first has a name, it stays prepared for
    //! the next call that gives that name.
    template <typename Estimate>
    void runPair(const FrameArgument& first, const FrameArgument& second, bool hasUMatOutput,
                 const Estimate& estimate, FrameName firstName = {})
    {
        video.isPrepared = false;
        const SelfCheck check(Params::NAME, [&](Backend backend) { return probe(backend, first, second); });
        const auto job = [&](const auto& work) {
            work->forgetFramesUnless(settingsVersion);
            work->preparePair({work->input(first, 0), work->input(second, 1)},
                              work->prepared[0].name.isSameAs(firstName));
            work->prepared[0].name = work->hasHoles ? FrameName() : firstName;
            estimate(*work);
        };
        choice.run(this->params.backend, hasUMatOutput || hasUMat(first) || hasUMat(second), job,
                   this->params);
    }

    //! Calls `job(workspace)`, which may use all of it. `shrink` is BackendChoice::runOrShrink's.
    template <typename Job, typename Shrink>
    void runJob(bool hasUMatArgument, const Job& job, const Shrink& shrink)
    {
        video.isPrepared = false;
        choice.runOrShrink(
            this->params.backend, hasUMatArgument,
            [&](const auto& work) {
                work->forgetFramesUnless(settingsVersion);
                job(*work);
            },
            shrink, this->params);
    }

    //! A prepared frame is good only for the settings that it was made with.
    void onSettingsChanged() override
    {
        video.isPrepared = false;
        settingsVersion++;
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
                work->preparePair({last, work->nextFrame}, isLastPrepared);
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
    using CpuWork = std::shared_ptr<WorkspaceOn<CpuBackend>>;
    using DeviceWork = std::shared_ptr<WorkspaceOn<OpenCLBackend>>;

    //! A video's last frame is in `holder->lastFrame` or, if there is no holder, in `onHost`.
    struct Video
    {
        Size size;
        Frame<Mat> onHost;
        DeviceWork holder;
        bool isPrepared = false; //!< In `prepared[0]` of the workspace that ran last.
    };

    static bool hasUMat(const FrameArgument& frame)
    {
        return frame.image.isUMat() || frame.depth.isUMat() || frame.mask.isUMat();
    }

    template <typename Target>
    static void copy(Target& backend, const FrameArgument& frame, Frame<typename Target::Image>& kept)
    {
        backend.copyInput(frame.image, kept.image);
        backend.copyInput(frame.depth, kept.depth);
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

    Frame<ImageStack>& lastFrameFor(const DeviceWork& work)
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

    BackendChoice<WorkspaceOn> choice;
    Video video;
    uint64 settingsVersion = 0;
};

} // namespace cv::xflow

#endif
