// SPDX-License-Identifier: Apache-2.0
#include "flow_tables.hpp"

#include "support/checks.hpp"
#include "support/memory_meter.hpp"

namespace opencv_test {
namespace {

//! Of every `step`th value from `first` on.
std::string geometricMean(const std::vector<double>& values, size_t first, size_t step)
{
    double logSum = 0;
    int count = 0;
    for (size_t i = first; i < values.size(); i += step, count++)
        logSum += std::log(values[i]);
    return count > 0 ? cv::format("%.3f", std::exp(logSum / count)) : "";
}

} // namespace

std::vector<double> reportErrors(const std::string& table, const std::string& column,
                                 const FlowFactory& create, Backend backend)
{
    static const std::vector<FlowCase> cases = readFlowCases();
    const OpenCLScope scope(backend == BACKEND_OPENCL);
    std::vector<double> errors, middlebury;
    for (const FlowCase& pair : cases)
    {
        const Ptr<DenseOpticalFlow> method = create();
        if (const Ptr<DenseFlow> ours = method.dynamicCast<DenseFlow>())
            ours->setBackend(backend);
        Mat flow;
        method->calc(pair.frame0, pair.frame1, flow);
        errors.push_back(meanError(flow, pair.truth));
        if (pair.name.find("middlebury/") == 0)
            middlebury.push_back(errors.back());
        report(table, pair.name, column, cv::format("%.3f", errors.back()));
    }
    if (!middlebury.empty())
        report(table, "Middlebury mean", column, cv::format("%.3f", cv::mean(middlebury)[0]));
    return errors;
}

void reportAccuracy(const std::string& table, const std::string& name, const FlowFactory& create,
                    const std::vector<double>& peerErrors)
{
    for (const Backend backend : backendsHere())
    {
        const std::string column = name + ", " + backendName(backend);
        const std::vector<double> errors = reportErrors(table, column, create, backend);
        if (peerErrors.empty())
            continue;
        std::vector<double> ratios;
        cv::divide(errors, peerErrors, ratios);
        report(table, "ratio to the peer, geometric mean", column, geometricMean(ratios, 0, 1));
        report(table, "ratio to the peer, odd rows", column, geometricMean(ratios, 0, 2));
        report(table, "ratio to the peer, even rows", column, geometricMean(ratios, 1, 2));
        report(table, "ratio to the peer, worst pair", column, cv::format("%.2f", largestValue(ratios)));
    }
}

void reportMemory(const std::string& name, const FlowFactory& create, Size size)
{
    for (const Backend backend : backendsHere())
    {
        const OpenCLScope scope(backend == BACKEND_OPENCL);
        const Call call = flowSetup(create, size)(backend);
        const MemoryMeter meter;
        call();
        const double beyondOutput = static_cast<double>(meter.peak()) / size.area() - CV_ELEM_SIZE(CV_32FC2);
        report("Working memory, bytes per pixel",
               cv::format("%s_%dx%d", name.c_str(), size.width, size.height), backendName(backend),
               cv::format("%.1f", beyondOutput));
    }
}

} // namespace opencv_test
