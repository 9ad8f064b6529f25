// SPDX-License-Identifier: Apache-2.0
// The comparisons that the other tests rely on must be able to fail.
#include "test_precomp.hpp"

#include "support/checks.hpp"

namespace opencv_test {
namespace {

class Checks : public testing::Test
{
protected:
    Checks() { holed.at<Vec2f>(3, 5)[1] = NAN; }

    const Mat good = Mat(8, 16, CV_32FC2, Scalar(1, -2));
    const Mat unknown = Mat(8, 16, CV_32FC2, Scalar::all(NAN));
    Mat holed = good.clone();
};

TEST_F(Checks, OneNaNFailsAComparison)
{
    EXPECT_TRUE(isClose(good, good, 0));
    EXPECT_FALSE(isClose(good, holed, 1e9, 0.5));
    EXPECT_FALSE(isClose(holed, good, 1e9, 0.5));
    EXPECT_FALSE(isClose(holed, holed, 1e9));
    EXPECT_FALSE(isClose(good, unknown, 1e9, 1));
}

TEST_F(Checks, HolesMustMatchAndLeaveSomethingToCompare)
{
    EXPECT_TRUE(sameValues(holed, holed));
    EXPECT_FALSE(sameValues(good, holed));
    EXPECT_FALSE(sameValues(unknown, unknown));
    EXPECT_FALSE(hasSameBits(unknown, unknown));
}

TEST_F(Checks, MeasuresAreNaNWhereAnyPixelIs)
{
    EXPECT_EQ(2, largestValue(good));
    EXPECT_EQ(4, largestDifference(good, -good));
    EXPECT_EQ(0, meanError(good, holed));
    EXPECT_TRUE(cvIsNaN(largestValue(holed)));
    EXPECT_TRUE(cvIsNaN(largestDifference(good, holed)));
    EXPECT_TRUE(cvIsNaN(meanError(holed, good)));
    EXPECT_TRUE(cvIsNaN(meanError(good, unknown)));
}

} // namespace
} // namespace opencv_test
