// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_IO_FORMATS_HPP
#define OPENCV_XFLOW_IO_FORMATS_HPP

// The decoder and the encoder of each format.
//
// A decoder returns a new, continuous float field, or throws the cause; the caller adds the file's name. The
// field has the channels that were asked for, or three, of which the caller drops the spare ones. Only a
// depth map, which has one channel, may be of integers.
//
// An encoder takes a continuous float field whose unknown vectors are all NaN.

#include "io/bytes.hpp"
#include "opencv2/xflow/flow_io.hpp"

namespace cv::xflow::io {

//! What the caller wants of a file, and what the decoder has to tell the user about it.
struct Reading
{
    int channels = 2; //!< 1 for depth, 2 for optical flow, 3 for scene flow.
    int pngKind = FLOW_PNG_UNSTATED;
    std::string warning = {}; //!< A sentence without its subject, which is the file.
};

Mat decodeFlo(ByteView bytes, Reading& reading);
Bytes encodeFlo(const Mat& flow);

constexpr float KITTI_MAX_COMPONENT = 512;
Mat decodePng(ByteView bytes, Reading& reading);
Bytes encodeKitti(const Mat& flow);

Mat decodePfm(ByteView bytes, Reading& reading);
Bytes encodePfm(const Mat& flow);

Mat decodeNpy(ByteView bytes, Reading& reading);
//! It also takes half floats.
Bytes encodeNpy(const Mat& flow);
//! For CV_8U, CV_16F or CV_32F. Its length is the same for every shape.
Bytes npyHeader(int depth, const std::vector<int64>& shape);

// These three formats exist only in a build that has their libraries.

Mat decodeNpz(ByteView bytes, Reading& reading);

Mat decodeFlo5(ByteView bytes, Reading& reading);
Bytes encodeFlo5(const Mat& flow);

Mat decodeExr(ByteView bytes, Reading& reading);
Bytes encodeExr(const Mat& flow);

//! Whether a channel holds more than padding or a mask would: anything but 0, 1 and NaN.
bool holdsMotion(const Mat3f& field, int channel);

} // namespace cv::xflow::io

#endif
