// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TOOLS_FLOW_FIELD_HPP
#define OPENCV_XFLOW_TOOLS_FLOW_FIELD_HPP

#include "opencv2/core.hpp"

#include <cmath>

namespace cv::xflow {

constexpr float MAX_KNOWN = 1e9f;

//! False for NaN and infinity, and for the 1e10 that other readers of .flo files leave in memory.
inline bool isKnown(float component)
{
    return std::abs(component) <= MAX_KNOWN;
}

inline bool isKnown(const Vec2f& vector)
{
    return isKnown(vector[0]) && isKnown(vector[1]);
}

inline bool isKnown(const Vec3f& vector)
{
    return isKnown(vector[0]) && isKnown(vector[1]) && isKnown(vector[2]);
}

inline double lengthOf(const Vec2d& vector)
{
    return std::sqrt(vector.dot(vector));
}

//! Throws unless this is a field of floats or doubles. `name` is for messages.
void checkField(InputArray flow, const char* name, int channels = 2);

//! Checks a field and returns it as floats on the host. The result may be a view.
Mat flowField(InputArray flow, const char* name, int channels = 2);

//! For a field of floats. It is far faster than a loop that deals with each unknown vector.
bool hasUnknown(const Mat& field);

//! Of the known vectors in a flow of floats; 0 if there are none.
double longestLength(const Mat& flow);

void checkTwoDimensions(InputArray array, const char* name);

//! Calls `body(y)` for every row, on as many threads as the size is worth.
template <typename Body>
void forEachRowInParallel(Size size, const Body& body)
{
    constexpr double pixelsPerStripe = 1 << 14;
    parallel_for_(
        Range(0, size.height),
        [&](const Range& rows) {
            for (int y = rows.start; y < rows.end; y++)
                body(y);
        },
        std::ceil(size.width / pixelsPerStripe * size.height));
}

} // namespace cv::xflow

#endif
