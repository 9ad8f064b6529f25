// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_SUPPORT_OPENCL_HOOK_HPP
#define OPENCV_XFLOW_TEST_SUPPORT_OPENCL_HOOK_HPP

// OpenCV reaches the OpenCL library through function pointers, so a test can stand in between.

#include "test_precomp.hpp"

#include "cvconfig.h"
#ifdef HAVE_OPENCL
#include "opencv2/core/opencl/runtime/opencl_core.hpp"
#endif

namespace opencv_test {

//! Replaces a function for a scope. Its first call resets the pointer, so that must have happened already.
template <typename Function>
class Hook
{
public:
    Hook(Function& functionPointer, std::decay_t<Function> replacement)
        : original(functionPointer), pointer(functionPointer)
    {
        pointer = replacement;
    }
    ~Hook() { pointer = original; }
    Hook(const Hook&) = delete;
    Hook& operator=(const Hook&) = delete;

    const Function original;

private:
    Function& pointer;
};

#ifdef HAVE_OPENCL

inline cl_mem CL_API_CALL failToAllocate(cl_context, cl_mem_flags, size_t, void*, cl_int* status)
{
    *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return nullptr;
}

inline cl_kernel CL_API_CALL failToMakeKernel(cl_program, const char*, cl_int* status)
{
    *status = CL_INVALID_PROGRAM_EXECUTABLE;
    return nullptr;
}

inline cl_int CL_API_CALL failToLaunch(cl_command_queue, cl_kernel, cl_uint, const size_t*, const size_t*,
                                       const size_t*, cl_uint, const cl_event*, cl_event*)
{
    return CL_OUT_OF_RESOURCES;
}

#endif

} // namespace opencv_test

#endif
