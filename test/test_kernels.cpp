// SPDX-License-Identifier: Apache-2.0
// The kernels as a whole: each can be reached, and each builds without a warning.
#include "test_precomp.hpp"

#include "support/clips.hpp"
#include "support/interceptor.hpp"
#include "support/random_jobs.hpp"

#ifdef HAVE_OPENCL

#include <mutex>
#include <random>
#include <regex>
#include <set>

namespace opencv_test {
namespace {

//! Builds `source` as text that no cache can have seen, and returns the log.
template <typename Build>
std::string freshLog(const Build& build, cl_context context, cl_device_id device, std::string source,
                     const char* options)
{
    source += cv::format("\n__kernel void salt%u(__global int* out) { *out = 1; }\n", std::random_device()());
    const char* text = source.c_str();
    cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
    EXPECT_EQ(CL_SUCCESS, build(program, 1, &device, options, nullptr, nullptr));
    std::string log = infoText(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
    clReleaseProgram(program);
    return log;
}

bool hasWarning(const std::string& log)
{
    // Some NVIDIA drivers say this of every kernel, whatever it holds.
    static const std::regex unavoidable(
        "Warning: Function \\w+ is a kernel, so overriding noinline attribute");
    static const std::regex warning("warning", std::regex::icase);
    return std::regex_search(std::regex_replace(log, unavoidable, ""), warning);
}

/** With XFLOW_BUILD_LOGS=1, a warning in a program that any test builds fails that test.

A driver's cache may drop the log, so each program is built a second time. OpenCV's cache holds no source, so
its binaries are turned down.
*/
class BuildLogs : public testing::Environment
{
public:
    void SetUp() override
    {
        if (numberFrom("XFLOW_BUILD_LOGS", 0) == 0)
            return;
        noBinaries = intercept(clCreateProgramWithBinary, [](auto /*proceed*/, auto... arguments) {
            *lastOf(arguments...) = CL_INVALID_BINARY;
            return cl_program();
        });
        reader =
            intercept(clBuildProgram, [this](auto build, cl_program program, cl_uint count,
                                             const cl_device_id* devices, const char* options, auto... rest) {
                const std::string source = infoText(clGetProgramInfo, program, CL_PROGRAM_SOURCE);
                cl_context context = nullptr;
                clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof(cl_context), &context, nullptr);
                // OpenCV's own programs do not have this macro of common.cl.
                if (source.find("#define IMAGE(") != std::string::npos && isNew(source + options))
                {
                    const std::string log = freshLog(build, context, devices[0], source, options);
                    EXPECT_FALSE(hasWarning(log)) << options << "\n" << log;
                }
                return build(program, count, devices, options, rest...);
            });
    }

    void TearDown() override
    {
        if (!reader)
            return;
        reader.reset();
        noBinaries.reset();
        std::cout << seen.size() << " build logs were read\n";
        EXPECT_FALSE(seen.empty());
    }

private:
    bool isNew(const std::string& text)
    {
        const std::lock_guard<std::mutex> lock(mutex);
        return seen.insert(text.substr(0, text.find_last_not_of(' ') + 1)).second;
    }

    std::shared_ptr<void> noBinaries, reader;
    std::mutex mutex;
    std::set<std::string> seen;
};

[[maybe_unused]] const auto* const BUILD_LOGS = testing::AddGlobalTestEnvironment(new BuildLogs);

TEST(Kernels, OpenCLLogsShowWarnings)
{
    const OpenCLScope on;
    const auto logOf = [](const char* source) {
        return freshLog([](auto... arguments) { return clBuildProgram(arguments...); },
                        static_cast<cl_context>(cv::ocl::Context::getDefault().ptr()),
                        static_cast<cl_device_id>(cv::ocl::Device::getDefault().ptr()), source, "");
    };
    const std::string clean = logOf("int half_of(int x) { return x / 2; }");
    EXPECT_FALSE(hasWarning(clean)) << clean;
    const std::string careless = logOf("int half_of(int x) { x == 2; return x / 0; }");
    if (careless.empty() && numberFrom("XFLOW_BUILD_LOGS", 0) == 0)
        throw SkipTestException("this driver keeps no log of a build that succeeds");
    EXPECT_TRUE(hasWarning(careless)) << careless;
}

//! Whether each kernel ran, by program. Variants of one may lack a kernel, but all have the same first one.
using Programs = std::map<std::string, std::map<std::string, bool>>;

//! A file may be built both alone and in a bundle with others. It then counts as part of the bundle.
void mergeIntoBundles(Programs& programs)
{
    const auto byName = [](const auto& a, const auto& b) { return a.first < b.first; };
    for (auto part = programs.begin(); part != programs.end();)
    {
        const auto bundle = std::find_if(programs.begin(), programs.end(), [&](const auto& other) {
            return other.first != part->first &&
                   std::includes(other.second.begin(), other.second.end(), part->second.begin(),
                                 part->second.end(), byName);
        });
        if (bundle == programs.end())
        {
            ++part;
            continue;
        }
        for (const auto& [name, hasRun] : part->second)
            bundle->second[name] |= hasRun;
        part = programs.erase(part);
    }
}

// scripts/oclgrind.sh runs this, and compares the number of programs with that of the files.
TEST(Kernels, OpenCLLaunchesEachOnAwkwardSizes)
{
    const OpenCLScope on;
    Programs programs;
    const auto recorder = intercept(
        clEnqueueNDRangeKernel, [&](auto proceed, cl_command_queue queue, cl_kernel kernel, auto... rest) {
            cl_program program = nullptr;
            clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, nullptr);
            const std::string names =
                std::regex_replace(infoText(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES),
                                   std::regex("doNothing;|;doNothing"), "");
            std::map<std::string, bool>& ran = programs[names.substr(0, names.find(';'))];
            std::istringstream list(names);
            for (std::string name; std::getline(list, name, ';');)
                ran.emplace(name, false);
            ran[infoText(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME)] = true;
            return proceed(queue, kernel, rest...);
        });

    const Size sizes[] = {{37, 33}, {1, 1}, {67, 5}, {3, 66}, {34, 41}, {2, 3}};
    for (const Subject& subject : subjects())
    {
        const Ptr<Algorithm> algorithm = subject.create();
        // The other presets of an algorithm have no kernels of their own.
        const bool isMain = std::regex_match(subject.name, std::regex("[a-z]+|.*_(best|default)"));
        for (int index = isMain ? 0 : 2; index < (isMain ? static_cast<int>(std::size(sizes)) : 3); index++)
        {
            Draw draw(1, index);
            draw.mixIn(subject.name);
            draw.variesKernels = numberFrom("XFLOW_WIDE", 0) != 0;
            draw.isBrief = true;
            const Job job = subject.draw(draw, sizes[index]);
            Call call(job, true, draw);
            // A simulator takes minutes.
            std::cout << subject.name << ' ' << sizes[index] << ' ' << draw.record << '\n' << std::flush;
            job.check(call.make(algorithm.get(), BACKEND_OPENCL));
        }
    }

    // These stages need more pixels than most of the sizes above have.
    for (const char* preset : {"fast", "best", "precise"})
    {
        const FlowCase pair = makeFlowCase({67, 35});
        UMat flow;
        createDenseFlow("dis", preset)->calc(pair.frame0, pair.frame1, flow);
    }

    UMat twoLevels;
    const FlowCase larger = makeFlowCase({67, 50});
    createDenseFlow("tvl1")->calc(larger.frame0, larger.frame1, twoLevels);
    FarnebackFlow::create(1, 0.9, false, 5, 1)
        ->calc(Mat::eye(37, 39, CV_8UC1), Mat::eye(37, 39, CV_8UC1), twoLevels);

    std::vector<UMat> flows;
    for (const Size size : {Size(37, 33), Size(32, 3)})
    {
        const Ptr<DenseFlow> method = createDenseFlow("tvl1", "denseflow");
        setSettings(*method, {{"scalesNumber", 1}, {"warpingsNumber", 1}, {"innerIterations", 20}});
        method->calcSequence(onDevice(makeClip(4, size)), flows);
        EXPECT_EQ(BACKEND_OPENCL, method->getLastBackend());
    }

    for (const Size size : sizes)
    {
        // Filling a UMat would launch a kernel of OpenCV's own.
        const UMat flow = asDeviceRegion(Mat(size, CV_32FC2, Scalar(3, 4)));
        UMat smaller;
        const UMat frame = asDeviceRegion(Mat(size, CV_8UC1, Scalar(9)));
        estimateError(frame, frame, flow, flow, smaller);
        EXPECT_FALSE(measureCameraMotion(frame, frame, flow).isCut);
        warpByFlow(frame, flow, smaller, INTER_LANCZOS4, BORDER_WRAP);
        composeFlow(flow, flow, smaller);
        resizeFlow(flow, smaller, Size(9, 50));
        invertFlow(flow, smaller);
        flowStrain(flow, smaller, 2);
        createDenseFlow()->calcMasked(frame, frame, Mat::eye(size, CV_8UC1), noArray(), smaller);
        downscaleFlow(flow, smaller, 4);
        EXPECT_EQ(5, measureMotion(smaller).percentile95);
    }

    mergeIntoBundles(programs);
    size_t kernels = 0;
    for (const auto& [first, ran] : programs)
    {
        kernels += ran.size();
        for (const auto& [name, hasRun] : ran)
            EXPECT_TRUE(hasRun) << name << ", of the program that starts with " << first
                                << ", was never launched";
    }
    EXPECT_GT(kernels, 0U);
    std::cout << kernels << " kernels in " << programs.size() << " programs\n";
}

} // namespace
} // namespace opencv_test

#endif
