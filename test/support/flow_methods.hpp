// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_SUPPORT_FLOW_METHODS_HPP
#define OPENCV_XFLOW_TEST_SUPPORT_FLOW_METHODS_HPP

// The dense methods that the contract suite runs. A new one joins by an entry in flow_methods.cpp.

#include "support/checks.hpp"
#include "support/environment.hpp"
#include "support/scenes.hpp"

namespace opencv_test {

using SettingValues = std::vector<std::pair<std::string, double>>;

struct FlowMethodInfo
{
    std::string name;
    std::function<Ptr<DenseFlow>()> create;
    Point2f shift;             //!< A motion that it is meant to follow,
    double errorLimit;         //!< and its mean error, at most, on makeFlowCase() with that motion.
    double bytesPerPixel;      //!< Working memory, at most.
    SettingValues changes;     //!< Another valid value for each of its own settings.
    SettingValues refusals;    //!< Invalid values.
    bool unitFloats = false;   //!< Floats span 0 to 1 unless a range is set.
    double errorAtRest = 0.01; //!< The longest component, at most, between equal frames.
    bool takesMasks = true;
};

std::vector<FlowMethodInfo> flowMethods();

//! Changes one setting through Algorithm::read.
void applySetting(Algorithm& algorithm, const std::string& name, double value);
//! What Algorithm::write gives, as YAML.
std::string settingsOf(const Algorithm& algorithm);

struct FlowParam
{
    FlowMethodInfo method;
    Backend backend;
};
void PrintTo(const FlowParam& param, std::ostream* out);
std::vector<FlowParam> flowParams(Backend backend);
std::string methodName(const testing::TestParamInfo<FlowParam>& info);

//! A method on a backend.
class FlowContract : public testing::TestWithParam<FlowParam>
{
protected:
    const FlowMethodInfo& method() const { return GetParam().method; }
    Backend backend() const { return GetParam().backend; }
    FlowCase makeCase(Size size = {161, 122}, uint64 seed = 1) const
    {
        return makeFlowCase(size, method().shift, seed);
    }

    //! A new object bound to the backend. Call it before making any UMat.
    Ptr<DenseFlow> create();
    //! Runs `flow`, and checks where it ran.
    Mat run(DenseFlow& flow, InputArray I0, InputArray I1, const Mat& guess = Mat()) const;
    Mat run(DenseFlow& flow, const FlowCase& pair) const { return run(flow, pair.frame0, pair.frame1); }

private:
    std::unique_ptr<OpenCLScope> openCL;
};

} // namespace opencv_test

#endif
