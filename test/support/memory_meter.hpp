// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_SUPPORT_MEMORY_METER_HPP
#define OPENCV_XFLOW_TEST_SUPPORT_MEMORY_METER_HPP

#include "test_precomp.hpp"

namespace opencv_test {

//! Counts the Mat and OpenCL buffer memory allocated while it lives. One at a time.
class MemoryMeter
{
public:
    MemoryMeter();
    ~MemoryMeter();

    //! Host plus device bytes.
    size_t peak() const;
    size_t current() const;
    int deviceAllocations() const;
};

} // namespace opencv_test

#endif
