// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_PENDING_FILE_HPP
#define OPENCV_XFLOW_PENDING_FILE_HPP

#include "opencv2/core.hpp"

namespace cv {
namespace xflow {

//! @addtogroup xflow
//! @{

/** @brief A file that appears whole or not at all.

It is written beside its target under a hidden name, and commit() renames it. Destruction removes it
otherwise. Paths are UTF-8. Errors read "cannot write 'PATH': CAUSE".
*/
class CV_EXPORTS PendingFile
{
public:
    enum Naming
    {
        /** A random name, so that writers never meet. A link is followed, and a file that is there keeps its
        permissions, or is refused if it is write-protected. */
        UNIQUE_NAME,
        //! `.NAME.part`, which overwrites what a killed run left. Whatever has the target's name is replaced.
        FIXED_NAME
    };

    //! Creates nothing yet.
    explicit PendingFile(const String& path, Naming naming = UNIQUE_NAME);
    ~PendingFile();
    PendingFile(const PendingFile&) = delete;
    PendingFile& operator=(const PendingFile&) = delete;

    //! Writes the whole content.
    void write(const void* bytes, size_t size);
    void commit();

    //! Where to write with another library, in place of write().
    const String& temporaryPath() const { return temporary; }
    //! The path that commit() replaces, after any links.
    const String& targetPath() const { return target; }
    //! Throws this file's error with the given cause.
    CV_NORETURN void fail(const String& cause) const;

private:
    String name, target, temporary;
    bool keepsPermissions;
};

//! @}

} // namespace xflow
} // namespace cv

#endif
