// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_SUPPORT_EITHER_SIDE_HPP
#define OPENCV_XFLOW_TEST_SUPPORT_EITHER_SIDE_HPP

#include "support/environment.hpp"
#include "support/interceptor.hpp"
#include "support/scenes.hpp"

#include <atomic>

namespace opencv_test {

//! For calls that choose their backend by their arguments. The test gives them UMats, with OpenCL on or off,
//! and fails unless kernels ran just when it was on.
class EitherSide : public testing::TestWithParam<Backend>
{
protected:
    //! Each test starts with this. It cannot be SetUp(), because OpenCV skips a test only from its body.
    void enterSide()
    {
        hasEntered = true;
        // Most tests read photographs. Without them, this skips the test before any kernel is expected.
        folderFrom("XFLOW_SAMPLES");
        scope = std::make_unique<OpenCLScope>(GetParam() == BACKEND_OPENCL);
#ifdef HAVE_OPENCL
        if (GetParam() == BACKEND_OPENCL)
            counter = intercept(clEnqueueNDRangeKernel, [this](auto proceed, auto... arguments) {
                launches++;
                return proceed(arguments...);
            });
#endif
    }

    void TearDown() override
    {
        EXPECT_TRUE(hasEntered);
        EXPECT_EQ(scope && GetParam() == BACKEND_OPENCL, launches > 0);
    }

    static UMat onSide(const Mat& values)
    {
        UMat copy;
        values.copyTo(copy);
        return copy;
    }

private:
    bool hasEntered = false;
    std::unique_ptr<OpenCLScope> scope;
    std::shared_ptr<void> counter;
    std::atomic<int> launches{0};
};

#define INSTANTIATE_EITHER_SIDE(Suite)                                                                       \
    INSTANTIATE_TEST_CASE_P(CPU, Suite, testing::Values(BACKEND_CPU));                                       \
    INSTANTIATE_TEST_CASE_P(OpenCL, Suite, testing::Values(BACKEND_OPENCL))

} // namespace opencv_test

#endif
