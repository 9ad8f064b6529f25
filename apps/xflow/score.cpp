// SPDX-License-Identifier: Apache-2.0
#include "score.hpp"

#include "messages.hpp"

#include <cstdio>

namespace app {
namespace {

template <typename Error>
Error requirePixels(Error error, const std::string& truthPath)
{
    if (error.validPixels == 0)
        throw std::runtime_error("nothing to score: no pixel is known both in " + quote(truthPath) +
                                 " and in the estimate");
    return error;
}

void printCounts(int validPixels, int missingPixels)
{
    std::printf("Valid   %d pixels\n", validPixels);
    if (missingPixels > 0)
        std::printf("Missing %d pixels have a truth but no estimate, and are not scored\n", missingPixels);
}

} // namespace

cv::xflow::FlowError score(cv::InputArray estimate, cv::InputArray truth, const std::string& truthPath)
{
    cv::Mat expected;
    if (truth.size() == estimate.size())
        expected = truth.getMat();
    else
        cv::xflow::chooseNearestTruth(estimate, truth, expected);
    return requirePixels(cv::xflow::evaluateFlow(estimate, expected), truthPath);
}

cv::xflow::SceneFlowError scoreScene(cv::InputArray estimate, cv::InputArray truth,
                                     const std::string& truthPath)
{
    return requirePixels(cv::xflow::evaluateSceneFlow(estimate, truth), truthPath);
}

void printScore(const cv::xflow::FlowError& error)
{
    std::printf("EPE     %.4f px\nAAE     %.4f degrees\nFl-all  %.2f %%\n", error.epe, error.aae,
                100 * error.flAll);
    printCounts(error.validPixels, error.missingPixels);
}

void printScore(const cv::xflow::SceneFlowError& error)
{
    std::printf("EPE     %.3f mm\nRMSE    %.3f mm\nMotion  %.3f mm\n", 1000 * error.epe, 1000 * error.rmse,
                1000 * error.trueLength);
    printCounts(error.validPixels, error.missingPixels);
}

void printScoreAsJson(const cv::xflow::FlowError& error)
{
    std::printf(R"({"epe": %.9g, "aae": %.9g, "flAll": %.9g, "validPixels": %d, "missingPixels": %d})"
                "\n",
                error.epe, error.aae, error.flAll, error.validPixels, error.missingPixels);
}

void printScoreAsJson(const cv::xflow::SceneFlowError& error)
{
    std::printf(R"({"epe": %.9g, "rmse": %.9g, "trueLength": %.9g, "validPixels": %d, "missingPixels": %d})"
                "\n",
                error.epe, error.rmse, error.trueLength, error.validPixels, error.missingPixels);
}

} // namespace app
