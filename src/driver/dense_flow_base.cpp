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
