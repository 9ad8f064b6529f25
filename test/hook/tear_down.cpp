// SPDX-License-Identifier: Apache-2.0
// ts reports a skipped test as passed. The one difference is that a skip jumps over testTearDown, so
// cmake/tests.cmake renames that call to finishTest, which leaves a mark for test_main.cpp to count.
#include "test_precomp.hpp"

#undef testTearDown

namespace cvtest {

void testTearDown();

void finishTest()
{
    testing::Test::RecordProperty("finished", 1);
    testTearDown();
}

} // namespace cvtest
