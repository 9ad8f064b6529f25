// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_PROFILE_PROFILE_HPP
#define OPENCV_XFLOW_PROFILE_PROFILE_HPP

// Per-stage timings, gathered when OPENCV_XFLOW_PROFILE=1 and printed to standard error at exit.

#include "opencv2/core.hpp"

#include <functional>
#include <map>

namespace cv::xflow {

bool isProfiling();
void recordStage(const char* name, Size size, double seconds);

//! Prints what has been recorded, if anything, and forgets it.
void printProfile();

//! The pixels that each stage works on during `call`, summed over its runs. No other call may run meanwhile.
std::map<std::string, double> countStagePixels(const std::function<void()>& call);

//! Records the wall time of a scope.
class StageTimer
{
public:
    StageTimer(const char* stageName, Size stageSize)
        : name(stageName), size(stageSize), start(isProfiling() ? getTickCount() : 0)
    {}
    ~StageTimer()
    {
        if (start != 0)
            recordStage(name, size, static_cast<double>(getTickCount() - start) / getTickFrequency());
    }
    StageTimer(const StageTimer&) = delete;
    StageTimer& operator=(const StageTimer&) = delete;

private:
    const char* name;
    Size size;
    int64 start;
};

} // namespace cv::xflow

#endif
