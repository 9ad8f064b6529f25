// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_SUPPORT_INTERCEPTOR_HPP
#define OPENCV_XFLOW_TEST_SUPPORT_INTERCEPTOR_HPP

// Puts a lambda between OpenCV and one function of the OpenCL library.

#include "opencv2/core/ocl.hpp"
#include "support/opencl_hook.hpp"

#ifdef HAVE_OPENCL

#include <tuple>
#include <utility>

namespace opencv_test {

template <typename Body, typename Result, typename... Arguments>
class Interceptor
{
public:
    using Function = Result(CL_API_CALL*)(Arguments...);

    Interceptor(Function& functionPointer, const Body& lambda)
        : pointer(functionPointer), original(functionPointer), body(lambda)
    {
        CV_Assert(active == nullptr);
        active = this;
        pointer = enter;
    }
    ~Interceptor()
    {
        pointer = original;
        active = nullptr;
    }
    Interceptor(const Interceptor&) = delete;
    Interceptor& operator=(const Interceptor&) = delete;

private:
    static Result CL_API_CALL enter(Arguments... arguments) { return active->body(proceed, arguments...); }

    static Result proceed(Arguments... arguments)
    {
        const Function outermost = active->pointer;
        const Result result = active->original(arguments...);
        // On a function's first call, OpenCV's loader overwrites the pointer with the real address.
        // Another thread may have put it back already.
        const Function present = active->pointer;
        if (present != outermost && present != enter)
        {
            active->original = present;
            active->pointer = outermost;
        }
        return result;
    }

    static inline Interceptor* active = nullptr;
    Function& pointer;
    Function original;
    Body body;
};

//! Sends calls to `body(proceed, arguments...)` for as long as the result lives. Undo several in reverse
//! order.
template <typename Body, typename Result, typename... Arguments>
std::shared_ptr<void> intercept(Result(CL_API_CALL*& function)(Arguments...), const Body& body)
{
    return std::make_shared<Interceptor<Body, Result, Arguments...>>(function, body);
}

template <typename... Arguments>
auto lastOf(Arguments... arguments)
{
    return std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...));
}

//! A string from one of the clGet...Info functions, given the arguments that come before the size.
template <typename Function, typename... Arguments>
std::string infoText(Function getInfo, Arguments... arguments)
{
    size_t size = 0;
    CV_Assert(getInfo(arguments..., 0, nullptr, &size) == CL_SUCCESS);
    std::vector<char> text(size + 1);
    CV_Assert(getInfo(arguments..., text.size(), text.data(), nullptr) == CL_SUCCESS);
    return text.data();
}

//! A context in which no program has been built.
inline cv::ocl::OpenCLExecutionContext freshContext()
{
    auto* device = static_cast<cl_device_id>(cv::ocl::Device::getDefault().ptr());
    cl_platform_id platform = nullptr;
    clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr);
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    CV_Assert(context != nullptr);
    clRetainDevice(device);
    return cv::ocl::OpenCLExecutionContext::create(infoText(clGetPlatformInfo, platform, CL_PLATFORM_NAME),
                                                   platform, context, device);
}

} // namespace opencv_test

#endif

#endif
