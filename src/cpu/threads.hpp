// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_CPU_THREADS_HPP
#define OPENCV_XFLOW_CPU_THREADS_HPP

// How a CPU stage runs: in which instruction set, and on how many threads.

#include "opencv2/core.hpp"

#include <functional>

namespace cv::xflow {

enum class Isa
{
    Baseline,
    Avx2,
    Avx512
};

//! The instruction sets that this build has and this processor runs, the widest last.
std::vector<Isa> availableIsas();

#ifdef CV_CPU_DISPATCH_COMPILE_AVX2
#define XFLOW_IF_AVX2(isa, function) (isa) == Isa::Avx2 ? opt_AVX2::function:
#else
#define XFLOW_IF_AVX2(isa, function)
#endif
#ifdef CV_CPU_DISPATCH_COMPILE_AVX512_SKX
#define XFLOW_IF_AVX512(isa, function) (isa) == Isa::Avx512 ? opt_AVX512_SKX::function:
#else
#define XFLOW_IF_AVX512(isa, function)
#endif

//! A *.simd.hpp function as compiled for `isa`. CV_CPU_DISPATCH would not let tests reach the narrower ones.
#define XFLOW_SIMD(isa, function)                                                                            \
    (static_cast<void>(isa),                                                                                 \
     XFLOW_IF_AVX512(isa, function) XFLOW_IF_AVX2(isa, function) cpu_baseline::function)

//! The threads that the caller may share work among.
int threadCount();

/** Calls `task(index, thread)` for each index up to `count`. Each of `threads` takes the next when it is
free.

With more than one thread, a task does not share out its own work. The first exception is passed on as it is.
*/
void parallelTasks(int count, int threads, const std::function<void(int, int)>& task);

/** Cuts `count` items into at most one stripe a thread, each of at least `grain` items, and runs them.

Denormal floats are flushed to zero meanwhile: diffusion into flat areas makes many, and they are slow.
*/
void parallelStripes(int count, int grain, const std::function<void(Range)>& body);

//! Times a stage and shares out its rows, given about how many cycles it spends on a pixel.
void runStage(const char* name, Size size, int cycles, const std::function<void(Range)>& body);

/** Cuts an image into columns of `tileWidth`, and shares their rows out evenly among the threads.

For stages that work down a column and pay for a halo at each cut: a task gets at least `minRows` rows.
*/
void parallelTiles(Size size, int tileWidth, int minRows, const std::function<void(Rect)>& body);

//! The width, a whole number of cache lines, of the fewest equal columns of at most `widest` that cover
//! `cols`.
inline int columnWidth(int cols, int widest)
{
    return static_cast<int>(alignSize(divUp(cols, divUp(cols, widest)), 16));
}

//! `tile` with `halo` pixels around it, where the image has them.
inline Rect withHalo(Rect tile, int halo, Size image)
{
    return Rect(tile.tl() - Point(halo, halo), tile.br() + Point(halo, halo)) & Rect(Point(), image);
}

//! The grain, in rows, that gives a task `pixels` pixels.
inline int rowsFor(int pixels, int cols)
{
    return divUp(pixels, cols);
}

} // namespace cv::xflow

#endif
