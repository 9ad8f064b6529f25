// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_PRECOMP_HPP
#define OPENCV_XFLOW_PRECOMP_HPP

// OpenCV's build includes this file ahead of each *.simd.hpp, so it stays small.
#include "cvconfig.h"
#include "opencv2/core.hpp"

#endif
