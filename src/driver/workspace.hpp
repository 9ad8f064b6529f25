// SPDX-License-Identifier: Apache-2.0
// An algorithm's working memory on one backend, and the step from the caller's frames to prepared ones.
//
// A method is a class template, Engine<CpuBackend> or Engine<OpenCLBackend>, with two steps:
// - prepare(grey frame, pyramid) does all the work that needs one frame only;
// - estimate(pyramid, pyramid, ...) finds the motion from one prepared frame to another.

#ifndef OPENCV_XFLOW_DRIVER_WORKSPACE_HPP
#define OPENCV_XFLOW_DRIVER_WORKSPACE_HPP

#include "driver/masked_pair.hpp"

#include <memory>
#include <utility>

namespace cv::xflow {

//! Identifies a frame of a video, so that a later batch can find it prepared already. Video 0 is none.
struct FrameName
{
    uint64 video = 0;
    int64 number = 0;

    FrameName operator+(int64 frames) const { return {video, number + frames}; }
    bool isSameAs(const FrameName& other) const
    {
        return video != 0 && video == other.video && number == other.number;
    }
};

//! All that a method needs of one frame. On the device it may hold a run of frames, one in each layer.
template <typename Engine>
struct PreparedFrame
{
    typename Engine::Pyramid pyramid;
    GreyBuffers<typename Engine::Image> buffers;
    FrameName name; //!< The frame that the first layer holds.
    int layers = 1;
    bool mayHaveHoles = false; //!< If it does, the pyramid is of no use.
};

template <typename Target, typename Params, template <typename> class Engine>
struct Workspace
{
    using Image = typename Target::Image;
    using Prepared = PreparedFrame<Engine<Target>>;

    explicit Workspace(const Params& settings) : params(settings), engine(backend, settings) {}

    Frame<Image> input(const FrameArgument& frame, int index)
    {
        return {backend.input(frame.image, pair[index].image), backend.input(frame.depth, pair[index].depth),
                backend.input(frame.mask, pair[index].mask)};
    }

    //! For a frame whose grey levels do not depend on the other frame of its pair.
    void prepareAlone(const Frame<Image>& frame, Prepared& result)
    {
        if (params.isMeasured(frame.image.depth()))
            measureRange(backend, frame.image, result.buffers);
        prepare(frame, RangeUse::Own, Image(), result);
        result.mayHaveHoles = missing.take(backend);
    }

    //! Gets ready for estimatePair(). If `isFirstPrepared`, `prepared[0]` holds the first frame.
    void preparePair(const Frame<Image> (&frames)[2], bool isFirstPrepared)
    {
        const bool hasMask = !frames[0].mask.empty() || !frames[1].mask.empty();
        hasHoles = hasMask && masked.load(backend, params, frames);
        if (!hasHoles && preparePyramids(frames, isFirstPrepared))
            hasHoles = masked.load(backend, params, frames);
    }

    //! For a dense method: the flow from frame `from` of the pair to the other.
    void estimatePair(int from, const Image& start, const Image& result)
    {
        if (hasHoles)
            masked.estimate(backend, engine, from, start, result);
        else
            engine.estimate(prepared[from].pyramid, prepared[1 - from].pyramid, start, result);
    }

    //! Fills `prepared`, and returns whether the frames may have holes. A measured range depends on both
    //! frames, so the first may need preparing again although `isFirstPrepared`.
    bool preparePyramids(const Frame<Image> (&frames)[2], bool isFirstPrepared)
    {
        const int depths[] = {frames[0].image.depth(), frames[1].image.depth()};
        const bool isMeasured[] = {params.isMeasured(depths[0]), params.isMeasured(depths[1])};
        for (int i = isFirstPrepared && isMeasured[0] ? 1 : 0; (isMeasured[0] || isMeasured[1]) && i < 2; i++)
            measureRange(backend, frames[i].image, prepared[i].buffers);
        const bool keepsFirst = isFirstPrepared && !isMeasured[0];
        for (int i = keepsFirst ? 1 : 0; i < 2; i++)
            prepare(frames[i], rangeUseFor(depths[i], depths[1 - i]), prepared[1 - i].buffers.extremes,
                    prepared[i]);
        prepared[1].mayHaveHoles = missing.take(backend);
        prepared[0].mayHaveHoles = prepared[keepsFirst ? 0 : 1].mayHaveHoles;
        return prepared[0].mayHaveHoles || prepared[1].mayHaveHoles;
    }

    //! Drops the names of frames that were prepared under other settings.
    void forgetFramesUnless(uint64 version)
    {
        if (std::exchange(settingsVersion, version) == version)
            return;
        prepared[0].name = prepared[1].name = {};
        for (const std::unique_ptr<Prepared>& frame : sharedFrames)
            frame->name = {};
    }

    const Params& params;
    Target backend;
    Engine<Target> engine;
    Prepared prepared[2];
    bool hasHoles = false; //!< If so, the pair is in `masked` and not in `prepared`.
    // Staging for arguments that the backend cannot use in place.
    Frame<Image> pair[2];
    Image guess, flow, motion;
    // Copies that must outlast the caller's.
    Frame<Image> lastFrame, nextFrame;
    Image keptGuess, lastFlow;
    // For a batch that runs pair by pair: the other threads' workspaces, and frames that several pairs use.
    std::vector<std::unique_ptr<Workspace>> helpers;
    std::vector<std::unique_ptr<Prepared>> sharedFrames;

private:
    void prepare(const Frame<Image>& frame, RangeUse use, const Image& otherExtremes, Prepared& result)
    {
        result.name = {};
        const Image grey =
            toGrey(backend, frame.image, params.rangeFor(frame.image.depth()), use, otherExtremes,
                   result.buffers, params.greyFormat(), params.masksMissingPixels() ? &missing : nullptr);
        engine.prepare({grey, frame.depth}, result.pyramid);
    }

    Flag missing;
    MaskedPair<Target, Engine<Target>> masked;
    uint64 settingsVersion = 0;
};

} // namespace cv::xflow

#endif
