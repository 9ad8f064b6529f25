// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_DIS_SETTINGS_HPP
#define OPENCV_XFLOW_DIS_SETTINGS_HPP

#include "dis/params.hpp"
#include "driver/dense_flow_base.hpp"

namespace cv::xflow::dis {

//! What is done at which pyramid level, for frames of one size.
struct Plan
{
    Range searched;    //!< By the patches.
    Range matched;     //!< By far matching, if there is any.
    Range built;       //!< These and the levels that serve as guides.
    int lastFilled;    //!< Models fill in the levels from `searched.start` to this one, if any.
    bool oversamples;  //!< The finest level.
    int restLevel = 0; //!< On which to judge whether the scene is at rest.

    //! The level that has a pixel for each seed while `level` is matched.
    int seedLevel(int level) const { return std::max(level + 1, matched.start + 2); }
};

//! The values given here are those of version 1.0's fast preset.
struct Params : FlowParams
{
    static constexpr const char* NAME = "xflow_DISFlow";

    int finestScale = 2, coarsestScale = -1, farMatchingScale = -1;
    int patchSize = 8;
    int patchStride = 4;
    int descentIterations = 6;
    int refinementIterations = 3;
    int smoothingPasses = 0;
    int preciseIterations = 0;
    float preciseSmoothing = 0;
    float alpha = 20, delta = 5, gamma = 10, edgeWeight = 0.1f, epsilon = 0.01f, tolerance = 0;
    bool useMeanNormalization = true;
    bool useSpatialPropagation = true;
    bool useAntialiasing = false;
    bool useOversampling = false;
    bool useContrastNormalization = false;
    bool useStillPreference = false;
    bool useWideSearch = false;
    bool useEdgeSnapping = false;
    bool useConsistencyCheck = false;
    bool useModelFilling = false;
    bool useDominantMotion = false;

    static Params preset(int preset);
    static Params presetOfVersion1(int preset);
    Settings settings();
    void checkCombination() const override;
    Params forProbe(Size frame) const;
    Size probeSize() const override;
    GreyFormat greyFormat() const override;
    bool writesFlowEarly() const override { return preciseIterations > 0; }

    PatchGrid grid() const { return {patchSize, patchStride}; }
    RefineWeights refineWeights() const;
    Plan planFor(Size frame) const;
};

} // namespace cv::xflow::dis

#endif
