// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_FRAMES_IMAGE_PARAMS_HPP
#define OPENCV_XFLOW_FRAMES_IMAGE_PARAMS_HPP

// What algorithms on two frames share: converting a pair, and carrying a video's last frame to the next call.

#include "settings/settings.hpp"
#include "backend/backends.hpp"
#include "opencv2/xflow/backend.hpp"

#include <functional>

namespace cv::xflow {

//! The settings of every algorithm that reads images.
struct ImageParams
{
    int backend = BACKEND_AUTO;
    InputRange inputRange;

    virtual ~ImageParams() = default;
    //! Whether a float frame spans 0 to 1 unless a range is set, as in the programs that some presets follow.
    virtual bool hasUnitFloats() const { return false; }

    Settings withImageSettings(Settings own);
    void check() const;

    InputRange rangeFor(int depth) const;
    bool isMeasured(int depth) const { return depth != CV_8U && !rangeFor(depth).isSet(); }
};

constexpr int NO_SLOT = -1;

//! Calls `use(slot, grey)` for both frames, or not for `readySlot` if its grey image is as it was last time.
template <typename Side, typename Use>
void convertPair(Side& side, const ImageParams& params, const typename Side::Image (&frames)[2],
                 int readySlot, const Use& use)
{
    const int depths[] = {frames[0].depth(), frames[1].depth()};
    const bool isMeasured[] = {params.isMeasured(depths[0]), params.isMeasured(depths[1])};
    for (int slot = 0; (isMeasured[0] || isMeasured[1]) && slot < 2; slot++)
    {
        if (slot != readySlot || !isMeasured[slot])
            side.grey.measure(slot, frames[slot]);
    }
    for (int slot = 0; slot < 2; slot++)
    {
        // Frames of different depths have no scale in common, but show the same scene.
        const RangeUse rangeUse = depths[0] == depths[1]      ? RangeUse::Joined
                                  : depths[1 - slot] == CV_8U ? RangeUse::MatchOther
                                                              : RangeUse::Own;
        if (slot != readySlot || isMeasured[slot])
            use(slot, side.grey.convert(slot, frames[slot], params.rangeFor(depths[slot]), rangeUse));
    }
}

//! The last frame of a video. It lives in a workspace's `videoFrames[part][slot]`, on whichever side ran
//! last.
class VideoState
{
public:
    bool hasFrame() const { return static_cast<bool>(fetch); }
    //! Throws unless a frame of this size can come next.
    void checkNext(Size nextSize) const;
    //! The last frame will be prepared again.
    void forgetPrepared() { isPrepared = false; }
    //! Lets go of the workspace, keeping the frame.
    void moveToHost();

    //! Copies in the parts of the next frame and, if there is one before it, calls `step(lastSlot,
    //! readySlot)`.
    template <typename Workspace, typename Step>
    void advance(const std::shared_ptr<Workspace>& work, std::initializer_list<_InputArray> parts,
                 const Step& step)
    {
        const int last = slot, next = 1 - last, count = static_cast<int>(parts.size());
        const bool isHere = holder == work.get(), isReady = isPrepared && isHere;
        forgetPrepared();
        for (int part = 0; part < count; part++)
            work->side.copyInput(parts.begin()[part], work->videoFrames[part][next]);
        if (hasFrame())
        {
            const std::vector<Mat> moved = isHere ? std::vector<Mat>() : fetch();
            for (size_t part = 0; part < moved.size(); part++)
                work->side.copyInput(moved[part], work->videoFrames[part][last]);
            step(last, isReady ? last : NO_SLOT);
            isPrepared = true;
        }
        size = parts.begin()->size();
        slot = next;
        holder = work.get();
        fetch = [work, next, count] {
            std::vector<Mat> images(count);
            for (int part = 0; part < count; part++)
                images[part] = work->side.toHost(work->videoFrames[part][next]);
            return images;
        };
    }

private:
    Size size;
    int slot = 0;
    const void* holder = nullptr; //!< The workspace that has the frame, kept alive by `fetch`.
    std::function<std::vector<Mat>()> fetch;
    bool isPrepared = false;
};

} // namespace cv::xflow

#endif
