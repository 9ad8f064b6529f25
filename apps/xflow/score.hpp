// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_SCORE_HPP
#define XFLOW_APP_SCORE_HPP

#include <opencv2/xflow.hpp>

#include <string>

namespace app {

//! evaluateFlow(), but a score over no pixels is an error that names `truthPath`.
cv::xflow::FlowError score(cv::InputArray estimate, cv::InputArray truth, const std::string& truthPath);

//! The same for evaluateSceneFlow().
cv::xflow::SceneFlowError scoreScene(cv::InputArray estimate, cv::InputArray truth,
                                     const std::string& truthPath);

void printScore(const cv::xflow::FlowError& error);
void printScore(const cv::xflow::SceneFlowError& error);
void printScoreAsJson(const cv::xflow::FlowError& error);
void printScoreAsJson(const cv::xflow::SceneFlowError& error);

} // namespace app

#endif
