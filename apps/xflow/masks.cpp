// SPDX-License-Identifier: Apache-2.0
#include "masks.hpp"

#include "inputs.hpp"
#include "messages.hpp"
#include "methods.hpp"

namespace app {

namespace {

cv::Mat maskOfValue(const cv::Mat& frame, double value, const std::string& name)
{
    cv::Mat stored;
    cv::Mat1d(1, 1, value).convertTo(stored, frame.depth());
    stored.convertTo(stored, CV_64F);
    if (frame.depth() < CV_32F && stored.at<double>(0) != value)
        throw std::runtime_error(cv::format("--no-data is %.15g, which %s cannot hold, as it is %s", value,
                                            name.c_str(), cv::typeToString(frame.type()).c_str()));
    return ~pixelsOfValue(frame, stored.at<double>(0));
}

} // namespace

Options Masks::options()
{
    return {
        {"--mask", "PNG", "leave out what is black in this picture, in every frame"},
        {"--mask0", "PNG", "the same for the first frame, or the reference, alone"},
        {"--mask1", "PNG", "the same for the second frame, or those that are compared with the reference"},
        {"--no-data", "VALUE", "leave out the pixels that have this value in every channel; NaN always is"}};
}

Masks::Masks(const Arguments& arguments)
{
    if (arguments.has("--no-data") && cv::toLowerCase(arguments.get("--no-data")) != "nan")
        noData_ = parseReal("--no-data", arguments.get("--no-data"));
    const Options all = options();
    if (std::none_of(all.begin(), all.end(),
                     [&](const Option& option) { return arguments.has(option.name); }))
        return;
    try
    {
        // A trial, so that a refusal comes before any work.
        const cv::Mat1b pixel(1, 1, 255);
        cv::Mat flow;
        createMethod(arguments)->calcMasked(pixel, pixel, pixel, cv::noArray(), flow);
    }
    catch (const cv::Exception& error)
    {
        throw UsageError(causeOf(error));
    }

    for (const std::string option : {"--mask", "--mask0", "--mask1"})
    {
        if (!arguments.has(option))
            continue;
        const File file = {arguments.get(option), readMask(arguments.get(option))};
        if (cv::countNonZero(~file.mask) == 0)
            report("warning: the mask " + quote(file.path) + " has no black pixel, so it leaves out nothing");
        if (option != "--mask1")
            files_[0].push_back(file);
        if (option != "--mask0")
            files_[1].push_back(file);
    }
}

cv::Mat Masks::of(int side, const cv::Mat& frame, const std::string& name) const
{
    cv::Mat mask = noData_ ? maskOfValue(frame, *noData_, name) : cv::Mat();
    for (const File& file : files_[side])
    {
        if (file.mask.size() != frame.size())
            throw std::runtime_error(cv::format("the mask '%s' is %dx%d, but %s is %dx%d", file.path.c_str(),
                                                file.mask.cols, file.mask.rows, name.c_str(), frame.cols,
                                                frame.rows));
        mask = mask.empty() ? file.mask : cv::Mat(mask & file.mask);
    }
    return mask;
}

cv::Mat pixelsOfValue(const cv::Mat& frame, double value)
{
    cv::Mat found;
    // Markers such as -3.40282e+38 are usually quoted to six digits.
    const double slack = std::abs(value) > 1e10 ? 5e-6 * std::abs(value) : 0;
    cv::inRange(frame, cv::Scalar::all(value - slack), cv::Scalar::all(value + slack), found);
    return found;
}

bool hasValidPixel(const cv::Mat& frame, const cv::Mat& mask)
{
    // Row by row, as the first nearly always has one.
    for (int y = 0; y < frame.rows; y++)
    {
        cv::Mat values;
        frame.row(y).convertTo(values, CV_32F);
        for (int x = 0; x < frame.cols; x++)
        {
            const float* pixel = values.ptr<float>(0, x);
            if ((mask.empty() || mask.at<uchar>(y, x) != 0) &&
                std::all_of(pixel, pixel + frame.channels(),
                            [](float value) { return std::isfinite(value); }))
                return true;
        }
    }
    return false;
}

cv::Mat blanked(const cv::Mat& frame, const cv::Mat& mask)
{
    if (mask.empty())
        return frame;
    cv::Mat shown;
    frame.copyTo(shown, mask);
    return shown;
}

} // namespace app
