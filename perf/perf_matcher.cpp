// SPDX-License-Identifier: Apache-2.0
#include "benchmark.hpp"

namespace opencv_test {
namespace {

constexpr int COUNT = 8192, LENGTH = 64;

//! Includes the read-back, and making the lists afresh.
template <typename Image>
Call nearestTwoCall(const Ptr<DescriptorMatcher>& method)
{
    RNG rng(1);
    Image query, train;
    randomImage({LENGTH, COUNT}, CV_32F, 0, 1, rng).copyTo(query);
    randomImage({LENGTH, COUNT}, CV_32F, 0, 1, rng).copyTo(train);
    return [=] {
        std::vector<std::vector<DMatch>> matches;
        method->knnMatch(query, train, matches, 2);
    };
}

Call callOn(Backend backend, const Ptr<DescriptorMatcher>& method)
{
    if (const Ptr<NearestMatcher> ours = method.dynamicCast<NearestMatcher>())
        ours->setBackend(backend);
    return backend == BACKEND_CPU ? nearestTwoCall<Mat>(method) : nearestTwoCall<UMat>(method);
}

Benchmarks matcherBenchmarks()
{
    const Setup ours = [](Backend backend) { return callOn(backend, NearestMatcher::create()); };
    const Setup peer = [](Backend backend) { return callOn(backend, BFMatcher::create()); };
    Benchmarks all;
    for (const Backend backend : {BACKEND_CPU, BACKEND_OPENCL})
        all.add("nearest_two", Size(COUNT, COUNT), backend, ours, peer);
    return all;
}

INSTANTIATE_TEST_CASE_P(Matcher, Speed, testing::ValuesIn(matcherBenchmarks()), benchmarkName);

} // namespace
} // namespace opencv_test
