// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_REFERENCE_SCENE_FLOW_HPP
#define OPENCV_XFLOW_TEST_REFERENCE_SCENE_FLOW_HPP

#include "scene_flow/params.hpp"

namespace cv::xflow::reference {

scene::Level<Mat1f> halve(const scene::Level<Mat1f>& finer);
Mat2f connect(const Mat1f& depth, const scene::Camera& camera);
//! For two or four channels.
Mat enlargeByBinomial(const Mat& coarser, Size size, float gain);
scene::Terms<Mat4f> linearise(const scene::Level<Mat1f>& first, const scene::Level<Mat1f>& second,
                              const scene::Camera& camera, const Mat4f& values, float mu, bool dropUnseen);
//! Whole iterations, in place.
void iteratePrimalDual(const scene::Terms<Mat4f>& terms, const Mat2f& links, int iterations, float lambdaI,
                       float lambdaD, Mat4f& values, Mat4f& flowDuals, Mat2f& depthDuals,
                       const scene::Paces& paces = scene::PUBLISHED_PACES);
Mat4f weightedMedian(const Mat4f& anchor, const Mat4f& values, bool skipHoles);
Mat3f motionFrom(const Mat4f& values, const Mat4f& anchor, int level, const Mat1f& depth,
                 const Mat1f& secondDepth, const scene::Camera& camera);

//! All of PDSceneFlow::PRESET_CLASSIC. Missing depth is 0.
Mat3f classicSceneFlow(const Mat& grey0, const Mat1f& metres0, const Mat& grey1, const Mat1f& metres1,
                       const Vec4f& camera);

} // namespace cv::xflow::reference

#endif
