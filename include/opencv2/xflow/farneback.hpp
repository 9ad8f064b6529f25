// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_FARNEBACK_HPP
#define OPENCV_XFLOW_FARNEBACK_HPP

#include "opencv2/xflow/dense_flow.hpp"

namespace cv {
namespace xflow {

//! @addtogroup xflow
//! @{

/** @brief Farneback's optical flow @cite Farneback2003Polynomial, which gives the flow of
cv::FarnebackOpticalFlow on the CPU.

OpenCV takes deep frames as they are, whereas this class stretches them to 0 to 255, as every DenseFlow does.
For OpenCV's result on floats of 0 to 255, call `setInputRange(0, 255)`.
*/
class CV_EXPORTS_W FarnebackFlow : public DenseFlow
{
public:
    //! The arguments and defaults are cv::FarnebackOpticalFlow's. The setters describe them.
    CV_WRAP static Ptr<FarnebackFlow> create(int numLevels = 5, double pyrScale = 0.5,
                                             bool fastPyramids = false, int winSize = 13, int numIters = 10,
                                             int polyN = 5, double polySigma = 1.1, int flags = 0);

    //! The most pyramid levels besides the frame itself. None has a side under 32 pixels.
    CV_WRAP virtual void setNumLevels(int levels) = 0;
    CV_WRAP virtual int getNumLevels() const = 0;

    //! The size of a level over that of the next finer one, from 0.001 to 0.999.
    CV_WRAP virtual void setPyrScale(double scale) = 0;
    CV_WRAP virtual double getPyrScale() const = 0;

    //! It has no effect, as in OpenCV's CPU code.
    CV_WRAP virtual void setFastPyramids(bool isFast) = 0;
    CV_WRAP virtual bool getFastPyramids() const = 0;

    //! The side of the window in which the motion is taken to be constant, up to 1001. More is smoother.
    CV_WRAP virtual void setWinSize(int size) = 0;
    CV_WRAP virtual int getWinSize() const = 0;

    //! Iterations on each level.
    CV_WRAP virtual void setNumIters(int iterations) = 0;
    CV_WRAP virtual int getNumIters() const = 0;

    //! How far the fit of a polynomial reaches from its pixel, from 1 to 31.
    CV_WRAP virtual void setPolyN(int radius) = 0;
    CV_WRAP virtual int getPolyN() const = 0;

    //! The Gaussian that weights that fit. 0 stands for 0.3 of its reach.
    CV_WRAP virtual void setPolySigma(double sigma) = 0;
    CV_WRAP virtual double getPolySigma() const = 0;

    //! Added to the determinant of each pixel's equations; 0.001 at first. It pulls plain areas to no motion.
    CV_WRAP virtual void setDamping(double damping) = 0;
    CV_WRAP virtual double getDamping() const = 0;

    /** @brief OPTFLOW_USE_INITIAL_FLOW, OPTFLOW_FARNEBACK_GAUSSIAN, both or neither. Other bits are ignored.

    They are stored as the settings `useInitialFlow` and `useGaussianWindow`.
    */
    CV_WRAP virtual void setFlags(int flags) = 0;
    CV_WRAP virtual int getFlags() const = 0;
};

//! @}

} // namespace xflow
} // namespace cv

#endif
