// SPDX-License-Identifier: Apache-2.0
#include "video/lock.hpp"

#include "messages.hpp"

#include <atomic>
#include <cerrno>
#include <fcntl.h>
#include <sys/stat.h>
#ifdef _WIN32
#include <io.h>
#include <share.h>
#else
#include <sys/file.h>
#include <unistd.h>
#endif

namespace app {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const fs::path& path, bool isTaken)
{
    const std::string cause = std::generic_category().message(errno),
                      folder = quote(path.parent_path().string());
    throw std::runtime_error(isTaken ? "another run is writing its results in " + folder
                                     : "cannot write in " + folder + ": " + cause);
}

#ifdef _WIN32
int openLocked(const fs::path& path)
{
    const int descriptor =
        _wsopen(path.c_str(), _O_CREAT | _O_RDWR | _O_TEMPORARY, _SH_DENYRW, _S_IREAD | _S_IWRITE);
    if (descriptor < 0)
        refuse(path, errno == EACCES && fs::exists(path));
    return descriptor;
}
#else
int openLocked(const fs::path& path)
{
    for (;;)
    {
        const int descriptor = open(path.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666);
        if (descriptor < 0)
            refuse(path, false);
        if (flock(descriptor, LOCK_EX | LOCK_NB) != 0)
        {
            if (errno == EWOULDBLOCK)
            {
                close(descriptor);
                refuse(path, true);
            }
            static std::atomic<bool> hasWarned{false};
            if (!hasWarned.exchange(true))
                report("warning: this file system has no locks, so do not start two runs on one output");
            return descriptor;
        }
        // The last holder may have removed the file between the two calls.
        struct stat held = {}, named = {};
        if (fstat(descriptor, &held) != 0 || (stat(path.c_str(), &named) == 0 && held.st_ino == named.st_ino))
            return descriptor;
        close(descriptor);
    }
}
#endif

} // namespace

OutputLock::OutputLock(const fs::path& folder, const std::string& name)
    : path_(folder / fs::u8path("." + name + ".lock.part"))
{
    const Uninterrupted guard;
    descriptor_ = openLocked(path_);
    temporary_.emplace().removeOnInterrupt(path_);
}

OutputLock::~OutputLock()
{
    // Once the name is gone it may be another run's, which an interrupt here must leave alone.
    const Uninterrupted guard;
    std::error_code ignored;
    fs::remove(path_, ignored);
    temporary_.reset();
    close(descriptor_);
}

} // namespace app
