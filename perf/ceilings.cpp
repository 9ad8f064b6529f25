// SPDX-License-Identifier: Apache-2.0
#include "ceilings.hpp"

#include "benchmark.hpp"
#include "cpu/threads.hpp"

#if defined(__x86_64__) && defined(__GNUC__)
#define XFLOW_MEASURES_ARITHMETIC
#include <immintrin.h>
#endif

namespace opencv_test {
namespace {

//! The copy was measured; the arithmetic is the data sheet's, for the SXM part.
constexpr Ceilings H100 = {2970e9, 67e12};

//! The best of many tries, as other work on the machine can only slow one down.
double bestRate(double amount, int items, const std::function<void(Range)>& body)
{
    double least = DBL_MAX;
    for (int i = 0; i < 40; i++)
        least = std::min(least, millisecondsOf([&] { parallelStripes(items, 1, body); }, BACKEND_CPU));
    return amount / least * 1e3;
}

double copyRate()
{
    const Mat1b source(256, 1 << 20, 1);
    Mat1b copy(source.size());
    return bestRate(2.0 * source.total(), source.rows,
                    [&](Range rows) { source.rowRange(rows).copyTo(copy.rowRange(rows)); });
}

#ifdef XFLOW_MEASURES_ARITHMETIC

//! Enough independent chains to hide the latency of two units, and few enough for 16 registers.
constexpr int CHAINS = 12, STEPS = 1 << 21;

//! Keeps the compiler from folding the chains into one.
volatile float seed = 0.5f;

__attribute__((target("avx2,fma"))) void multiplyAddAvx2(Range /*threads*/)
{
    const __m256 half = _mm256_set1_ps(seed);
    __m256 chains[CHAINS];
#pragma GCC unroll 12
    for (__m256& chain : chains)
        chain = _mm256_set1_ps(seed);
    for (int step = 0; step < STEPS; step++)
    {
#pragma GCC unroll 12
        for (__m256& chain : chains)
            chain = _mm256_fmadd_ps(chain, half, half);
    }
#pragma GCC unroll 12
    for (const __m256& chain : chains)
        CV_Assert(chain[0] > 0);
}

__attribute__((target("avx512f"))) void multiplyAddAvx512(Range /*threads*/)
{
    const __m512 half = _mm512_set1_ps(seed);
    __m512 chains[CHAINS];
#pragma GCC unroll 12
    for (__m512& chain : chains)
        chain = _mm512_set1_ps(seed);
    for (int step = 0; step < STEPS; step++)
    {
#pragma GCC unroll 12
        for (__m512& chain : chains)
            chain = _mm512_fmadd_ps(chain, half, half);
    }
#pragma GCC unroll 12
    for (const __m512& chain : chains)
        CV_Assert(chain[0] > 0);
}

#endif

double arithmeticRate()
{
#ifdef XFLOW_MEASURES_ARITHMETIC
    const Isa isa = availableIsas().back();
    const double perLane = 2.0 * CHAINS * STEPS * getNumThreads();
    if (isa == Isa::Avx512)
        return bestRate(16 * perLane, getNumThreads(), multiplyAddAvx512);
    if (isa == Isa::Avx2)
        return bestRate(8 * perLane, getNumThreads(), multiplyAddAvx2);
#endif
    return 0;
}

} // namespace

const Ceilings& ceilingsOf(Backend backend)
{
    if (backend == BACKEND_OPENCL)
    {
        static const Ceilings device =
            cv::ocl::Device::getDefault().name() == "NVIDIA H100 80GB HBM3" ? H100 : Ceilings();
        return device;
    }
    static const Ceilings processor = {copyRate(), arithmeticRate()};
    return processor;
}

} // namespace opencv_test
