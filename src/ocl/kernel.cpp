// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#ifdef HAVE_OPENCL

#include "ocl/kernel.hpp"
#include "opencl_kernels_xflow.hpp"

#include <array>
#include <cstring>
#include <map>
#include <mutex>

namespace cv::xflow {
namespace {

const ocl::internal::ProgramEntry& findEntry(const char* file)
{
    using namespace ocl::xflow;
    for (const auto* entry :
         {&grey_oclsrc,        &flow_tools_oclsrc,    &dis_pyramid_oclsrc,   &dis_search_oclsrc,
          &dis_dense_oclsrc,   &dis_refine_oclsrc,    &dis_snap_oclsrc,      &dis_vote_oclsrc,
          &dis_match_oclsrc,   &dis_models_oclsrc,    &dis_fill_oclsrc,      &dis_dominant_oclsrc,
          &warping_oclsrc,     &median_oclsrc,        &tvl1_oclsrc,          &horn_schunck_oclsrc,
          &scene_flow_oclsrc,  &surf_detect_oclsrc,   &surf_describe_oclsrc, &scene_flow_iterate_oclsrc,
          &matcher_oclsrc,     &layers_oclsrc,        &motion_oclsrc,        &error_estimate_oclsrc,
          &farneback_oclsrc,   &farneback_fit_oclsrc, &lucas_kanade_oclsrc,  &corners_oclsrc,
          &cells_oclsrc,       &halve_oclsrc,         &precise_oclsrc,       &holes_oclsrc,
          &flow_algebra_oclsrc})
    {
        if (std::strcmp(entry->name, file) == 0)
            return *entry;
    }
    CV_Error(Error::StsInternal, format("no OpenCL program is named %s", file));
}

/** A program's failed builds.

OpenCV remembers a failure for good, and without its log, though the cause may be a passing lack of memory or
disk space. So a build is tried again after 1, 2, 4, 8... failed requests, which costs little if it never
works.
*/
struct Failures
{
    uint64 count = 0;
    std::string spaces; //!< Added to the options, so that OpenCV takes a new attempt for another program.
    std::string log;    //!< The last that there was.
};

ocl::Program build(ocl::Context& context, const DeviceLimits& limits, const Program& program)
{
    const KernelFile& file = program.file;
    const ocl::internal::ProgramEntry& entry = findEntry(file.name);
    std::string code;
    for (const char* declaration : file.structs)
        code.append(declaration).append("\n");
    code.append(ocl::xflow::common_oclsrc.programCode).append(entry.programCode);
    for (const char* other : file.moreFiles)
        code.append(findEntry(other).programCode);
    // Denormals are flushed, as on the CPU.
    std::string options = format("-cl-denorms-are-zero -D IS_GPU=%d", static_cast<int>(limits.isGpu)) +
                          file.constants.text + program.variant.text;
    if (file.roundsExactly && limits.canRoundExactly)
        options += " -cl-fp32-correctly-rounded-divide-sqrt";

    // Threads that start together would each build the program.
    static std::mutex building;
    const std::lock_guard<std::mutex> lock(building);
    static std::map<std::pair<const void*, std::string>, Failures> allFailures;
    Failures& failures = allFailures[{context.ptr(), file.name + program.variant.text}];
    std::string log;
    ocl::Program built = context.getProg(ocl::ProgramSource(entry.module, entry.name, code, ""),
                                         options + failures.spaces, log);
    // Success starts the count again, as a later context may get this one's address.
    failures.count = built.ptr() != nullptr ? 0 : failures.count + 1;
    if (failures.count == 0)
        return built;
    if ((failures.count & (failures.count - 1)) == 0)
        failures.spaces += ' ';
    if (!log.empty())
        failures.log = log;
    throwDeviceError(Error::OpenCLApiCallError,
                     format("OpenCL could not build %s.cl: ", file.name) + failures.log);
}

Kernel::Handle createKernel(const ocl::Program& program, const char* name)
{
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(static_cast<cl_program>(program.ptr()), name, &status);
    checkStatus(status, "create the kernel ", name);
    return {kernel, [](cl_kernel unused) { clReleaseKernel(unused); }};
}

template <typename Value>
Value query(const Kernel::Handle& kernel, cl_kernel_work_group_info property)
{
    Value value = {};
    checkStatus(clGetKernelWorkGroupInfo(kernel.get(),
                                         static_cast<cl_device_id>(ocl::Device::getDefault().ptr()), property,
                                         sizeof(value), &value, nullptr),
                "query a kernel");
    return value;
}

} // namespace

void checkStatus(cl_int status, const char* action, const char* subject)
{
    if (status == CL_SUCCESS)
        return;
    // Many drivers allocate a buffer at its first use, and report a lack of memory then.
    const bool lacksMemory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
                             status == CL_OUT_OF_HOST_MEMORY;
    (lacksMemory ? throwDeviceMemoryError : throwDeviceError)(
        Error::OpenCLApiCallError,
        format("OpenCL could not %s%s: %s (%d)", action, subject, ocl::getOpenCLErrorString(status), status));
}

Kernel::Kernel(ocl::Context& context, const DeviceLimits& limits, const Program& program,
               const char* kernelName)
    : name(kernelName)
{
    const ocl::Program built = build(context, limits, program);
    handle = createKernel(built, name);
    localMemory = query<uint64_t>(handle, CL_KERNEL_LOCAL_MEM_SIZE);
    hasFixedGroup = query<std::array<size_t, 3>>(handle, CL_KERNEL_COMPILE_WORK_GROUP_SIZE)[0] != 0;
    maxGroupSize = query<size_t>(handle, CL_KERNEL_WORK_GROUP_SIZE);
    // Some drivers give one low figure for every kernel, an empty one too, and yet run larger groups.
    const auto ofDevice = static_cast<size_t>(limits.groupSize);
    if (maxGroupSize < ofDevice &&
        maxGroupSize == query<size_t>(createKernel(built, "doNothing"), CL_KERNEL_WORK_GROUP_SIZE))
        maxGroupSize = ofDevice;
}

std::string Kernel::obstacleTo(Size group, const DeviceLimits& limits) const
{
    if (static_cast<size_t>(group.area()) <= maxGroupSize &&
        localMemory <= static_cast<cl_ulong>(limits.localMemory))
        return {};
    return format("the kernel %s needs %d work-items a group and %d bytes of local memory; the OpenCL device "
                  "allows it %d and %d",
                  name, group.area(), static_cast<int>(localMemory), static_cast<int>(maxGroupSize),
                  limits.localMemory);
}

} // namespace cv::xflow

#endif
