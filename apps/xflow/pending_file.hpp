// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_PENDING_FILE_HPP
#define XFLOW_APP_PENDING_FILE_HPP

#include "interrupts.hpp"
#include "paths.hpp"

#include <opencv2/xflow/pending_file.hpp>

#include <cerrno>

namespace app {

//! The library's, with nothing left after an interrupt. Open temporaryPath() only under an Uninterrupted.
class PendingFile : private TemporaryName, public cv::xflow::PendingFile
{
public:
    PendingFile(const std::string& path, Naming naming) : cv::xflow::PendingFile(path, naming)
    {
        removeOnInterrupt(pathOf(temporaryPath()));
    }

    //! For a video's results, which have fixed temporary names: a rerun overwrites what a killed run left.
    explicit PendingFile(const std::filesystem::path& path) : PendingFile(path.string(), FIXED_NAME) {}

    void write(const void* bytes, size_t size)
    {
        const Uninterrupted guard;
        cv::xflow::PendingFile::write(bytes, size);
    }

    void commit()
    {
        const Uninterrupted guard;
        cv::xflow::PendingFile::commit();
    }

    //! fail() with errno's cause, unless `succeeded`.
    void check(bool succeeded) const
    {
        if (!succeeded)
            fail(std::generic_category().message(errno));
    }
};

} // namespace app

#endif
