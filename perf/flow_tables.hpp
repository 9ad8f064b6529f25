// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_PERF_FLOW_TABLES_HPP
#define OPENCV_XFLOW_PERF_FLOW_TABLES_HPP

// The accuracy and memory tables of the dense methods.

#include "benchmark.hpp"

namespace opencv_test {

//! Adds a column of mean end-point errors over XFLOW_DATA to `table`, and returns them.
std::vector<double> reportErrors(const std::string& table, const std::string& column,
                                 const FlowFactory& create, Backend backend);

//! Adds a method's errors on both backends, with their ratios to `peerErrors` if there are any.
void reportAccuracy(const std::string& table, const std::string& name, const FlowFactory& create,
                    const std::vector<double>& peerErrors);

//! Adds the working memory of a first call on both backends, in bytes per pixel.
void reportMemory(const std::string& name, const FlowFactory& create, Size size);

} // namespace opencv_test

#endif
