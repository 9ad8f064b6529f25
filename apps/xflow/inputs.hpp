// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_INPUTS_HPP
#define XFLOW_APP_INPUTS_HPP

#include <opencv2/xflow/flow_io.hpp>

#include <string>
#include <vector>

namespace app {

/** Reads a grey or BGR image, upright and at its own depth, or throws with the file and the cause.

It is widened(). A TIFF with several pages draws a warning.
*/
cv::Mat readImage(const std::string& path);

//! Signed bytes become CV_16S. 32-bit integers and half floats become floats.
cv::Mat widened(cv::Mat image);

//! Reads a picture as CV_8UC1: 0 where it is black, and 255 elsewhere.
cv::Mat readMask(const std::string& path);

//! Throws, ending with `advice`, if the image is of floats that plainly do not span 0 to 1.
void requireUnitFloats(const cv::Mat& image, const std::string& advice);

struct RgbdFrame
{
    std::string depthPath;
    cv::Mat image, depth;

    bool isScaled() const { return depth.depth() == CV_16U; }
    cv::Mat1f metres(double depthScale) const
    {
        cv::Mat1f result;
        depth.convertTo(result, CV_32F, isScaled() ? 1 / depthScale : 1);
        return result;
    }
};

//! Reads one channel of CV_16U or CV_32F, or throws with the file and the cause.
cv::Mat readDepth(const std::string& path);

//! These two report the library's warnings.
cv::Mat readFlowFile(const std::string& path, int pngKind = cv::xflow::FLOW_PNG_UNSTATED);
cv::Mat readMotionFile(const std::string& path);

/** Reads the truth for an image or a flow, `like`, whose size it must have.

A `.flo5` may instead have twice the sides, as in the Spring data set. score() takes that too.
*/
cv::Mat readTrueFlow(const std::string& path, int pngKind, const std::string& likePath, const cv::Mat& like);

/** Reads true 3-D motion in metres from a scene flow file, or from a 16-bit PNG.

The PNG cannot mark a vector as unknown, so the `flow.png` in its folder says where it is valid.
*/
cv::Mat readTrueMotion(const std::string& path);

//! The files that readTrueMotion() opens.
std::vector<std::string> trueMotionFiles(const std::string& path);

//! In either case. Give `extension` in lower case, with its dot.
bool hasExtension(const std::string& path, const std::string& extension);

//! Throws, naming both files, unless what was read from them has one size.
void requireSameSize(const std::string& pathA, const cv::Mat& a, const std::string& pathB, const cv::Mat& b);

} // namespace app

#endif
