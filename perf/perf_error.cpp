// SPDX-License-Identifier: Apache-2.0
// estimateError: its speed, its quality, and the fit that gives its weights.
#include "benchmark.hpp"

#include "reference/error.hpp"
#include "support/error_scores.hpp"
#include "support/plain_scenes.hpp"

namespace opencv_test {
namespace {

using reference::ErrorTerms;

template <typename Image>
Call errorCall(const FlowCase& pair)
{
    Image first, second, forward, backward, error;
    pair.frame0.copyTo(first);
    pair.frame1.copyTo(second);
    DISFlow::create(DISFlow::PRESET_MEDIUM)->calcBidirectional(first, second, forward, backward);
    return [=]() mutable { estimateError(first, second, forward, backward, error); };
}

//! The peer is DIS medium.
Benchmarks errorBenchmarks()
{
    Benchmarks all;
    for (const Backend backend : {BACKEND_CPU, BACKEND_OPENCL})
    {
        for (const Size size : {Size(1024, 436), perf::sz1080p})
            all.add(
                "estimate_error", size, backend,
                [size](Backend where) {
                    return (where == BACKEND_OPENCL ? errorCall<UMat>
                                                    : errorCall<Mat>)(benchmarkFrames(size));
                },
                flowSetup([] { return DISFlow::create(DISFlow::PRESET_MEDIUM); }, size));
    }
    return all;
}

INSTANTIATE_TEST_CASE_P(Error, Speed, testing::ValuesIn(errorBenchmarks()), benchmarkName);

struct Method
{
    const char *name, *preset;
    double weight; //!< In the fit.
};
constexpr Method METHODS[] = {
    {"dis", "fast", 0.5}, {"dis", "medium", 1}, {"dis", "best", 1}, {"tvl1", "default", 0.5}};

//! A method's flows for one pair.
struct Example
{
    Example(const FlowCase& flowCase, const Method& method) : pair(flowCase)
    {
        createDenseFlow(method.name, method.preset)
            ->calcBidirectional(pair.frame0, pair.frame1, forward, backward);
        terms = reference::errorTerms(pair.frame0, pair.frame1, forward, backward, blank);
    }

    FlowCase pair;
    Mat2f forward, backward;
    Mat_<ErrorTerms> terms;
    Mat1f blank;
};

//! Least squares for the logarithm of the error. Each example counts by its weight, whatever its size.
class Regression
{
public:
    //! Errors under `floor` mean little. A real pair's truth is stored in 64ths of a pixel.
    void add(const Example& example, double weight, double floor = 0.005)
    {
        weight /= measureMotion(example.pair.truth).validPixels;
        const Mat2f misses = example.forward - example.pair.truth;
        for (auto miss = misses.begin(); miss != misses.end(); ++miss)
        {
            if (cvIsNaN((*miss)[0]))
                continue;
            const ErrorTerms terms = example.terms(miss.pos() / expected::CELL);
            normal += terms * terms.t() * weight;
            pull += terms * (std::log(cv::norm(*miss) + floor) * weight);
        }
    }

    ErrorTerms solve() const { return normal.solve(pull, DECOMP_CHOLESKY); }

private:
    Matx<double, ErrorTerms::channels, ErrorTerms::channels> normal;
    ErrorTerms pull;
};

//! They carry the fit to small errors, and to images unlike the real pairs.
std::vector<FlowCase> drawnCases()
{
    std::vector<FlowCase> cases = makeSmoothCases({"fruits.jpg"});
    for (const Motion& motion : {shiftBy(0.3f, 1.6f), shear(2, 300), shear(1.5f, 80)})
    {
        cases.push_back(makeParticles(motion, 0.05, {2}));
        cases.push_back(makeSpeckle(motion, {4, 20}, {1.5}));
        cases.push_back(makeWarped(readSample("graf1.png"), motion, {2}));
    }
    return cases;
}

std::vector<FlowCase> measuredCases()
{
    std::vector<FlowCase> cases;
    for (const Motion& motion :
         {shiftBy(0.3f, 1.6f), similarity(0, 0.02f), vortex(5, 45), turbulence(28), turbulence(14)})
    {
        for (const double noise : {1.0, 4.0})
        {
            cases.push_back(makeParticles(motion, 0.05, {noise}));
            cases.push_back(makeSpeckle(motion, {4, 20}, {noise}));
        }
    }
    return cases;
}

// It prints the weights for src/error/model.hpp, and scores each pair by a fit to the other half of the
// pairs.
TEST(Accuracy, ErrorEstimate)
{
    const std::vector<FlowCase> cases = readFlowCases();
    Regression whole, withoutHalf[2];
    // DIS precise is for smooth motion only, and carries the fit to thousandths of a pixel.
    ErrorScores precise;
    for (const FlowCase& pair : measuredCases())
    {
        const Example example(pair, {"dis", "precise", 1});
        for (Regression* regression : {&whole, withoutHalf, withoutHalf + 1})
            regression->add(example, regression == &whole ? 1 : 0.5, 0.0002);
        Mat1f error;
        estimateError(pair.frame0, pair.frame1, example.forward, example.backward, error);
        precise.add(error, example.forward, example.backward, pair.truth);
    }

    std::vector<Example> examples;
    for (const Method& method : METHODS)
    {
        for (const FlowCase& pair : drawnCases())
        {
            const Example example(pair, method);
            for (Regression* regression : {&whole, withoutHalf, withoutHalf + 1})
                regression->add(example, (regression == &whole ? 0.4 : 0.2) * method.weight, 0.0002);
        }
        for (size_t i = 0; i < cases.size(); i++)
        {
            whole.add(examples.emplace_back(cases[i], method), method.weight);
            withoutHalf[1 - i % 2].add(examples.back(), method.weight);
        }
    }
    for (int i = 0; i < ErrorTerms::channels; i++)
        report("Weights of the error estimate", "fitted", std::to_string(i),
               cv::format("%.3f", whole.solve()[i]));

    auto example = examples.begin();
    for (const Method& method : METHODS)
    {
        ErrorScores shipped, heldOut;
        for (size_t i = 0; i < cases.size(); i++, ++example)
        {
            Mat1f error;
            estimateError(cases[i].frame0, cases[i].frame1, example->forward, example->backward, error);
            shipped.add(error, example->forward, example->backward, cases[i].truth);
            heldOut.add(reference::errorFromTerms(example->terms, example->blank, withoutHalf[i % 2].solve(),
                                                  error.size()),
                        example->forward, example->backward, cases[i].truth);
        }
        const auto put = [&](const char* column, double value) {
            report("Error estimate", cv::format("%s %s", method.name, method.preset), column,
                   cv::format("%.3f", value));
        };
        put("trusted half", shipped.trustRatio());
        put("trusted half, held out", heldOut.trustRatio());
        put("within 3 times", shipped.shareWithinThreeTimes());
        put("within 3 times, held out", heldOut.shareWithinThreeTimes());
    }
    report("Error estimate", "dis precise, drawn pairs", "trusted half",
           cv::format("%.3f", precise.trustRatio()));
    report("Error estimate", "dis precise, drawn pairs", "within 3 times",
           cv::format("%.3f", precise.shareWithinThreeTimes()));
}

} // namespace
} // namespace opencv_test
