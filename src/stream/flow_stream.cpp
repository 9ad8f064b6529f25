// SPDX-License-Identifier: Apache-2.0
// FlowStream: a Pipeline, kept safe across fork() and exit().
#include "precomp.hpp"

#include "opencv2/xflow/flow_stream.hpp"

#include "ocl/process.hpp"
#include "stream/pipeline.hpp"

#ifndef _WIN32
#include <unistd.h>
#endif

namespace cv::xflow {
namespace {

//! The stream holds this many frames.
constexpr int MAX_GAP = 10000;

int processId()
{
#ifdef _WIN32
    return 0;
#else
    return getpid();
#endif
}

class FlowStreamImpl final : public FlowStream
{
public:
    FlowStreamImpl(const Ptr<DenseFlow>& method, int gap, int maxPending)
        : pipeline(new Pipeline(method, gap, maxPending), [owner = process](const Pipeline* unused) {
              // The threads of another process cannot be joined, nor can any end once the driver is gone.
              if (owner == processId() && !isExitingOpenCL())
                  delete unused;
          })
    {
        waitAtExit(pipeline, [threads = pipeline.get(), owner = process] {
            if (owner == processId())
                threads->drain();
        });
    }

    void push(InputArray frame) override { own().push(frame); }
    bool pop(OutputArray flow, bool wait) override { return own().pop(flow, wait); }
    void finish() override { own().finish(); }

private:
    Pipeline& own() const
    {
        if (process != processId())
            CV_Error(Error::StsError,
                     "a FlowStream cannot be used after fork(); create another in the child");
        return *pipeline;
    }

    const int process = processId();
    const std::shared_ptr<Pipeline> pipeline;
};

} // namespace

FlowStream::~FlowStream() = default;

Ptr<FlowStream> FlowStream::create(const Ptr<DenseFlow>& method, int gap, int maxPending)
{
    if (!method)
        CV_Error(Error::StsNullPtr, "the method of a FlowStream is null");
    if (gap < 1 || gap > MAX_GAP)
        refuseValue("gap", gap, format("from 1 to %d", MAX_GAP));
    if (maxPending < 2)
        refuseValue("maxPending", maxPending, "at least 2");
    if (const auto* settings = dynamic_cast<const HasSettings*>(method.get()))
        settings->checkCombination();
    return makePtr<FlowStreamImpl>(method, gap, maxPending);
}

} // namespace cv::xflow
