// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_FFMPEG_DEMUXER_HPP
#define XFLOW_APP_VIDEO_FFMPEG_DEMUXER_HPP

#include "video/clips.hpp"
#include "video/ffmpeg/log.hpp"

#include <cmath>
#include <set>

namespace app {

//! Reads the packets of a file's video stream, and holds them against what the file states.
class Demuxer
{
public:
    enum class Ending
    {
        WHOLE,
        SUSPECT, //!< FFmpeg reported trouble, but the file states no length to go by.
        EARLY,   //!< It is shorter than it states, but shows no damage.
        CUT      //!< Frames are missing.
    };

    //! Throws the cause if the file cannot be opened or has no video.
    explicit Demuxer(const Clip& clip);

    //! False at the end. A packet that follows damage gets the flag AV_PKT_FLAG_CORRUPT.
    bool read(AVPacket& packet);
    //! Once read() has returned false.
    Ending ending() const;

    const AVStream& stream() const { return *stream_; }
    //! A time stamp of the video stream in seconds, or NaN for none.
    double seconds(int64_t stamp) const;
    double framesPerSecond() const { return rate_; }
    //! 0 if unknown. Without a count, it comes from the length, which may be that of the sound.
    double statedFrames() const;
    bool statesItsFrames() const { return stream_->nb_frames > 0 || format_->nb_streams == 1; }
    bool canSeek() const { return (file_->seekable & AVIO_SEEKABLE_NORMAL) != 0; }
    //! Whether files of this kind are joined as they are, as transport streams are.
    bool mayHaveJoins() const { return (format_->iformat->flags & AVFMT_TS_DISCONT) != 0; }

private:
    ErrorListener listen();
    void open(const Clip& clip);
    void findStream();
    void count(const AVPacket& packet);
    bool skipsListedPacket(const AVPacket& packet) const;
    bool lacksListedPackets() const;
    bool isInFragments() const;
    //! 0 if it states none.
    double statedSeconds() const;

    Owned<AVIOContext> file_;
    Owned<AVFormatContext> format_;
    AVStream* stream_ = nullptr;
    double rate_ = 0;
    bool hasIndex_ = false;

    std::set<int64_t> troubles_; //!< Where FFmpeg has complained, in bytes, past the last video packet.
    std::string complaint_;      //!< The words of its first complaint.
    bool hasHadTrouble_ = false, hasStoppedEarly_ = false, hasSkipped_ = false;
    bool isLastPacketCorrupt_ = false; //!< Of any stream.

    // How far the reading has come.
    int64_t packets_ = 0, lastPosition_ = -1, firstStamp_ = AV_NOPTS_VALUE, lastStamp_ = AV_NOPTS_VALUE;
    // The same for any stream, as a file's length is that of its longest.
    double reachedSeconds_ = 0;
    int64_t reachedBytes_ = 0;
};

} // namespace app

#endif
