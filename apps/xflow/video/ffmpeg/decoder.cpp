// SPDX-License-Identifier: Apache-2.0
// Video through FFmpeg's libraries.
#include "frame_limits.hpp"
#include "video/ffmpeg/demuxer.hpp"
#include "video/ffmpeg/picture.hpp"
#include "video/timeline.hpp"

#include <utility>

namespace app {
namespace {

class Decoder : public FrameSource
{
public:
    Decoder(const Clip& clip, int threads)
        : demuxer_(clip), timeline_(demuxer_.framesPerSecond(), demuxer_.seconds(1)),
          display_(displayMatrixOf(demuxer_.stream()))
    {
        const AVCodecParameters& parameters = *demuxer_.stream().codecpar;
        const AVCodec* kind = avcodec_find_decoder(parameters.codec_id);
        const std::string name = avcodec_get_name(parameters.codec_id);
        if (kind == nullptr)
            throw std::runtime_error("not a video that this build can decode; its codec is " + name);
        codec_ = own(avcodec_alloc_context3(kind));
        int status = avcodec_parameters_to_context(codec_.get(), &parameters);
        codec_->pkt_timebase = demuxer_.stream().time_base;
        // Each thread holds a frame.
        constexpr int mostThreads = 32, mostPixels = 1 << 28;
        const int framesThatFit = mostPixels / std::max(parameters.width * parameters.height, 1);
        codec_->thread_count = std::max(std::min({threads, mostThreads, framesThatFit}), 1);
        watchForConcealment(*codec_, hasConcealed_);
        if (status >= 0)
            status = avcodec_open2(codec_.get(), kind, nullptr);
        if (status < 0)
            throw std::runtime_error("the " + name + " decoder refuses it: " + describeStatus(status));
    }

    std::optional<Frame> next() override
    {
        const std::shared_ptr<AVFrame> frame = own(av_frame_alloc());
        bool isThere = receive(*frame);
        for (; isThere && isInLeadIn_ && lacksReferences(*frame); isThere = receive(*frame))
            passedOver_++;
        if (!isThere)
        {
            checkEnd();
            return {};
        }
        requireFrameLimits(frame->width, frame->height);
        if (hasConcealed_.exchange(false) || frame->decode_error_flags != 0 ||
            (frame->flags & AV_FRAME_FLAG_CORRUPT) != 0)
            noteTrouble();
        isInLeadIn_ = false;
        const int64_t number = timeline_.frames();
        return Frame{{number, timeline_.add(demuxer_.seconds(frame->best_effort_timestamp))},
                     "frame " + std::to_string(number),
                     [frame, display = display_](Conversion conversion) {
                         return toImage(*frame, display, conversion);
                     }};
    }

    double statedFrames() const override { return demuxer_.statedFrames(); }
    double framesPerSecond() const override { return demuxer_.framesPerSecond(); }

    std::vector<std::string> warnings() const override
    {
        std::vector<std::string> found = timeline_.warnings();
        if (passedOver_ > 0)
            found.push_back(cv::format("begins between key frames, so its first %d frame(s) are passed over",
                                       passedOver_));
        if (ending_ == Demuxer::Ending::SUSPECT)
            found.emplace_back("seems to be truncated");
        if (ending_ == Demuxer::Ending::EARLY)
            found.push_back(describeShortfall() + ", but shows no damage");
        return found;
    }

private:
    //! False at the end.
    bool receive(AVFrame& frame)
    {
        for (;;)
        {
            const int status = avcodec_receive_frame(codec_.get(), &frame);
            if (status >= 0 || status == AVERROR_EOF)
                return status >= 0;
            if (status == AVERROR(EAGAIN))
                sendPacket();
            else
                noteFailure(status);
        }
    }

    //! For a frame of the lead-in. The H.264 decoder holds such frames back itself, and may start on any
    //! kind.
    bool lacksReferences(const AVFrame& frame) const
    {
        return codec_->codec_id != AV_CODEC_ID_H264 && frame.pict_type != AV_PICTURE_TYPE_I &&
               frame.pict_type != AV_PICTURE_TYPE_NONE;
    }

    void sendPacket()
    {
        const bool hasPacket = demuxer_.read(*packet_);
        // The decoder would take an empty packet for the end.
        if (hasPacket && packet_->size == 0)
            return;
        if (hasPacket)
            inspect(*packet_);
        else if (packetsUntilBlame_ > 0)
            noteTrouble();
        if (const int status = avcodec_send_packet(codec_.get(), hasPacket ? packet_.get() : nullptr);
            status < 0)
            noteFailure(status);
    }

    void inspect(const AVPacket& packet)
    {
        const bool isKeyFrame = (packet.flags & AV_PKT_FLAG_KEY) != 0;
        if (std::exchange(isFirstPacket_, false))
            isInLeadIn_ = !isKeyFrame;
        if ((packet.flags & AV_PKT_FLAG_DISCARD) == 0)
            timeline_.expect(demuxer_.seconds(packet.pts != AV_NOPTS_VALUE ? packet.pts : packet.dts),
                             isKeyFrame);

        // Where two recordings are joined, the packets just before the second one's key frame look corrupt.
        const bool mayBeJoin = demuxer_.mayHaveJoins();
        if ((packet.flags & AV_PKT_FLAG_CORRUPT) != 0 && packetsUntilBlame_ == 0)
            packetsUntilBlame_ = mayBeJoin ? 3 : 1;
        if (isKeyFrame && mayBeJoin)
            packetsUntilBlame_ = 0;
        if (packetsUntilBlame_ == 1)
            noteTrouble();
        packetsUntilBlame_ = std::max(packetsUntilBlame_ - 1, 0);
    }

    void noteFailure(int status)
    {
        if (status == AVERROR(ENOMEM))
            throw std::bad_alloc();
        failure_ = status;
        noteTrouble();
    }

    void noteTrouble()
    {
        if (!isInLeadIn_)
            timeline_.noteTrouble();
    }

    std::string describeShortfall() const
    {
        const std::string count = "ends after " + std::to_string(timeline_.frames());
        return demuxer_.statesItsFrames() && statedFrames() > timeline_.frames()
                   ? count + cv::format(" of its stated %.0f frames", statedFrames())
                   : count + " frames, before its stated end";
    }

    void checkEnd()
    {
        ending_ = demuxer_.ending();
        if (timeline_.frames() == 0 && ending_ == Demuxer::Ending::CUT && !demuxer_.canSeek())
            throw std::runtime_error(
                "it cannot be read from a pipe, as its index is at its end; name the file");
        if (ending_ == Demuxer::Ending::CUT)
            throw std::runtime_error("the video " + describeShortfall());
        if (timeline_.frames() == 0 && failure_ != 0)
            throw std::runtime_error("no frame can be decoded: " + describeStatus(failure_));
        if (timeline_.frames() == 0 && passedOver_ > 0)
            throw std::runtime_error("it has no key frame");
        timeline_.finish();
    }

    Demuxer demuxer_;
    Timeline timeline_;
    cv::Matx22d display_;
    std::atomic<bool> hasConcealed_{false}; //!< Before the codec, whose threads set it.
    Owned<AVCodecContext> codec_;
    Owned<AVPacket> packet_ = own(av_packet_alloc());
    bool isFirstPacket_ = true;
    //! A recording may begin between key frames. What cannot be decoded there is no damage.
    bool isInLeadIn_ = false;
    int passedOver_ = 0, packetsUntilBlame_ = 0, failure_ = 0;
    Demuxer::Ending ending_ = Demuxer::Ending::WHOLE;
};

} // namespace

std::unique_ptr<FrameSource> openVideo(const Clip& clip, int threads)
{
    return std::make_unique<Decoder>(clip, threads);
}

Conversion bestConversion()
{
    return Conversion::TAGGED;
}

} // namespace app
