// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_SCENE_FLOW_RIGID_GUESS_HPP
#define OPENCV_XFLOW_SCENE_FLOW_RIGID_GUESS_HPP

#include "scene_flow/rigid_fit.hpp"

namespace cv::xflow::scene {

//! One Gauss-Newton step on a rigid motion.
class RigidStep
{
public:
    //! Adds an error, with its gradient by the point `moved`, which the motion so far has given.
    void add(double error, const Vec3d& gradient, const Vec3d& moved, double weight);

    //! Returns false, and changes nothing, if the errors do not settle a motion, as for points on a line.
    bool applyTo(Affine3d& motion) const;

private:
    Matx66d normal;
    Vec6d descent;
};

//! The share of the points that a guess has to fit. The others may move on their own.
constexpr double TRUSTED_SHARE = 0.45;

//! The motion that fits TRUSTED_SHARE of the pairs best.
Affine3d guessMotion(const std::vector<PointPair>& pairs, const Pinhole& camera);

//! The indices of the TRUSTED_SHARE of the pairs that fit a motion best, and the sum of their squared errors.
std::pair<std::vector<int>, double> bestFitting(const std::vector<PointPair>& pairs, const Pinhole& camera,
                                                const Affine3d& motion);

} // namespace cv::xflow::scene

#endif
