// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "cpu/plane.hpp"

#include <cstring>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace cv::xflow {
namespace {

constexpr int CACHE_LINE = 64;

//! An odd number of cache lines, so that neighbouring rows never compete for one cache set.
int paddedLength(int elements, int elementSize)
{
    return (divUp(elements * elementSize, CACHE_LINE) | 1) * CACHE_LINE / elementSize;
}

//! Stages that work down a column touch a new small page in every row of every plane, and outrun the TLB.
void askForHugePages([[maybe_unused]] const Mat& storage)
{
#ifdef MADV_HUGEPAGE
    constexpr int HUGE_PAGE = 2 << 20;
    uchar* first = alignPtr(storage.data, HUGE_PAGE);
    if (storage.dataend - first >= HUGE_PAGE)
        madvise(first, (storage.dataend - first) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#endif
}

template <typename T>
void replicate(Plane<T> plane, Range rows, int border)
{
    for (int y = rows.start; y < rows.end; y++)
    {
        T* row = plane[y];
        std::fill_n(row - border, border, row[0]);
        std::fill_n(row + plane.cols, border, row[plane.cols - 1]);
    }
    const size_t bytes = (plane.cols + 2 * border) * sizeof(T);
    for (int y = 1; y <= border; y++)
    {
        if (rows.start == 0)
            std::memcpy(plane[-y] - border, plane[0] - border, bytes);
        if (rows.end == plane.rows)
            std::memcpy(plane[plane.rows - 1 + y] - border, plane[plane.rows - 1] - border, bytes);
    }
}

} // namespace

void Planes::create(Size newSize, int newCount, int depth, int border)
{
    if (!empty() && newSize == size() && newCount == count() && depth == planes[0].depth() &&
        border == borderWidth)
        return;
    planes.clear();
    const int elementSize = CV_ELEM_SIZE1(depth);
    const int left = static_cast<int>(alignSize(border, CACHE_LINE / elementSize));
    // A row's slack runs on into the gap that aligns the next row, so a spare row follows the last.
    const int cols = paddedLength(newSize.width + 2 * border + 2 * CACHE_LINE / elementSize, elementSize);
    const int rows = newSize.height + 2 * border;
    if (storage.depth() != depth || storage.total() < (static_cast<size_t>(rows) * newCount + 1) * cols)
    {
        storage.release();
        storage.create(rows * newCount + 1, cols, depth);
        askForHugePages(storage);
        storage.setTo(0);
    }
    const Mat all(rows * newCount, cols, depth, storage.data);
    for (int i = 0; i < newCount; i++)
        planes.push_back(all(Rect(Point(left, i * rows + border), newSize)));
    borderWidth = border;
}

void Planes::replicateBorder(Range rows) const
{
    for (const Mat& image : planes)
    {
        if (image.depth() == CV_16S)
            replicate(Plane<short>(image), rows, borderWidth);
        else
            replicate(Plane<float>(image), rows, borderWidth);
    }
}

ScratchRows::ScratchRows(int cols, int rows) : stride(paddedLength(cols + 2 * MAX_LANES, sizeof(float)))
{
    storage = Mat(rows + 1, static_cast<int>(stride), CV_32F, Scalar(0));
    first = storage.ptr<float>() + MAX_LANES;
}

// Out of line, so that no copy of Mat's destructor is compiled for an instruction set the CPU may lack.
ScratchRows::~ScratchRows() = default;

} // namespace cv::xflow
