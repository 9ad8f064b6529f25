// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_SUPPORT_ENVIRONMENT_HPP
#define OPENCV_XFLOW_TEST_SUPPORT_ENVIRONMENT_HPP

// Process-wide switches, set for a scope.

#include "test_precomp.hpp"

#include "opencv2/core/ocl.hpp"

namespace opencv_test {

using namespace cv::xflow;

//! Turns OpenCL on or off. Turning it on skips the test where there is no device.
class OpenCLScope
{
public:
    explicit OpenCLScope(bool use = true) : before(cv::ocl::useOpenCL())
    {
        cv::ocl::setUseOpenCL(use);
        if (use && !cv::ocl::useOpenCL())
            throw SkipTestException("no OpenCL device");
    }
    ~OpenCLScope() { cv::ocl::setUseOpenCL(before); }

private:
    bool before;
};

class ThreadsScope
{
public:
    explicit ThreadsScope(int threads) { cv::setNumThreads(threads); }
    ~ThreadsScope() { cv::setNumThreads(before); }

private:
    int before = cv::getNumThreads();
};

inline const char* backendName(Backend backend)
{
    return backend == BACKEND_OPENCL ? "OpenCL" : "CPU";
}

} // namespace opencv_test

#endif
