// SPDX-License-Identifier: Apache-2.0
#ifndef OPENCV_XFLOW_COMMON_GREY_HPP
#define OPENCV_XFLOW_COMMON_GREY_HPP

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

/** The CPU's conversion.

A measured range runs from the lowest third-darkest to the highest third-brightest pixel of all 3x3 blocks,
so that two outliers in a block do not move it, or from the darkest to the brightest pixel if that is empty.
A missing pixel takes the mean of its valid neighbours, or mid-grey.
*/
class HostGrey
{
public:
    //! Notes the range of `frame` in `slot`, 0 or 1.
    void measure(int slot, const Mat& frame);

    /** Returns the grey image, which is `frame` itself or valid until the next conversion in `slot`.

    If `range` is not set, it is what measure() noted in `slot`, joined with what it noted in `otherSlot`.
    */
    Mat convert(int slot, const Mat& frame, const InputRange& range, int otherSlot);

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
    UMat convert(int slot, const UMat& frame, const InputRange& range, int otherSlot);

private:
    Device& device;
    UMat extremes[2];
    UMat converted[2];
};

} // namespace cv::xflow

#endif
