// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_SCENE_FLOW_DEPTH_VIEW_HPP
#define OPENCV_XFLOW_SCENE_FLOW_DEPTH_VIEW_HPP

// The geometry of an RGB-D frame, for the tools that work on the host.

#include "opencv2/xflow/scene_flow.hpp"

#include <array>

namespace cv::xflow::scene {

//! Throws unless this is a frame that PDSceneFlow takes. The names are for messages.
void checkFrame(InputArray image, const char* imageName, InputArray depth, const char* depthName);

//! A depth map in metres under the object's settings, with NaN where it is missing.
Mat1f inMetres(const PDSceneFlow& method, InputArray depth, const char* name);

//! NaN if there are no values.
double medianOf(std::vector<double> values);

struct Pinhole
{
    double fx, fy, cx, cy;

    //! Throws if the object has no camera.
    static Pinhole of(const PDSceneFlow& method);

    Vec3d pointAt(int x, int y, double depth) const { return depth * Vec3d((x - cx) / fx, (y - cy) / fy, 1); }

    //! The pixel's x and y, and the inverse depth. A camera's noise in these is about the same at any
    //! distance.
    Vec3d view(const Vec3d& point) const
    {
        const double inverse = 1 / point[2];
        return {fx * point[0] * inverse + cx, fy * point[1] * inverse + cy, inverse};
    }

    //! Of each of the three numbers of view(), by the point.
    std::array<Vec3d, 3> viewGradients(const Vec3d& point) const
    {
        const double inverse = 1 / point[2];
        return {fx * inverse * Vec3d(1, 0, -point[0] * inverse),
                fy * inverse * Vec3d(0, 1, -point[1] * inverse), Vec3d(0, 0, -inverse * inverse)};
    }
};

} // namespace cv::xflow::scene

#endif
