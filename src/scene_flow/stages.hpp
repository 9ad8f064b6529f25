// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_SCENE_FLOW_STAGES_HPP
#define OPENCV_XFLOW_SCENE_FLOW_STAGES_HPP

// The stages of PD-Flow, twice under the same names. test/reference/scene_flow.cpp says what each computes.
// A field of values holds u, v, w and q.

#include "scene_flow/params.hpp"
#include "warping/stages.hpp"

namespace cv::xflow::scene {

class CpuStages : private warping::CpuStages
{
public:
    using Base = warping::CpuStages;
    using Base::allocate, Base::Base, Base::loadGrey, Base::zero;
    using Image = Mat;
    using Field = Planes;

    //! Returns whether any depth is valid.
    bool loadDepth(const Mat& given, float unitsPerMetre, float maxDepth, Field& depth) const;
    void halve(const Level<Field>& finer, Level<Field>& level) const;
    //! The links rx and ry to the next pixel and the one below.
    void connect(const Field& depth, const Camera& camera, Field& links) const;
    void makeTexels(const Level<Field>& level, const Field& links, Texels<Field>& texels) const;
    //! Values for a level from a full-size image flow.
    void seed(const Mat& flow, int level, Size size, Field& values) const;
    //! To the next finer level. The first two channels are scaled by `gain`.
    void enlarge(const Field& coarser, Size size, float gain, Field& field) const;
    void linearise(const Level<Field>& first, const Texels<Field>& texels, const Field& links,
                   const Field& values, float mu, bool dropUnseen, Terms<Field>& terms) const;
    void iterate(const Terms<Field>& terms, const Field& links, const Field& values,
                 const Duals<Field>& duals, const Round& round, Field& nextValues,
                 Duals<Field>& nextDuals) const;
    //! Limits the increments to a pixel, and applies the weighted median.
    void filter(const Field& anchor, const Field& values, bool skipHoles, Field& filtered) const;
    //! Enlarges the values of `level` along the full-size depth, and writes `motion` and, unless empty,
    //! `flow`.
    void finish(const Field& values, const Field& anchor, int level, const Field& depth,
                const Field& secondDepth, const Camera& camera, const Mat& motion, const Mat& flow) const;
    void fillUnknown(const Mat& output) const;
};

class OpenCLStages : private warping::OpenCLStages
{
public:
    using Base = warping::OpenCLStages;
    using Base::allocate, Base::Base, Base::loadGrey, Base::zero;
    using Image = ImageStack;
    using Field = ImageStack;

    bool loadDepth(const ImageStack& given, float unitsPerMetre, float maxDepth, Field& depth);
    void halve(const Level<Field>& finer, Level<Field>& level) const;
    void connect(const Field& depth, const Camera& camera, Field& links) const;
    void makeTexels(const Level<Field>& level, const Field& links, Texels<Field>& texels) const;
    void seed(const ImageStack& flow, int level, Size size, Field& values) const;
    void enlarge(const Field& coarser, Size size, float gain, Field& field) const;
    void linearise(const Level<Field>& first, const Texels<Field>& texels, const Field& links,
                   const Field& values, float mu, bool dropUnseen, Terms<Field>& terms) const;
    void iterate(const Terms<Field>& terms, const Field& links, const Field& values,
                 const Duals<Field>& duals, const Round& round, Field& nextValues,
                 Duals<Field>& nextDuals) const;
    void filter(const Field& anchor, const Field& values, bool skipHoles, Field& filtered) const;
    void finish(const Field& values, const Field& anchor, int level, const Field& depth,
                const Field& secondDepth, const Camera& camera, const ImageStack& motion,
                const ImageStack& flow) const;
    void fillUnknown(const ImageStack& output) const;

private:
    ImageStack anyValid;
};

} // namespace cv::xflow::scene

#endif
