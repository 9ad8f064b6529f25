// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_BACKEND_TRANSFER_HPP
#define OPENCV_XFLOW_BACKEND_TRANSFER_HPP

// The CPU's way to and from a UMat. getMat() will not do: even a view for reading is copied back to the
// device by its destructor, where a failure ends the process. These copy instead, and so throw.

#include "opencv2/core.hpp"

namespace cv::xflow {

//! Whether `array` is a UMat that the host reaches by a transfer.
bool needsTransfer(InputArray array);

//! The pixels of `array`: a view of them, or a copy in `staging`.
Mat fetchPixels(InputArray array, Mat& staging);
Mat fetchPixels(InputArray array);

//! Creates `array` and copies `pixels` into it, unless they are a view of it.
void storePixels(const Mat& pixels, OutputArray array);

} // namespace cv::xflow

#endif
