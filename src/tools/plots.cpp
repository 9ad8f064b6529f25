// SPDX-License-Identifier: Apache-2.0
// Pictures of a flow that state their scale.

#include "precomp.hpp"

#include "frames/grey.hpp"
#include "opencv2/imgproc.hpp"
#include "tools/flow_field.hpp"
#include "tools/on_device.hpp"

#include <algorithm>

namespace cv::xflow {

namespace {

const Scalar PAPER = Scalar::all(255), INK = Scalar::all(0), ARROW_INK(150, 40, 0);

//! Lines and letters grow with the picture, so that they can be read once it is scaled to a page.
class Pen
{
public:
    explicit Pen(Size picture)
        : unit(std::clamp(std::max(picture.width, picture.height) / 32, 14, 160)),
          thickness(std::max(unit / 18, 1))
    {}

    int widthOf(const std::string& text) const
    {
        return getTextSize(text, FONT, fontScale(), thickness, nullptr).width;
    }

    //! `left` is the middle of the text's left edge.
    void write(Mat& picture, const std::string& text, Point left) const
    {
        putText(picture, text, left + Point(0, unit / 3), FONT, fontScale(), INK, thickness, LINE_AA);
    }

    void drawArrow(Mat& picture, Point2d start, Point2d arrow) const
    {
        constexpr int SHIFT = 4;
        // It ends outside anyway, and a longer one would overflow.
        arrow *= std::min(1.0, (picture.cols + picture.rows) / std::max(norm(arrow), 1.0));
        const double head = std::min(0.3, 0.5 * unit / std::max(norm(arrow), 1.0));
        arrowedLine(picture, start * (1 << SHIFT), (start + arrow) * (1 << SHIFT), ARROW_INK, thickness,
                    LINE_AA, SHIFT, head);
    }

    const int unit, thickness; //!< The first is the height of a line of text.

private:
    static constexpr int FONT = FONT_HERSHEY_SIMPLEX;

    double fontScale() const { return unit / 32.0; }
};

//! A wheel on which each point has the colour of the vector from the centre to it.
Mat paintWheel(int radius)
{
    Mat2f vectors(2 * radius + 1, 2 * radius + 1);
    for (int y = -radius; y <= radius; y++)
    {
        for (int x = -radius; x <= radius; x++)
            vectors(y + radius, x + radius) = x * x + y * y <= radius * radius ? Vec2f(x, y) : Vec2f();
    }
    Mat wheel;
    flowToColor(vectors, wheel, radius);
    return wheel;
}

//! The greatest of 1, 2 and 5 times a power of ten that is at most `length`.
double roundLength(double length)
{
    const double power = std::pow(10, std::floor(std::log10(length)));
    return power * (length >= 5 * power ? 5 : length >= 2 * power ? 2 : 1);
}

//! A length that few of the known vectors exceed, so that one wild vector does not shrink all arrows.
double usualLength(const Mat2f& vectors)
{
    const double length = std::max(measureMotion(vectors).percentile95, longestLength(vectors) / 4);
    return length > 1e-9 ? length : 1;
}

Mat paleGrey(InputArray frame)
{
    CpuBackend backend;
    GreyBuffers<Mat> buffers;
    Mat staging, pale;
    const Mat pixels = CpuBackend::input(frame, staging);
    measureRange(backend, pixels, buffers);
    toGrey(backend, pixels, {}, RangeUse::Own, {}, buffers).convertTo(pale, CV_8U, 0.35, 165);
    cvtColor(pale, pale, COLOR_GRAY2BGR);
    return pale;
}

void deliver(const Mat& picture, OutputArray bgr)
{
    checkOutput(bgr, "bgr", picture.size(), CV_8UC3);
    storePixels(picture, bgr);
}

} // namespace

void plotFlowColors(InputArray flow, OutputArray bgr, double maxLength)
{
    Mat colors;
    flowToColor(flow, colors, maxLength);
    const double rim = maxLength > 0 ? maxLength : longestLength(flowField(flow, "flow"));

    const Pen pen(colors.size());
    const int radius = 3 * pen.unit, side = 2 * radius + 2 * pen.unit;
    Mat picture(std::max(colors.rows, side + 2 * pen.unit), colors.cols + side, CV_8UC3, PAPER);
    colors.copyTo(picture(Rect(Point(), colors.size())));

    const Point centre(colors.cols + side / 2, side / 2), across(radius, 0), down(0, radius);
    const Mat wheel = paintWheel(radius);
    wheel.copyTo(picture(Rect(centre - across - down, wheel.size())));
    circle(picture, centre, radius, INK, pen.thickness, LINE_AA);
    circle(picture, centre, radius / 2, Scalar::all(110), 1, LINE_AA);
    for (const Point& axis : {across, down})
        line(picture, centre - axis, centre + axis, Scalar::all(110));
    const std::string lines[] = {format("rim %.3g px", rim), format("ring %.3g px", rim / 2)};
    for (int i = 0; i < 2; i++)
        pen.write(picture, lines[i],
                  Point(centre.x - pen.widthOf(lines[i]) / 2, side + i * pen.unit * 5 / 4));
    deliver(picture, bgr);
}

void plotFlowArrows(InputArray flow, InputArray background, OutputArray bgr, int spacing, double scale)
{
    checkField(flow, "flow");
    const Size size = flow.size();
    if (!background.empty())
    {
        checkImage(background, "background");
        checkSameSize(flow, "flow", background, "background");
    }
    if (spacing == 0)
        spacing = std::max(std::max(size.width, size.height) / 32, 8);
    checkDownscaleFactor("spacing", spacing);
    if (!(scale >= 0 && scale <= 1e9))
        refuseValue("scale", scale, "from 0 to 1e9");

    Mat2f means;
    downscaleFlow(flow, means, spacing);
    if (scale == 0)
        scale = spacing / usualLength(means);

    const Pen pen(size);
    const double keyLength = roundLength(std::max(2 * spacing, 2 * pen.unit) / scale);
    const std::string caption = format("%g px", keyLength);
    const int captionLeft = cvRound(keyLength * scale) + 3 * pen.unit / 2;
    Mat picture(size.height + 2 * pen.unit,
                std::max(size.width, captionLeft + pen.widthOf(caption) + pen.unit), CV_8UC3, PAPER);
    Mat field = picture(Rect(Point(), size));
    if (!background.empty())
        paleGrey(background).copyTo(field);
    for (auto mean = means.begin(); mean != means.end(); ++mean)
    {
        const Rect square = Rect(mean.pos() * spacing, Size(spacing, spacing)) & Rect(Point(), field.size());
        if (isKnown(*mean))
            pen.drawArrow(field, Point2d(square.tl() + square.br() - Point(1, 1)) / 2,
                          Point2d((*mean)[0], (*mean)[1]) * scale);
    }
    pen.drawArrow(picture, Point(pen.unit, size.height + pen.unit), Point2d(keyLength * scale, 0));
    pen.write(picture, caption, Point(captionLeft, size.height + pen.unit));
    deliver(picture, bgr);
}

} // namespace cv::xflow
