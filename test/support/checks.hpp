// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_SUPPORT_CHECKS_HPP
#define OPENCV_XFLOW_TEST_SUPPORT_CHECKS_HPP

#include "test_precomp.hpp"

#include <functional>

namespace opencv_test {

//! Passes if each value is within `tolerance`, times its size if that is over 1, in all but a share of
//! pixels.
testing::AssertionResult isClose(InputArray expected, InputArray actual, double tolerance,
                                 double outlierShare = 0);

//! The same size, type and values, where NaN equals NaN.
inline testing::AssertionResult sameValues(InputArray expected, InputArray actual)
{
    return isClose(expected, actual, 0);
}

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
