// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_TEST_PRECOMP_HPP
#define OPENCV_XFLOW_TEST_PRECOMP_HPP

#include "opencv2/ts.hpp"
#include "opencv2/xflow.hpp"

#endif
