// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_SUPPORT_CHECKS_HPP
#define OPENCV_XFLOW_TEST_SUPPORT_CHECKS_HPP

#include "test_precomp.hpp"

#include <functional>

namespace opencv_test {

//! What a comparison makes of NaN.
enum class Unknowns
{
    Fail,     //!< One NaN on either side fails the comparison, whatever share of outliers is allowed.
    MustMatch //!< NaN equals NaN, for fields with holes. At least one value must be known.
};

/** Compares two images, and fails on NaN. Use it in place of cv::norm, whose maximum norm skips NaN.

Passes if each value is within `tolerance`, times its size if that is over 1, in all but a share of pixels. */
testing::AssertionResult isClose(InputArray expected, InputArray actual, double tolerance,
                                 double outlierShare = 0, Unknowns unknowns = Unknowns::Fail);

//! The same size, type and values, with NaN in the same places.
inline testing::AssertionResult sameValues(InputArray expected, InputArray actual)
{
    return isClose(expected, actual, 0, 0, Unknowns::MustMatch);
}

//! Whether every value is NaN.
bool isAllUnknown(InputArray field);

//! The largest absolute value, or NaN if any value is NaN. NaN fails both EXPECT_LT and EXPECT_GT.
double largestValue(InputArray values);
double largestDifference(InputArray a, InputArray b);

//! The mean end-point error of a 2-D or 3-D flow, or NaN if a pixel that has a truth has no estimate.
double meanError(InputArray estimate, InputArray truth, InputArray mask = noArray());

//! Fails if both are NaN throughout.
testing::AssertionResult hasSameBits(InputArray expected, InputArray actual);

//! Passes if `call` throws a cv::Exception whose message holds all of `words`.
testing::AssertionResult isRefused(const std::function<void()>& call, const std::vector<std::string>& words);

//! The median length of the difference between two fields of floats.
double medianDistance(InputArray a, InputArray b);

//! A field one row high.
inline Mat flowRow(const std::vector<Vec2f>& vectors)
{
    return Mat(vectors, true).reshape(2, 1);
}

} // namespace opencv_test

#endif
