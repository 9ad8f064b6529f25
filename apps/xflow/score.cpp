// SPDX-License-Identifier: Apache-2.0
#include "score.hpp"

#include "messages.hpp"

#include <cstdio>

namespace app {

cv::xflow::FlowError score(cv::InputArray estimate, cv::InputArray truth, const std::string& truthPath)
{
    const cv::xflow::FlowError error = cv::xflow::evaluateFlow(estimate, truth);
    if (error.validPixels == 0)
        throw std::runtime_error("nothing to score: no pixel is known both in " + quote(truthPath) +
                                 " and in the estimate");
    return error;
}

void printScore(const cv::xflow::FlowError& error)
{
    std::printf("EPE     %.4f px\nAAE     %.4f degrees\nFl-all  %.2f %%\nValid   %d pixels\n", error.epe,
                error.aae, 100 * error.flAll, error.validPixels);
    if (error.missingPixels > 0)
        std::printf("Missing %d pixels have a truth but no estimate, and are not scored\n",
                    error.missingPixels);
}

void printScoreAsJson(const cv::xflow::FlowError& error)
{
    std::printf(R"({"epe": %.9g, "aae": %.9g, "flAll": %.9g, "validPixels": %d, "missingPixels": %d})"
                "\n",
                error.epe, error.aae, error.flAll, error.validPixels, error.missingPixels);
}

} // namespace app
