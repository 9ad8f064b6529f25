// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_SURF_HPP
#define OPENCV_XFLOW_SURF_HPP

#include "opencv2/xflow/backend.hpp"

#if CV_VERSION_MAJOR >= 5
#include "opencv2/features.hpp"
#else
#include "opencv2/features2d.hpp"
#endif

namespace cv {
namespace xflow {

//! @addtogroup xflow
//! @{

/** @brief SURF keypoints and descriptors @cite Bay2008SURF, with overlapping cells.

It takes the place of cv::xfeatures2d::SURF, but its descriptors cannot be matched against stored ones of that
class. Images are as for DenseFlow. Keypoints come strongest first, in the same order on every run; `size` is
the filter's side, `angle` is in degrees, and `class_id` is +1 for a dark blob and -1 for a bright one.
compute() keeps every keypoint it is given, and sets its angle.

SURF may be patented. Unless xflow is built with `OPENCV_ENABLE_NONFREE=ON`, create() throws.
*/
class CV_EXPORTS_W SURF : public Feature2D
{
public:
    //! The arguments are the settings of the same names.
    CV_WRAP static Ptr<SURF> create(double hessianThreshold = 100, int nOctaves = 4, int nOctaveLayers = 3,
                                    bool extended = false, bool upright = false);

    //! The least determinant of a keypoint's Hessian.
    CV_WRAP virtual void setHessianThreshold(double threshold) = 0;
    CV_WRAP virtual double getHessianThreshold() const = 0;

    //! Octaves of scale, 1 to 6.
    CV_WRAP virtual void setNOctaves(int octaves) = 0;
    CV_WRAP virtual int getNOctaves() const = 0;

    //! Scales searched in each octave, 1 to 8.
    CV_WRAP virtual void setNOctaveLayers(int layers) = 0;
    CV_WRAP virtual int getNOctaveLayers() const = 0;

    //! Whether descriptors have 128 values instead of 64.
    CV_WRAP virtual void setExtended(bool extended) = 0;
    CV_WRAP virtual bool getExtended() const = 0;

    //! Whether to skip the orientation, and give every keypoint the angle 270.
    CV_WRAP virtual void setUpright(bool upright) = 0;
    CV_WRAP virtual bool getUpright() const = 0;

    //! Keeps only the strongest keypoints; 0 keeps all.
    CV_WRAP virtual void setMaxFeatures(int count) = 0;
    CV_WRAP virtual int getMaxFeatures() const = 0;

    //! As DenseFlow::setInputRange().
    CV_WRAP virtual void setInputRange(double black, double white) = 0;
    CV_WRAP virtual Vec2d getInputRange() const = 0;
    CV_WRAP virtual void resetInputRange() = 0;

    CV_WRAP virtual void setBackend(Backend backend) = 0;
    CV_WRAP virtual Backend getBackend() const = 0;
    //! Where the last successful call ran; BACKEND_AUTO before the first.
    CV_WRAP virtual Backend getLastBackend() const = 0;
};

//! @}

} // namespace xflow
} // namespace cv

#endif
