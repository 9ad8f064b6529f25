// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_FLOW_CHECKS_HPP
#define OPENCV_XFLOW_TEST_FLOW_CHECKS_HPP

#include "test_precomp.hpp"

namespace opencv_test {

//! A field one row high.
inline Mat flowRow(const std::vector<Vec2f>& vectors)
{
    return Mat(vectors, true).reshape(2, 1);
}

//! The same size, type and values, where NaN equals NaN.
inline testing::AssertionResult sameValues(const Mat& expected, InputArray actual)
{
    if (expected.size() != actual.size() || expected.type() != actual.type())
        return testing::AssertionFailure()
               << "got " << actual.size() << " " << typeToString(actual.type()) << ", not " << expected.size()
               << " " << typeToString(expected.type());
    const Mat_<double> a = expected.reshape(1), b = actual.getMat().reshape(1);
    for (int y = 0; y < a.rows; y++)
        for (int i = 0; i < a.cols; i++)
            if (a(y, i) != b(y, i) && !(std::isnan(a(y, i)) && std::isnan(b(y, i))))
                return testing::AssertionFailure()
                       << "value " << i << " of row " << y << " is " << b(y, i) << ", not " << a(y, i);
    return testing::AssertionSuccess();
}

//! `action` throws a cv::Exception whose message has all of `parts`.
template <typename Action>
testing::AssertionResult throwsWith(const Action& action, std::initializer_list<std::string> parts)
{
    try
    {
        action();
    }
    catch (const cv::Exception& error)
    {
        for (const std::string& part : parts)
            if (error.err.find(part) == std::string::npos)
                return testing::AssertionFailure() << "\"" << error.err << "\" lacks \"" << part << "\"";
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "nothing was thrown";
}

} // namespace opencv_test

#endif
