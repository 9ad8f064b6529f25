// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "driver/dense_flow_base.hpp"

#include "backend/transfer.hpp"

#include <set>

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

void calcEach(DenseFlow& method, const Batch& batch)
{
    for (const Batch::Pair& pair : batch.pairs)
        method.calc(batch.frames[pair.from].image, batch.frames[pair.to].image, pair.flow);
}

} // namespace

// A class that a user has derived gets these from its calc().
void DenseFlow::calcBatch(InputArrayOfArrays I0, InputArrayOfArrays I1, OutputArrayOfArrays flows)
{
    calcEach(*this, BatchArguments(I0, I1).attachFlows(flows, false));
}

void DenseFlow::calcSequence(InputArrayOfArrays frames, OutputArrayOfArrays flows, int gap)
{
    calcEach(*this, BatchArguments(frames, gap).attachFlows(flows, false));
}

void DenseFlow::calcMasked(InputArray I0, InputArray I1, InputArray mask0, InputArray mask1,
                           InputOutputArray flow)
{
    if (!mask0.empty() || !mask1.empty())
        CV_Error(Error::StsNotImplemented, "this class takes no masks, as it does not override calcMasked()");
    calc(I0, I1, flow);
}

XFLOW_SETTING_BY_NAME(DenseFlow, bool, UseMissingAsMask, "useMissingAsMask")

void FlowParams::checkTakesMasks() const
{
    if (reproduces() != nullptr)
        CV_Error(Error::StsBadArg,
                 format("this preset takes no mask, because it reproduces %s, which has none; use "
                        "DIS, or the default preset of TV-L1 or Horn-Schunck",
                        reproduces()));
}

Settings FlowParams::withCommonSettings(Settings own)
{
    own.push_back({"useInitialFlow", &useInitialFlow});
    own.push_back({"useWarmStart", &useWarmStart});
    return withImageSettings(own);
}

void FlowParams::checkFlow(InputOutputArray flow, const char* name, Size size) const
{
    checkOutput(flow, name, size, CV_32FC2);
    if (useInitialFlow)
        checkGuess(flow, name, size);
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

Mat runProbeWithHoles(DenseFlow& method, const FlowParams& params, Vec2i types)
{
    Mat1b masks[] = {Mat1b(params.probeSize(), 255), Mat1b(params.probeSize(), 255)};
    masks[0](Rect(20, 12, 13, 11)) = 0;
    masks[1](Rect(45, 20, 10, 14)) = 0;
    Mat flow(params.probeSize(), CV_32FC2, Scalar(1, 0));
    method.calcMasked(probeImage(types[0], 0, params), probeImage(types[1], 1, params), masks[0], masks[1],
                      flow);
    return flow;
}

Mat runProbeBatch(DenseFlow& method, const FlowParams& params, const Batch& batch)
{
    std::set<std::pair<int, int>> types;
    for (const Batch::Pair& pair : batch.pairs)
        types.emplace(batch.frames[pair.from].type, batch.frames[pair.to].type);
    std::vector<Mat> frames[2];
    for (const auto& [first, second] : types)
    {
        // The two pairs move in opposite directions, so that a mix-up of layers shows.
        for (int time = 0; time < 2; time++)
        {
            frames[0].push_back(probeImage(first, time, params));
            frames[1].push_back(probeImage(second, 1 - time, params));
        }
    }
    Mat all;
    if (params.backend == BACKEND_CPU)
    {
        std::vector<Mat> flows;
        method.calcBatch(frames[0], frames[1], flows);
        vconcat(flows, all);
        return all;
    }
    std::vector<UMat> flows;
    method.calcBatch(frames[0], frames[1], flows);
    for (const UMat& flow : flows)
        all.push_back(fetchPixels(flow));
    return all;
}

} // namespace cv::xflow
