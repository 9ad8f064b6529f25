// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_JOB_HPP
#define XFLOW_APP_VIDEO_JOB_HPP

#include "video/preparation.hpp"
#include "video/selection.hpp"

#include <opencv2/xflow.hpp>

namespace app {

//! What the pipeline makes of one pair. With a gap of 0, `forward` is the frame.
struct PairResult : cv::xflow::FlowProducts
{
    int index = 0; //!< The earlier frame's, among those that are chosen. With a reference, the other's.
    FramePlace earlier, later;
    cv::Size frameSize;
    PreparedImage laterFrame = {}; //!< Only if the job keeps originals.
};

//! Stores one clip's results. It is destroyed without finish() if the clip fails.
class ClipWriter
{
public:
    using OrderedStep = std::function<void()>;

    virtual ~ClipWriter() = default;

    //! A clip that is resumed keeps the one that it was begun with.
    virtual Conversion conversion(Conversion usual) const { return usual; }
    //! It keeps its method too.
    virtual bool hasMethodOfVersion1() const { return false; }

    //! Whether an earlier run left this pair's results.
    virtual bool has(int /*index*/) const { return false; }

    /** Threads call it together, in any order.

    The step that it returns, if any, is run in the frames' order, on the thread that calls finish().
    */
    virtual OrderedStep write(const PairResult& result) = 0;

    //! Called once every result is stored. It returns warnings, as FrameSource does.
    virtual std::vector<std::string> finish() = 0;
};

//! The longest gap that a FlowStream takes.
constexpr int MOST_GAP = 1000000;

//! What `xflow video` or `xflow denseflow` asks of the pipeline.
struct Job
{
    std::vector<Clip> clips;
    Selection selection;
    Conversion conversion = bestConversion();
    Preparation preparation;
    int gap = 1; //!< Frame i is paired with frame i + gap. 0 passes the frames on, and needs no method.
    std::optional<int> reference; //!< If there is one, it is paired with each frame, and the gap is unused.

    cv::xflow::Backend backend = cv::xflow::BACKEND_CPU; //!< From selectHardware(), on the calling thread.
    std::function<cv::Ptr<cv::xflow::DenseFlow>(bool isOfVersion1)> createMethod;
    int products = cv::xflow::FlowStream::FORWARD, downscale = 1;

    //! How many frames come before the one that completes the first pair.
    int lead() const { return reference ? 0 : gap; }

    //! Called once the first frame has proved usable. Null means that another run has finished the clip.
    std::function<std::unique_ptr<ClipWriter>(const Clip&, const FrameSource&)> createWriter;
};

} // namespace app

#endif
