// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_DIS_HPP
#define OPENCV_XFLOW_DIS_HPP

#include "opencv2/xflow/dense_flow.hpp"

namespace cv {
namespace xflow {

//! @addtogroup xflow
//! @{

/** @brief Dense Inverse Search optical flow @cite Kroeger2016DIS.

It has the settings of cv::DISOpticalFlow under the same names, and all of them work on both backends.
*/
class CV_EXPORTS_W DISFlow : public DenseFlow
{
public:
    enum
    {
        PRESET_ULTRAFAST = 0, //!< Quarter size, no refinement.
        PRESET_FAST = 1,      //!< Quarter size, refined.
        PRESET_MEDIUM = 2,    //!< Half size, refined, with far matching.
        PRESET_BEST = 3,      //!< Full size, in both directions, with far matching and sharp edges.
        PRESET_PRECISE = 4    //!< For measuring the smooth motion of particles, speckle and tissue.
    };

    //! Makes an object with the settings of a preset.
    CV_WRAP static Ptr<DISFlow> create(int preset = DISFlow::PRESET_FAST);

    /** @brief The last pyramid level to work on, 0 (full size) to 15; its flow is enlarged bilinearly.

    A frame too small to hold a few patches at that level is worked on at a finer one.
    */
    CV_WRAP virtual void setFinestScale(int level) = 0;
    CV_WRAP virtual int getFinestScale() const = 0;

    /** @brief The first pyramid level to work on, up to 15, or -1 to choose it by the frame's size.

    A lower one keeps the search to smaller motion. It is never taken below the finest scale.
    */
    CV_WRAP void setCoarsestScale(int value);
    CV_WRAP int getCoarsestScale() const;

    /** @brief The last level on which descriptors are matched to find large motion, or -1 for none.

    The matches @cite Hu2016CPM and their affine models @cite Hu2017RIC take the place of the patches on the
    coarse levels. It is never taken below the finest scale.
    */
    CV_WRAP void setFarMatchingScale(int value);
    CV_WRAP int getFarMatchingScale() const;

    //! The side of a patch, 4 to 16 pixels. 6 and 8 are the fastest per pixel.
    CV_WRAP virtual void setPatchSize(int size) = 0;
    CV_WRAP virtual int getPatchSize() const = 0;

    //! The distance between patches, from 1 to the patch size. Less is slower and more accurate.
    CV_WRAP virtual void setPatchStride(int stride) = 0;
    CV_WRAP virtual int getPatchStride() const = 0;

    //! The most descent steps that a patch takes at each level.
    CV_WRAP virtual void setGradientDescentIterations(int iterations) = 0;
    CV_WRAP virtual int getGradientDescentIterations() const = 0;

    //! Fixed-point iterations of the variational refinement at each level; 0 turns it off.
    CV_WRAP virtual void setVariationalRefinementIterations(int iterations) = 0;
    CV_WRAP virtual int getVariationalRefinementIterations() const = 0;

    //! The refinement's weight on smooth flow.
    CV_WRAP virtual void setVariationalRefinementAlpha(float alpha) = 0;
    CV_WRAP virtual float getVariationalRefinementAlpha() const = 0;

    //! The refinement's weight on constant brightness.
    CV_WRAP virtual void setVariationalRefinementDelta(float delta) = 0;
    CV_WRAP virtual float getVariationalRefinementDelta() const = 0;

    //! The refinement's weight on constant image gradient.
    CV_WRAP virtual void setVariationalRefinementGamma(float gamma) = 0;
    CV_WRAP virtual float getVariationalRefinementGamma() const = 0;

    //! How freely the flow breaks at an edge of g grey levels: smoothness there is divided by 1 + weight * g.
    CV_WRAP virtual void setVariationalRefinementEdgeWeight(float weight) = 0;
    CV_WRAP virtual float getVariationalRefinementEdgeWeight() const = 0;

    //! Keeps the refinement's robust penalties smooth near zero, from 0.0001 to 10. More blurs motion edges.
    CV_WRAP void setVariationalRefinementEpsilon(float value);
    CV_WRAP float getVariationalRefinementEpsilon() const;

    //! The refinement takes a mismatch of the frames for noise up to about this many pixels of its level.
    CV_WRAP void setVariationalRefinementTolerance(float value);
    CV_WRAP float getVariationalRefinementTolerance() const;

    //! Passes, 0 to 8, that average noise away where the flow is affine. Each reaches twice as far as the
    //! last.
    CV_WRAP void setSmoothingPasses(int value);
    CV_WRAP int getSmoothingPasses() const;

    /** @brief Passes of the fit that ends PRESET_PRECISE, or 0 for none.

    It fits a smooth flow to the frames at their full size and depth, and blurs the edges of moving objects.
    */
    CV_WRAP void setPreciseIterations(int value);
    CV_WRAP int getPreciseIterations() const;

    /** @brief Fixes that fit's smoothing: waves of the flow that are this many pixels long keep about half
    their size.

    With 0, the default, each place is smoothed as much as its own noise and detail ask for.
    */
    CV_WRAP void setPreciseSmoothing(float value);
    CV_WRAP float getPreciseSmoothing() const;

    //! Whether patches are compared with their means removed, which tolerates changes of lighting.
    CV_WRAP virtual void setUseMeanNormalization(bool use) = 0;
    CV_WRAP virtual bool getUseMeanNormalization() const = 0;

    //! Whether a patch tries its neighbours' vectors.
    CV_WRAP virtual void setUseSpatialPropagation(bool use) = 0;
    CV_WRAP virtual bool getUseSpatialPropagation() const = 0;

    //! Whether the pyramid is low-pass filtered, which helps on noise and on fine, repeated texture.
    CV_WRAP virtual void setUseAntialiasing(bool use) = 0;
    CV_WRAP virtual bool getUseAntialiasing() const = 0;

    /** @brief Whether the finest level is also sampled between its pixels, which helps on fine texture.

    It has no effect at full size, with antialiasing or with contrast normalisation.
    */
    CV_WRAP void setUseOversampling(bool value);
    CV_WRAP bool getUseOversampling() const;

    //! Whether a patch starts from no motion where that fits as well, as on flat areas and repeated patterns.
    CV_WRAP void setUseStillPreference(bool value);
    CV_WRAP bool getUseStillPreference() const;

    //! Whether patches are compared after local contrast is evened out, which tolerates changes of exposure.
    CV_WRAP virtual void setUseContrastNormalization(bool use) = 0;
    CV_WRAP virtual bool getUseContrastNormalization() const = 0;

    /** @brief Whether patches on the coarser levels also try distant and random vectors, to find fast
    objects.

    It makes false matches too, so use it only with setUseConsistencyCheck().
    */
    CV_WRAP virtual void setUseWideSearch(bool use) = 0;
    CV_WRAP virtual bool getUseWideSearch() const = 0;

    //! Whether a pixel takes a nearby vector that matches better, which sharpens the edges of moving objects.
    CV_WRAP virtual void setUseEdgeSnapping(bool use) = 0;
    CV_WRAP virtual bool getUseEdgeSnapping() const = 0;

    //! Whether both directions are computed, and vectors on which they disagree are refilled from like
    //! pixels.
    CV_WRAP virtual void setUseConsistencyCheck(bool use) = 0;
    CV_WRAP virtual bool getUseConsistencyCheck() const = 0;

    //! Whether areas that fail the consistency check, or do not match, take the affine motion of trusted ones
    //! nearby. It has no effect without the check.
    CV_WRAP void setUseModelFilling(bool value);
    CV_WRAP bool getUseModelFilling() const;

    /** @brief Whether noise is removed by one affine motion, if most of the frame fits that as well as the
    flow.

    Motion against it that the noise could hide is then weakened or lost. That is never a whole pixel.
    */
    CV_WRAP void setUseDominantMotion(bool value);
    CV_WRAP bool getUseDominantMotion() const;
};

//! @}

} // namespace xflow
} // namespace cv

#endif
