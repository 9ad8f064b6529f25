// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_MATCHER_STAGES_HPP
#define OPENCV_XFLOW_MATCHER_STAGES_HPP

// The search of one train set on both backends. test/reference/matcher.cpp says what it computes.

#include "cpu/threads.hpp"
#include "matcher/goal.hpp"
#include "ocl/device.hpp"

namespace cv::xflow::matcher {

class CpuStages
{
public:
    explicit CpuStages(Isa instructions = availableIsas().back()) : isa(instructions) {}

    /** Makes a list for each query, and leaves in it the goal's matches, in keepNearest()'s order.

    New matches have imgIdx `set`. The lists may hold matches of lower sets. Only `mask` may be empty.
    */
    void search(const Mat& query, const Mat& train, const Mat& mask, const Goal& goal, int set,
                Lists& lists) const;

private:
    Isa isa;
};

class OpenCLStages
{
public:
    /** A display's watchdog resets a GPU whose launch takes 2 s. So a launch computes at most `workPerUnit`
    differences for each compute unit, which takes a slow one about a tenth of that. */
    explicit OpenCLStages(Device& target, int64 workPerUnit = 1 << 28)
        : device(target), launchWork(workPerUnit * target.limits().computeUnits)
    {}

    void search(const UMat& query, const UMat& train, const UMat& mask, const Goal& goal, int set,
                Lists& lists);

private:
    void searchInPasses(const UMat& query, const UMat& train, const UMat& mask, const Goal& goal, int set,
                        Lists& lists);
    void collect(const UMat& query, const UMat& train, const UMat& mask, const Goal& goal, int set,
                 Lists& lists);
    const Vec4i* fetch(const UMat& row);

    Device& device;
    int64 launchWork;
    ImageStack partial, best;
    UMat pairs, pairCount;
    Mat fetched;
};

} // namespace cv::xflow::matcher

#endif
