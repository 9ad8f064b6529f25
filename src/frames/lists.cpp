// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "frames/lists.hpp"

#include "backend/transfer.hpp"

namespace cv::xflow {

Mat readPoints(InputArray points, const char* name)
{
    if (points.empty())
        return {};
    const bool isOneArray =
        points.kind() != _InputArray::STD_VECTOR_VECTOR && !points.isMatVector() && !points.isUMatVector();
    Mat values = isOneArray ? fetchPixels(points).clone() : Mat();
    if (values.checkVector(2, CV_32F) <= 0)
        CV_Error(Error::StsBadArg,
                 format("%s is %dx%d %s; it must be a list of float points, such as a vector<Point2f>", name,
                        values.cols, values.rows, typeToString(values.type()).c_str()));
    return values;
}

void checkList(OutputArray list, const char* name, int channels)
{
    if (!list.needed())
        return;
    const bool isOneArray =
        list.isMat() || list.isUMat() || list.isMatx() || list.kind() == _InputArray::STD_VECTOR;
    if (!isOneArray || (list.fixedType() && channels % list.channels() != 0))
        CV_Error(Error::StsBadArg,
                 format("%s must be a vector, a Mat or a UMat that can hold values of %d channel(s)", name,
                        channels));
}

void storeList(const Mat& values, OutputArray list)
{
    if (!list.needed())
        return;
    if (values.empty())
        return list.release();
    Mat typed = values;
    if (list.fixedType())
    {
        const int count = static_cast<int>(values.total()) * values.channels();
        // A vector has no second axis. Anything else of one channel gets a row for each point.
        const int inRow = list.kind() == _InputArray::STD_VECTOR
                              ? list.channels()
                              : std::max(values.channels(), list.channels());
        if (values.channels() != list.channels() || list.kind() == _InputArray::STD_VECTOR)
            typed = Mat(count / inRow, inRow / list.channels(), CV_MAKETYPE(values.depth(), list.channels()),
                        values.data);
        typed.convertTo(typed, list.depth());
    }
    // A row stays a row, as in OpenCV.
    list.create(typed.dims, typed.size.p, typed.type(), -1, true);
    if (needsTransfer(list))
        return typed.reshape(0, list.rows()).copyTo(list);
    const Mat place = list.getMat();
    typed.reshape(0, place.dims, place.size.p).copyTo(place);
}

} // namespace cv::xflow
