// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "frames/image_params.hpp"

namespace cv::xflow {

Settings ImageParams::withImageSettings(Settings own)
{
    own.insert(own.end(), {{"inputBlack", &inputRange.black, -FLT_MAX, FLT_MAX},
                           {"inputWhite", &inputRange.white, -FLT_MAX, FLT_MAX},
                           {"backend", &backend, BACKEND_AUTO, BACKEND_OPENCL}});
    return own;
}

void ImageParams::check() const
{
    if (inputRange.isSet())
        checkInputRange(inputRange);
}

InputRange ImageParams::rangeFor(int depth) const
{
    return !inputRange.isSet() && hasUnitFloats() && depth == CV_32F ? InputRange{0, 1} : inputRange;
}

void VideoState::checkNext(Size nextSize) const
{
    if (hasFrame() && nextSize != size)
        CV_Error(
            Error::StsUnmatchedSizes,
            format("the frame is %dx%d but the one before was %dx%d; call clear() to start another video",
                   nextSize.width, nextSize.height, size.width, size.height));
}

void VideoState::moveToHost()
{
    if (hasFrame())
        fetch = [images = fetch()] { return images; };
    holder = nullptr;
}

} // namespace cv::xflow
