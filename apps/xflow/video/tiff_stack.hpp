// SPDX-License-Identifier: Apache-2.0
// TIFF files with a page for each frame, through libtiff. OpenCV holds a whole stack in memory to write it,
// and walks from its start to read a page.

#ifndef XFLOW_APP_VIDEO_TIFF_STACK_HPP
#define XFLOW_APP_VIDEO_TIFF_STACK_HPP

#include "pending_file.hpp"
#include "video/frames.hpp"

struct tiff;

namespace app {

//! By its name.
bool isTiff(const std::filesystem::path& path);

//! Whether it is a TIFF with more than one page. Thumbnails do not count.
bool isStack(const std::string& path);

//! Whether it is a TIFF whose samples are darker the higher they are.
bool storesWhiteAsZero(const std::string& path);

//! Throws the cause if the file cannot be read, or if the build lacks libtiff.
std::unique_ptr<FrameSource> openStack(const std::string& path);

//! Throws UsageError if the build lacks libtiff.
void requireStacks();

class StackWriter
{
public:
    //! Fewer programs read BigTIFF, so it is written only if `statedPages` may not fit 4 GB, or is 0.
    StackWriter(const std::filesystem::path& path, double statedPages)
        : file_(path), statedPages_(statedPages)
    {}

    //! Grey or BGR, of any depth that readImage() gives.
    void append(const cv::Mat& page);
    void commit();

private:
    PendingFile file_;
    const double statedPages_;
    std::shared_ptr<tiff> tiff_;
};

} // namespace app

#endif
