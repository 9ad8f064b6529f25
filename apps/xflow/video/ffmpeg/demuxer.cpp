// SPDX-License-Identifier: Apache-2.0
#include "video/ffmpeg/demuxer.hpp"

#include "frame_limits.hpp"
#include "paths.hpp"

extern "C" {
#include <libavutil/avstring.h>
}

#include <algorithm>

namespace app {
namespace {

//! A program that writes to a pipe cannot go back to fill in a count, and leaves this or more.
constexpr int64_t UNKNOWN_COUNT = 1 << 30;

//! Seconds by which a whole file may end before its stated length, as writers round and pad it.
constexpr double LENGTH_SLACK = 0.25;
//! The share of a file that may follow its last packet, as an index or as tags.
constexpr double LARGEST_TRAILER = 0.05;

class Dictionary
{
public:
    Dictionary(std::initializer_list<std::pair<const char*, std::string>> entries)
    {
        for (const auto& [key, value] : entries)
            av_dict_set(&handle, key, value.c_str(), 0);
    }
    ~Dictionary() { av_dict_free(&handle); }
    Dictionary(const Dictionary&) = delete;
    Dictionary& operator=(const Dictionary&) = delete;

    AVDictionary* handle = nullptr;
};

//! With the protocol spelled out, no name is taken for a URL.
std::string urlOf(const Clip& clip)
{
    if (clip.input != STANDARD_INPUT)
        return "file:" + std::filesystem::absolute(pathOf(clip.input)).u8string();
    // FFmpeg never seeks in `pipe:`, and many MP4 files need that.
    std::error_code ignored;
    return std::filesystem::is_regular_file("/dev/stdin", ignored) ? "file:/dev/stdin" : "pipe:0";
}

bool isStillPicture(const AVStream& stream)
{
    return (stream.disposition & AV_DISPOSITION_ATTACHED_PIC) != 0 || stream.nb_frames == 1;
}

} // namespace

ErrorListener Demuxer::listen()
{
    return ErrorListener([this](const void* speaker, const std::string& words) {
        if (complaint_.empty())
            complaint_ = words;
        if (speaker != nullptr && speaker == format_.get())
            troubles_.insert(avio_tell(file_.get()));
    });
}

Demuxer::Demuxer(const Clip& clip)
{
    const ErrorListener listener = listen();
    open(clip);
    findStream();
}

void Demuxer::open(const Clip& clip)
{
    const std::string url = urlOf(clip);
    AVIOContext* file = nullptr;
    if (const int status = avio_open(&file, url.c_str(), AVIO_FLAG_READ); status < 0)
        throw std::runtime_error(describeStatus(status));
    file_.reset(file);

    // The guess sees only the extension, as a `%d` in the name would make it an image sequence.
    std::string extension = pathOf(clip.input).extension().string();
    if (extension.find_first_of("%*?{[") != std::string::npos)
        extension.clear();
    const AVInputFormat* kind = nullptr;
    const int score = av_probe_input_buffer2(file, &kind, ("video" + extension).c_str(), nullptr, 0, 0);
    if (score < 0)
        throw std::runtime_error(file->error < 0 ? describeStatus(file->error)
                                                 : "not a video that this build can decode");

    // A playlist may name other files, but nothing that is not local.
    Dictionary options = {{"protocol_whitelist", "file,crypto,data"}, {"pattern_type", "none"}};
    AVFormatContext* format = own(avformat_alloc_context()).release();
    format->pb = file;
    const int status = avformat_open_input(&format, url.c_str(), kind, &options.handle);
    format_.reset(format);
    if (status < 0 && score <= AVPROBE_SCORE_EXTENSION)
        throw std::runtime_error("not a video that this build can decode");
    if (status < 0)
        throw std::runtime_error("the file is truncated, damaged or too large; FFmpeg says: " +
                                 (complaint_.empty() ? describeStatus(status) : complaint_));
}

void Demuxer::findStream()
{
    const auto choose = [&] {
        for (unsigned i = format_->nb_streams; i-- > 0;)
        {
            AVStream* candidate = format_->streams[i];
            if (candidate->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
                (stream_ == nullptr || isStillPicture(*stream_) || !isStillPicture(*candidate)))
                stream_ = candidate;
        }
        if (stream_ != nullptr)
            requireFrameLimits(stream_->codecpar->width, stream_->codecpar->height);
    };
    choose();
    hasIndex_ = stream_ != nullptr && avformat_index_get_entries_count(stream_) > 0;

    // This decodes a few frames. FFmpeg's own limit on their size is just under ours.
    const int status = avformat_find_stream_info(format_.get(), nullptr);
    if (status == AVERROR(ENOMEM))
        throw std::bad_alloc();
    choose();
    if (stream_ == nullptr)
        throw std::runtime_error("not a video: the file has no pictures");
    if (stream_->codecpar->width == 0 && complaint_.find("size") != std::string::npos)
        throw std::runtime_error("FFmpeg says: " + complaint_ + "; " + describeFrameLimits());
    const AVRational rate = stream_->avg_frame_rate.num > 0
                                ? stream_->avg_frame_rate
                                : av_guess_frame_rate(format_.get(), stream_, nullptr);
    rate_ = rate.num > 0 && rate.den > 0 ? av_q2d(rate) : 0;
}

bool Demuxer::read(AVPacket& packet)
{
    const ErrorListener listener = listen();
    for (;;)
    {
        av_packet_unref(&packet);
        const int status = av_read_frame(format_.get(), &packet);
        if (status == AVERROR(EAGAIN))
            continue;
        if (status == AVERROR(ENOMEM))
            throw std::bad_alloc();
        if (status < 0 && file_->error < 0)
            throw std::runtime_error(describeStatus(file_->error));
        if (status < 0)
        {
            if (status != AVERROR_EOF)
                troubles_.insert(avio_tell(file_.get()));
            hasStoppedEarly_ = status != AVERROR_EOF && avio_feof(file_.get()) == 0;
            return false;
        }
        // What follows would have the time stamps of the lost frames.
        hasSkipped_ = packet.stream_index == stream_->index && skipsListedPacket(packet);
        if (hasSkipped_)
            return false;
        count(packet);
        if (packet.stream_index != stream_->index)
            continue;
        if (!troubles_.empty() && *troubles_.begin() <= packet.pos)
        {
            troubles_.erase(troubles_.begin(), troubles_.upper_bound(packet.pos));
            packet.flags |= AV_PKT_FLAG_CORRUPT;
        }
        hasHadTrouble_ = hasHadTrouble_ || (packet.flags & AV_PKT_FLAG_CORRUPT) != 0;
        return true;
    }
}

void Demuxer::count(const AVPacket& packet)
{
    const bool isVideo = packet.stream_index == stream_->index;
    if (const int64_t stamp = std::max(packet.pts, packet.dts); stamp != AV_NOPTS_VALUE)
    {
        const double tick = av_q2d(format_->streams[packet.stream_index]->time_base);
        const double length = std::max(packet.duration * tick, isVideo && rate_ > 0 ? 1 / rate_ : 0);
        reachedSeconds_ = std::max(reachedSeconds_, stamp * tick + length);
    }
    reachedBytes_ = std::max(reachedBytes_, packet.pos + packet.size);
    isLastPacketCorrupt_ = (packet.flags & AV_PKT_FLAG_CORRUPT) != 0;
    if (!isVideo)
        return;
    packets_++;
    lastPosition_ = std::max(lastPosition_, packet.pos);
    lastStamp_ = std::max(lastStamp_, packet.dts);
    if (firstStamp_ == AV_NOPTS_VALUE)
        firstStamp_ = packet.dts;
}

double Demuxer::seconds(int64_t stamp) const
{
    return stamp == AV_NOPTS_VALUE ? NAN : stamp * av_q2d(stream_->time_base);
}

double Demuxer::statedSeconds() const
{
    // Otherwise FFmpeg has guessed it, from the bit rate or from the last time stamp in the file.
    const bool isStated =
        format_->duration_estimation_method == AVFMT_DURATION_FROM_STREAM && format_->duration > 0;
    const double length = static_cast<double>(format_->duration) / AV_TIME_BASE;
    return isStated && stream_->nb_frames < UNKNOWN_COUNT && length * rate_ < UNKNOWN_COUNT - 1 ? length : 0;
}

double Demuxer::statedFrames() const
{
    const double count =
        stream_->nb_frames > 0 ? stream_->nb_frames : std::round(rate_ * format_->duration / AV_TIME_BASE);
    return count > 0 && count < UNKNOWN_COUNT - 1 ? count : 0;
}

bool Demuxer::skipsListedPacket(const AVPacket& packet) const
{
    // An index lists some or all of the packets, so packet N never lies past entry N + 1.
    if (!hasIndex_ || packets_ + 1 >= avformat_index_get_entries_count(stream_))
        return false;
    const int64_t own = avformat_index_get_entry(stream_, static_cast<int>(packets_))->pos;
    const int64_t next = avformat_index_get_entry(stream_, static_cast<int>(packets_) + 1)->pos;
    return own < next && next <= packet.pos;
}

bool Demuxer::isInFragments() const
{
    return av_match_name("mp4", format_->iformat->name) != 0 && stream_->nb_frames == 0;
}

bool Demuxer::lacksListedPackets() const
{
    if (const int entries = avformat_index_get_entries_count(stream_); entries > 0)
    {
        const AVIndexEntry& last = *avformat_index_get_entry(stream_, entries - 1);
        if (packets_ < entries || (last.pos > lastPosition_ && last.timestamp > lastStamp_))
            return true;
    }
    // An index is the better guide: the count includes what an edit list leaves out.
    if (hasIndex_ || packets_ >= stream_->nb_frames || stream_->nb_frames >= UNKNOWN_COUNT)
        return false;
    // It also includes frames that only repeat the one before, and so have no packet.
    const double reached = std::round((seconds(lastStamp_) - seconds(firstStamp_)) * rate_) + 1;
    return !(stream_->nb_frames - reached <= (reached > packets_ ? rate_ * LENGTH_SLACK : 0));
}

Demuxer::Ending Demuxer::ending() const
{
    const bool endsInTrouble = !troubles_.empty();
    const bool hasUnusedTail = !hasIndex_ && reachedBytes_ < avio_size(file_.get()) * (1 - LARGEST_TRAILER);
    if (hasSkipped_ || lacksListedPackets() || (endsInTrouble && hasUnusedTail))
        return Ending::CUT;
    // Such a file has no count. A cut in one fragment's sound takes the later fragments with it.
    if (isInFragments() && (endsInTrouble || isLastPacketCorrupt_))
        return Ending::CUT;
    if (statedSeconds() == 0)
        return hasStoppedEarly_                        ? Ending::CUT
               : endsInTrouble || isLastPacketCorrupt_ ? Ending::SUSPECT
                                                       : Ending::WHOLE;

    const double missing = statedSeconds() - reachedSeconds_;
    constexpr double nearlyOne = 0.9;
    if (missing * rate_ < nearlyOne)
        return Ending::WHOLE;
    if (hasHadTrouble_ || endsInTrouble)
        return Ending::CUT;
    if (missing <= LENGTH_SLACK)
        return Ending::WHOLE;
    // The length of fragments comes from their list. And some demuxers pass in silence over the zeros that
    // end a stopped download.
    return isInFragments() || hasUnusedTail ? Ending::CUT : Ending::EARLY;
}

} // namespace app
