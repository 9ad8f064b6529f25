// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_GLOBAL_MOTION_HPP
#define OPENCV_XFLOW_GLOBAL_MOTION_HPP

#include "opencv2/core.hpp"

namespace cv {
namespace xflow {

//! @addtogroup xflow
//! @{

//! One motion for a whole frame. With no fit, the matrix is the identity and the share is 0.
struct CV_EXPORTS_W_SIMPLE GlobalMotion
{
    //! The numbers are those of cv::MOTION_TRANSLATION and its kin.
    enum Model
    {
        TRANSLATION = 0,
        SIMILARITY = 1, //!< A turn and a zoom as well.
        AFFINE = 2,
        HOMOGRAPHY = 3
    };

    CV_WRAP GlobalMotion() : matrix(Matx33d::eye()), inlierShare(0) {}

    //! Maps the first frame's pixels, as (x, y, 1), to the second's. Its last entry is 1.
    CV_PROP_RW Matx33d matrix;
    //! The share of the vectors that are within a pixel of it, or a thousandth of the longer side if that is
    //! more.
    CV_PROP_RW double inlierShare;
};

/** @brief Fits the motion that most of a flow follows, which is usually the camera's.

It looks at a grid of about 4000 known vectors, and gives the same result every time. There is no fit if the
flow is empty, if it is flat (0 throughout, as from blank frames), or if the vectors do not settle the model.
@param flow CV_32FC2. Of a UMat only the grid is downloaded, unless there is a mask.
@param model A GlobalMotion::Model.
@param mask CV_8UC1, non-zero at the vectors to use; empty for all.
*/
CV_EXPORTS_W GlobalMotion estimateGlobalMotion(InputArray flow, int model = GlobalMotion::HOMOGRAPHY,
                                               InputArray mask = noArray());

//! What the camera did between two frames of a video.
struct CV_EXPORTS_W_SIMPLE CameraMotion
{
    CV_WRAP CameraMotion() : objectMotion(0), isCut(false) {}

    //! A homography. There is no fit at a cut, if a frame is blank, or if the flow has plainly failed.
    CV_PROP_RW GlobalMotion camera;
    //! The mean length of the flow less the camera's motion, in pixels, on the grid.
    CV_PROP_RW double objectMotion;
    //! Whether the frames show different scenes. A fade, a flash or a fast pan is no cut.
    CV_PROP_RW bool isCut;
};

/** @brief Gives the camera's columns of `xflow video --stats` for one pair.
@param I0 The first frame, of any type that DenseFlow::calc() takes.
@param I1 The second frame.
@param flow CV_32FC2, from the first to the second.
*/
CV_EXPORTS_W CameraMotion measureCameraMotion(InputArray I0, InputArray I1, InputArray flow);

//! @}

} // namespace xflow
} // namespace cv

#endif
