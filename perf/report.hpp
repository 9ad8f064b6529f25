// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_PERF_REPORT_HPP
#define OPENCV_XFLOW_PERF_REPORT_HPP

// The Markdown tables that a run ends with.

#include <string>

namespace opencv_test {

//! Three significant digits, and no exponent.
std::string rounded(double value);

//! Fills a cell. Tables, rows and columns appear in the order of their first use.
void report(const std::string& table, const std::string& row, const std::string& column,
            const std::string& text);

//! Enters our time or the peer's in a table of speeds, and their ratio once both are there.
void reportTime(const std::string& table, const std::string& row, bool isPeer, double milliseconds);

void printReport();

} // namespace opencv_test

#endif
