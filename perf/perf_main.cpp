// SPDX-License-Identifier: Apache-2.0
#include "benchmark.hpp"
#include "first_call.hpp"

int main(int argc, char** argv)
{
    if (argc == 5 && std::string(argv[1]) == opencv_test::FIRST_CALL_OPTION)
    {
        testing::InitGoogleTest(&argc, argv);
        opencv_test::timeFirstCall(argv[2], argv[3], argv[4]);
        return 0;
    }
    perf::Regression::Init("xflow");
    perf::TestBase::Init({"plain"}, argc, argv);
    testing::InitGoogleTest(&argc, argv);
    opencv_test::report("Setting", "OpenCV", "value", CV_VERSION);
    const int status = RUN_ALL_TESTS();
    opencv_test::printReport();
    return status;
}
