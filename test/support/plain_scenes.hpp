// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_SUPPORT_PLAIN_SCENES_HPP
#define OPENCV_XFLOW_TEST_SUPPORT_PLAIN_SCENES_HPP

// Scenes unlike photographs, and photographs under simple motion. All have an exact truth.

#include "support/scenes.hpp"

#include <functional>

namespace opencv_test {

//! The vector at a position, which is measured from the centre of the frame.
using Motion = std::function<Vec2f(Vec2f)>;

Motion shiftBy(float u, float v);
//! A turn by about `angle` radians, a zoom by this share, and a shift.
Motion similarity(float angle, float zoom, Vec2f shift = {});
//! Waves of shear, with this amplitude and length in pixels.
Motion shear(float amplitude, float length);
//! Lamb and Oseen's vortex, with this greatest speed at about this radius.
Motion vortex(float speed, float radius);
//! Waves of shear of every length from `shortest` up, the longer ones stronger.
Motion turbulence(float shortest, uint64 seed = 1);

//! How a scene is recorded.
struct Camera
{
    double noise = 0;    //!< The deviation, in grey levels.
    double exposure = 1; //!< Of the second frame.
    uint64 seed = 1;
    int depth = CV_8U; //!< With CV_16U, a grey level is 64 steps.
};

// These three leave a margin of the truth unknown.
//! Bright dots on black, `density` to a pixel.
FlowCase makeParticles(const Motion& motion, double density, const Camera& camera);
//! Random waves with lengths in this range.
FlowCase makeSpeckle(const Motion& motion, Vec2f lengths, const Camera& camera);
//! One wave across and one down.
FlowCase makePlaid(const Motion& motion, float period, const Camera& camera);

//! A mask with seven round holes, 40 pixels across.
Mat1b makeHoles(Size size, uint64 seed = 1);

//! The middle of an image. The truth is unknown where it leaves that.
FlowCase makeWarped(const Mat& image, const Motion& motion, const Camera& camera);

//! OpenCV's sample photographs under turns, zooms and noise. Their names are "PHOTOGRAPH, KIND".
std::vector<FlowCase> makeSmoothCases(const std::vector<std::string>& photographs);

} // namespace opencv_test

#endif
