// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "inputs.hpp"
#include "score.hpp"

namespace app {
namespace {

void run(const Arguments& arguments)
{
    const std::vector<std::string> paths = arguments.operands({"the estimated flow", "the true flow"});
    const cv::Mat estimate = cv::xflow::readFlow(paths[0]), truth = cv::xflow::readFlow(paths[1]);
    requireSameSize(paths[0], estimate, paths[1], truth);

    const cv::xflow::FlowError error = score(estimate, truth, paths[1]);
    if (arguments.has("--json"))
        printScoreAsJson(error);
    else
        printScore(error);
}

} // namespace

Command evalCommand()
{
    const Options options = {{"--json", "", "print one JSON object, with flAll as a share from 0 to 1"}};
    return {"eval", "ESTIMATE TRUTH", "Score a flow file against the true flow.", options, run};
}

} // namespace app
