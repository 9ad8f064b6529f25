// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_FINGERPRINT_HPP
#define XFLOW_APP_VIDEO_FINGERPRINT_HPP

#include "video/clips.hpp"

namespace app {

/** What tells one content of an input from another. Every function throws if a file cannot be read.

The size and the stamp cost next to nothing. The digest is needed only where the stamp has changed, as it does
when a data set is copied.
*/
class Fingerprint
{
public:
    explicit Fingerprint(const Clip& clip);

    //! Whether the input is a pipe or a device, which can be read only once. It then has no files.
    bool isPipe() const { return isPipe_; }
    //! A video, or a folder's frames.
    const std::vector<std::filesystem::path>& files() const { return files_; }

    std::string bytes() const;
    //! Of the files' names, sizes and times of change.
    std::string stamp() const;
    //! Of their contents. Past 256 MiB, it is of that much in even steps.
    std::string digest() const;

private:
    bool isPipe_ = false;
    std::vector<std::filesystem::path> files_;
    std::vector<uintmax_t> sizes_;
};

} // namespace app

#endif
