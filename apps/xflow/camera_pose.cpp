// SPDX-License-Identifier: Apache-2.0
#include "camera_pose.hpp"

#include "messages.hpp"

#include <opencv2/core/affine.hpp>

namespace app {

Options CameraPose::options()
{
    return {{"--pose", "FILE",
             "write the second camera's pose in the first one's frame, as a 4x4 matrix in text"},
            {"--moving", "PNG", "write a mask that is white where the scene moves on its own"}};
}

bool CameraPose::isAskedFor(const Arguments& arguments)
{
    return !arguments.get("--pose").empty() || !arguments.get("--moving").empty();
}

CameraPose::CameraPose(const Arguments& arguments, Outputs& outputs)
    : posePath_(arguments.get("--pose")), movingPath_(arguments.get("--moving")), outputs_(outputs)
{
    if (cv::xflow::haveFlowFormat(posePath_) && posePath_.find('.') != std::string::npos)
        throw UsageError("cannot write " + quote(posePath_) +
                         ": the pose is text, so name it as in pose.txt");
    if (!posePath_.empty())
        outputs.declare(posePath_);
    if (!movingPath_.empty())
        outputs.declarePicture(movingPath_, 1);
}

std::string CameraPose::stage(const cv::xflow::PDSceneFlow& method, const RgbdFrame& first,
                              const RgbdFrame& second, const cv::Mat& motion)
{
    if (posePath_.empty() && movingPath_.empty())
        return {};
    cv::Mat moving;
    const cv::xflow::RigidMotion rigid =
        method.estimateRigidMotion(first.image, first.depth, second.image, second.depth, motion, moving);
    if (rigid.inlierShare == 0)
        throw std::runtime_error(
            "the camera's motion was not found: too few points have depth and a motion in common, "
            "or the frames are too far apart");
    if (rigid.inlierShare < 0.5)
        report("warning: under half of the points follow the camera's motion, so it may be wrong");

    const cv::Matx44d& pose = rigid.pose;
    std::string text;
    for (int row = 0; row < 4; row++)
        text += cv::format("%.9g %.9g %.9g %.9g\n", pose(row, 0), pose(row, 1), pose(row, 2), pose(row, 3));
    if (!posePath_.empty())
        outputs_.stage(posePath_, {text.begin(), text.end()});
    if (!movingPath_.empty())
        outputs_.stagePicture(movingPath_, moving);
    return cv::format(
        "the camera moved by (%.2f, %.2f, %.2f) mm and turned by %.3f degrees; %.0f%% of the points "
        "agree",
        1000 * pose(0, 3), 1000 * pose(1, 3), 1000 * pose(2, 3),
        cv::norm(cv::Affine3d(pose).rvec()) * 180 / CV_PI, 100 * rigid.inlierShare);
}

} // namespace app
