// SPDX-License-Identifier: Apache-2.0
#include "video/lane.hpp"

#include "messages.hpp"
#include "video/reference.hpp"

#include <utility>

namespace app {
namespace {

using Image = std::shared_future<PreparedImage>;

//! A clip on its way through the lane.
struct Passage
{
    explicit Passage(const Clip& which) : clip(which) {}

    //! Runs `work`. If that throws, it keeps the first cause in `error`, and the reading stops.
    template <typename Work>
    void attempt(std::string& error, const Work& work)
    {
        try
        {
            work();
        }
        catch (const std::exception& thrown)
        {
            if (error.empty())
                error = causeOf(thrown);
            hasFailed = true;
        }
    }

    const Clip& clip;
    std::unique_ptr<ClipWriter> writer;
    std::vector<std::string> warnings;
    std::optional<Reference> reference;
    double statedPairs = 0;
    int emptyFrames = 0; //!< Those with no valid pixel.
    int written = 0;
    //! One for each thread. A later thread has failed at an earlier frame.
    std::string readError, feedError, writeError;
    std::atomic<bool> hasFailed{false};
};

using PassagePtr = std::shared_ptr<Passage>;

class Lane
{
public:
    Lane(Workshop& workshop, int number)
        : shop_(workshop), job_(workshop.job), number_(number), finisher_(1, 1),
          feeder_(1, 1, [this] { shop_.enterWithQueue(); })
    {}

    void run()
    {
        shop_.enter();
        for (size_t i = shop_.nextClip++; i < job_.clips.size(); i = shop_.nextClip++)
        {
            const auto passage = std::make_shared<Passage>(job_.clips[i]);
            passage->attempt(passage->readError, [&] { read(passage); });
            feeder_.submit([this, passage] { endClip(passage); });
        }
    }

private:
    //! A frame is converted only once a result that is still missing needs it.
    struct Slot
    {
        Frame frame;
        Image image;
    };

    // The reader's part.

    void read(const PassagePtr& passage)
    {
        // A decoder's threads often wait for each other's frames. Beside a GPU, that would idle the cores.
        const int cores = cv::divUp(shop_.threads, shop_.lanes),
                  threads = shop_.context.empty() ? cores : cores * 3 / 2;
        const std::unique_ptr<FrameSource> source = shop_.readTime.count(
            [&] { return selectFrames(openFrames(passage->clip, threads), job_.selection); });
        const auto next = [&] { return shop_.readTime.count([&] { return source->next(); }); };
        std::optional<Frame> frame = next();
        if (!frame)
            throw std::runtime_error("the video has no frames");
        // This also refuses an unsuitable clip before its writer makes any file.
        const cv::Mat first = shop_.readTime.count([&] { return frame->load(job_.conversion); });
        const cv::Size size = job_.preparation.apply(first, frame->name, first.size()).image.size();
        if (job_.reference)
            passage->reference =
                findReference(job_, passage->clip, frame->place, first, !shop_.context.empty());
        passage->writer = job_.createWriter(passage->clip, *source);
        if (!passage->writer)
            return;
        const Conversion conversion = passage->writer->conversion(job_.conversion);
        if (conversion == job_.conversion)
            frame->load = [first](Conversion) { return cv::Mat(first); };
        passage->statedPairs = source->statedFrames() - job_.lead();
        // A frame takes less memory than a flow, and frames come out of a decoder in bursts.
        feeder_.setCapacity(windowFor(first.size()) * (shop_.context.empty() ? 1 : 4));
        finisher_.setCapacity(windowFor(size));

        std::deque<Slot> recent;
        int count = 0, lastPair = -2;
        for (; frame && !passage->hasFailed; frame = next())
        {
            recent.push_back({std::move(*frame), {}});
            if (++count <= job_.lead())
                continue;
            const PairResult pair = {{},
                                     count - 1 - job_.lead(),
                                     passage->reference ? passage->reference->place
                                                        : recent.front().frame.place,
                                     recent.back().frame.place,
                                     size};
            if (!passage->writer->has(pair.index))
            {
                // After pairs that were skipped, the stream needs the frames within the gap again.
                const bool startsRun = std::exchange(lastPair, pair.index) != pair.index - 1;
                std::vector<Image> images;
                for (size_t i = startsRun ? 0 : recent.size() - 1; i < recent.size(); i++)
                    images.push_back(convert(recent[i], conversion, first.size()));
                submit(passage, pair, images, startsRun);
            }
            recent.pop_front();
        }
        passage->warnings = source->warnings();
        if (count == 1 && job_.reference == 0 && source->statedFrames() == 1)
            passage->warnings.emplace_back("has only one frame, which is compared with itself");
        if (count <= job_.lead())
            throw std::runtime_error(
                cv::format("it has %d frame(s), but a flow needs %d", count, job_.lead() + 1));
    }

    //! How many images of this size may wait in a queue: enough for all helpers, unless that costs too much.
    int windowFor(cv::Size size) const
    {
        constexpr int mostPixels = 1 << 25;
        return std::max(std::min(2 * shop_.threads, mostPixels / size.area()) / shop_.lanes, 2);
    }

    Image convert(Slot& slot, Conversion conversion, cv::Size first)
    {
        if (!slot.image.valid())
            slot.image = shop_.helpers.submit([&shop = shop_, load = std::exchange(slot.frame.load, {}),
                                               name = slot.frame.name, conversion, first]() mutable {
                // The task outlives its run, but the decoded frame need not.
                return shop.decodeTime.count([&] {
                    return shop.job.preparation.apply(std::exchange(load, {})(conversion), name, first);
                });
            });
        return slot.image;
    }

    //! `images` are the frames that the stream has not had yet. The last is the pair's later one.
    void submit(const PassagePtr& passage, const PairResult& pair, const std::vector<Image>& images,
                bool startsRun)
    {
        if (job_.gap > 0)
            feeder_.submit([=] { feed(passage, pair, images, startsRun); });
        else
            store(passage, [pair, frame = images.back()] {
                PairResult result = pair;
                result.forward = frame.get().image;
                return result;
            });
    }

    // The feeder's part.

    void feed(const PassagePtr& passage, const PairResult& pair, const std::vector<Image>& images,
              bool startsRun)
    {
        if (!passage->feedError.empty())
            return;
        passage->attempt(passage->feedError, [&] {
            if (startsRun)
                startRun(passage);
            if (const std::optional<Reference>& reference = passage->reference; startsRun && reference)
                stream_->setReference(reference->frame.image, reference->frame.mask, reference->guess);
            for (const Image& image : images)
            {
                const PreparedImage& frame = image.get();
                passage->emptyFrames += hasValidPixel(frame.image, frame.mask) ? 0 : 1;
                shop_.computeTime.count([&] { stream_->push(frame.image, frame.mask); });
            }
            inStream_.push_back(pair);
            if (job_.preparation.keepsOriginals)
                inStream_.back().laterFrame = images.back().get();
            collect(passage, false);
        });
    }

    void startRun(const PassagePtr& passage)
    {
        collect(passage, true);
        if (stream_ && isOfVersion1_ == passage->writer->hasMethodOfVersion1())
            return stream_->restart();
        stream_.reset();
        isOfVersion1_ = passage->writer->hasMethodOfVersion1();
        method_ = job_.createMethod(isOfVersion1_);
        method_->setBackend(job_.backend);
        // A stream has three batches in flight. On the CPU a few pairs for each thread are enough for one.
        constexpr int mostPending = 256;
        stream_ = cv::xflow::FlowStream::create(
            method_, job_.gap,
            shop_.context.empty() ? std::min(3 * 4 * shop_.threads + 1, mostPending) : mostPending);
        stream_->setPreferDevice(!shop_.context.empty());
        stream_->setProducts(job_.products, job_.downscale);
    }

    //! Passes on the results that are ready, or all that are to come.
    void collect(const PassagePtr& passage, bool waits)
    {
        while (!inStream_.empty())
        {
            PairResult result = inStream_.front();
            try
            {
                if (!shop_.computeTime.count([&] { return stream_->popProducts(result, waits); }))
                    return;
            }
            catch (...)
            {
                inStream_.clear();
                throw;
            }
            inStream_.pop_front();
            store(passage, [result]() mutable { return std::move(result); });
        }
    }

    void endClip(const PassagePtr& passage)
    {
        // The pairs before a bad frame are kept.
        passage->attempt(passage->feedError, [&] { collect(passage, true); });
        if (method_ && method_->getLastBackend() == cv::xflow::BACKEND_OPENCL)
            shop_.hasUsedDevice = true;
        if (!passage->feedError.empty())
        {
            inStream_.clear();
            stream_.reset();
            method_.reset();
        }
        finisher_.submit([this, passage] { finish(*passage); });
    }

    // The finisher's part.

    //! A helper calls `getResult` and writes what it gives.
    template <typename GetResult>
    void store(const PassagePtr& passage, GetResult getResult)
    {
        const auto written = shop_.helpers.submit(
            [&shop = shop_, &writer = *passage->writer, getResult = std::move(getResult)]() mutable {
                const PairResult result = getResult();
                return std::pair(result.index, shop.writeTime.count([&] { return writer.write(result); }));
            });
        finisher_.submit([this, passage, written] {
            written.wait(); // Even after a failure, so that no task outlives the writer.
            if (!passage->writeError.empty())
                return;
            passage->attempt(passage->writeError, [&] {
                const auto& [index, step] = written.get();
                if (step)
                    shop_.appendTime.count(step);
                passage->written++;
                shop_.progress.advance(number_,
                                       passage->statedPairs > 0 ? (index + 1) / passage->statedPairs : 0);
            });
        });
    }

    void finish(Passage& passage)
    {
        if (!passage.hasFailed && passage.writer)
            passage.attempt(passage.writeError, [&] {
                for (const std::string& warning : passage.writer->finish())
                    passage.warnings.push_back(warning);
            });
        passage.writer.reset();
        if (passage.emptyFrames > 0)
            passage.warnings.push_back(cv::format(
                "has %d frame(s) with no valid pixel, whose flow is not measured", passage.emptyFrames));
        const std::string name = quote(passage.clip.input);
        for (const std::string& warning : passage.warnings)
            shop_.progress.say(cv::format("warning: %s %s", name.c_str(), warning.c_str()));
        const std::string& error = !passage.writeError.empty()  ? passage.writeError
                                   : !passage.feedError.empty() ? passage.feedError
                                                                : passage.readError;
        shop_.failures += passage.hasFailed ? 1 : 0;
        shop_.progress.finishClip(number_,
                                  name + (passage.hasFailed
                                              ? " failed: " + error
                                              : cv::format(" is done: %d written", passage.written)),
                                  passage.hasFailed);
    }

    Workshop& shop_;
    const Job& job_;
    const int number_;
    // Only the feeder touches these four.
    bool isOfVersion1_ = false;
    cv::Ptr<cv::xflow::DenseFlow> method_;
    cv::Ptr<cv::xflow::FlowStream> stream_;
    std::deque<PairResult> inStream_;
    Stage finisher_, feeder_; // Last, as their tasks use all the rest. The feeder ends first.
};

} // namespace

Workshop::Workshop(const Job& work, int laneCount)
    : job(work), lanes(laneCount), threads(std::max(1, cv::getNumThreads())),
      context(job.backend == cv::xflow::BACKEND_CPU ? cv::ocl::OpenCLExecutionContext()
                                                    : cv::ocl::OpenCLExecutionContext::getCurrent()),
      progress(job.clips.size(), lanes, job.gap == 0 ? "frames" : "pairs"),
      helpers(threads, 8 * threads, [this] { enter(); })
{}

void Workshop::enter() const
{
    if (context.empty())
        cv::ocl::setUseOpenCL(false);
    else
        context.bind();
}

void Workshop::enterWithQueue() const
{
    enter();
    if (!context.empty())
        context.cloneWithNewQueue().bind();
}

void runLane(Workshop& workshop, int number)
{
    Lane(workshop, number).run();
}

} // namespace app
