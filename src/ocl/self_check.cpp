// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "ocl/self_check.hpp"

#include "ocl/device.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

namespace cv::xflow {
namespace {

// A probe runs the algorithm, which makes a SelfCheck of its own. The outermost one counts.
thread_local SelfCheck* current = nullptr;

SelfCheck::Findings& findings()
{
    thread_local SelfCheck::Findings ofThisThread;
    return ofThisThread;
}

//! By device and key. The key of a pass is the kernel's. That of a failure has the algorithm's name in front,
//! as another of its kernels may be at fault.
struct Verdicts
{
    std::mutex mutex;
    std::map<std::pair<const void*, std::string>, std::string> complaints; //!< Empty for a pass.
};

Verdicts& verdicts()
{
    static Verdicts all;
    return all;
}

//! NaN if either holds one, or if their shapes differ.
double meanDifference(const Mat& a, const Mat& b)
{
    return a.empty() || a.size() != b.size() || a.type() != b.type()
               ? NAN
               : norm(a, b, NORM_L1) / static_cast<double>(a.total() * a.channels());
}

} // namespace

SelfCheck::SelfCheck(const char* algorithmName, Probe algorithmProbe)
    : algorithm(algorithmName), probe(std::move(algorithmProbe))
{
    if (current == nullptr)
        current = this;
}

SelfCheck::~SelfCheck()
{
    if (current == this)
        current = nullptr;
}

bool SelfCheck::isRunning()
{
    return current != nullptr && current->subject != nullptr;
}

bool SelfCheck::isAbout(const std::string& kernel)
{
    return isRunning() && *current->subject == kernel;
}

void SelfCheck::vouchFor(const ocl::Device& device, const std::string& kernel)
{
    if (isRunning())
        current->launched.push_back(kernel);
    else if (current != nullptr)
        current->run(device, kernel);
}

void SelfCheck::run(const ocl::Device& device, const std::string& kernel)
{
    auto& complaints = verdicts().complaints;
    const std::pair<const void*, std::string> failureKey(device.ptr(), algorithm + kernel);
    std::unique_lock<std::mutex> lock(verdicts().mutex);
    if (complaints.count({device.ptr(), kernel}) != 0)
        return;
    if (complaints.count(failureKey) != 0)
        throwDeviceError(Error::OpenCLApiCallError, complaints[failureKey]);
    lock.unlock();

    const int64 start = getTickCount();
    launched.clear();
    subject = &kernel;
    double difference = NAN;
    try
    {
        difference = meanDifference(probe(BACKEND_CPU), probe(BACKEND_OPENCL));
        subject = nullptr;
    }
    catch (const std::exception& error)
    {
        subject = nullptr;
        findings().failure = error.what();
        throw;
    }
    Findings& found = findings();
    found.probes++;
    found.seconds += static_cast<double>(getTickCount() - start) / getTickFrequency();
    found.largestDifference = std::max(difference, found.largestDifference);
    if (std::find(launched.begin(), launched.end(), kernel) == launched.end())
        found.missedKernels.push_back(kernel);

    lock.lock();
    if (!(difference <= TOLERANCE))
    {
        found.failure = complaints[failureKey] =
            format("the OpenCL device '%s' gives wrong answers: on a built-in input, %s differs from the CPU "
                   "by %.3g, "
                   "where %g is allowed",
                   device.name().c_str(), algorithm, difference, TOLERANCE);
        throwDeviceError(Error::OpenCLApiCallError, found.failure);
    }
    launched.push_back(kernel);
    for (const std::string& passed : launched)
        complaints[{device.ptr(), passed}] = "";
}

SelfCheck::Findings SelfCheck::restart()
{
    const std::lock_guard<std::mutex> lock(verdicts().mutex);
    verdicts().complaints.clear();
    return std::exchange(findings(), {});
}

} // namespace cv::xflow
