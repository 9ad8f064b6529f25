// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "driver/dense_flow_base.hpp"

namespace cv::xflow {
namespace {

template <typename Image>
bool shareRegion(const Image& a, const Image& b)
{
    Size whole;
    Point originA, originB;
    a.locateROI(whole, originA);
    b.locateROI(whole, originB);
    return !(Rect(originA, a.size()) & Rect(originB, b.size())).empty();
}

bool overlap(InputArray a, InputArray b)
{
    if (a.getObj() == b.getObj())
        return true;
    if (a.empty() || b.empty() || a.kind() != b.kind() || a.dims() > 2 || b.dims() > 2)
        return false;
    return a.isMat() ? a.getMat().datastart == b.getMat().datastart && shareRegion(a.getMat(), b.getMat())
                     : a.getUMat().u == b.getUMat().u && shareRegion(a.getUMat(), b.getUMat());
}

} // namespace

Settings FlowParams::withCommonSettings(Settings own)
{
    own.push_back({"useInitialFlow", &useInitialFlow});
    own.push_back({"useWarmStart", &useWarmStart});
    return withImageSettings(own);
}

void FlowParams::checkFlow(InputOutputArray flow, const char* name, Size size) const
{
    checkOutput(flow, name, size, CV_32FC2);
    if (useInitialFlow && !flow.empty() &&
        (flow.dims() > 2 || flow.size() != size || flow.type() != CV_32FC2))
        CV_Error(Error::StsBadArg,
                 format("the guess in %s is %s of %dx%d; it must be CV_32FC2 of %dx%d, or empty", name,
                        typeToString(flow.type()).c_str(), flow.cols(), flow.rows(), size.width,
                        size.height));
}

void FlowParams::checkPair(InputArray I0, InputArray I1, InputOutputArray forward,
                           const _InputOutputArray* backward) const
{
    checkImage(I0, "I0");
    checkImage(I1, "I1");
    checkSameSize(I0, "I0", I1, "I1");
    checkFlow(forward, backward != nullptr ? "forward" : "flow", I0.size());
    if (backward != nullptr)
    {
        checkFlow(*backward, "backward", I0.size());
        if (overlap(forward, *backward))
            CV_Error(Error::StsBadArg, "forward and backward use the same memory; they must be apart");
    }
    checkCombination();
}

} // namespace cv::xflow
