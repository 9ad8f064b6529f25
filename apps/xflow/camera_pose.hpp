// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_CAMERA_POSE_HPP
#define XFLOW_APP_CAMERA_POSE_HPP

#include "arguments.hpp"
#include "inputs.hpp"
#include "outputs.hpp"

#include <opencv2/xflow/scene_flow.hpp>

namespace app {

//! `--pose` and `--moving` of `xflow scene`.
class CameraPose
{
public:
    static Options options();
    static bool isAskedFor(const Arguments& arguments);

    //! Declares the files that were asked for.
    CameraPose(const Arguments& arguments, Outputs& outputs);

    //! Returns a sentence on what the camera did, or nothing if no file was asked for. Throws if nothing
    //! fits.
    std::string stage(const cv::xflow::PDSceneFlow& method, const RgbdFrame& first, const RgbdFrame& second,
                      const cv::Mat& motion);

private:
    std::string posePath_, movingPath_;
    Outputs& outputs_;
};

} // namespace app

#endif
