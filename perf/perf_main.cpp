// SPDX-License-Identifier: Apache-2.0
#include "benchmark.hpp"

int main(int argc, char** argv)
{
    perf::Regression::Init("xflow");
    perf::TestBase::Init({"plain"}, argc, argv);
    testing::InitGoogleTest(&argc, argv);
    opencv_test::report("Setting", "OpenCV", "value", CV_VERSION);
    const int status = RUN_ALL_TESTS();
    opencv_test::printReport();
    return status;
}
