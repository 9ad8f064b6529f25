// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_SUPPORT_RGBD_SCENES_HPP
#define OPENCV_XFLOW_TEST_SUPPORT_RGBD_SCENES_HPP

// RGB-D frames to work on: rendered with exact truth, or read from XFLOW_DATA.

#include "support/scenes.hpp"

#include "opencv2/core/affine.hpp"

namespace opencv_test {

struct RgbdCase
{
    std::string name;
    Matx33d camera;
    Mat image0, image1; //!< CV_8UC1.
    Mat depth0, depth1; //!< Floats in metres if rendered, and 16-bit at DATA_DEPTH_SCALE if read.
    Mat motion, flow;   //!< The truth, NaN where the second frame does not show the point. May be empty.
};

constexpr double DATA_DEPTH_SCALE = 5000;

//! A textured square that leans a little, so that its depth varies along both axes.
struct Surface
{
    Vec3d centre;
    double halfSide;
    Affine3d motion; //!< Takes its points from the first frame to the second.
};

//! A surface 1.5 m away that fills the view.
Surface wall(const Affine3d& motion);
Affine3d translation(const Vec3d& metres);

//! A centred camera that sees about 60 degrees along the longer side.
Matx33d cameraFor(Size size);

RgbdCase renderScene(Size size, const Matx33d& camera, const std::vector<Surface>& surfaces, uint64 seed = 1);

//! A board in front of a wall, each with a motion of its own.
RgbdCase makeRgbdCase(Size size, uint64 seed = 1);

//! Reads XFLOW_DATA/rgbd/`name`.
RgbdCase readRgbdCase(const std::string& name);

//! Every case under XFLOW_DATA/rgbd that has a truth.
std::vector<RgbdCase> readRgbdCases();

Mat1f inMetres(const Mat& depth);

//! The point that a pixel sees at a depth.
Vec3d backProject(const Matx33d& camera, double x, double y, double depth);

//! Non-zero where a float field's first channel is not NaN.
Mat1b knownIn(const Mat& field);

} // namespace opencv_test

#endif
