// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_MATCHER_GOAL_HPP
#define OPENCV_XFLOW_MATCHER_GOAL_HPP

// What a search looks for and what it finds. Until the end, a distance is the sum over the descriptor: for
// L2, the square.

#include "opencv2/core.hpp"

namespace cv::xflow::matcher {

struct Goal
{
    bool isL1;
    int count;   //!< Neighbours of each query, at most.
    float bound; //!< Sums are below this.
};

//! A list for each query.
using Lists = std::vector<std::vector<DMatch>>;

//! Sorts by distance, set and row, and drops all but the first `count`.
void keepNearest(std::vector<DMatch>& list, int count);

//! Appends a match, and returns the sum that later rows must be below to be among the nearest `count`.
float offer(std::vector<DMatch>& list, const DMatch& match, int count, float bound);

} // namespace cv::xflow::matcher

#endif
