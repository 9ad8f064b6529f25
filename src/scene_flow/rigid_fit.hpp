// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_SCENE_FLOW_RIGID_FIT_HPP
#define OPENCV_XFLOW_SCENE_FLOW_RIGID_FIT_HPP

#include "opencv2/core/affine.hpp"
#include "scene_flow/depth_view.hpp"

#include <optional>

namespace cv::xflow::scene {

//! A pixel of the first frame, its point, and where the scene flow takes that.
struct PointPair
{
    Point pixel;
    Vec3d from, to;
};

struct RigidFit
{
    Affine3d motion;
    Vec3d noise; //!< The deviation of the still points' scene flow from it, in the terms of Pinhole::view().
};

//! The depths are in metres, with NaN where they are missing. Nothing comes back if the points settle no
//! motion.
std::optional<RigidFit> fitRigidMotion(const std::vector<PointPair>& pairs, const Pinhole& camera,
                                       const Mat1f& depth0, const Mat1f& depth1);

} // namespace cv::xflow::scene

#endif
