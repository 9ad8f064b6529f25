// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_SCENE_FLOW_HPP
#define OPENCV_XFLOW_SCENE_FLOW_HPP

#include "opencv2/xflow/backend.hpp"

namespace cv {
namespace xflow {

//! @addtogroup xflow
//! @{

//! How an RGB-D camera moved between two frames. With no fit, both matrices are identities and the share is
//! 0.
struct CV_EXPORTS_W_SIMPLE RigidMotion
{
    CV_WRAP RigidMotion() : matrix(Matx44d::eye()), pose(Matx44d::eye()), inlierShare(0) {}

    //! Takes a still point, as (X, Y, Z, 1) in metres, from the first camera's coordinates to the second's.
    CV_PROP_RW Matx44d matrix;
    //! Its inverse: the second camera as the first one sees it. The product of successive poses is the path.
    CV_PROP_RW Matx44d pose;
    //! The share of the fitted points whose scene flow and frames follow it. Distrust one under a half.
    CV_PROP_RW double inlierShare;
};

/** @brief PD-Flow: dense 3-D motion from two RGB-D frames @cite Jaimez2015PDFlow.

Motion is in metres, in the first frame's camera: X right, Y down, Z forward. Images are as for DenseFlow.
Depth is one channel, registered to its image and of the same size: CV_16U in the units of setDepthScale(), or
CV_32F or CV_64F in metres. Zero, negative, NaN and infinite depths all mean missing.
*/
class CV_EXPORTS_W PDSceneFlow : public Algorithm
{
public:
    enum
    {
        PRESET_DEFAULT = 0, //!< Starts from DIS optical flow at half size and finishes at full size.
        PRESET_CLASSIC = 1  //!< The published schedule, which ends at half size. Its maths never change.
    };

    //! Without a camera matrix here, call setCameraMatrix() before computing.
    CV_WRAP static Ptr<PDSceneFlow> create(InputArray cameraMatrix = noArray(),
                                           int preset = PDSceneFlow::PRESET_DEFAULT);

    /** @brief Computes how each point of the first frame moves.

    If either frame has no valid depth at all, both outputs are NaN and a warning is logged.
    @param image0 The first image.
    @param depth0 Its depth.
    @param image1 The second image.
    @param depth1 Its depth.
    @param motion CV_32FC3 of the input's size; NaN where @p depth0 is missing.
    @param flow The image flow, CV_32FC2 of the input's size, if wanted.
    */
    CV_WRAP virtual void calc(InputArray image0, InputArray depth0, InputArray image1, InputArray depth1,
                              OutputArray motion, OutputArray flow = noArray()) = 0;

    /** @brief Takes a stream's next frame and gives the bits of calc() from the frame before, reusing its
    pyramid.

    The frame is copied. clear() starts a new stream; a frame of another size without it is an error.
    @return false on the first frame, when the outputs are left alone.
    */
    CV_WRAP virtual bool calcNext(InputArray image, InputArray depth, OutputArray motion,
                                  OutputArray flow = noArray()) = 0;

    /** @brief Fits the rigid motion that most of the scene follows, which is usually the camera's.

    It runs on the CPU, and gives the same result every time. There is no fit if only a few points have a
    motion, if they lie on a line, or if under a quarter of them bear it out.
    @param image0 The first image, as for calc().
    @param depth0 Its depth.
    @param image1 The second image.
    @param depth1 Its depth.
    @param motion The result of calc() for them.
    @param moving CV_8UC1, if wanted: 255 at the first frame's points that move on their own.
    @param mask CV_8UC1, non-zero at the points to fit; empty for all. It does not limit @p moving.
    */
    CV_WRAP RigidMotion estimateRigidMotion(InputArray image0, InputArray depth0, InputArray image1,
                                            InputArray depth1, InputArray motion,
                                            OutputArray moving = noArray(),
                                            InputArray mask = noArray()) const;

    /** @brief Looks for the mistakes that give a wrong motion and no error; call it on a camera's first
    frame.

    They are intrinsics that do not suit the frame, wrong units, and 65535 as the mark of a hole.
    @return A sentence for each that was found, with what to do about it.
    */
    CV_WRAP std::vector<String> findInputProblems(InputArray depth) const;

    //! Frees the working memory.
    CV_WRAP virtual void collectGarbage() = 0;

    //! A 3x3 matrix `fx 0 cx; 0 fy cy; 0 0 1` in pixels of the input, which must be free of lens distortion.
    CV_WRAP virtual void setCameraMatrix(InputArray cameraMatrix) = 0;
    //! CV_64F, or empty if none has been set.
    CV_WRAP virtual Mat getCameraMatrix() const = 0;

    //! Units of 16-bit depth in a metre; 1000 by default.
    CV_WRAP virtual void setDepthScale(double unitsPerMetre) = 0;
    CV_WRAP virtual double getDepthScale() const = 0;

    //! Depth beyond this many metres counts as missing. The default and the limit is a million.
    CV_WRAP void setMaxDepth(double value);
    CV_WRAP double getMaxDepth() const;

    //! The weight on smooth image motion.
    CV_WRAP virtual void setLambdaI(double weight) = 0;
    CV_WRAP virtual double getLambdaI() const = 0;

    //! The weight on smooth change of depth.
    CV_WRAP virtual void setLambdaD(double weight) = 0;
    CV_WRAP virtual double getLambdaD() const = 0;

    //! The weight of the depth term against the brightness term.
    CV_WRAP virtual void setMu(double weight) = 0;
    CV_WRAP virtual double getMu() const = 0;

    //! The last pyramid level to work on; 0 is full size.
    CV_WRAP virtual void setFinestScale(int level) = 0;
    CV_WRAP virtual int getFinestScale() const = 0;

    //! The most pyramid levels to work on. The coarsest is never much under 20x15.
    CV_WRAP virtual void setScalesNumber(int scales) = 0;
    CV_WRAP virtual int getScalesNumber() const = 0;

    //! How often each level is warped and solved.
    CV_WRAP virtual void setWarpingsNumber(int warps) = 0;
    CV_WRAP virtual int getWarpingsNumber() const = 0;

    //! Iterations in each warp. PRESET_CLASSIC runs 15 fewer at each coarser level, down to 25.
    CV_WRAP virtual void setIterations(int iterations) = 0;
    CV_WRAP virtual int getIterations() const = 0;

    //! Whether the solver takes steps that converge far sooner. PRESET_DEFAULT then runs ten more iterations
    //! at the coarser levels.
    CV_WRAP void setUseAcceleration(bool value);
    CV_WRAP bool getUseAcceleration() const;

    //! As DenseFlow::setInputRange(), for the images.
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
