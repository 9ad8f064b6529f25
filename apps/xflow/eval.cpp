// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "inputs.hpp"
#include "score.hpp"

namespace app {
namespace {

template <typename Error>
void print(const Error& error, const Arguments& arguments)
{
    if (arguments.has("--json"))
        printScoreAsJson(error);
    else
        printScore(error);
}

void run(const Arguments& arguments)
{
    const std::vector<std::string> paths = arguments.operands({"the estimated flow", "the true flow"});
    const bool isScene = arguments.has("--scene");
    const cv::Mat estimate = isScene ? cv::xflow::readSceneFlow(paths[0]) : readFlowFile(paths[0]);
    const cv::Mat truth = isScene ? readTrueMotion(paths[1]) : readFlowFile(paths[1]);
    requireSameSize(paths[0], estimate, paths[1], truth);
    if (isScene)
        print(scoreScene(estimate, truth, paths[1]), arguments);
    else
        print(score(estimate, truth, paths[1]), arguments);
}

} // namespace

Command evalCommand()
{
    const Options options = {
        {"--scene", "", "score 3-D motion in .npy or .pfm files; the truth may also be a 16-bit .png"},
        {"--json", "", "print one JSON object, with flAll as a share from 0 to 1 and 3-D motion in metres"}};
    return {"eval", "ESTIMATE TRUTH", "Score a flow file against the true flow.", options, run};
}

} // namespace app
