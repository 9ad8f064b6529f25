// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "frame_limits.hpp"
#include "interrupts.hpp"
#include "messages.hpp"

#include <opencv2/core/utility.hpp>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <filesystem>

namespace app {
namespace {

void printOverview(const std::vector<Command>& commands)
{
    std::printf("Usage: xflow COMMAND [ARGUMENTS]\n\nFast motion estimation.\n\nCommands:\n");
    for (const Command& command : commands)
        std::printf("  %-10s %s\n", command.name.c_str(), command.summary.c_str());
    std::printf("\n'xflow COMMAND --help' describes a command, and 'xflow --version' prints the version.\n"
                "The exit status is 0 for success, 1 for a failed job and 2 for a wrong call.\n");
}

void printHelp(const Command& command)
{
    const std::string usage = command.name + (command.operands.empty() ? "" : " ") + command.operands;
    std::printf("Usage: xflow %s [OPTIONS]\n\n%s\n\nOptions:\n", usage.c_str(), command.summary.c_str());
    for (const Option& option : command.options + Options{{"-h", "", "print this help", "--help"}})
    {
        const std::string names = option.alias.empty() ? option.name : option.name + ", " + option.alias;
        std::printf("  %-20s %s\n", (names + " " + option.value).c_str(), option.help.c_str());
    }
}

bool isHelp(const std::string& word)
{
    return word == "--help" || word == "-h";
}

void dispatch(const std::vector<std::string>& words)
{
    const std::vector<Command> commands = {flowCommand(),  videoCommand(),   denseflowCommand(),
                                           trackCommand(), sceneCommand(),   matchCommand(),
                                           evalCommand(),  convertCommand(), devicesCommand()};
    if (words.empty())
        throw UsageError("a command is missing; use " + listNames(commands) + ", or --help");

    if (isHelp(words[0]))
        printOverview(commands);
    else if (words[0] == "--version")
        std::printf("xflow %s (OpenCV %s)\n", XFLOW_VERSION, cv::getVersionString().c_str());
    else
    {
        const Command& command = choose(commands, words[0], "command");
        std::vector<std::string> rest(words.begin() + 1, words.end());
        if (command.respell)
            rest = command.respell(rest);
        if (std::any_of(rest.begin(), std::find(rest.begin(), rest.end(), "--"), isHelp))
            printHelp(command);
        else
            command.run(Arguments(rest, command.options));
    }

    if (std::fflush(stdout) != 0 || std::ferror(stdout))
        throw std::runtime_error("cannot write to standard output");
}

} // namespace
} // namespace app

int main(int argc, char** argv)
{
#ifdef SIGXFSZ
    // A file size limit then fails the write, which cleans up, instead of killing the process.
    std::signal(SIGXFSZ, SIG_IGN);
#endif
    int status = 0;
    std::string complaint;
    try
    {
        app::handleInterrupts();
        app::installFrameLimits();
        std::vector<std::string> words(argv + 1, argv + argc);
        if (std::filesystem::path(argv[0]).stem() == "denseflow")
            words.insert(words.begin(), "denseflow");
        app::dispatch(words);
    }
    catch (const std::exception& error)
    {
        status = dynamic_cast<const app::UsageError*>(&error) ? 2 : 1;
        complaint = app::causeOf(error);
    }
    {
        // A signal that has come decides how the process ends.
        const app::Uninterrupted check;
    }
    if (status != 0)
        app::report(complaint);
    return status;
}
