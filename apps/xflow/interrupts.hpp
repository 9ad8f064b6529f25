// SPDX-License-Identifier: Apache-2.0
// Ctrl-C, SIGTERM, a closed terminal and a closed pipe leave no temporary file.

#ifndef XFLOW_APP_INTERRUPTS_HPP
#define XFLOW_APP_INTERRUPTS_HPP

#include <filesystem>

namespace app {

//! From now on these signals remove every TemporaryName's file, and then end the process as they would have.
void handleInterrupts();

/** Holds an interrupt back while it lives. Use it to create or rename a temporary file.

Once a signal has come, the constructor never returns. So nothing is created after the cleaning, and input
that the same signal has cut short is not committed as whole.
*/
class Uninterrupted
{
public:
    Uninterrupted();
    ~Uninterrupted();
    Uninterrupted(const Uninterrupted&) = delete;
    Uninterrupted& operator=(const Uninterrupted&) = delete;
};

//! The name of a file that an interrupt must not leave behind.
class TemporaryName
{
public:
    TemporaryName() = default;
    ~TemporaryName();
    TemporaryName(const TemporaryName&) = delete;
    TemporaryName& operator=(const TemporaryName&) = delete;

    void removeOnInterrupt(const std::filesystem::path& path);
};

} // namespace app

#endif
