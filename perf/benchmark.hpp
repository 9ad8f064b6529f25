// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_PERF_BENCHMARK_HPP
#define OPENCV_XFLOW_PERF_BENCHMARK_HPP

// A benchmark is a row of a speed table: our code and a peer, timed in the same run.

#include "report.hpp"
#include "support/environment.hpp"
#include "support/scenes.hpp"

#include <functional>

namespace opencv_test {

using Call = std::function<void()>;

//! Loads the inputs for a backend and returns the call to time.
using Setup = std::function<Call(Backend)>;

struct Benchmark
{
    std::string name; //!< As in "dis_fast_1920x1080".
    Size size;
    Backend backend;
    bool isPeer;
    Setup setup;
};
void PrintTo(const Benchmark& benchmark, std::ostream* out);

struct Benchmarks : std::vector<Benchmark>
{
    //! `peer` may be empty.
    void add(const std::string& name, Size size, Backend backend, const Setup& ours, const Setup& peer);
};

//! Our side of a row of either speed table. Skips the test if this build lacks the row.
Setup findSetup(const std::string& row);

//! The time of one call, with the device's queue finished.
double millisecondsOf(const Call& call, Backend backend);

//! The median time of as many calls as start within `seconds`.
double medianMilliseconds(const Call& call, Backend backend, double seconds);

//! Tries each way of calling a peer, warm.
Call fastestOf(const std::vector<Call>& ways, Backend backend);

std::string benchmarkName(const testing::TestParamInfo<Benchmark>& info);
std::string rowName(const testing::TestParamInfo<std::string>& info);

class Speed : public perf::TestBaseWithParam<Benchmark>
{
};

//! The CPU, and OpenCL if there is a device.
std::vector<Backend> backendsHere();

//! "CPU, 2 threads, AVX2" or "OpenCL, " and the device's name.
std::string hardwareName(Backend backend);

//! The benchmark frames, grey, resized cubically: Sintel's cave_2 from XFLOW_DATA, or else a moving texture.
FlowCase benchmarkFrames(Size size);

using FlowFactory = std::function<Ptr<DenseOpticalFlow>()>;

//! Times calc() with Mats on the CPU, or with UMats that are already on the device.
Setup flowSetup(const FlowFactory& create, Size size);

} // namespace opencv_test

#endif
