// SPDX-License-Identifier: Apache-2.0
#include "first_call.hpp"

#include "benchmark.hpp"
#include "support/opencl_hook.hpp"

#include <filesystem>
#include <fstream>

namespace opencv_test {
namespace {

namespace fs = std::filesystem;

//! In milliseconds.
struct Times
{
    double context = 0, first = 0, later = 0;
    bool usedSource = false; //!< A program was built from its text, and not from OpenCV's cache.
};

//! Returns whether `call` made an OpenCL program from source.
bool usesSource(const Call& call)
{
    static bool used;
    used = false;
#ifdef HAVE_OPENCL
    // The first use may put the driver's function back, but one sighting is enough.
    static const auto original = clCreateProgramWithSource_pfn;
    const Hook hook(clCreateProgramWithSource_pfn, [](auto... arguments) {
        used = true;
        return original(arguments...);
    });
#endif
    call();
    return used;
}

//! OpenCV's program cache and the driver's own are all put in `folder`.
Times inFreshProcess(const std::string& row, Backend backend, const fs::path& folder)
{
    std::ostringstream command;
    for (const char* variable : {"OPENCV_OPENCL_CACHE_DIR", "CUDA_CACHE_PATH", "POCL_CACHE_DIR"})
    {
        fs::create_directories(folder / variable);
        command << variable << "=" << folder / variable << " ";
    }
    const fs::path program = testing::internal::GetArgvs()[0], result = folder / "times";
    command << program << " " << FIRST_CALL_OPTION << " " << row << " " << backendName(backend) << " "
            << result;
    if (std::system(command.str().c_str()) != 0)
        CV_Error(cv::Error::StsError, "this failed: " + command.str());
    Times times;
    std::ifstream file(result);
    file >> times.context >> times.first >> times.later >> times.usedSource;
    CV_Assert(!file.fail());
    return times;
}

class FirstCall : public testing::TestWithParam<std::string>
{
protected:
    void TearDown() override { fs::remove_all(folder); }

    const fs::path folder = tempfile();
};

TEST_P(FirstCall, Time)
{
    const std::string& row = GetParam();
    findSetup(row);
    const OpenCLScope scope;
    const Times cold = inFreshProcess(row, BACKEND_OPENCL, folder);
    const Times warm = inFreshProcess(row, BACKEND_OPENCL, folder);
    const Times cpu = inFreshProcess(row, BACKEND_CPU, folder);
    EXPECT_TRUE(cold.usedSource) << "the empty cache was not cold";
    EXPECT_FALSE(warm.usedSource) << "the filled cache was not used";

    const std::string table = "First call, ms: " + hardwareName(BACKEND_OPENCL);
    report(table, row, "context", rounded(warm.context));
    report(table, row, "cold cache", rounded(cold.first));
    report(table, row, "warm cache", rounded(warm.first));
    report(table, row, "later calls", rounded(warm.later));
    report(table, row, "CPU, first call", rounded(cpu.first));
    report(table, row, "CPU, later calls", rounded(cpu.later));
}

INSTANTIATE_TEST_CASE_P(OpenCL, FirstCall,
                        testing::Values("dis_fast_1920x1080", "dis_best_1920x1080", "tvl1_default_1920x1080",
                                        "hs_default_1920x1080", "pd_default_640x480", "surf_1920x1080",
                                        "nearest_two_8192x8192"),
                        rowName);

} // namespace

void timeFirstCall(const std::string& row, const std::string& backend, const std::string& resultPath)
{
    const Backend on = backend == backendName(BACKEND_OPENCL) ? BACKEND_OPENCL : BACKEND_CPU;
    Times times;
    times.context = millisecondsOf([on] { cv::ocl::setUseOpenCL(on == BACKEND_OPENCL); }, on);
    const Call call = findSetup(row)(on);
    if (on == BACKEND_OPENCL)
        cv::ocl::finish();
    times.usedSource = usesSource([&] { times.first = millisecondsOf(call, on); });
    times.later = medianMilliseconds(call, on, 0.1);
    std::ofstream(resultPath) << times.context << " " << times.first << " " << times.later << " "
                              << times.usedSource;
}

} // namespace opencv_test
