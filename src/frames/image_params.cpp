// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "frames/image_params.hpp"

#include "opencv2/xflow/dense_flow.hpp"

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

void checkInputRange(const InputRange& range)
{
    if (std::abs(range.black) <= FLT_MAX && std::abs(range.white) <= FLT_MAX &&
        static_cast<float>(range.black) < static_cast<float>(range.white))
        return;
    CV_Error(Error::StsOutOfRange,
             format("the input range is %g to %g; it must be finite, with white above black", range.black,
                    range.white));
}

void checkImage(InputArray image, const char* name)
{
    if (image.empty())
        CV_Error(Error::StsBadArg, format("%s is empty; it must be an image of at least 1x1", name));
    if (image.isMatVector() || image.isUMatVector() || image.dims() > 2)
        CV_Error(Error::StsBadArg, format("%s must be one two-dimensional image", name));
    const int depth = image.depth(), channels = image.channels();
    if ((depth != CV_8U && depth != CV_16U && depth != CV_16S && depth != CV_32F && depth != CV_64F) ||
        channels == 2 || channels > 4)
        CV_Error(
            Error::StsUnsupportedFormat,
            format("%s is %s; it must be CV_8U, CV_16U, CV_16S, CV_32F or CV_64F with 1, 3 or 4 channels",
                   name, typeToString(image.type()).c_str()));
    const Size size = image.size();
    if (size.width > MAX_FRAME_SIDE || size.height > MAX_FRAME_SIDE ||
        int64(size.width) * size.height > MAX_FRAME_PIXELS)
        CV_Error(Error::StsBadSize,
                 format("%s is %dx%d; the limit is %d pixels a side and 16384x16384 in all", name, size.width,
                        size.height, MAX_FRAME_SIDE));
}

void checkSameSize(InputArray a, const char* nameA, InputArray b, const char* nameB)
{
    if (a.size() != b.size())
        CV_Error(Error::StsUnmatchedSizes, format("%s is %dx%d but %s is %dx%d; they must have one size",
                                                  nameA, a.cols(), a.rows(), nameB, b.cols(), b.rows()));
}

void checkMask(InputArray mask, const char* name, InputArray image, const char* imageName)
{
    if (mask.empty())
        return;
    if (mask.type() != CV_8UC1 || mask.dims() > 2)
        CV_Error(Error::StsUnsupportedFormat,
                 format("%s is %s; it must be CV_8UC1", name, typeToString(mask.type()).c_str()));
    checkSameSize(image, imageName, mask, name);
}

Mat probeImage(int type, int time, const ImageParams& params)
{
    Mat1f values(params.probeSize());
    for (int row = 0; row < values.rows; row++)
    {
        for (int column = 0; column < values.cols; column++)
        {
            // The motion varies over the frame, so that every stage of an algorithm has work to do.
            const float x = column - time * (1.2f + 0.6f * std::sin(0.2f * row));
            const float y = row + time * (0.02f * column - 0.5f);
            values(row, column) = 128 + 45 * std::sin(0.23f * x + 0.11f * y) +
                                  40 * std::sin(0.31f * y - 0.19f * x) +
                                  35 * std::sin(0.61f * x) * std::cos(0.53f * y);
        }
    }
    const InputRange range = params.rangeFor(CV_MAT_DEPTH(type) == CV_64F ? CV_32F : CV_MAT_DEPTH(type));
    Mat channel, image;
    values.convertTo(channel, CV_MAT_DEPTH(type), range.isSet() ? range.white / 255 : 1);
    merge(std::vector<Mat>(CV_MAT_CN(type), channel), image);
    return image;
}

} // namespace cv::xflow
