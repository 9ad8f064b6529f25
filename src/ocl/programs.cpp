// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "ocl/programs.hpp"

#ifdef HAVE_OPENCL

#include "opencl_kernels_xflow.hpp"

#include <cstring>
#include <map>
#include <mutex>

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

/** The programs that have failed to build.

OpenCV remembers a failure for good, and without its log, though the cause may be a passing lack of memory or
disk space. So a build is tried again after 1, 2, 4, 8... failed requests, which costs little if it never
works.
*/
class Failures
{
public:
    using Key = std::pair<const void*, std::string>;

    //! Spaces to add to the options, so that OpenCV takes a new attempt for another program.
    std::string disguise(const Key& key)
    {
        const auto found = records.find(key);
        return found == records.end() ? "" : found->second.disguise;
    }

    //! Returns the last log that there was.
    std::string add(const Key& key, const std::string& log)
    {
        Record& record = records[key];
        record.count++;
        if ((record.count & (record.count - 1)) == 0)
            record.disguise += ' ';
        if (!log.empty())
            record.log = log;
        return record.log;
    }

    //! A later context may get this one's address, and must not inherit its wait.
    void forgive(const Key& key)
    {
        const auto found = records.find(key);
        if (found != records.end())
            found->second.count = 0;
    }

private:
    struct Record
    {
        uint64 count = 0;
        std::string disguise, log;
    };

    std::map<Key, Record> records;
};

} // namespace

ocl::Program buildProgram(ocl::Context& context, const Program& program)
{
    const ocl::internal::ProgramEntry& common = ocl::xflow::common_oclsrc;
    const ocl::internal::ProgramEntry& entry = findEntry(program.file);
    const ocl::ProgramSource source(entry.module, entry.name,
                                    std::string(common.programCode) + entry.programCode, "");
    // Threads that start together would each build the program.
    static std::mutex building;
    const std::lock_guard<std::mutex> lock(building);
    static Failures failures;
    const Failures::Key key(context.ptr(), program.file + program.options.text);
    // Denormals are flushed, as on the CPU.
    const std::string options = "-cl-denorms-are-zero" + program.options.text + failures.disguise(key);
    std::string log;
    ocl::Program built = context.getProg(source, options, log);
    if (built.ptr() == nullptr)
        CV_Error(Error::OpenCLApiCallError,
                 format("OpenCL could not build %s.cl: ", program.file) + failures.add(key, log));
    failures.forgive(key);
    return built;
}

} // namespace cv::xflow

#endif
