// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_AVI_FILE_HPP
#define XFLOW_APP_VIDEO_AVI_FILE_HPP

#include "video/files.hpp"

namespace app {

/** A Motion JPEG video, made of frames that are already encoded.

cv::VideoWriter does not report a full disk, encodes on one thread, and is not in every build.
*/
class AviFile
{
public:
    //! A rate that is unknown or absurd becomes 25.
    AviFile(const std::filesystem::path& path, cv::Size size, double framesPerSecond,
            PendingFile::Naming naming = PendingFile::FIXED_NAME);

    void append(const std::vector<uchar>& jpeg);
    void commit();

private:
    std::string header() const;
    void put(std::string_view bytes);

    PendingFile file_;
    std::ofstream stream_;
    cv::Size size_;
    double rate_;
    uint32_t frames_ = 0, frameBytes_ = 0;
    std::string index_;
};

} // namespace app

#endif
