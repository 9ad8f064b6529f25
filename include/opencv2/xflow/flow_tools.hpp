// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_FLOW_TOOLS_HPP
#define OPENCV_XFLOW_FLOW_TOOLS_HPP

#include "opencv2/core.hpp"

namespace cv {
namespace xflow {

//! @addtogroup xflow
//! @{

/** @brief Paints a flow field with the Middlebury colour wheel @cite Baker2011Middlebury : hue is direction,
saturation is length.

No motion is white, and an unknown vector is black. Here and in the other flow tools, a vector is unknown when
a component is NaN or past 1e9, and CV_64FC2 is taken in place of CV_32FC2. Given a UMat, all but the
evaluations run on the OpenCL device, unless an input holds doubles, CV_8S or CV_32S.
@param flow CV_32FC2.
@param bgr The CV_8UC3 picture.
@param maxLength The length, in pixels, that is fully saturated; longer vectors are dimmed. 0 takes the
longest vector. Fix it to make the pictures of a video comparable.
*/
CV_EXPORTS_W void flowToColor(InputArray flow, OutputArray bgr, double maxLength = 0);

/** @brief flowToColor(), with a key on its right: the colour wheel, and its scale in pixels.

The flow keeps its size and its place at the top left. The key is drawn on the CPU.
*/
CV_EXPORTS_W void plotFlowColors(InputArray flow, OutputArray bgr, double maxLength = 0);

/** @brief Draws a flow as arrows, above a strip with an arrow of a stated length. It runs on the CPU.

@param flow CV_32FC2.
@param background A frame of the flow's size, which is shown in pale grey. It may be empty.
@param bgr The CV_8UC3 picture.
@param spacing Each arrow is the mean of a square of this side. 0 gives about 32 along the longer side.
@param scale An arrow's length over its vector's. With 0, the long ones about reach their neighbours.
*/
CV_EXPORTS_W void plotFlowArrows(InputArray flow, InputArray background, OutputArray bgr, int spacing = 0,
                                 double scale = 0);

/** @brief Pulls the second frame back onto the first: `dst(x) = image1(x + flow(x))`.

Sampling is bilinear, and positions outside the image take its nearest edge. An unknown vector gives 0.
@param image1 8-bit to 32-bit integers, floats or doubles, with any number of channels.
@param flow CV_32FC2, of the same size.
@param dst Gets the size and type of @p image1. It may be one of the inputs.
*/
CV_EXPORTS_W void warpByFlow(InputArray image1, InputArray flow, OutputArray dst);

/** @overload

@param image1 The second frame.
@param flow The flow to it.
@param dst The result.
@param interpolation INTER_NEAREST, which keeps labels as they are, INTER_LINEAR, INTER_CUBIC or
INTER_LANCZOS4. The kernels are those of cv::remap, but positions are not rounded.
@param borderMode BORDER_REPLICATE, BORDER_CONSTANT, BORDER_REFLECT, BORDER_REFLECT_101 or BORDER_WRAP.
@param borderValue For BORDER_CONSTANT, and for unknown vectors. Past four channels it repeats.
*/
CV_EXPORTS_W void warpByFlow(InputArray image1, InputArray flow, OutputArray dst, int interpolation,
                             int borderMode = BORDER_REPLICATE, const Scalar& borderValue = Scalar());

/** @brief Finds the pixels of the first frame that the second does not show, by following the flow there and
back.

With `f = forward(x)` and `b = backward(x + f)`, the confidence is `1 / (1 + |f + b|^2 / (1 + 0.01 (|f|^2 +
|b|^2)))`. It is 0 where `x + f` is outside the frame or a vector is unknown. For the second frame, swap the
flows.
@param forward CV_32FC2, from the first frame to the second.
@param backward CV_32FC2, from the second to the first.
@param mask CV_8UC1: 255 where the confidence is under a half, otherwise 0.
@param confidence CV_32FC1, 0 to 1, if wanted.
*/
CV_EXPORTS_W void findOcclusions(InputArray forward, InputArray backward, OutputArray mask,
                                 OutputArray confidence = noArray());

/** @brief Says what end-point error to expect at each pixel of a flow, whichever method made it.

The estimate is high where there is no texture, in occlusions, and where the frames do not match along the
flow. About two thirds of its values are within a factor of three of the true error. It varies over about 4
pixels.
@param I0 The first frame, of any type that DenseFlow::calc() takes. Deep frames span their measured range.
@param I1 The second frame.
@param forward CV_32FC2, from the first frame to the second.
@param backward CV_32FC2, from the second to the first, by the same method.
@param error CV_32FC1, in pixels. It is NaN where @p forward is unknown.
*/
CV_EXPORTS_W void estimateError(InputArray I0, InputArray I1, InputArray forward, InputArray backward,
                                OutputArray error);

/** @brief Makes a flow smaller to store: each vector is the mean of the known ones in a square of pixels.

The vectors keep their lengths, so they are still in the frames' pixels.
@param flow CV_32FC2.
@param dst CV_32FC2, with each side divided by @p factor and rounded up. NaN where a square has no known
vector.
@param factor The side of a square, from 1 to 32768.
*/
CV_EXPORTS_W void downscaleFlow(InputArray flow, OutputArray dst, int factor);

//! How long a flow's known vectors are, in pixels. The lengths are NaN when none is known.
struct CV_EXPORTS_W_SIMPLE MotionStats
{
    CV_WRAP MotionStats() : mean(0), percentile95(0), validPixels(0) {}

    CV_PROP_RW double mean;
    CV_PROP_RW double percentile95; //!< The length that 95% do not exceed, to 1 part in 30000.
    CV_PROP_RW int validPixels;
};

//! Says how much a CV_32FC2 flow moves. A UMat is measured on the device, and is not downloaded.
CV_EXPORTS_W MotionStats measureMotion(InputArray flow);

//! How far an estimate is from the truth. The means are NaN when no pixel is valid.
struct CV_EXPORTS_W_SIMPLE FlowError
{
    CV_WRAP FlowError() : epe(0), aae(0), flAll(0), validPixels(0), missingPixels(0) {}

    CV_PROP_RW double epe;   //!< Mean end-point error: the length of the difference, in pixels.
    CV_PROP_RW double aae;   //!< Mean angle between `(u, v, 1)` and the truth's, in degrees.
    CV_PROP_RW double flAll; //!< The share, 0 to 1, that is off by over 3 px and over 5% of the true length.
    CV_PROP_RW int validPixels;   //!< The pixels that were scored.
    CV_PROP_RW int missingPixels; //!< The pixels that have a truth but no estimate. They are not scored.
};

/** @brief Scores an estimate where both it and the truth are known.
@param estimate CV_32FC2.
@param truth CV_32FC2, of the same size.
@param mask CV_8UC1, of the same size, non-zero at the pixels to score; empty for all.
*/
CV_EXPORTS_W FlowError evaluateFlow(InputArray estimate, InputArray truth, InputArray mask = noArray());

//! How far an estimate of 3-D motion is from the truth, in metres. The means are NaN when no pixel is valid.
struct CV_EXPORTS_W_SIMPLE SceneFlowError
{
    CV_WRAP SceneFlowError() : epe(0), rmse(0), trueLength(0), validPixels(0), missingPixels(0) {}

    CV_PROP_RW double epe;        //!< Mean end-point error: the length of the difference.
    CV_PROP_RW double rmse;       //!< Its root mean square, in which outliers weigh more.
    CV_PROP_RW double trueLength; //!< Mean length of the true motion: what an estimate of zero would score.
    CV_PROP_RW int validPixels;   //!< The pixels that were scored.
    CV_PROP_RW int missingPixels; //!< The pixels that have a truth but no estimate. They are not scored.
};

/** @brief Reduces a truth with twice the sides, as the Spring data set has, for evaluateFlow().
@param estimate CV_32FC2.
@param truth CV_32FC2, with four vectors for each of the estimate's, in the estimate's pixels.
@param chosen Of each four, the known one that is nearest to the estimate.
*/
CV_EXPORTS_W void chooseNearestTruth(InputArray estimate, InputArray truth, OutputArray chosen);

//! As evaluateFlow(), for two CV_32FC3 fields of 3-D motion.
CV_EXPORTS_W SceneFlowError evaluateSceneFlow(InputArray estimate, InputArray truth,
                                              InputArray mask = noArray());

//! @}

} // namespace xflow
} // namespace cv

#endif
