// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_METHODS_HPP
#define XFLOW_APP_METHODS_HPP

#include "arguments.hpp"

#include <opencv2/xflow.hpp>

namespace app {

//! `--method`, `--preset` and `--set`.
Options methodOptions();

//! The dense flow method that methodOptions() describe.
cv::Ptr<cv::xflow::DenseFlow> createMethod(const Arguments& arguments);

//! `--intrinsics`, `--depth-scale`, `--preset` and `--set`.
Options sceneMethodOptions();

//! The scene flow method that sceneMethodOptions() describe.
cv::Ptr<cv::xflow::PDSceneFlow> createSceneMethod(const Arguments& arguments);

} // namespace app

#endif
