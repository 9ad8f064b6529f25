// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_DENSE_FLOW_HPP
#define OPENCV_XFLOW_DENSE_FLOW_HPP

#include "opencv2/video/tracking.hpp"
#include "opencv2/xflow/backend.hpp"

namespace cv {
namespace xflow {

//! @addtogroup xflow
//! @{

//! The largest frame that any algorithm takes.
enum FrameLimits
{
    MAX_FRAME_SIDE = 32768,
    MAX_FRAME_PIXELS = 268435456 //!< 16384x16384
};

/** @brief What all dense optical flow methods share.

`calc(I0, I1, flow)` gives a CV_32FC2 field in pixels, such that `I0(x)` matches `I1(x + flow(x))`.

Frames are grey, BGR or BGRA; 8-bit, 16-bit, 32-bit or 64-bit float; Mat or UMat; from 1x1 up to 32768 pixels
a side and 2^28 pixels in all. A NaN or infinite pixel counts as masked. A bad argument throws cv::Exception
and changes neither the object nor the outputs. Threads that share an object take turns.

Algorithm::write stores every setting under its setter's name (`patchSize` for setPatchSize).
Algorithm::read changes the settings that the node names, and refuses a name that it does not know.
*/
class CV_EXPORTS_W DenseFlow : public DenseOpticalFlow
{
public:
    /** @brief Computes the flow in both directions, preparing each frame once.

    The results have the bits of `calc(I0, I1, forward)` and `calc(I1, I0, backward)`.
    */
    CV_WRAP virtual void calcBidirectional(InputArray I0, InputArray I1, InputOutputArray forward,
                                           InputOutputArray backward) = 0;

    /** @brief Takes the next frame of a video and computes the flow to it from the frame before.

    The result has the bits of calc() on the same pair. The frame is copied, so its buffer may be reused.
    clear() starts a new video; a frame of another size without it is an error.
    @return false on the first frame, when @p flow is left alone.
    */
    CV_WRAP virtual bool calcNext(InputArray frame, InputOutputArray flow) = 0;

    /** @brief Whether what `flow` holds on entry is a guess to start from. Off by default.

    An empty `flow` is no guess, and neither is a NaN or infinite vector in it.
    */
    CV_WRAP virtual void setUseInitialFlow(bool use) = 0;
    CV_WRAP virtual bool getUseInitialFlow() const = 0;

    /** @brief Whether calcNext() takes its last flow as the guess for the next. Off by default.

    It helps to follow motion that builds up, and makes a result depend on the frames before. A guess in
    `flow` comes first. The next pair starts cold after clear(), collectGarbage(), calc(), or a change of any
    setting.
    */
    CV_WRAP virtual void setUseWarmStart(bool use) = 0;
    CV_WRAP virtual bool getUseWarmStart() const = 0;

    /** @brief Sets the values that mean black and white in frames deeper than 8 bits.

    Without it, the range is measured on each pair, ignoring hot and dead pixels. 8-bit frames always span
    0 to 255.
    */
    CV_WRAP virtual void setInputRange(double black, double white) = 0;
    //! Black and white as set, or two zeros.
    CV_WRAP virtual Vec2d getInputRange() const = 0;
    //! Undoes setInputRange().
    CV_WRAP virtual void resetInputRange() = 0;

    CV_WRAP virtual void setBackend(Backend backend) = 0;
    CV_WRAP virtual Backend getBackend() const = 0;
    //! Where the last successful call ran; BACKEND_AUTO before the first.
    CV_WRAP virtual Backend getLastBackend() const = 0;

    /** @brief Computes the flow from each `I0[i]` to `I1[i]`, with the bits of calc().

    On a device the pairs share their launches, and on the CPU small pairs go one to a thread. Pairs may
    differ in size and type, and there may be any number. A bad element throws with its index, before anything
    changes.
    @param I0 A vector of Mats or of UMats.
    @param I1 Another, of the same length.
    @param flows Receives one flow for each pair. With setUseInitialFlow(), what it holds are the guesses, and
    the pairs run one by one.
    */
    CV_WRAP virtual void calcBatch(InputArrayOfArrays I0, InputArrayOfArrays I1, OutputArrayOfArrays flows);

    /** @brief calcBatch() from each `frames[i]` to `frames[i + gap]`, preparing each frame once.

    With no more than @p gap frames the result is empty. With setUseWarmStart(), each flow is the guess for
    the next, and the pairs run one by one.
    */
    CV_WRAP virtual void calcSequence(InputArrayOfArrays frames, OutputArrayOfArrays flows, int gap = 1);

    /** @brief calc() for frames that have no data in places, or have things to leave out.

    What lies under a mask changes no bit of the result. A vector that starts or ends there is filled in from
    those around it. If a frame has no valid pixel, a warning is logged and the flow is 0. Farneback and the
    CLASSIC and DENSEFLOW presets reproduce programs that have no masks, and refuse one.

    @param I0 The first frame.
    @param I1 The second frame.
    @param mask0 CV_8UC1 of the frames' size, with 0 where @p I0 has no data. It may be empty.
    @param mask1 The same for @p I1.
    @param flow As in calc().
    */
    CV_WRAP virtual void calcMasked(InputArray I0, InputArray I1, InputArray mask0, InputArray mask1,
                                    InputOutputArray flow);

    /** @brief Whether a NaN or infinite pixel counts as masked. It is on in the presets that take masks.

    If not, it takes the mean of its valid neighbours, or mid-grey. Farneback does not have this setting.
    */
    CV_WRAP void setUseMissingAsMask(bool value);
    CV_WRAP bool getUseMissingAsMask() const;
};

/** @brief Creates a method by the names that the command line uses.
@param method "dis", "tvl1", "hs" or "farneback".
@param preset The name of one of its presets in lower case, such as "medium"; empty for its default. With
"-1.0" after it, as in "medium-1.0", it is that preset as version 1.0 had it, if it did.
*/
CV_EXPORTS_W Ptr<DenseFlow> createDenseFlow(const String& method = "dis", const String& preset = "");

//! The names that createDenseFlow() takes for one method.
struct DenseFlowMethod
{
    String name;
    std::vector<String> presets;
    String defaultPreset;
};

//! The default method comes first.
CV_EXPORTS std::vector<DenseFlowMethod> listDenseFlowMethods();

//! @}

} // namespace xflow
} // namespace cv

#endif
