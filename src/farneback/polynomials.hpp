// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_FARNEBACK_POLYNOMIALS_HPP
#define OPENCV_XFLOW_FARNEBACK_POLYNOMIALS_HPP

#include "cpu/plane.hpp"
#include "farneback/params.hpp"

namespace cv::xflow::farneback {

//! A level's polynomials on the CPU. A pixel's first four terms lie together, so that one load reads them.
class CpuPolynomials
{
public:
    void create(Size size) { storage.create(size, TERMS, CV_32F, 1); }

    //! It takes the memory of four planes. A pixel has four times the offset that it has in fifth().
    Plane<float> four() const
    {
        Plane<float> joined = storage.plane(0);
        joined.stride *= 4;
        return joined;
    }
    Plane<float> fifth() const { return storage.plane(4); }

private:
    Planes storage; //!< Its border gives even a level of one row a row below, which masked lanes may read.
};

} // namespace cv::xflow::farneback

#endif
