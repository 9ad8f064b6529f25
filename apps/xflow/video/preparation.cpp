// SPDX-License-Identifier: Apache-2.0
#include "video/preparation.hpp"

#include "frame_limits.hpp"
#include "methods.hpp"

#include <opencv2/xflow.hpp>

namespace app {

void requireFirstSize(const std::string& name, cv::Size size, cv::Size first)
{
    if (size != first)
        throw std::runtime_error(cv::format("%s is %dx%d, but the first frame is %dx%d", name.c_str(),
                                            size.width, size.height, first.width, first.height));
}

cv::Size Preparation::newSize(cv::Size size) const
{
    cv::Size2d wanted(width, height);
    if (shortSide > 0 && (!onlyShrinks || shortSide < std::min(size.width, size.height)))
        (size.width < size.height ? wanted.width : wanted.height) = shortSide;
    if (wanted == cv::Size2d())
        return size;
    const auto scaled = [](double length, int from, double to) {
        return std::max(1.0, std::round(length / from * to));
    };
    if (wanted.width == 0)
        wanted.width = scaled(size.width, size.height, wanted.height);
    if (wanted.height == 0)
        wanted.height = scaled(size.height, size.width, wanted.width);
    requireFrameLimits(wanted.width, wanted.height);
    return wanted;
}

PreparedImage Preparation::apply(const cv::Mat& frame, const std::string& name, cv::Size first,
                                 bool isReference) const
{
    // Encoders round each side, as in 854x480.
    const bool hasSameShape = std::abs(frame.size().aspectRatio() / first.aspectRatio() - 1) < 0.02;
    if (!takesOtherSizes || !hasSameShape)
        requireFirstSize(name, frame.size(), first);
    const cv::Size size = newSize(first);
    const auto resized = [&](cv::Mat image) {
        if (!image.empty() && size != image.size())
            cv::resize(image, image, size, 0, 0,
                       size.area() < image.size().area() ? shrinking : cv::INTER_LINEAR);
        return image;
    };
    cv::Mat mask = masks.of(isReference ? 0 : 1, frame, name);
    const cv::Mat image = convert(size == frame.size() ? frame : blanked(frame, mask));
    // A new pixel is valid only if all that it is made from are.
    if (!mask.empty() && size != frame.size())
        mask = resized(cv::Mat1f(cv::Mat(~mask))) == 0;
    cv::Mat original = keepsOriginals ? resized(frame) : cv::Mat();
    if (const std::optional<double>& noData = masks.noData();
        keepsOriginals && noData && size != frame.size())
        original.setTo(cv::Scalar::all(*noData), resized(cv::Mat1f(pixelsOfValue(frame, *noData))) > 0);
    return {resized(image), mask, original};
}

std::function<cv::Mat(const cv::Mat&)> prepareForMethod(const Arguments& arguments)
{
    // The method would make the same grey. Deeper frames stay as they are, so that it can measure their
    // range.
    return [checkFrame = checkMethod(arguments)](const cv::Mat& frame) {
        checkFrame(frame);
        return frame.depth() == CV_8U ? asGrey(frame) : frame;
    };
}

cv::Mat asGrey(const cv::Mat& frame)
{
    if (frame.channels() == 1)
        return frame;
    cv::Mat grey = cv::xflow::createPinnedMat(frame.size(), frame.depth());
    // OpenCV shares out anything larger, but each core has a frame of its own already.
    const int rowsAtOnce = std::max(1, (1 << 16) / frame.cols);
    for (int y = 0; y < frame.rows; y += rowsAtOnce)
    {
        const cv::Range rows(y, std::min(y + rowsAtOnce, frame.rows));
        cv::cvtColor(frame.rowRange(rows), grey.rowRange(rows), cv::COLOR_BGR2GRAY);
    }
    return grey;
}

} // namespace app
