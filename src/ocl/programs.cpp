// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "ocl/programs.hpp"

#ifdef HAVE_OPENCL

#include "opencl_kernels_xflow.hpp"

#include <cstring>

namespace cv::xflow {
namespace {

const ocl::internal::ProgramEntry& findEntry(const char* file)
{
    using namespace ocl::xflow;
    for (const auto* entry : {
             &grey_oclsrc,
             &flow_tools_oclsrc,
             &dis_pyramid_oclsrc,
             &dis_search_oclsrc,
             &dis_dense_oclsrc,
             &dis_refine_oclsrc,
             &dis_snap_oclsrc,
             &dis_vote_oclsrc,
             &warping_oclsrc,
             &median_oclsrc,
             &tvl1_oclsrc,
             &horn_schunck_oclsrc,
             &scene_flow_oclsrc,
             &surf_detect_oclsrc,
             &surf_describe_oclsrc,
             &scene_flow_iterate_oclsrc,
             &matcher_oclsrc,
         })
    {
        if (std::strcmp(entry->name, file) == 0)
            return *entry;
    }
    CV_Error(Error::StsInternal, format("no OpenCL program is named %s", file));
}

} // namespace

ocl::Program buildProgram(ocl::Context& context, const Program& program)
{
    const ocl::internal::ProgramEntry& common = ocl::xflow::common_oclsrc;
    const ocl::internal::ProgramEntry& entry = findEntry(program.file);
    const ocl::ProgramSource source(entry.module, entry.name,
                                    std::string(common.programCode) + entry.programCode, "");
    std::string log;
    // Denormals are flushed, as on the CPU.
    ocl::Program built = context.getProg(source, "-cl-denorms-are-zero" + program.options.text, log);
    if (built.ptr() == nullptr)
        CV_Error(Error::OpenCLApiCallError, format("OpenCL could not build %s.cl: ", program.file) + log);
    return built;
}

} // namespace cv::xflow

#endif
