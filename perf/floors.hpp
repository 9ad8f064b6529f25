// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_PERF_FLOORS_HPP
#define OPENCV_XFLOW_PERF_FLOORS_HPP

// What a row would take if only the job's inputs and outputs, or only its arithmetic, cost time.

#include "benchmark.hpp"

namespace opencv_test {

//! Puts the floors of our side of a row beside its measured time. `call` must be warm.
void reportFloors(const Benchmark& benchmark, const Call& call, double milliseconds);

} // namespace opencv_test

#endif
