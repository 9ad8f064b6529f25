// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_REFERENCE_DIS_HPP
#define OPENCV_XFLOW_TEST_REFERENCE_DIS_HPP

#include "dis/params.hpp"

namespace cv::xflow::reference {

std::vector<Mat1s> disPyramid(const Mat& grey, int levels);
std::vector<Mat1s> antialiasedPyramid(const Mat& grey, Range levels);
Mat1s normalise(const Mat1s& level);
Mat3f searchFromCoarser(const Mat1s& I0, const Mat1s& I1, const Mat2f& coarser, const Mat2f& guess,
                        const dis::SearchPass& pass);
Mat1i propose(const Mat3f& opposite, int stride);
Mat3f searchFromNeighbours(const Mat1s& I0, const Mat1s& I1, const Mat3f& previous, const Mat1i& proposals,
                           const dis::SearchPass& pass);
Mat2f densify(const Mat1s& I0, const Mat1s& I1, const Mat3f& patches, const dis::PatchGrid& grid);
Mat2f snap(const Mat1s& I0, const Mat1s& I1, const Mat2f& flow, int distance);
Mat1b check(const Mat2f& flow, const Mat2f& opposite);
Mat2f vote(const Mat1s& I0, const Mat2f& flow, const Mat1b& doubt, int spacing, Mat1b* newDoubt);
Mat2f refine(const Mat1s& I0, const Mat1s& I1, const Mat2f& start, const dis::RefineWeights& weights);
Mat2f enlarge(const Mat2f& flow, int level, Size size);

} // namespace cv::xflow::reference

#endif
