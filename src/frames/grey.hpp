// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_FRAMES_GREY_HPP
#define OPENCV_XFLOW_FRAMES_GREY_HPP

// From any ordinary image to what the algorithms read: CV_8UC1, or finite CV_32FC1 with white at 255.

#include "ocl/device.hpp"

namespace cv::xflow {

//! The values that mean black and white. Where they are equal, the range is measured.
struct InputRange
{
    double black = 0, white = 0;

    bool isSet() const { return black != white; }
};

//! Throws unless the range is finite and white is above black.
void checkInputRange(const InputRange& range);

//! Throws unless `image` is an ordinary image within the size limit. `name` is for the message.
void checkImage(InputArray image, const char* name);

//! Throws unless the arrays have one size.
void checkSameSize(InputArray a, const char* nameA, InputArray b, const char* nameB);

//! A given range does not clip, as floats may overshoot it; this only keeps the arithmetic finite.
constexpr float GREY_LIMIT = 255.f * 255.f;

//! How the measured range of a frame is used.
enum class RangeUse
{
    Own,        //!< It spans 0 to 255.
    Joined,     //!< Together with the other slot's, it spans 0 to 255.
    MatchOther, //!< It spans what the other slot's does, whose frame has 8 bits and is left as it is.
};

//! The CPU's conversion. A missing pixel takes the mean of its valid neighbours, or mid-grey.
class HostGrey
{
public:
    //! Notes the range of `frame`, as range.hpp defines it, in `slot`, 0 or 1.
    void measure(int slot, const Mat& frame);

    /** Returns the grey image, which is `frame` itself or valid until the next conversion in `slot`.

    If `range` is not set, what measure() noted takes its place.
    */
    Mat convert(int slot, const Mat& frame, const InputRange& range, RangeUse use);

private:
    Vec4f extremes[2];
    Mat converted[2];
};

//! HostGrey on the device. A measured range never visits the host.
class DeviceGrey
{
public:
    explicit DeviceGrey(Device& owner) : device(owner) {}
    void measure(int slot, const UMat& frame);
    UMat convert(int slot, const UMat& frame, const InputRange& range, RangeUse use);

private:
    Device& device;
    UMat partial, extremes[2];
    UMat converted[2];
};

} // namespace cv::xflow

#endif
