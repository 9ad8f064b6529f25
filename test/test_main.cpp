// SPDX-License-Identifier: Apache-2.0
#include "test_precomp.hpp"

#include "opencv2/core/ocl.hpp"

namespace opencv_test {
namespace {

// hook/tear_down.cpp leaves this mark on every test that was not skipped.
bool ranToTheEnd(const testing::TestResult& result)
{
    for (int i = 0; i < result.test_property_count(); ++i)
        if (std::string(result.GetTestProperty(i).key()) == "finished")
            return true;
    return false;
}

bool haveOpenCLDevice()
{
    return cv::ocl::haveOpenCL() && cv::ocl::Context::getDefault().ndevices() > 0;
}

// Ends the run with the two lines that test_list.cmake reads.
class Totals : public testing::EmptyTestEventListener
{
public:
    void OnTestEnd(const testing::TestInfo& test) override
    {
        const bool failed = test.result()->Failed();
        if (!failed && !ranToTheEnd(*test.result()))
        {
            ++skipped_;
            return;
        }
        ++(failed ? failed_ : passed_);
        const std::string name = std::string(test.test_case_name()) + "." + test.name();
        if (name.find("OpenCL") != std::string::npos)
            ++openCL_;
    }

    void OnTestProgramEnd(const testing::UnitTest& /*unitTest*/) override
    {
        // Without a device, such a test can only have checked a refusal.
        const int onDevice = openCL_ > 0 && haveOpenCLDevice() ? openCL_ : 0;
        std::cout << onDevice << " OpenCL tests ran\n"
                  << passed_ << " passed, " << failed_ << " failed, " << skipped_ << " skipped\n"
                  << std::flush;
    }

private:
    int passed_ = 0;
    int failed_ = 0;
    int skipped_ = 0;
    int openCL_ = 0;
};

} // namespace
} // namespace opencv_test

int main(int argc, char** argv)
{
    cvtest::TS::ptr()->init("cv");
    testing::InitGoogleTest(&argc, argv);
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    listeners.Append(new cvtest::SystemInfoCollector);
    cvtest::parseCustomOptions(argc, argv);
    listeners.Append(new opencv_test::Totals);
    return RUN_ALL_TESTS();
}
