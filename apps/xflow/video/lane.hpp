// SPDX-License-Identifier: Apache-2.0
// A lane takes one clip after another through three threads of its own:
// - the reader decodes, and leaves each frame's conversion to the helpers;
// - the feeder pushes frames into a FlowStream, and leaves each result's encoding to the helpers;
// - the finisher sees the results in order, and completes the clip.
// The queues between them bound what is in flight, also across the end of a clip.

#ifndef XFLOW_APP_VIDEO_LANE_HPP
#define XFLOW_APP_VIDEO_LANE_HPP

#include "video/job.hpp"
#include "video/progress.hpp"
#include "video/stage.hpp"

#include <opencv2/core/ocl.hpp>

namespace app {

//! What all lanes share.
struct Workshop
{
    Workshop(const Job& work, int laneCount);

    //! Makes the job's device the calling thread's, or turns OpenCL off for it.
    void enter() const;
    //! The same for a thread that uploads, which needs a queue of its own.
    void enterWithQueue() const;

    const Job& job;
    const int lanes, threads;
    const cv::ocl::OpenCLExecutionContext context; //!< Empty on the CPU.
    Progress progress;
    std::atomic<size_t> nextClip{0}, failures{0};
    std::atomic<bool> hasUsedDevice{false};
    BusyTime readTime, decodeTime, computeTime, writeTime, appendTime;
    Stage helpers; //!< Last, as their tasks use all the rest.
};

//! Takes clips until there are none left. The calling thread becomes the lane's reader.
void runLane(Workshop& workshop, int number);

} // namespace app

#endif
