// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_DIS_STAGES_HPP
#define OPENCV_XFLOW_DIS_STAGES_HPP

// The stages of DIS, twice under the same names. test/reference/dis.cpp says plainly what each computes.
// A Level is an image of the pyramid. A Field is a flow (u, v), a grid of patches (u, v, cost), or a doubt: a
// byte for each vector of a flow, which grows with its forward-backward error.

#include "cpu/threads.hpp"
#include "cpu/plane.hpp"
#include "dis/params.hpp"
#include "ocl/device.hpp"

namespace cv::xflow::dis {

class CpuStages
{
public:
    using Image = Mat;
    using Level = Planes;
    using Field = Planes;
    struct Pyramid
    {
        std::vector<Level> levels;
    };

    explicit CpuStages(Isa instructionSet) : isa(instructionSet) {}

    //! Fills in at least the levels of `wanted`.
    void buildPyramid(const Mat& grey, Range wanted, const PatchGrid& grid, Pyramid& pyramid) const;
    //! buildPyramid(), with a low-pass filter before each level.
    void buildAntialiasedPyramid(const Mat& grey, Range wanted, const PatchGrid& grid,
                                 Pyramid& pyramid) const;
    //! The level with about the same mean and contrast everywhere.
    void normalise(const Level& level, const PatchGrid& grid, Level& normalised) const;
    //! The first pass: patches start from the `coarser` level's flow or the full-size `guess`, if any.
    void searchFromCoarser(const Level& I0, const Level& I1, const Field& coarser, const Mat& guess,
                           const SearchPass& pass, Field& patches) const;
    //! The best proposal that the `opposite` direction's patches make to each of ours.
    static void propose(const Field& opposite, int stride, Field& proposals);
    //! A later pass: patches start from their own previous result, a neighbour's, or a random one nearby.
    //! A proposal, if there is one, takes the place of the last random vector.
    void searchFromNeighbours(const Level& I0, const Level& I1, const Field& previous, const Field& proposals,
                              const SearchPass& pass, Field& patches) const;
    void densify(const Level& I0, const Level& I1, const Field& patches, const PatchGrid& grid,
                 Field& flow) const;
    //! Snaps motion edges to image edges: a pixel takes the vector `distance` pixels above, below, left or
    //! right of it if that clearly matches better.
    void snap(const Level& I0, const Level& I1, const Field& flow, int distance, Field& snapped) const;
    //! The doubt grows with the error of going along `flow` and back along `opposite`.
    void check(const Field& flow, const Field& opposite, Field& doubt) const;
    //! A median of the vectors on a grid of this `spacing` round each pixel, in which one counts less for its
    //! doubt and its difference in grey. If `newDoubt` is given, the median replaces only the vectors that
    //! failed the check, and `newDoubt` receives the doubt about the result.
    void vote(const Level& I0, const Field& flow, const Field& doubt, int spacing, Field& voted,
              Field* newDoubt) const;
    //! One fixed-point iteration.
    void refine(const Level& I0, const Level& I1, const Field& flow, const RefineWeights& weights,
                Field& refined) const;
    void enlarge(const Field& flow, int level, const Mat& result) const;

private:
    Isa isa;
};

class OpenCLStages
{
public:
    using Image = ImageStack;
    using Level = ImageStack;
    using Field = ImageStack;
    struct Pyramid
    {
        ImageStack atlas; //!< The levels, one below the other, so that one launch can write them all.
        std::vector<Level> levels;
    };

    explicit OpenCLStages(Device& owner) : device(owner) {}

    void buildPyramid(const ImageStack& grey, Range wanted, const PatchGrid& grid, Pyramid& pyramid) const;
    void buildAntialiasedPyramid(const ImageStack& grey, Range wanted, const PatchGrid& grid,
                                 Pyramid& pyramid) const;
    void normalise(const Level& level, const PatchGrid& grid, Level& normalised) const;
    void searchFromCoarser(const Level& I0, const Level& I1, const Field& coarser, const ImageStack& guess,
                           const SearchPass& pass, Field& patches) const;
    void propose(const Field& opposite, int stride, Field& proposals) const;
    void searchFromNeighbours(const Level& I0, const Level& I1, const Field& previous, const Field& proposals,
                              const SearchPass& pass, Field& patches) const;
    void densify(const Level& I0, const Level& I1, const Field& patches, const PatchGrid& grid,
                 Field& flow) const;
    void snap(const Level& I0, const Level& I1, const Field& flow, int distance, Field& snapped) const;
    void check(const Field& flow, const Field& opposite, Field& doubt) const;
    void vote(const Level& I0, const Field& flow, const Field& doubt, int spacing, Field& voted,
              Field* newDoubt) const;
    void refine(const Level& I0, const Level& I1, const Field& flow, const RefineWeights& weights,
                Field& refined) const;
    void enlarge(const Field& flow, int level, const ImageStack& result) const;

private:
    template <typename... Starts>
    void search(const char* kernel, const Level& I0, const Level& I1, const SearchPass& pass, Field& patches,
                const Starts&... starts) const;

    Device& device;
};

} // namespace cv::xflow::dis

#endif
