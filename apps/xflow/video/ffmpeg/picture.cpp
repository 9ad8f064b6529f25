// SPDX-License-Identifier: Apache-2.0
#include "video/ffmpeg/picture.hpp"

#include <tuple>

namespace app {
namespace {

//! All that decides a conversion. Any of it may change from one frame to the next.
struct Recipe
{
    int width = 0, height = 0;
    AVPixelFormat from = AV_PIX_FMT_NONE, to = AV_PIX_FMT_NONE;
    int matrix = AVCOL_SPC_UNSPECIFIED;
    bool isFullRange = false;

    auto fields() const { return std::tie(width, height, from, to, matrix, isFullRange); }
};

Recipe recipeFor(const AVFrame& frame, Conversion conversion)
{
    Recipe recipe = {frame.width, frame.height, static_cast<AVPixelFormat>(frame.format), AV_PIX_FMT_BGR24};
    const AVPixFmtDescriptor& layout = *av_pix_fmt_desc_get(recipe.from);
    if (layout.comp[0].depth > 8 && (conversion == Conversion::TAGGED || conversion == Conversion::UNTAGGED))
        recipe.to = layout.nb_components < 3 ? AV_PIX_FMT_GRAY16 : AV_PIX_FMT_BGR48;
    if (conversion == Conversion::TAGGED && layout.nb_components >= 3 &&
        (layout.flags & AV_PIX_FMT_FLAG_RGB) == 0)
    {
        recipe.matrix = frame.colorspace;
        recipe.isFullRange = frame.color_range == AVCOL_RANGE_JPEG;
    }
    return recipe;
}

Owned<SwsContext> createScaler(const Recipe& recipe)
{
    // OpenCV asks for bicubic too, so a video without tags gives its bits.
    Owned<SwsContext> scaler(sws_getContext(recipe.width, recipe.height, recipe.from, recipe.width,
                                            recipe.height, recipe.to, SWS_BICUBIC, nullptr, nullptr,
                                            nullptr));
    if (!scaler)
        throw std::runtime_error(cv::format("FFmpeg cannot convert %dx%d pixels of %s", recipe.width,
                                            recipe.height, av_get_pix_fmt_name(recipe.from)));
    if (recipe.matrix == AVCOL_SPC_UNSPECIFIED && !recipe.isFullRange)
        return scaler;
    int *matrixIn = nullptr, *matrixOut = nullptr;
    int isFullIn = 0, isFullOut = 0, brightness = 0, contrast = 0, saturation = 0;
    sws_getColorspaceDetails(scaler.get(), &matrixIn, &isFullIn, &matrixOut, &isFullOut, &brightness,
                             &contrast, &saturation);
    // Some pixel formats imply the full range.
    sws_setColorspaceDetails(scaler.get(), sws_getCoefficients(recipe.matrix),
                             recipe.isFullRange ? 1 : isFullIn, sws_getCoefficients(recipe.matrix), isFullOut,
                             brightness, contrast, saturation);
    return scaler;
}

cv::Mat convert(const AVFrame& frame, const Recipe& recipe)
{
    thread_local Recipe lastRecipe;
    thread_local Owned<SwsContext> scaler;
    if (!scaler || recipe.fields() != lastRecipe.fields())
    {
        scaler = createScaler(recipe);
        lastRecipe = recipe;
    }

    // Fresh memory would cost more than the conversion, so the last image is reused unless someone has kept
    // it.
    thread_local cv::Mat buffer;
    if (!buffer.empty() && CV_XADD(&buffer.u->refcount, 0) > 1)
        buffer.release();
    // The SIMD code writes whole vectors, past the end of a row.
    constexpr int padding = 64;
    buffer.create(frame.height + 1, static_cast<int>(cv::alignSize(frame.width, padding)),
                  recipe.to == AV_PIX_FMT_BGR24   ? CV_8UC3
                  : recipe.to == AV_PIX_FMT_BGR48 ? CV_16UC3
                                                  : CV_16UC1);
    uint8_t* const planes[4] = {buffer.data};
    const int steps[4] = {static_cast<int>(buffer.step[0])};
    if (const int status =
            sws_scale(scaler.get(), frame.data, frame.linesize, 0, frame.height, planes, steps);
        status < 0)
        throw std::runtime_error("FFmpeg cannot convert a frame: " + describeStatus(status));
    return buffer(cv::Rect(0, 0, frame.width, frame.height));
}

//! Only quarter turns and mirrors are applied.
cv::Mat displayed(const cv::Mat& image, const cv::Matx22d& matrix)
{
    const double straight = std::abs(matrix(0, 0)) + std::abs(matrix(1, 1));
    const double crossed = std::abs(matrix(0, 1)) + std::abs(matrix(1, 0));
    constexpr double halfADegree = 0.0087;
    if (std::min(straight, crossed) >= halfADegree * std::max(straight, crossed))
        return image;
    const int swap = crossed > straight ? 1 : 0;
    const bool flipsX = matrix(0, swap) < 0, flipsY = matrix(1, 1 - swap) < 0;
    cv::Mat turned = swap != 0 ? cv::Mat(image.t()) : image;
    if (flipsX || flipsY)
        cv::flip(turned, turned, flipsX && flipsY ? -1 : flipsX ? 1 : 0);
    return turned;
}

} // namespace

cv::Matx22d displayMatrixOf(const AVStream& stream)
{
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
    const AVPacketSideData* found = av_packet_side_data_get(
        stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
    const uint8_t* bytes = found != nullptr ? found->data : nullptr;
#else
    const uint8_t* bytes = av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr);
#endif
    if (bytes == nullptr)
        return cv::Matx22d::eye();
    const auto* entries = reinterpret_cast<const int32_t*>(bytes);
    return cv::Matx22d(entries[0], entries[3], entries[1], entries[4]);
}

cv::Mat toImage(const AVFrame& frame, cv::Matx22d display, Conversion conversion)
{
    // OpenCV takes an angle from the first column, and turns by that.
    if (conversion == Conversion::VERSION_1)
        display = {display(0, 0), -display(1, 0), display(1, 0), display(0, 0)};
    return displayed(convert(frame, recipeFor(frame, conversion)), display);
}

} // namespace app
