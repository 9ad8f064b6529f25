// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_CPU_PLANE_HPP
#define OPENCV_XFLOW_CPU_PLANE_HPP

#include "opencv2/core.hpp"

namespace cv::xflow {

//! Floats in the widest SIMD register.
constexpr int MAX_LANES = 16;

//! A view of pixels that, unlike Mat::ptr, may be addressed in its border.
template <typename T>
struct Plane
{
    T* data = nullptr;
    ptrdiff_t stride = 0; //!< In elements.
    int cols = 0, rows = 0;

    Plane() = default;
    explicit Plane(const Mat& mat)
        : data(reinterpret_cast<T*>(mat.data)), stride(static_cast<ptrdiff_t>(mat.step[0] / sizeof(T))),
          cols(mat.cols), rows(mat.rows)
    {}

    T* operator[](int y) const { return data + y * stride; }
};

/** One-channel images of one size in one allocation, laid out for SIMD.

Rows are aligned. Each plane has `border` pixels around it, and two more registers' worth on the right, so
loops need no scalar tail.
*/
class Planes
{
public:
    //! Keeps the memory if it is large enough. Padding is initialised, but may hold any old values.
    void create(Size size, int count, int depth = CV_32F, int border = 0);

    bool empty() const { return planes.empty(); }
    Size size() const { return planes.empty() ? Size() : planes[0].size(); }
    int count() const { return static_cast<int>(planes.size()); }
    const Mat& mat(int index = 0) const { return planes[index]; }

    template <typename T = float>
    Plane<T> plane(int index = 0) const
    {
        return Plane<T>(planes[index]);
    }

    //! Repeats the edge pixels of these rows into the border, above and below too if they include an edge
    //! row.
    void replicateBorder(Range rows) const;
    void replicateBorder() const { replicateBorder(Range(0, size().height)); }

private:
    Mat storage;
    std::vector<Mat> planes;
    int borderWidth = 0;
};

//! Zeroed, aligned rows of floats for one task's own use, with a register's worth of slack at both ends.
class ScratchRows
{
public:
    ScratchRows(int cols, int rows);
    ~ScratchRows();
    ScratchRows(const ScratchRows&) = delete;
    ScratchRows& operator=(const ScratchRows&) = delete;

    float* operator[](int row) const { return first + row * stride; }
    ptrdiff_t step() const { return stride; }

private:
    Mat storage;
    float* first;
    ptrdiff_t stride;
};

} // namespace cv::xflow

#endif
