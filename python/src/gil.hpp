// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_PYTHON_GIL_HPP
#define XFLOW_PYTHON_GIL_HPP

#include <nanobind/nanobind.h>

#include <optional>

namespace binding {

/** Lets other Python threads run for a scope.

At exit, Python kills a daemon thread that asks for the GIL, which C++ frames do not survive; and a thread
that went on computing would meet the static destructors. So exit waits for these scopes, and later ones keep
the GIL.
*/
class ReleasedGil
{
public:
    ReleasedGil();
    ~ReleasedGil();

    //! Call it once, on import.
    static void watchProcess();
    //! Whether this process was forked from one that had done any work.
    static bool wasUsedBeforeFork();

private:
    std::optional<nanobind::gil_scoped_release> release;
};

} // namespace binding

#endif
