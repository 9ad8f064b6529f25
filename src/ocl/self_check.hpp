// SPDX-License-Identifier: Apache-2.0
// A driver may compile a kernel wrongly and report no error. So before a build of a kernel is first launched
// in a process, the algorithm that wants it is run on a small built-in input, on the device and on the CPU.

#ifndef OPENCV_XFLOW_OCL_SELF_CHECK_HPP
#define OPENCV_XFLOW_OCL_SELF_CHECK_HPP

#include "opencv2/core/ocl.hpp"
#include "opencv2/xflow/backend.hpp"

#include <functional>

namespace cv::xflow {

//! While it lives, it is the check for every new kernel that its thread launches.
class SelfCheck
{
public:
    //! Runs the algorithm on the built-in input, with the kernels of the call at hand.
    using Probe = std::function<Mat(Backend)>;
    //! The mean absolute difference allowed between a probe's two results. For a flow it is in pixels.
    static constexpr double TOLERANCE = 0.02;

    SelfCheck(const char* algorithmName, Probe algorithmProbe);
    ~SelfCheck();
    SelfCheck(const SelfCheck&) = delete;
    SelfCheck& operator=(const SelfCheck&) = delete;

    //! Runs the probe unless there is a verdict on this kernel. Throws a DeviceError if the verdict is bad.
    static void vouchFor(const ocl::Device& device, const std::string& kernel);
    static bool isRunning();
    //! Whether the running probe was started for this kernel.
    static bool isAbout(const std::string& kernel);

    //! What the probes on one thread have found.
    struct Findings
    {
        int probes = 0;
        double largestDifference = 0, seconds = 0;
        std::string failure;
        std::vector<std::string> missedKernels; //!< Those that their probe did not launch.
    };
    //! Forgets all verdicts, so that the next objects are checked again. Returns the findings until now.
    static Findings restart();

private:
    void run(const ocl::Device& device, const std::string& kernel);

    const char* algorithm;
    Probe probe;
    std::vector<std::string> launched; //!< While the probe runs.
    const std::string* subject = nullptr;
};

} // namespace cv::xflow

#endif
