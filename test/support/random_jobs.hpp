// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_SUPPORT_RANDOM_JOBS_HPP
#define OPENCV_XFLOW_TEST_SUPPORT_RANDOM_JOBS_HPP

// Random calls of every algorithm behind one interface. A new algorithm joins by an entry in subjects.cpp.

#include "support/flow_methods.hpp"

namespace opencv_test {

//! A whole number from the environment.
int numberFrom(const char* variable, int fallback);

//! Random choices, and a record of them.
class Draw
{
public:
    Draw(int seed, int drawIndex);

    //! Keeps subjects that draw alike from getting the same values.
    void mixIn(const std::string& name);

    //! Both ends are included.
    int integer(const std::string& name, int low, int high);
    //! Even in the logarithm.
    double real(const std::string& name, double low, double high);
    bool flag(const std::string& name, double chance = 0.5);
    //! 0 to count - 1 in turn, each for `run` draws, so that a few draws reach them all.
    int inTurn(const std::string& name, int count, int run = 1);
    //! Often a sliver, or a pixel off a multiple of 16.
    Size size(int maxSide);

    template <typename Value>
    Value note(const std::string& name, const Value& value)
    {
        record += " " + name + "=" + testing::PrintToString(value);
        return value;
    }

    RNG rng;
    std::string record;
    bool variesKernels = true; //!< Otherwise settings that need another build of a kernel stay as they are.
    bool isBrief = false;      //!< Few levels and iterations.
    //! cv::DescriptorMatcher takes a view of a UMat mask, which does not survive a failed transfer.
    bool keepsMatcherMaskOnHost = false;

private:
    int index;
};

using Arrays = std::vector<_InputOutputArray>;
using Results = std::vector<Mat>;

struct Job
{
    SettingValues settings;
    std::vector<Mat> inputs;
    std::vector<Mat> outputs; //!< What they hold beforehand.
    //! Takes the inputs, then the outputs. Returns any result that is not an array, packed into one.
    std::function<Mat(Algorithm*, const Arrays&)> call;
    //! If set, comes before `call` but not before a second try of it.
    std::function<void(Algorithm*, const Arrays&)> prelude;
    //! Expects what must hold of the outputs and the packed result, on any backend.
    std::function<void(const Results&)> check;
};

struct Subject
{
    std::string name;
    std::function<Job(Draw&, Size)> draw;
    // The flow tools have no object, so theirs is null and they have no backend to tell.
    std::function<Ptr<Algorithm>()> create = [] { return nullptr; };
    std::function<Backend(const Algorithm&)> lastBackend = nullptr;
};

std::vector<Subject> subjects();
void PrintTo(const Subject& subject, std::ostream* out);
std::string subjectName(const testing::TestParamInfo<Subject>& info);

void configure(Algorithm* algorithm, const Job& job, Backend backend);

//! Copies of a job's arrays, laid out for one call.
class Call
{
public:
    //! Whole images: UMats if `onDevice`, and otherwise Mats.
    Call(const Job& what, bool onDevice);
    //! Random regions. With `onDevice` the first is a UMat, and the others may be.
    Call(const Job& what, bool onDevice, Draw& draw);

    void prelude(Algorithm* algorithm);
    void run(Algorithm* algorithm);
    //! Configures, and makes the whole call.
    Results make(Algorithm* algorithm, Backend backend);
    //! Also expects that the inputs, and the pixels around the regions, are as they were.
    Results results() const;

private:
    struct Argument
    {
        bool isUMat;
        Mat before, whole, region;
        UMat deviceWhole, deviceRegion;
        Rect place;
    };

    void add(const Mat& values, bool isUMat, Point origin, Size margin);
    Arrays arrays();

    const Job& job;
    std::vector<Argument> arguments;
    Mat packed;
};

testing::AssertionResult haveSameBits(const Results& expected, const Results& actual);

} // namespace opencv_test

#endif
