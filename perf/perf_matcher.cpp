// SPDX-License-Identifier: Apache-2.0
#include "benchmark.hpp"

namespace opencv_test {
namespace {

constexpr int COUNT = 8192, LENGTH = 64;

//! Includes the read-back, and making the lists afresh.
template <typename Image>
std::function<void()> nearestTwoCall(const Ptr<DescriptorMatcher>& method)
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

Benchmarks matcherBenchmarks()
{
    Benchmarks all;
    for (const Backend backend : {BACKEND_CPU, BACKEND_OPENCL})
    {
        const auto call = backend == BACKEND_CPU ? nearestTwoCall<Mat> : nearestTwoCall<UMat>;
        const auto ours = [=] {
            const Ptr<NearestMatcher> method = NearestMatcher::create();
            method->setBackend(backend);
            return call(method);
        };
        all.add("nearest_two", Size(COUNT, COUNT), backend, ours, [=] { return call(BFMatcher::create()); });
    }
    return all;
}

INSTANTIATE_TEST_CASE_P(Matcher, Speed, testing::ValuesIn(matcherBenchmarks()), benchmarkName);

} // namespace
} // namespace opencv_test
