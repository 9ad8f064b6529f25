// SPDX-License-Identifier: Apache-2.0
// FlowStream: a Pipeline, kept safe across fork() and exit().
#include "precomp.hpp"

#include "opencv2/xflow/flow_stream.hpp"

#include "ocl/process.hpp"
#include "stream/pipeline.hpp"

#include <set>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace cv::xflow {
namespace {

//! A longer gap is refused, as a stream keeps that many frames.
constexpr int MAX_GAP = 1000000;

//! The pipelines whose threads are in this process.
struct LivePipelines
{
    std::mutex mutex;
    std::set<Pipeline*> all;
};

LivePipelines& live()
{
    // Never destroyed, as a stream may be a static object.
    static auto* const pipelines = new LivePipelines;
    return *pipelines;
}

std::atomic<int> forkDepth{0}; //!< One more in a child than in its parent.

// Windows has no fork(), and stops all other threads before any destructor runs.
#ifndef _WIN32
//! No thread may be at work while exit() tears down OpenCV and the driver.
struct ExitGuard
{
    ~ExitGuard()
    {
        const std::lock_guard<std::mutex> lock(live().mutex);
        for (Pipeline* pipeline : live().all)
            pipeline->park();
    }
};

// exit() destroys its thread's objects before any static one. It is nearly always called by the thread that
// loaded the library. If that thread just ends, the streams go on at their next call.
[[maybe_unused]] const bool IS_GUARDED = [] {
    thread_local const ExitGuard guard;
    return true;
}();

//! A thread that computed during fork() would leave its method locked for ever in the child.
void beforeFork()
{
    live().mutex.lock();
    for (Pipeline* pipeline : live().all)
        pipeline->hold();
}

void afterForkInParent()
{
    for (Pipeline* pipeline : live().all)
        pipeline->release();
    live().mutex.unlock();
}

void afterForkInChild()
{
    live().all.clear();
    forkDepth++;
    live().mutex.unlock();
}
#endif

class FlowStreamImpl final : public FlowStream
{
public:
    FlowStreamImpl(const Ptr<DenseFlow>& method, int gap, int maxPending)
        : pipeline(std::make_unique<Pipeline>(method, gap, maxPending))
    {
#ifndef _WIN32
        static const ExitGuard guard;
        [[maybe_unused]] static const int IS_WATCHING =
            pthread_atfork(beforeFork, afterForkInParent, afterForkInChild);
#endif
        const std::lock_guard<std::mutex> lock(live().mutex);
        live().all.insert(pipeline.get());
    }

    ~FlowStreamImpl() override
    {
        // The threads of another process cannot be joined, nor can any end once the driver is gone.
        if (depth != forkDepth || isExitingOpenCL())
        {
            [[maybe_unused]] const Pipeline* abandoned = pipeline.release();
            return;
        }
        pipeline->stop();
        const std::lock_guard<std::mutex> lock(live().mutex);
        live().all.erase(pipeline.get());
    }

    void setPreferDevice(bool prefer) override
    {
        own().prefersDevice = prefer;
    }
    void setProducts(int products, int downscale) override
    {
        if (products < 1 || products > (FORWARD | BACKWARD | OCCLUSIONS | MOTION | CAMERA))
            refuseValue("products", products,
                        "one or more of FORWARD, BACKWARD, OCCLUSIONS, MOTION and CAMERA");
        checkDownscaleFactor("downscale", downscale);
        own().setProducts({products, downscale});
    }
    void setReference(InputArray frame, InputArray mask, InputArray guess) override
    {
        own().setReference(frame, mask, guess);
    }

    void push(InputArray frame, InputArray mask) override
    {
        own().push(frame, mask);
    }
    bool pop(OutputArray flow, bool wait) override
    {
        return own().pop(flow, wait);
    }
    bool popProducts(FlowProducts& products, bool wait) override
    {
        return own().popProducts(products, wait);
    }
    void finish() override
    {
        own().finish();
    }
    void restart() override
    {
        own().restart();
    }

private:
    Pipeline& own() const
    {
        if (depth != forkDepth)
            CV_Error(Error::StsError,
                     "a FlowStream cannot be used after fork(); create another in the child");
        return *pipeline;
    }

    const int depth = forkDepth;
    std::unique_ptr<Pipeline> pipeline;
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
