// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_FLOW_IO_HPP
#define OPENCV_XFLOW_FLOW_IO_HPP

#include "opencv2/core.hpp"

#include <vector>

namespace cv {
namespace xflow {

//! @addtogroup xflow
//! @{

//! The data sets that keep flow in 16-bit PNG files each encode it in a way of their own.
enum FlowPngKind
{
    //! As KITTI, but a file that cannot be KITTI's is refused, and one like Virtual KITTI's draws a warning.
    FLOW_PNG_UNSTATED = 0,
    FLOW_PNG_KITTI = 1,
    FLOW_PNG_TARTANAIR = 2,
    FLOW_PNG_VKITTI = 3, //!< Virtual KITTI.
    FLOW_PNG_DSEC = 4    //!< Nothing in a file tells it from KITTI, so it must be stated.
};

/** @brief Whether this build reads files with an extension. `.flo5`, `.exr` and `.npz` each need a library.
@param extension Such as `".exr"`, or a whole path.
@param channels 1 for depth, 2 for optical flow, 3 for scene flow.
*/
CV_EXPORTS_W bool haveFlowFormat(const String& extension, int channels = 2);

/** @brief Reads a flow field as CV_32FC2, with NaN in both components of an unknown vector.

The extension, in either case, names the format: `.flo` (Middlebury), `.png` (KITTI), `.pfm`, `.npy`, `.npz`,
`.flo5` (Spring) or `.exr`. A file that may not be what it is taken for draws a warning in OpenCV's log.
@throws cv::Exception naming the file and the cause. The result is never empty.
*/
CV_EXPORTS_W Mat readFlow(const String& path);

//! readFlow() for a PNG of this FlowPngKind, which has no effect on other formats.
CV_EXPORTS_W Mat readFlowAs(const String& path, int pngKind);

/** @brief Reads a field of 3-D motion from a `.npy`, `.npz`, `.pfm` or `.exr` file, as CV_32FC3.
@sa readFlow
*/
CV_EXPORTS_W Mat readSceneFlow(const String& path);

/** @brief Reads a depth map from a `.npy`, `.npz`, `.pfm` or `.exr` file, for PDSceneFlow.

For PNG and TIFF, use cv::imread() with cv::IMREAD_ANYDEPTH.
@param path A file with one channel, of any name, or three equal ones.
@return CV_32FC1, or CV_16UC1 for an array of integers, in which a negative value becomes 0.
*/
CV_EXPORTS_W Mat readDepthMap(const String& path);

/** @brief Writes a flow field in the format that the extension names.

The file appears whole or not at all: after a failure, what was at @p path is unchanged.
@param path A `.flo`, `.png`, `.pfm`, `.npy`, `.flo5` or `.exr` file. KITTI's `.png` holds -512 to 512 px in
steps of 1/64 px, and a component beyond that is an error.
@param flow CV_32FC2 or CV_64FC2, stored as 32-bit floats. A vector with a component that is NaN or past 1e9
is unknown. `.pfm`, `.npy` and `.exr` also take three channels, for scene flow. `.npy` also takes half floats,
and stores them as they are.
@throws cv::Exception naming the file and the cause.
*/
CV_EXPORTS_W void writeFlow(const String& path, InputArray flow);

/** @brief Marks as unknown the vectors that are too long for KITTI's PNG, so that the rest can be written.
@param flow CV_32FC2.
@return How many there were.
*/
CV_EXPORTS_W int fitFlowToKitti(InputOutputArray flow);

/** @brief readFlow(), readSceneFlow() or readDepthMap() on a file's contents.
@param extension The format, such as `".flo"`.
@param bytes The contents.
@param channels 2 for optical flow, 3 for scene flow, 1 for depth.
*/
CV_EXPORTS_W Mat decodeFlow(const String& extension, InputArray bytes, int channels = 2);

/** @brief Any of the readers above, for a caller who shows warnings itself. Nothing is logged.
@param path The file.
@param channels 2 for optical flow, 3 for scene flow, 1 for depth.
@param pngKind A FlowPngKind.
@param warning Set to the warning, or to an empty string.
*/
CV_EXPORTS Mat readField(const String& path, int channels, int pngKind, String& warning);

//! readField() on a file's contents.
CV_EXPORTS Mat decodeField(const String& extension, InputArray bytes, int channels, int pngKind,
                           String& warning);

//! The bytes that writeFlow() would put in a file with this extension.
CV_EXPORTS_W void encodeFlow(const String& extension, InputArray flow, CV_OUT std::vector<uchar>& bytes);

/** @brief The bytes of a file that holds one number for each pixel, such as the result of estimateError().
@param extension `".npy"`, for an array of shape (H, W), or `".pfm"` or `".exr"`, for a grey image.
@param values CV_32FC1 or CV_64FC1, stored as 32-bit floats.
@param bytes The file's contents.
*/
CV_EXPORTS_W void encodeScalarField(const String& extension, InputArray values,
                                    CV_OUT std::vector<uchar>& bytes);

//! Writes the bytes of encodeScalarField() to a file, as writeFlow() would.
CV_EXPORTS_W void writeScalarField(const String& path, InputArray values);

//! @}

} // namespace xflow
} // namespace cv

#endif
