// SPDX-License-Identifier: Apache-2.0
// FlowStream's three stages. The caller's thread uploads in push(), one thread computes, and one downloads.
//
// Pair i goes from frame i to frame i + gap, or from the reference to frame i. Counters say how far each
// stage has come:
//     popped <= ready <= computed <= pairs()
// The computing thread takes whatever has been pushed, so batches grow only while it is the bottleneck.

#ifndef OPENCV_XFLOW_STREAM_PIPELINE_HPP
#define OPENCV_XFLOW_STREAM_PIPELINE_HPP

#include "driver/batch.hpp"
#include "opencv2/core/ocl.hpp"
#include "opencv2/xflow/dense_flow.hpp"
#include "stream/products.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

namespace cv::xflow {

class Pipeline
{
public:
    Pipeline(const Ptr<DenseFlow>& flowMethod, int frameGap, int pendingLimit);
    ~Pipeline();

    void setProducts(const ProductChoice& wanted);
    void setReference(InputArray frame, InputArray mask, InputArray guess);
    void push(InputArray frame, InputArray mask);
    bool pop(OutputArray flow, bool waits);
    bool popProducts(FlowProducts& products, bool waits);
    void finish();
    void restart();
    //! Cancels the work, and waits for the threads to end.
    void stop();

    //! Waits for the batch under way, and starts no other until release().
    void hold();
    void release();
    //! hold(), but only until a caller next pushes, pops or waits.
    void park();

    std::atomic<bool> prefersDevice{false};

private:
    using Lock = std::unique_lock<std::mutex>;

    struct Input
    {
        StreamImage image;
        bool cameFromDevice = false;
        Mat1f thumbnail = {};
        Mat mask = {};
        bool isBlank = false; //!< Known only if there is a reference.
    };
    struct Result
    {
        PairFlows flows;
        PairThumbnails thumbnails;
        FlowProducts products; //!< They take the place of the flows, if those are wanted on the host.
        bool isWantedOnHost = true;
        std::exception_ptr error;
    };

    static constexpr int STAGES = 3;

    static StreamImage takeSpare(std::vector<StreamImage>& spares);
    void checkFrame(InputArray frame, InputArray mask) const;
    //! Copies a frame to where the method will want it. It needs no lock but `pushing`.
    Input admit(InputArray frame, InputArray mask, StreamImage memory);
    Mat1f thumbnailOf(Input& input);
    void takeContextOf(const Input& input);
    int64 pairs() const { return std::max<int64>(pushed - gap, 0); }
    //! The most pairs in a batch. One batch may be waiting, one computing and one downloading.
    int batchLength() const;
    //! The pairs from `computed` on that can form a batch.
    int nextBatchLength() const;
    void waitUntilIdle(Lock& lock);
    template <typename Condition>
    void waitForWork(Lock& lock, const Condition& isDone);
    //! Empties `flows`, and keeps their memory for later pairs.
    void recycle(PairFlows& flows);
    //! An earlier flow that the caller has let go of, or an empty Mat. Fresh memory is slow to write.
    Mat takeHostFlow();
    //! Gives the next result to `receive`, and drops it unless that throws.
    bool take(bool waits, const std::function<void(Result&)>& receive);

    // pipeline_threads.cpp has the rest.
    void computeBatches();
    //! `courier` is null unless the device is in use.
    void compute(int64 first, const std::vector<Input*>& inputs, std::vector<Result>& outcomes,
                 Courier* courier);
    void computePairs(int64 first, const std::vector<Input*>& inputs, Range range, Direction direction,
                      std::vector<Result>& outcomes);
    void downloadResults();
    //! Gives the calling thread a queue of its own in the context of the frames.
    void joinContext(bool& hasJoined);

    const Ptr<DenseFlow> method;
    BatchRunner* const runner; //!< Null for a class that a user has derived.
    const Backend backend;
    const int usualGap, maxPending;

    std::mutex pushing, popping;    //!< Callers take turns at each end.
    Courier uploader, collector;    //!< For push() and for pop().
    camera::CellReader cells{true}; //!< For push().
    std::atomic<bool> hasLogged{false};

    std::mutex mutex; //!< For all that follows. The images in the queues belong to the stage that has them.
    std::condition_variable hasFrames, hasComputed, hasReady;
    Size size;
    ProductChoice choice; //!< This and the next three change only while no pair is under way.
    std::optional<Input> reference;
    int gap = usualGap; //!< 0 if there is a reference.
    uint64 video = newVideoNumber();
    ocl::OpenCLExecutionContext context;
    std::deque<Input> frames;   //!< From number `computed` on.
    std::deque<Result> results; //!< From number `popped` on.
    std::vector<StreamImage> spareFrames, spareFlows;
    std::deque<Mat> hostFlows; //!< The latest results on the host, which the caller may still have.
    int64 pushed = 0, computed = 0, ready = 0, popped = 0;
    int holds = 0, waitingCallers = 0;
    bool isFinished = false, isParked = false, isComputing = false;
    std::thread::id computingId;
    std::exception_ptr breakdown; //!< What has stopped a thread, such as a lack of memory for the queues.
    std::atomic<bool> isCancelled{false};
    std::atomic<bool> isDropping{false}; //!< The pairs under way are not wanted, by stop() or by restart().

    PairFlows lastFlows; //!< The computing thread's, for a warm start.
    std::thread computing, downloading;
};

} // namespace cv::xflow

#endif
