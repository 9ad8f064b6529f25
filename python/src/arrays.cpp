// SPDX-License-Identifier: Apache-2.0
#include "arrays.hpp"

#include <opencv2/imgproc.hpp>

#include <memory>

namespace binding {
namespace {

constexpr nb::dlpack::dtype HALF = {static_cast<uint8_t>(nb::dlpack::dtype_code::Float), 16, 1};

constexpr std::pair<int, nb::dlpack::dtype> TYPES[] = {
    {CV_8U, nb::dtype<uint8_t>()},  {CV_8S, nb::dtype<int8_t>()},   {CV_16U, nb::dtype<uint16_t>()},
    {CV_16S, nb::dtype<int16_t>()}, {CV_32S, nb::dtype<int32_t>()}, {CV_16F, HALF},
    {CV_32F, nb::dtype<float>()},   {CV_64F, nb::dtype<double>()}};

int depthOf(nb::dlpack::dtype dtype)
{
    for (const auto& [depth, candidate] : TYPES)
        if (candidate == dtype)
            return depth;
    throw nb::type_error("OpenCV has no such type");
}

nb::dlpack::dtype dtypeOf(int depth)
{
    for (const auto& [candidate, dtype] : TYPES)
        if (candidate == depth)
            return dtype;
    throw nb::type_error("NumPy has no such type");
}

//! One image in an array's memory. Steps are in bytes, and may be zero or negative.
struct Pixels
{
    const uchar* data;
    int depth, rows, cols, channels;
    ptrdiff_t item, rowStep, columnStep, channelStep;

    //! The last three axes of `array`.
    template <typename Array>
    explicit Pixels(const Array& array)
        : data(static_cast<const uchar*>(array.data())), depth(depthOf(array.dtype())),
          item(static_cast<ptrdiff_t>(array.itemsize()))
    {
        const size_t first = array.ndim() - 3;
        if (array.shape(first) > INT_MAX || array.shape(first + 1) > INT_MAX ||
            array.shape(first + 2) > CV_CN_MAX)
            throw nb::value_error("the array has more rows, columns or channels than an OpenCV image can");
        rows = static_cast<int>(array.shape(first));
        cols = static_cast<int>(array.shape(first + 1));
        channels = static_cast<int>(array.shape(first + 2));
        // An axis of length 1 may have any stride.
        channelStep = channels > 1 ? array.stride(first + 2) * item : item;
        columnStep = cols > 1 ? array.stride(first + 1) * item : channels * item;
        rowStep = rows > 1 ? array.stride(first) * item : cols * std::abs(columnStep);
    }

    void reverseChannels()
    {
        data += (channels - 1) * channelStep;
        channelStep = -channelStep;
    }

    bool hasRowsOf(int count) const { return columnStep == count * item && rowStep >= cols * columnStep; }

    cv::Mat view(int firstChannel, int count) const
    {
        return {rows, cols, CV_MAKETYPE(depth, count), const_cast<uchar*>(data + firstChannel * channelStep),
                static_cast<size_t>(rowStep)};
    }
};

template <typename T>
void copyOneByOne(const Pixels& from, cv::Mat& to)
{
    for (int y = 0; y < from.rows; y++)
        for (int channel = 0; channel < from.channels; channel++)
        {
            const uchar* source = from.data + y * from.rowStep + channel * from.channelStep;
            T* target = to.ptr<T>(y) + channel;
            for (ptrdiff_t x = 0; x < from.cols; x++)
                std::memcpy(target + x * from.channels, source + x * from.columnStep, sizeof(T));
        }
}

cv::Mat interleave(const Pixels& pixels)
{
    if (pixels.rows == 0 || pixels.cols == 0 || pixels.channels == 0)
        return {};
    if (pixels.channelStep == pixels.item && pixels.hasRowsOf(pixels.channels))
        return pixels.view(0, pixels.channels);

    cv::Mat image(pixels.rows, pixels.cols, CV_MAKETYPE(pixels.depth, pixels.channels));
    if (pixels.hasRowsOf(1))
    {
        // A plane for each channel, as PyTorch keeps images.
        std::vector<cv::Mat> planes(pixels.channels);
        for (int channel = 0; channel < pixels.channels; channel++)
            planes[channel] = pixels.view(channel, 1);
        cv::merge(planes, image);
        return image;
    }
    (pixels.item == 1   ? copyOneByOne<uint8_t>
     : pixels.item == 2 ? copyOneByOne<uint16_t>
     : pixels.item == 4 ? copyOneByOne<uint32_t>
                        : copyOneByOne<uint64_t>)(pixels, image);
    return image;
}

cv::Mat matOf(const Pixels& pixels)
{
    cv::Mat image = interleave(pixels), wide;
    if (image.depth() != CV_16F)
        return image;
    image.convertTo(wide, CV_32F);
    return wide;
}

cv::Mat frameOf(Pixels pixels, bool isRgb)
{
    // Reading the channels backwards may save a copy: of `image[..., ::-1]`, or of RGB in planes.
    if (pixels.channels == 3 &&
        (isRgb ? pixels.channelStep != pixels.item : pixels.channelStep == -pixels.item))
    {
        pixels.reverseChannels();
        isRgb = !isRgb;
    }
    cv::Mat image = matOf(pixels), converted;
    if (!isRgb || image.channels() < 3)
        return image;
    if (image.depth() == CV_8U)
    {
        // The library's own first step, so the result is the same.
        cv::cvtColor(image, converted, image.channels() == 3 ? cv::COLOR_RGB2GRAY : cv::COLOR_RGBA2GRAY);
        return converted;
    }
    converted.create(image.size(), CV_MAKETYPE(image.depth(), 3));
    cv::mixChannels(image, converted, std::vector<int>{0, 2, 1, 1, 2, 0});
    return converted;
}

} // namespace

cv::Mat toMat(const Image& image)
{
    return matOf(Pixels(image));
}

cv::Mat toFrame(const Image& image, bool isRgb)
{
    return frameOf(Pixels(image), isRgb);
}

std::vector<cv::Mat> toFrames(const std::vector<Images>& stacks, bool isRgb)
{
    std::vector<cv::Mat> frames;
    for (const Images& stack : stacks)
    {
        for (size_t i = 0; i < stack.shape(0); i++)
        {
            Pixels pixels(stack);
            pixels.data += static_cast<ptrdiff_t>(i) * stack.stride(0) * pixels.item;
            frames.push_back(frameOf(pixels, isRgb));
        }
    }
    return frames;
}

nb::ndarray<nb::numpy> toArray(const cv::Mat& image)
{
    // An empty array still needs an address.
    auto kept = std::make_unique<cv::Mat>(image.empty() ? cv::Mat(1, 1, image.type()) : image);
    const nb::capsule owner(kept.get(), [](void* mat) noexcept { delete static_cast<cv::Mat*>(mat); });
    const cv::Mat& owned = *kept.release();
    const size_t shape[] = {size_t(image.rows), size_t(image.cols), size_t(image.channels())};
    const int64_t strides[] = {static_cast<int64_t>(owned.step1()), image.channels(), 1};
    return {owned.data, image.channels() == 1 ? 2U : 3U, shape, owner, strides, dtypeOf(image.depth())};
}

} // namespace binding
