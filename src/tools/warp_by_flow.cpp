// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "frames/grey.hpp"
#include "backend/transfer.hpp"
#include "opencv2/xflow/flow_tools.hpp"
#include "tools/flow_field.hpp"
#include "tools/on_device.hpp"

#include "opencv2/imgproc.hpp"

#include <algorithm>

// cv::remap will not do: it stops at 32767 pixels a side and rounds positions to 1/32 px.

namespace cv::xflow {
namespace {

//! The two pixels around a position along one axis. Doubles keep the fraction exact far from the origin.
struct Taps
{
    Taps(double position, int size)
    {
        position = std::clamp(position, 0.0, size - 1.0);
        first = static_cast<int>(position);
        second = std::min(first + 1, size - 1);
        fraction = position - first;
    }

    //! A pixel with no weight is left out, in case it is NaN.
    double blend(double a, double b) const { return fraction == 0 ? a : (1 - fraction) * a + fraction * b; }

    int first, second;
    double fraction;
};

struct Sampling
{
    int taps; //!< Along each axis: 1 for nearest, 2 for linear, 4 for cubic and 8 for Lanczos.
    int border;
    Scalar outside;

    bool isPlain() const { return taps == 2 && border == BORDER_REPLICATE && outside == Scalar(); }
};

//! As borderInterpolate(), which takes a step for each period on its way to a distant pixel.
int borderPixel(int index, int size, int border)
{
    if (index >= 0 && index < size)
        return index;
    if (border != BORDER_CONSTANT && border != BORDER_REPLICATE)
        index %= std::max(border == BORDER_REFLECT_101 ? 2 * size - 2 : 2 * size, 1);
    return borderInterpolate(index, size, border);
}

//! The pixels that have a weight at a position along one axis. -1 stands for the border's value.
class Footprint
{
public:
    Footprint(double position, int size, const Sampling& sampling)
    {
        const int whole = sampling.taps == 1 ? cvRound(position) : cvFloor(position);
        const double t = position - whole;
        count = t == 0 ? 1 : sampling.taps;
        for (int i = 0; i < count; i++)
            pixels[i] = borderPixel(whole + i - (count - 1) / 2, size, sampling.border);
        if (count == 2)
            weights = {1 - t, t};
        else if (count == 4)
            weighCubic(t);
        else if (count == 8)
            weighLanczos(t);
    }

    int count, pixels[8] = {};
    Vec<double, 8> weights = Vec<double, 8>(1);

private:
    void weighCubic(double t)
    {
        const double s = 1 - t;
        weights = {-0.75 * t * s * s, 1 + t * t * (1.25 * t - 2.25), 1 + s * s * (1.25 * s - 2.25),
                   -0.75 * s * t * t};
    }

    //! The wide sine changes only its sign from tap to tap, and the narrow one turns by an eighth.
    void weighLanczos(double t)
    {
        const Complexd turn(std::sqrt(0.5), -std::sqrt(0.5));
        Complexd narrow(std::cos((t + 3) * CV_PI / 4), std::sin((t + 3) * CV_PI / 4));
        double total = 0;
        for (int i = 0; i < 8; i++, narrow = narrow * turn)
        {
            const double distance = t + (3 - i);
            // Near a pixel the turned sine is mostly rounding.
            const double sine = std::abs(distance) < 1e-4 ? distance * CV_PI / 4 : narrow.im;
            weights[i] = (i % 2 == 0 ? sine : -sine) / (distance * distance);
            total += weights[i];
        }
        weights /= total;
    }
};

template <typename T>
Mat filterAs(const Mat& image, const Mat& flow, const Sampling& sampling)
{
    Mat warped(image.size(), image.type());
    const int channels = image.channels();
    forEachRowInParallel(image.size(), [&](int y) {
        T* pixel = warped.ptr<T>(y);
        for (int x = 0; x < image.cols; x++)
        {
            const Vec2f vector = flow.at<Vec2f>(y, x);
            const Vec2d position = isKnown(vector) ? Vec2d(x, y) + Vec2d(vector) : Vec2d();
            const Footprint across(position[0], image.cols, sampling),
                down(position[1], image.rows, sampling);
            for (int c = 0; c < channels; c++)
            {
                const T outside = saturate_cast<T>(sampling.outside[c % 4]);
                double sum = 0;
                for (int j = 0; j < down.count; j++)
                {
                    const T* row = image.ptr<T>(std::max(down.pixels[j], 0)) + c;
                    double line = 0;
                    for (int i = 0; i < across.count; i++)
                        line +=
                            across.weights[i] * (across.pixels[i] < 0
                                                     ? outside
                                                     : row[static_cast<size_t>(across.pixels[i]) * channels]);
                    sum += down.weights[j] * (down.pixels[j] < 0 ? outside : line);
                }
                *pixel++ = isKnown(vector) ? saturate_cast<T>(sum) : outside;
            }
        }
    });
    return warped;
}

template <typename T>
Mat warpAs(const Mat& image, const Mat& flow, const Sampling& sampling)
{
    if (!sampling.isPlain())
        return filterAs<T>(image, flow, sampling);
    Mat warped(image.size(), image.type());
    const size_t channels = image.channels();
    forEachRowInParallel(image.size(), [&](int y) {
        const Vec2f* vectors = flow.ptr<Vec2f>(y);
        T* pixel = warped.ptr<T>(y);
        for (int x = 0; x < image.cols; x++, pixel += channels)
        {
            if (!isKnown(vectors[x]))
            {
                std::fill_n(pixel, channels, T(0));
                continue;
            }
            const Vec2d position = Vec2d(x, y) + Vec2d(vectors[x]);
            const Taps across(position[0], image.cols), down(position[1], image.rows);
            const T* above = image.ptr<T>(down.first);
            const T* below = image.ptr<T>(down.second);
            const size_t left = across.first * channels, right = across.second * channels;
            for (size_t c = 0; c < channels; c++)
                pixel[c] = saturate_cast<T>(down.blend(across.blend(above[left + c], above[right + c]),
                                                       across.blend(below[left + c], below[right + c])));
        }
    });
    return warped;
}

Mat warp(const Mat& image, const Mat& flow, const Sampling& sampling)
{
    switch (image.depth())
    {
    case CV_8U:
        return warpAs<uchar>(image, flow, sampling);
    case CV_8S:
        return warpAs<schar>(image, flow, sampling);
    case CV_16U:
        return warpAs<ushort>(image, flow, sampling);
    case CV_16S:
        return warpAs<short>(image, flow, sampling);
    case CV_32S:
        return warpAs<int>(image, flow, sampling);
    case CV_32F:
        return warpAs<float>(image, flow, sampling);
    case CV_64F:
        return warpAs<double>(image, flow, sampling);
    default:
        CV_Error_(Error::StsUnsupportedFormat,
                  ("image1 is %s, but must hold 8-bit to 32-bit integers, floats or doubles",
                   typeToString(image.type()).c_str()));
    }
}

void warpOnDevice(OpenCLBackend& backend, InputArray image1, InputArray flow, OutputArray dst,
                  const Sampling& sampling)
{
    ImageStack staging[2];
    const UMat image = backend.input(image1, staging[0]), vectors = backend.input(flow, staging[1]);
    Mat outside(1, 1, CV_MAKETYPE(image.depth(), 4), sampling.outside);
    outside.convertTo(outside, CV_32F);
    launchInto(backend, dst, image.size(), image.type(), [&](const UMat& warped) {
        const auto launch = [&](const char* kernel, const auto&... rest) {
            backend.device.launch(toolProgram(image.depth()), kernel, Grid::pixels(image.size()),
                                  reads(image.reshape(1)), reads(vectors), image.channels(), rest...,
                                  writes(warped.reshape(1)));
        };
        if (sampling.isPlain())
            launch("warp");
        else
            launch("warpFiltered", sampling.taps, sampling.border, outside.at<Vec4f>(0));
    });
}

Sampling samplingOf(int interpolation, int borderMode, const Scalar& borderValue)
{
    const int taps = interpolation == INTER_NEAREST  ? 1
                     : interpolation == INTER_LINEAR ? 2
                     : interpolation == INTER_CUBIC  ? 4
                                                     : 8;
    if (taps == 8 && interpolation != INTER_LANCZOS4)
        refuseValue("interpolation", interpolation,
                    "INTER_NEAREST, INTER_LINEAR, INTER_CUBIC or INTER_LANCZOS4");
    if (borderMode < BORDER_CONSTANT || borderMode > BORDER_REFLECT_101)
        refuseValue("borderMode", borderMode,
                    "BORDER_REPLICATE, BORDER_CONSTANT, BORDER_REFLECT, BORDER_REFLECT_101 or BORDER_WRAP");
    return {taps, borderMode, borderValue};
}

} // namespace

void warpByFlow(InputArray image1, InputArray flow, OutputArray dst)
{
    warpByFlow(image1, flow, dst, INTER_LINEAR);
}

void warpByFlow(InputArray image1, InputArray flow, OutputArray dst, int interpolation, int borderMode,
                const Scalar& borderValue)
{
    const Sampling sampling = samplingOf(interpolation, borderMode, borderValue);
    checkTwoDimensions(image1, "image1");
    checkSameSize(image1, "image1", flow, "flow");
    checkField(flow, "flow");
    checkOutput(dst, "dst", image1.size(), image1.type());
    const int depth = image1.depth();
    if (flow.depth() == CV_32F && (depth == CV_8U || depth == CV_16U || depth == CV_16S || depth == CV_32F) &&
        runToolOnDevice(
            "warpByFlow", image1.isUMat() || flow.isUMat() || dst.isUMat(),
            [&](const Mat& small, OutputArray result) {
                warpByFlow(probeImage(depth, 0, {}), small, result, interpolation, borderMode,
                           Scalar(sampling.isPlain() ? 0 : 1));
            },
            [&](OpenCLBackend& backend) { warpOnDevice(backend, image1, flow, dst, sampling); }))
        return;
    const Mat warped = warp(fetchPixels(image1), flowField(flow, "flow"), sampling);
    storePixels(warped, dst);
}

} // namespace cv::xflow
