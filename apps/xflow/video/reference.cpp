// SPDX-License-Identifier: Apache-2.0
#include "video/reference.hpp"

#include "video/fingerprint.hpp"

namespace app {

Reference findReference(const Job& job, const Clip& clip, const FramePlace& start, const cv::Mat& first,
                        bool prefersDevice)
{
    const int64_t number = job.reference.value_or(0);
    if (number == start.number)
        return {start, job.preparation.apply(first, "the reference", first.size(), true), {}};
    if (Fingerprint(clip).isPipe())
        throw std::runtime_error(
            "a pipe can be read only once, so its reference must be the first frame that is used");

    const std::unique_ptr<FrameSource> source = openFrames(clip, cv::getNumThreads());
    const double stated = source->statedFrames();
    const cv::Ptr<cv::xflow::DenseFlow> method = job.createMethod(false);
    method->setBackend(job.backend);
    const cv::Ptr<cv::xflow::FlowStream> stream = cv::xflow::FlowStream::create(method, 1, 4);
    stream->setPreferDevice(prefersDevice);

    Reference reference;
    const int64_t from = std::min(number, start.number), to = std::max(number, start.number);
    for (int64_t count = 0; count <= to; count++)
    {
        const std::optional<Frame> frame = source->next();
        if (!frame)
            throw std::runtime_error(cv::format("--reference is %lld, but its last frame is %lld",
                                                static_cast<long long>(number),
                                                static_cast<long long>(count - 1)));
        const bool isWanted = count == to || (count >= from && (count - from) % job.selection.every == 0);
        // A reference past the stated end is most likely a mistake, which need not take long to find.
        if (!isWanted || (count > from && count < to && stated > 0 && static_cast<double>(to) >= stated))
            continue;
        const PreparedImage image =
            job.preparation.apply(frame->load(job.conversion), frame->name, first.size(), count == number);
        if (count == number)
            reference = {frame->place, image, reference.guess};
        if (count == from)
            stream->setReference(image.image, image.mask);
        else if (hasValidPixel(image.image, image.mask))
            stream->push(image.image, image.mask);
        while (stream->pop(reference.guess, count == to))
            continue;
    }
    if (number == to && !reference.guess.empty())
        cv::xflow::invertFlow(reference.guess, reference.guess);
    return reference;
}

} // namespace app
