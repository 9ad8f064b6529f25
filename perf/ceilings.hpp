// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_PERF_CEILINGS_HPP
#define OPENCV_XFLOW_PERF_CEILINGS_HPP

#include "support/environment.hpp"

namespace opencv_test {

//! The most that the hardware does in a second, or 0 where that is not known.
struct Ceilings
{
    double bytes = 0;      //!< Read plus written, by a copy that is larger than the caches.
    double operations = 0; //!< In single precision; a multiply-add is two.
};

const Ceilings& ceilingsOf(Backend backend);

} // namespace opencv_test

#endif
