// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_HORN_SCHUNCK_HPP
#define OPENCV_XFLOW_HORN_SCHUNCK_HPP

#include "opencv2/xflow/dense_flow.hpp"

namespace cv {
namespace xflow {

//! @addtogroup xflow
//! @{

//! @brief Horn-Schunck optical flow @cite Horn1981Flow, by Jacobi iterations.
class CV_EXPORTS_W HornSchunckFlow : public DenseFlow
{
public:
    enum
    {
        PRESET_DEFAULT = 0, //!< With a pyramid, warps and a median filter.
        PRESET_CLASSIC = 1  //!< The original, for motion of about a pixel. Its maths never change.
    };

    //! Makes an object with the settings of a preset.
    CV_WRAP static Ptr<HornSchunckFlow> create(int preset = HornSchunckFlow::PRESET_DEFAULT);

    //! The weight of smoothness, in grey levels of 0 to 255.
    CV_WRAP virtual void setAlpha(double alpha) = 0;
    CV_WRAP virtual double getAlpha() const = 0;

    //! Iterations in each warp.
    CV_WRAP virtual void setIterations(int iterations) = 0;
    CV_WRAP virtual int getIterations() const = 0;

    //! The most pyramid levels. A small frame gets fewer.
    CV_WRAP virtual void setScalesNumber(int scales) = 0;
    CV_WRAP virtual int getScalesNumber() const = 0;

    //! The size of a level over that of the next finer one, from 0.01 to 0.99.
    CV_WRAP virtual void setScaleStep(double step) = 0;
    CV_WRAP virtual double getScaleStep() const = 0;

    //! How often each level is warped and solved.
    CV_WRAP virtual void setWarpingsNumber(int warps) = 0;
    CV_WRAP virtual int getWarpingsNumber() const = 0;

    //! The side of the flow's median filter: 3 or 5, or 1 for none. As in OpenCV, -1 is none too.
    CV_WRAP virtual void setMedianFiltering(int size) = 0;
    CV_WRAP virtual int getMedianFiltering() const = 0;

    //! Whether ten longer steps stand in for up to 40 iterations. The flow is nearly the same.
    CV_WRAP void setUseAcceleration(bool value);
    CV_WRAP bool getUseAcceleration() const;

    //! Whether the flow is stiffer where the frames differ much, and on small levels. It helps on fine
    //! texture.
    CV_WRAP void setUseDamping(bool value);
    CV_WRAP bool getUseDamping() const;

    //! Whether the second frame is scaled to the brightness of the first, which undoes a change of exposure.
    CV_WRAP void setUseExposureMatching(bool value);
    CV_WRAP bool getUseExposureMatching() const;

    //! Whether an area starts again from no motion where that fits, as on repeated patterns. A guess turns it
    //! off.
    CV_WRAP void setUseStillPreference(bool value);
    CV_WRAP bool getUseStillPreference() const;
};

//! @}

} // namespace xflow
} // namespace cv

#endif
