// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_PERF_FIRST_CALL_HPP
#define OPENCV_XFLOW_PERF_FIRST_CALL_HPP

// A first call needs a fresh process, so the program starts itself: FIRST_CALL_OPTION ROW BACKEND
// RESULT_FILE.

#include <string>

namespace opencv_test {

constexpr const char* FIRST_CALL_OPTION = "--xflow_first_call";

//! The work of that process. Nothing may have touched OpenCL yet.
void timeFirstCall(const std::string& row, const std::string& backend, const std::string& resultPath);

} // namespace opencv_test

#endif
