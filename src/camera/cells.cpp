// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "camera/cells.hpp"

#include "tools/flow_field.hpp"
#include "tools/on_device.hpp"

namespace cv::xflow::camera {
namespace {

constexpr int THUMBNAIL_TAPS = 8;

template <typename Value>
void meanCells(const Mat& image, const Cells& cells, int first, int taps, Mat& means)
{
    const int count = means.channels(), channels = image.channels();
    std::vector<int> offsets(taps);
    for (int i = 0; i < taps; i++)
        offsets[i] = (2 * i + 1) * cells.side / (2 * taps);
    means = Scalar();
    for (int row = 0; row < means.rows; row++)
    {
        for (const int down : offsets)
        {
            const Value* pixels = image.ptr<Value>(row * cells.side + down) + first;
            auto* out = means.ptr<float>(row);
            for (int column = 0; column < means.cols; column++, pixels += cells.side * channels)
            {
                for (int channel = 0; channel < count; channel++)
                {
                    // Whole numbers add faster.
                    std::conditional_t<std::is_integral_v<Value>, int, float> sum = 0;
                    for (const int across : offsets)
                        sum += static_cast<decltype(sum)>(pixels[across * channels + channel]);
                    *out++ += static_cast<float>(sum) / (taps * taps);
                }
            }
        }
    }
}

Mat readOnHost(InputArray argument, int first, int count, int taps)
{
    const Mat image = fetchPixels(argument);
    const Cells cells(image.size());
    Mat means(cells.count, CV_32FC(count));
    const int depth = image.depth();
    (depth == CV_8U    ? meanCells<uchar>
     : depth == CV_16U ? meanCells<ushort>
     : depth == CV_16S ? meanCells<short>
     : depth == CV_32F ? meanCells<float>
                       : meanCells<double>)(image, cells, first, taps, means);
    return means;
}

} // namespace

Mat CellReader::read(InputArray image, int first, int count, int taps)
{
    const Cells cells(image.size());
    taps = std::min(taps, cells.side);
    const auto probe = [&](const Mat& /*flow*/, OutputArray result) {
        const Mat small = probeImage(CV_MAKETYPE(image.depth(), 3), 0, {});
        UMat onDevice;
        if (result.isUMat())
            storePixels(small, onDevice);
        storePixels(CellReader().read(result.isUMat() ? _InputArray(onDevice) : small, 1, 2, 2), result);
    };
    Mat values(cells.count, CV_32FC(count));
    const auto job = [&](OpenCLBackend& backend) {
        static const KernelFile file = {"cells"};
        backend.device.overlapsOtherThreads = overlaps;
        ImageStack staging;
        const ImageStack pixels = backend.input(image, staging);
        backend.device.reuse(means, Size(cells.count.width * count, cells.count.height), CV_32FC1);
        backend.device.launch({file, BuildOptions().define("CHANNEL", channelType(pixels.depth()))},
                              "meanCells", Grid::pixels(means.size()), reads(pixels.asOneChannel()),
                              pixels.channels(), first, count, cells.side, taps, writes(means));
        backend.device.download(means, values.reshape(1));
    };
    return runToolOnDevice("measureCameraMotion", image.isUMat(), probe, job, &kept)
               ? values
               : readOnHost(image, first, count, taps);
}

Mat2f CellReader::vectors(InputArray flow)
{
    return read(flow, 0, 2, 1);
}

Mat1f CellReader::thumbnail(InputArray frame)
{
    Mat1f levels = read(frame, frame.channels() == 1 ? 0 : 1, 1, THUMBNAIL_TAPS);
    if (frame.depth() == CV_8U)
        return levels;
    // A deep frame has no known range. It is stretched to its own, and its missing cells are made black.
    const Mat isFinite = abs(levels) <= FLT_MAX;
    Mat1f stretched(levels.size(), 0);
    normalize(levels, stretched, 0, 255, NORM_MINMAX, CV_32F, isFinite);
    return stretched;
}

std::vector<Match> matchesOf(const Mat2f& vectors, const Cells& cells)
{
    std::vector<Match> matches;
    matches.reserve(vectors.total());
    for (int row = 0; row < vectors.rows; row++)
    {
        for (int column = 0; column < vectors.cols; column++)
        {
            const Point2f centre = cells.centreOf(column, row);
            if (isKnown(vectors(row, column)))
                matches.push_back({centre, vectors(row, column)});
        }
    }
    return matches;
}

} // namespace cv::xflow::camera
