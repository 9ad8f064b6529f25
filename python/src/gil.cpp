// SPDX-License-Identifier: Apache-2.0
#include "gil.hpp"

#include <chrono>
#include <thread>

namespace binding {
namespace {

namespace nb = nanobind;

// The GIL guards these.
int openScopes = 0;
bool isExiting = false, wasUsed = false, wasUsedByParent = false;

void waitForOpenScopes()
{
    isExiting = true;
    while (openScopes > 0)
    {
        const nb::gil_scoped_release unlocked;
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

void afterFork()
{
    // The child has none of the threads that were in a scope.
    openScopes = 0;
    wasUsedByParent = wasUsed;
}

} // namespace

ReleasedGil::ReleasedGil()
{
    wasUsed = true;
    if (isExiting)
        return;
    openScopes++;
    release.emplace();
}

ReleasedGil::~ReleasedGil()
{
    if (!release)
        return;
    release.reset();
    openScopes--;
}

void ReleasedGil::watchProcess()
{
    nb::module_::import_("atexit").attr("register")(nb::cpp_function(waitForOpenScopes));
    const nb::module_ os = nb::module_::import_("os");
    if (nb::hasattr(os, "register_at_fork"))
        os.attr("register_at_fork")(nb::arg("after_in_child") = nb::cpp_function(afterFork));
}

bool ReleasedGil::wasUsedBeforeFork()
{
    return wasUsedByParent;
}

} // namespace binding
