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

//! Classic TV-L1 with six scales at 0.5, which follows larger motion than OpenCV's defaults.
inline Ptr<xflow::TVL1Flow> deepTVL1()
{
    Ptr<xflow::TVL1Flow> method = xflow::TVL1Flow::create(xflow::TVL1Flow::PRESET_CLASSIC);
    method->setScalesNumber(6);
    method->setScaleStep(0.5);
    return method;
}

inline Ptr<DenseOpticalFlow> openCVDeepTVL1()
{
    return openCVTVL1(*deepTVL1());
}

//! Skips the test without contrib's optflow.
inline Ptr<DenseOpticalFlow> openCVDeepFlow()
{
#ifdef XFLOW_HAVE_OPTFLOW
    return optflow::createOptFlow_DeepFlow();
#else
    throw SkipTestException("OpenCV's optflow module is missing");
#endif
}

} // namespace opencv_test

#endif
