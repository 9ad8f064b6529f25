// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_PIPELINE_HPP
#define XFLOW_APP_VIDEO_PIPELINE_HPP

#include "video/job.hpp"

namespace app {

//! `--workers` and `--verbose`.
Options pipelineOptions();

struct PipelineSettings
{
    explicit PipelineSettings(const Arguments& arguments);

    int workers; //!< 0 leaves their number to the device.
    bool isVerbose;
};

//! Decodes, computes and writes at once. A failed clip is reported, and makes this throw after the rest.
void runPipeline(const Job& job, const PipelineSettings& settings);

} // namespace app

#endif
