// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TRACKING_HPP
#define OPENCV_XFLOW_TRACKING_HPP

#include "opencv2/video/tracking.hpp"
#include "opencv2/xflow/backend.hpp"

namespace cv {
namespace xflow {

//! @addtogroup xflow
//! @{

/** @brief Finds the corners that cv::goodFeaturesToTrack finds on the CPU @cite Shi1994Features.

Images are as for DenseFlow. CV_32FC1 is taken as it is, as in OpenCV, and has no corner beside a NaN. Other
deep images are stretched to their own range.

Its settings, for setSetting(), have the names of that function's arguments: `maxCorners`, `qualityLevel`,
`minDistance`, `blockSize`, `gradientSize`, `useHarrisDetector` and `k`.
*/
class CV_EXPORTS_W CornerDetector : public Algorithm
{
public:
    /** @param maxCorners The most corners to give; 0 for all.
    @param qualityLevel A corner must be stronger than this share of the strongest response.
    @param minDistance No corner is nearer than this to a stronger one.
    @param blockSize The side of the square in which gradients are summed, up to 255.
    @param gradientSize The side of the Sobel filter, odd and up to 31, or -1 for Scharr's.
    @param useHarrisDetector Whether the response is Harris', instead of the smaller eigenvalue.
    @param k The weight of the trace in Harris' response.
    */
    CV_WRAP static Ptr<CornerDetector> create(int maxCorners = 1000, double qualityLevel = 0.01,
                                              double minDistance = 8, int blockSize = 3, int gradientSize = 3,
                                              bool useHarrisDetector = false, double k = 0.04);

    /** @param image The image to search.
    @param corners Points, the strongest first: a vector, or N x 1 CV_32FC2.
    @param mask CV_8UC1, non-zero where corners may be; empty for everywhere.
    @param quality Each corner's response, if wanted.
    */
    CV_WRAP virtual void detect(InputArray image, OutputArray corners, InputArray mask = noArray(),
                                OutputArray quality = noArray()) = 0;

    CV_WRAP virtual void setBackend(Backend backend) = 0;
    CV_WRAP virtual Backend getBackend() const = 0;
    //! Where the last successful call ran; BACKEND_AUTO before the first.
    CV_WRAP virtual Backend getLastBackend() const = 0;
    //! Frees the working memory.
    CV_WRAP virtual void collectGarbage() = 0;
};

/** @brief Pyramidal Lucas-Kanade @cite Bouguet2001Pyramidal, which gives the results of
cv::SparsePyrLKOpticalFlow on the CPU.

`calc` takes frames as DenseFlow does, or pyramids from cv::buildOpticalFlowPyramid. Colour is tracked in
grey. A point that is NaN or far outside is lost. `err` is the mean absolute difference of the two windows, in
grey levels of 0 to 255, and 0 for a lost point. Points pass through the host, so a call waits for the device.
*/
class CV_EXPORTS_W PyrLKFlow : public SparseOpticalFlow
{
public:
    //! The arguments and defaults are cv::SparsePyrLKOpticalFlow's. The setters describe them.
    CV_WRAP static Ptr<PyrLKFlow>
    create(Size winSize = Size(21, 21), int maxLevel = 3,
           TermCriteria crit = TermCriteria(TermCriteria::COUNT + TermCriteria::EPS, 30, 0.01), int flags = 0,
           double minEigThreshold = 1e-4);

    //! The window that is followed, 3 to 1001 pixels a side. It is stored as `winWidth` and `winHeight`.
    CV_WRAP virtual void setWinSize(Size size) = 0;
    CV_WRAP virtual Size getWinSize() const = 0;

    //! The most pyramid levels besides the frame itself. Each is larger than the window.
    CV_WRAP virtual void setMaxLevel(int level) = 0;
    CV_WRAP virtual int getMaxLevel() const = 0;

    /** @brief The most steps on a level, and the length of a step that ends it: `maxCount` and `epsilon`.

    As in OpenCV, they are cut to 100 and 10, and one that the type leaves out is 30 or 0.01.
    */
    CV_WRAP virtual void setTermCriteria(const TermCriteria& criteria) = 0;
    CV_WRAP virtual TermCriteria getTermCriteria() const = 0;

    /** @brief OPTFLOW_USE_INITIAL_FLOW, OPTFLOW_LK_GET_MIN_EIGENVALS, both or neither. Other bits are
    ignored.

    They are stored as the settings `useInitialFlow` and `reportMinEigenvalues`.
    */
    CV_WRAP virtual void setFlags(int flags) = 0;
    CV_WRAP virtual int getFlags() const = 0;

    //! A point is lost if its window has less texture than this, in its weaker direction.
    CV_WRAP virtual void setMinEigThreshold(double threshold) = 0;
    CV_WRAP virtual double getMinEigThreshold() const = 0;

    //! As DenseFlow::setInputRange().
    CV_WRAP virtual void setInputRange(double black, double white) = 0;
    CV_WRAP virtual Vec2d getInputRange() const = 0;
    CV_WRAP virtual void resetInputRange() = 0;

    CV_WRAP virtual void setBackend(Backend backend) = 0;
    CV_WRAP virtual Backend getBackend() const = 0;
    //! Where the last successful call ran; BACKEND_AUTO before the first.
    CV_WRAP virtual Backend getLastBackend() const = 0;
    //! Frees the working memory.
    CV_WRAP virtual void collectGarbage() = 0;
};

/** @brief Follows corners through a video, and gives each an id that lasts as long as it is followed.

On each frame it tracks its points by Lucas-Kanade, there and back. It drops those that do not return, or
that leave the frame or the mask. Then it adds the strongest corners that are not near a point, up to its
limit. clear() starts a new video.

For setSetting() it also has CornerDetector's settings but for `maxCorners`, and PyrLKFlow's `winWidth`,
`winHeight`, `maxLevel`, `maxCount`, `epsilon` and `minEigThreshold`.
*/
class CV_EXPORTS_W PointTracker : public Algorithm
{
public:
    CV_WRAP static Ptr<PointTracker> create(int maxPoints = 1000);

    /** @brief Takes the next frame, and gives the points in it, the oldest first.

    After an error, the same frame may be given again.
    @param frame As for DenseFlow. It is copied, so its buffer may be reused.
    @param points A vector of points, or N x 1 CV_32FC2.
    @param ids A vector of ints, or N x 1 CV_32SC1. They count from 0, and start again only after 2^31.
    @param mask CV_8UC1, non-zero where points may be in this frame; empty for everywhere.
    */
    CV_WRAP virtual void track(InputArray frame, OutputArray points, OutputArray ids,
                               InputArray mask = noArray()) = 0;

    //! No corners are added beyond this many points; 0 for no limit.
    CV_WRAP virtual void setMaxPoints(int count) = 0;
    CV_WRAP virtual int getMaxPoints() const = 0;

    //! How far from its start, in pixels, a point may end when it is tracked back; 0.5 at first.
    CV_WRAP virtual void setMaxBackwardError(double distance) = 0;
    CV_WRAP virtual double getMaxBackwardError() const = 0;

    //! As DenseFlow::setInputRange().
    CV_WRAP virtual void setInputRange(double black, double white) = 0;
    CV_WRAP virtual Vec2d getInputRange() const = 0;
    CV_WRAP virtual void resetInputRange() = 0;

    CV_WRAP virtual void setBackend(Backend backend) = 0;
    CV_WRAP virtual Backend getBackend() const = 0;
    //! Where the last successful call ran; BACKEND_AUTO before the first.
    CV_WRAP virtual Backend getLastBackend() const = 0;
    //! Frees the working memory. The video goes on.
    CV_WRAP virtual void collectGarbage() = 0;
};

//! @}

} // namespace xflow
} // namespace cv

#endif
