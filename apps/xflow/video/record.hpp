// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_RECORD_HPP
#define XFLOW_APP_VIDEO_RECORD_HPP

#include "video/clips.hpp"

namespace app {

//! What `xflow video` keeps in a clip's output folder in order to resume: the settings, and a done marker.
class Record
{
public:
    enum class State
    {
        FRESH, //!< Nothing can be kept: there is no record, or the input has changed in size.
        STARTED,
        DONE
    };

    //! `settings` is lines of `name: value`.
    Record(const Clip& clip, const std::string& settings);

    //! Throws UsageError if the folder holds the results of other settings, another input or another program.
    State state() const;
    //! Removes any earlier results, and records the settings.
    void restart() const;
    void markDone() const;

private:
    std::filesystem::path folder_;
    std::string settings_, sizeLine_;
};

} // namespace app

#endif
