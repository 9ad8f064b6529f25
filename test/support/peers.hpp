// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_SUPPORT_PEERS_HPP
#define OPENCV_XFLOW_TEST_SUPPORT_PEERS_HPP

#include "test_precomp.hpp"

#ifdef XFLOW_HAVE_OPTFLOW
#include "opencv2/optflow.hpp"
#endif

namespace opencv_test {

//! OpenCV's TV-L1 with the settings of `like`. Skips the test without contrib's optflow.
inline Ptr<DenseOpticalFlow> openCVTVL1([[maybe_unused]] const xflow::TVL1Flow& like)
{
#ifdef XFLOW_HAVE_OPTFLOW
    return optflow::DualTVL1OpticalFlow::create(
        like.getTau(), like.getLambda(), like.getTheta(), like.getScalesNumber(), like.getWarpingsNumber(),
        like.getEpsilon(), like.getInnerIterations(), like.getOuterIterations(), like.getScaleStep(),
        like.getGamma(), like.getMedianFiltering(), like.getUseInitialFlow());
#else
    throw SkipTestException("OpenCV's optflow module is missing");
#endif
}

//! OpenCV's TV-L1 with six scales at 0.5, which follows larger motion than its defaults.
inline Ptr<DenseOpticalFlow> openCVDeepTVL1()
{
    const Ptr<xflow::TVL1Flow> like = xflow::TVL1Flow::create(xflow::TVL1Flow::PRESET_CLASSIC);
    like->setScalesNumber(6);
    like->setScaleStep(0.5);
    return openCVTVL1(*like);
}

} // namespace opencv_test

#endif
