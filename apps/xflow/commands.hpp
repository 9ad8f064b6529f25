// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_COMMANDS_HPP
#define XFLOW_APP_COMMANDS_HPP

#include "arguments.hpp"

namespace app {

struct Command
{
    std::string name;
    std::string operands; //!< What follows the name in the usage line.
    std::string summary;
    Options options;
    void (*run)(const Arguments& arguments); //!< Throws on failure.
    //! Rewrites the words before they are parsed, for a command with a syntax of its own.
    std::vector<std::string> (*respell)(const std::vector<std::string>& words) = nullptr;
};

Command flowCommand();
Command videoCommand();
Command denseflowCommand();
Command trackCommand();
Command sceneCommand();
Command matchCommand();
Command evalCommand();
Command convertCommand();
Command devicesCommand();

} // namespace app

#endif
