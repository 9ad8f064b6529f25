// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_PIPELINE_HPP
#define XFLOW_APP_VIDEO_PIPELINE_HPP

#include "video/frames.hpp"

#include <opencv2/xflow.hpp>

namespace app {

//! Stores one clip's results. It is destroyed without finish() if the clip fails.
class ClipWriter
{
public:
    using OrderedStep = std::function<void()>;

    virtual ~ClipWriter() = default;

    //! Whether an earlier run left this result.
    virtual bool has(int /*index*/) const { return false; }

    /** Takes the flow from frame `index`, or for step 0 the frame. Threads call it together, in any order.

    The step that it returns, if any, is run in the frames' order, on the thread that calls finish().
    */
    virtual OrderedStep write(int index, const cv::Mat& result) = 0;

    //! Called once every result is stored.
    virtual void finish() = 0;
};

struct Job
{
    std::vector<Clip> clips;
    int step = 1; //!< Frame i is paired with frame i + step. 0 passes the frames on, and needs no method.
    cv::xflow::Backend backend = cv::xflow::BACKEND_CPU; //!< From selectHardware(), on the calling thread.
    std::function<cv::Mat(const cv::Mat&)> prepare;      //!< Applied once to each frame, on any thread.
    std::function<cv::Ptr<cv::DenseOpticalFlow>()> createMethod;
    std::function<std::unique_ptr<ClipWriter>(const Clip&, const FrameSource&)> createWriter;
};

//! `--workers` and `--verbose`.
Options pipelineOptions();

//! Decodes, computes and writes at once. A failed clip is reported, and makes this throw after the rest.
void runPipeline(const Job& job, const Arguments& arguments);

} // namespace app

#endif
