// SPDX-License-Identifier: Apache-2.0
#include "video/pipeline.hpp"

#include "messages.hpp"
#include "video/progress.hpp"
#include "video/stage.hpp"

#include <opencv2/core/ocl.hpp>

// The calling thread reads, and gives each frame and pair a task in every stage. A task waits for its inputs,
// and their errors pass through it to the last stage, which sees everything in order. That stage's queue
// bounds what is in flight, also across the end of a clip.

namespace app {
namespace {

using Image = std::shared_future<cv::Mat>;

constexpr int GPU_WORKERS = 4;
constexpr int MOST_HELPERS = 8; //!< Threads that decode, and threads that encode.
//! Past this, a pair on each core costs too much memory, and one pair has the rows to occupy them all.
constexpr size_t SMALL_FRAME_PIXELS = 1 << 20;

class Worker
{
public:
    //! Always from the same thread.
    cv::Mat compute(const Job& job, const cv::ocl::OpenCLExecutionContext& context, const cv::Mat& from,
                    const cv::Mat& to)
    {
        if (!method_)
            start(job, context);
        cv::Mat flow;
        if (context.empty())
            method_->calc(from, to, flow);
        else
        {
            method_->calc(from, to, deviceFlow_);
            deviceFlow_.copyTo(flow);
        }
        return flow;
    }

    bool usedDevice() const
    {
        const auto ours = method_.dynamicCast<cv::xflow::DenseFlow>();
        return ours && ours->getLastBackend() == cv::xflow::BACKEND_OPENCL;
    }

private:
    void start(const Job& job, const cv::ocl::OpenCLExecutionContext& context)
    {
        if (context.empty())
            cv::ocl::setUseOpenCL(false);
        else
            context.cloneWithNewQueue().bind();
        method_ = job.createMethod();
        if (const auto ours = method_.dynamicCast<cv::xflow::DenseFlow>())
            ours->setBackend(job.backend);
    }

    cv::Ptr<cv::DenseOpticalFlow> method_;
    cv::UMat deviceFlow_; //!< A UMat result is what lets BACKEND_AUTO take the GPU.
};

//! A clip on its way through the stages. Only the last stage touches `error` and `written`.
struct Passage
{
    std::unique_ptr<ClipWriter> writer;
    std::atomic<bool> hasFailed{false};
    std::string error;
    int written = 0;

    template <typename Work>
    void attempt(const Work& work)
    {
        try
        {
            if (!hasFailed)
                work();
        }
        catch (const std::exception& thrown)
        {
            error = causeOf(thrown);
            hasFailed = true;
        }
    }
};

class Pipeline
{
public:
    //! 0 `workers` leaves their number to the first frame's size.
    Pipeline(const Job& job, int workers)
        : job_(job), requestedWorkers_(workers), threads_(std::max(1, cv::getNumThreads())),
          helpers_(std::min(threads_, MOST_HELPERS)),
          progress_(job.clips.size(), job.step == 0 ? "frames" : "pairs")
    {
        if (job.backend != cv::xflow::BACKEND_CPU)
            context_ = cv::ocl::OpenCLExecutionContext::getCurrent();
    }

    //! Returns how many clips failed.
    size_t run()
    {
        for (const Clip& clip : job_.clips)
        {
            const auto passage = std::make_shared<Passage>();
            std::exception_ptr error;
            try
            {
                read(clip, passage);
            }
            catch (const std::exception&)
            {
                error = std::current_exception();
            }
            if (ordering_)
                ordering_->submit([this, &clip, passage, error](int) { finish(clip, *passage, error); });
            else
                finish(clip, *passage, error);
        }
        for (std::optional<Stage>* stage : {&ordering_, &writing_, &computing_, &decoding_})
            stage->reset();

        const bool usedDevice =
            std::any_of(workers_.begin(), workers_.end(), std::mem_fn(&Worker::usedDevice));
        report(progress_.finish() + ", on " +
               (usedDevice ? "opencl (" + context_.getDevice().name() + ")" : std::string("cpu")));
        return failures_;
    }

    void reportStages() const
    {
        const auto line = [&](const char* name, const BusyTime& busy, size_t threads) {
            if (busy.seconds() > 0 && threads > 0)
                report(cv::format("%-8s busy %8.3f s on %2zu thread(s): %9.1f a second alone", name,
                                  busy.seconds(), threads, progress_.items() * threads / busy.seconds()));
        };
        line("read", readTime_, 1);
        line("decode", decodeTime_, helpers_);
        line("compute", computeTime_, workers_.size());
        line("write", writeTime_, helpers_);
        line("append", appendTime_, 1);
    }

private:
    //! A frame is decoded only once a result that is still missing needs it.
    struct Slot
    {
        Frame frame;
        Image image;
    };

    void startStages(size_t pixels)
    {
        const bool isSmall = pixels <= SMALL_FRAME_PIXELS;
        const int usual = !context_.empty() ? (isSmall ? GPU_WORKERS : 2) : isSmall ? threads_ : 1;
        const int workers = requestedWorkers_ > 0 ? requestedWorkers_ : usual;
        if (workers >= threads_ || job_.backend == cv::xflow::BACKEND_OPENCL)
            cv::setNumThreads(1);

        const int window = (workers + helpers_) * (isSmall ? 2 : 1);
        workers_.resize(workers);
        decoding_.emplace(helpers_, window);
        computing_.emplace(workers, window);
        writing_.emplace(helpers_, window);
        ordering_.emplace(1, window);
    }

    void read(const Clip& clip, const std::shared_ptr<Passage>& passage)
    {
        const std::unique_ptr<FrameSource> source = readTime_.count([&] { return openFrames(clip); });
        const auto next = [&] { return readTime_.count([&] { return source->next(); }); };
        std::optional<Frame> frame = next();
        if (!frame)
            throw std::runtime_error("the video has no frames");
        const cv::Mat first = readTime_.count(frame->load);
        frame->load = [first] { return cv::Mat(first); };
        // This also refuses an unsuitable clip before its writer makes any file.
        const size_t pixels = job_.prepare(first).total();
        if (!ordering_)
            startStages(pixels);
        passage->writer = job_.createWriter(clip, *source);

        const int gap = std::abs(job_.step);
        std::deque<Slot> recent;
        int count = 0;
        for (; frame && !passage->hasFailed; frame = next())
        {
            recent.push_back({std::move(*frame), {}});
            if (++count <= gap)
                continue;
            const int index = job_.step < 0 ? count - 1 : count - 1 - gap;
            if (!passage->writer->has(index))
            {
                const Image early = decode(recent.front(), first.size());
                const Image late = decode(recent.back(), first.size());
                const Image result = gap == 0        ? late
                                     : job_.step > 0 ? compute(early, late)
                                                     : compute(late, early);
                write(passage, index, result, count / std::max<double>(count, source->statedFrames()));
            }
            recent.pop_front();
        }
        if (count <= gap)
            throw std::runtime_error(cv::format("it has %d frame(s), but a flow needs %d", count, gap + 1));
    }

    Image decode(Slot& slot, cv::Size size)
    {
        if (!slot.image.valid())
            slot.image = decoding_->submit([this, frame = std::move(slot.frame), size](int) {
                return decodeTime_.count([&] {
                    const cv::Mat image = frame.load();
                    if (image.size() != size)
                        throw std::runtime_error(cv::format("%s is %dx%d, but the first frame is %dx%d",
                                                            frame.name.c_str(), image.cols, image.rows,
                                                            size.width, size.height));
                    return job_.prepare(image);
                });
            });
        return slot.image;
    }

    Image compute(const Image& from, const Image& to)
    {
        return computing_->submit([this, from, to](int thread) {
            const cv::Mat &a = from.get(), &b = to.get();
            return computeTime_.count([&] { return workers_[thread].compute(job_, context_, a, b); });
        });
    }

    void write(const std::shared_ptr<Passage>& passage, int index, const Image& result, double share)
    {
        const auto written = writing_->submit([this, passage, index, result](int) {
            const cv::Mat& image = result.get();
            return writeTime_.count([&] { return passage->writer->write(index, image); });
        });
        ordering_->submit([this, passage, written, share](int) {
            written.wait(); // Even after a failure, so that no task outlives the writer.
            passage->attempt([&] {
                if (const ClipWriter::OrderedStep& step = written.get())
                    appendTime_.count(step);
                passage->written++;
                progress_.advance(share);
            });
        });
    }

    void finish(const Clip& clip, Passage& passage, const std::exception_ptr& readError)
    {
        passage.attempt([&] {
            if (readError)
                std::rethrow_exception(readError);
            passage.writer->finish();
        });
        passage.writer.reset();
        failures_ += passage.hasFailed ? 1 : 0;
        progress_.finishClip(quote(clip.input) + (passage.hasFailed
                                                      ? " failed: " + passage.error
                                                      : cv::format(" is done: %d written", passage.written)),
                             passage.hasFailed);
    }

    const Job& job_;
    const int requestedWorkers_, threads_, helpers_;
    cv::ocl::OpenCLExecutionContext context_; //!< Empty on the CPU.
    Progress progress_;
    size_t failures_ = 0;
    BusyTime readTime_, decodeTime_, computeTime_, writeTime_, appendTime_;
    std::vector<Worker> workers_;
    std::optional<Stage> decoding_, computing_, writing_, ordering_; // Last: their tasks use all the rest.
};

} // namespace

Options pipelineOptions()
{
    return {{"--workers", "N", "the pairs to compute at once (default: by the device and the frame size)"},
            {"--verbose", "", "print how busy each stage was", "-v"}};
}

void runPipeline(const Job& job, const Arguments& arguments)
{
    const int workers =
        arguments.has("--workers") ? parseInteger("--workers", arguments.get("--workers"), 1, 1024) : 0;
    if (job.clips.empty())
        return report("nothing to do");

    Pipeline pipeline(job, workers);
    const size_t failures = pipeline.run();
    if (arguments.has("--verbose"))
        pipeline.reportStages();
    if (failures > 0)
        throw std::runtime_error(cv::format("%zu of %zu input(s) failed", failures, job.clips.size()));
}

} // namespace app
