// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_SUPPORT_CLIPS_HPP
#define OPENCV_XFLOW_TEST_SUPPORT_CLIPS_HPP

// What the tests of batches and of streams share.

#include "support/flow_methods.hpp"

namespace opencv_test {

//! A texture that moves by uneven steps. It stands still from frame 1 to frame 2, so that pair settles at
//! once.
std::vector<Mat> makeClip(int count, Size size = {67, 45}, int type = CV_8UC1);

std::vector<UMat> onDevice(const std::vector<Mat>& images);

//! calc() on each pair, into a new Mat.
std::vector<Mat> eachByCalc(DenseFlow& method, const std::vector<Mat>& I0, const std::vector<Mat>& I1);
std::vector<Mat> eachByCalc(DenseFlow& method, const std::vector<Mat>& frames, int gap = 1);

template <typename Image>
testing::AssertionResult areSameFlows(const std::vector<Mat>& expected, const std::vector<Image>& actual)
{
    if (expected.size() != actual.size())
        return testing::AssertionFailure() << actual.size() << " flows, not " << expected.size();
    for (size_t i = 0; i < expected.size(); i++)
    {
        if (auto result = hasSameBits(expected[i], actual[i]); !result)
            return result << " in pair " << i;
    }
    return testing::AssertionSuccess();
}

//! One method, DIS fast, on each backend.
class OnEachBackend : public testing::TestWithParam<Backend>
{
protected:
    //! Call it before making any UMat.
    Ptr<DenseFlow> create(const char* method = "dis", const char* preset = "");

private:
    std::unique_ptr<OpenCLScope> openCL;
};

//! A user's own method. Its flow is the two frames' first pixels, and it refuses a first frame that starts
//! with 13.
Ptr<DenseFlow> makeUsersMethod();

} // namespace opencv_test

#endif
