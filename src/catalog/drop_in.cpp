// SPDX-License-Identifier: Apache-2.0
// OpenCV's functions, over one object of each kind for each thread.
#include "precomp.hpp"

#include "opencv2/xflow/drop_in.hpp"

#include "opencv2/xflow.hpp"

namespace cv::xflow {
namespace {

//! A new object would pay for its memory and its kernels on every call.
struct KeptObjects
{
    Ptr<FarnebackFlow> farneback = FarnebackFlow::create();
    Ptr<PyrLKFlow> lucasKanade = PyrLKFlow::create();
    Ptr<CornerDetector> corners = CornerDetector::create();
};

KeptObjects& kept()
{
    thread_local KeptObjects objects;
    return objects;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): the arguments have OpenCV's names.
void calcOpticalFlowFarneback(InputArray prev, InputArray next, InputOutputArray flow, double pyr_scale,
                              int levels, int winsize, int iterations, int poly_n, double poly_sigma,
                              int flags)
{
    // Grey levels are limited to 65025, so deep frames are scaled down. The damping meets their fourth power.
    const double unit = prev.depth() != CV_8U && next.depth() != CV_8U ? 256 : 1;
    FarnebackFlow& method = *kept().farneback;
    setSettings(method, {{"pyrScale", pyr_scale},
                         {"numLevels", std::max(levels, 0)},
                         {"winSize", winsize},
                         {"numIters", iterations},
                         {"polyN", poly_n},
                         {"polySigma", poly_sigma},
                         {"inputWhite", 255 * unit},
                         {"damping", 1e-3 / std::pow(unit, 4)}});
    method.setFlags(flags);
    method.calc(prev, next, flow);
}
// NOLINTEND(readability-identifier-naming)

void calcOpticalFlowPyrLK(InputArray prevImg, InputArray nextImg, InputArray prevPts,
                          InputOutputArray nextPts, OutputArray status, OutputArray err, Size winSize,
                          int maxLevel, TermCriteria criteria, int flags, double minEigThreshold)
{
    PyrLKFlow& method = *kept().lucasKanade;
    method.setWinSize(winSize);
    method.setMaxLevel(maxLevel);
    method.setTermCriteria(criteria);
    method.setFlags(flags);
    method.setMinEigThreshold(minEigThreshold);
    method.calc(prevImg, nextImg, prevPts, nextPts, status, err);
}

void goodFeaturesToTrack(InputArray image, OutputArray corners, int maxCorners, double qualityLevel,
                         double minDistance, InputArray mask, int blockSize, bool useHarrisDetector, double k)
{
    xflow::goodFeaturesToTrack(image, corners, maxCorners, qualityLevel, minDistance, mask, noArray(),
                               blockSize, 3, useHarrisDetector, k);
}

void goodFeaturesToTrack(InputArray image, OutputArray corners, int maxCorners, double qualityLevel,
                         double minDistance, InputArray mask, int blockSize, int gradientSize,
                         bool useHarrisDetector, double k)
{
    xflow::goodFeaturesToTrack(image, corners, maxCorners, qualityLevel, minDistance, mask, noArray(),
                               blockSize, gradientSize, useHarrisDetector, k);
}

void goodFeaturesToTrack(InputArray image, OutputArray corners, int maxCorners, double qualityLevel,
                         double minDistance, InputArray mask, OutputArray cornersQuality, int blockSize,
                         int gradientSize, bool useHarrisDetector, double k)
{
    CornerDetector& detector = *kept().corners;
    setSettings(detector, {{"maxCorners", maxCorners},
                           {"qualityLevel", qualityLevel},
                           {"minDistance", minDistance},
                           {"blockSize", blockSize},
                           {"gradientSize", gradientSize},
                           {"useHarrisDetector", useHarrisDetector},
                           {"k", k}});
    // OpenCV finds no corners in an empty image, where the class refuses one.
    static const Mat1b plain(1, 1, uchar(0));
    if (image.empty())
        detector.detect(plain, corners, noArray(), cornersQuality);
    else
        detector.detect(image, corners, mask, cornersQuality);
}

void releaseDropInMemory()
{
    kept().farneback->collectGarbage();
    kept().lucasKanade->collectGarbage();
    kept().corners->collectGarbage();
}

} // namespace cv::xflow
