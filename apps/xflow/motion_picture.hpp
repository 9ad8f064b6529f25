// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_MOTION_PICTURE_HPP
#define XFLOW_APP_MOTION_PICTURE_HPP

#include <opencv2/core.hpp>

namespace app {

/** Paints X, Y and Z side by side, with their directions above and the colour scale below.

The scale ends at `limit` metres each way. 0 fits it to the motion.
*/
cv::Mat paintMotion(const cv::Mat3f& motion, double limit);

} // namespace app

#endif
