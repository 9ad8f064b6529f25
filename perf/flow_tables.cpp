// SPDX-License-Identifier: Apache-2.0
#include "flow_tables.hpp"

#include "support/memory_meter.hpp"

namespace opencv_test {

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
        errors.push_back(evaluateFlow(flow, pair.truth).epe);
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
        double logSum = 0, worst = 0;
        for (size_t i = 0; i < errors.size(); i++)
        {
            logSum += std::log(errors[i] / peerErrors[i]);
            worst = std::max(worst, errors[i] / peerErrors[i]);
        }
        report(table, "ratio to the peer, geometric mean", column,
               cv::format("%.3f", std::exp(logSum / errors.size())));
        report(table, "ratio to the peer, worst pair", column, cv::format("%.2f", worst));
    }
}

void reportMemory(const std::string& name, const FlowFactory& create, Size size)
{
    for (const Backend backend : backendsHere())
    {
        const OpenCLScope scope(backend == BACKEND_OPENCL);
        const std::function<void()> call = flowSetup(create, size, backend)();
        const MemoryMeter meter;
        call();
        const double beyondOutput = static_cast<double>(meter.peak()) / size.area() - CV_ELEM_SIZE(CV_32FC2);
        report("Working memory, bytes per pixel",
               cv::format("%s_%dx%d", name.c_str(), size.width, size.height), backendName(backend),
               cv::format("%.1f", beyondOutput));
    }
}

} // namespace opencv_test
