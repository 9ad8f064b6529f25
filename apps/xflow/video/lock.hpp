// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_LOCK_HPP
#define XFLOW_APP_VIDEO_LOCK_HPP

#include "interrupts.hpp"

#include <optional>
#include <string>

namespace app {

/** Keeps other processes from writing the same output. The system lifts it when its process ends.

It is a hidden file beside the output, which goes with the lock.
*/
class OutputLock
{
public:
    //! Locks what is called `name` in `folder`. Throws if another process has it.
    OutputLock(const std::filesystem::path& folder, const std::string& name);
    ~OutputLock();
    OutputLock(const OutputLock&) = delete;
    OutputLock& operator=(const OutputLock&) = delete;

private:
    std::filesystem::path path_;
    int descriptor_ = -1;
    std::optional<TemporaryName> temporary_;
};

} // namespace app

#endif
