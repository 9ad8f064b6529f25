// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_MATCHER_HPP
#define OPENCV_XFLOW_MATCHER_HPP

#include "opencv2/xflow/backend.hpp"

#if CV_VERSION_MAJOR >= 5
#include "opencv2/features.hpp"
#else
#include "opencv2/features2d.hpp"
#endif

namespace cv {
namespace xflow {

//! @addtogroup xflow
//! @{

/** @brief Exact nearest neighbours among CV_32FC1 descriptors of any length, in place of cv::BFMatcher.

Matches come nearest first. Ties go to the lower train set, then to the lower row. A descriptor with a NaN or
an infinity matches nothing. Clones share their working memory and getLastBackend(), so their calls take
turns.
*/
class CV_EXPORTS_W NearestMatcher : public DescriptorMatcher
{
public:
    //! The arguments are the settings of the same names.
    CV_WRAP static Ptr<NearestMatcher> create(int normType = NORM_L2, bool crossCheck = false);

    //! As DescriptorMatcher's, which leaves old matches in the output when there is nothing to match.
    void knnMatch(InputArray queryDescriptors, InputArray trainDescriptors,
                  std::vector<std::vector<DMatch>>& matches, int k, InputArray mask = noArray(),
                  bool compactResult = false) const
    {
        if (queryDescriptors.empty())
            matches.clear();
        DescriptorMatcher::knnMatch(queryDescriptors, trainDescriptors, matches, k, mask, compactResult);
    }

    //! @overload
    void knnMatch(InputArray queryDescriptors, std::vector<std::vector<DMatch>>& matches, int k,
                  InputArrayOfArrays masks = noArray(), bool compactResult = false)
    {
        if (queryDescriptors.empty() || empty())
            matches.clear();
        DescriptorMatcher::knnMatch(queryDescriptors, matches, k, masks, compactResult);
    }

    //! NORM_L1 or NORM_L2.
    CV_WRAP virtual void setNormType(int normType) = 0;
    CV_WRAP virtual int getNormType() const = 0;

    //! Whether to keep only pairs that are each other's nearest. It needs k = 1; radiusMatch() ignores it.
    CV_WRAP virtual void setCrossCheck(bool crossCheck) = 0;
    CV_WRAP virtual bool getCrossCheck() const = 0;

    CV_WRAP virtual void setBackend(Backend backend) = 0;
    CV_WRAP virtual Backend getBackend() const = 0;
    //! Where the last successful search ran; BACKEND_AUTO before the first.
    CV_WRAP virtual Backend getLastBackend() const = 0;
};

//! @}

} // namespace xflow
} // namespace cv

#endif
