// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "inputs.hpp"
#include "messages.hpp"
#include "png_kind.hpp"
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

void scoreMotion(const std::vector<std::string>& paths, const Arguments& arguments)
{
    if (arguments.has("--png-kind"))
        throw UsageError("--png-kind is for optical flow, so it cannot go with --scene");
    const cv::Mat estimate = readMotionFile(paths[0]), truth = readTrueMotion(paths[1]);
    requireSameSize(paths[0], estimate, paths[1], truth);
    print(scoreScene(estimate, truth, paths[1]), arguments);
}

void scoreFlow(const std::vector<std::string>& paths, const Arguments& arguments)
{
    const std::vector<int> kinds = pngKindsOf(arguments, paths);
    const cv::Mat estimate = readFlowFile(paths[0], kinds[0]);
    const cv::Mat truth = readTrueFlow(paths[1], kinds[1], paths[0], estimate);
    print(score(estimate, truth, paths[1]), arguments);
}

void run(const Arguments& arguments)
{
    const std::vector<std::string> paths = arguments.operands({"the estimated flow", "the true flow"});
    (arguments.has("--scene") ? scoreMotion : scoreFlow)(paths, arguments);
}

} // namespace

Command evalCommand()
{
    const Options options = {
        {"--scene", "", "score 3-D motion in .npy, .pfm or .exr files; the truth may also be a 16-bit .png"},
        {"--json", "", "print one JSON object, with flAll as a share from 0 to 1 and 3-D motion in metres"}};
    return {"eval", "ESTIMATE TRUTH", "Score a flow file against the true flow.",
            pngKindOptions("a PNG; KIND,KIND gives one for each file") + options, run};
}

} // namespace app
