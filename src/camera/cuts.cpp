// SPDX-License-Identifier: Apache-2.0
// Tells a cut from other reasons for a flow to fail. Both thumbnails are reduced to their local patterns,
// which no change of exposure alters. It is a cut only if the patterns match neither along the flow, nor at
// rest, nor under any shift of the whole frame.
#include "precomp.hpp"

#include "camera/cells.hpp"
#include "opencv2/imgproc.hpp"

namespace cv::xflow::camera {
namespace {

/** The correlations below which two frames are unrelated.

On a film and on pairs of photographs, cuts gave about 0.2 along the flow, which finds some match anywhere,
and 0.1 under the best shift. Other pairs gave 0.55 or more along the flow, or 0.27 or more under a shift.
*/
constexpr double ALONG_FLOW = 0.5, NEAR_REST = 0.35, SHIFTED = 0.2;

//! The mean square of a pattern, of at most 1, below which it shows nothing, and too little to judge by.
constexpr double BLANK = 1e-4, FAINT = 0.15;

//! Grain has little variance at large scales, against that of its detail. A picture has more than this share.
constexpr double LEAST_LAYOUT = 0.25;
//! Layouts that correlate as well as this are of one scene, whose detail may be lost in grain.
constexpr double SAME_LAYOUT = 0.9;

//! The part between any black bars, which are alike on both sides of a cut.
Rect pictureOf(const Mat1f& first, const Mat1f& second)
{
    const auto varies = [&](Rect line) {
        const auto spreadOf = [&](const Mat1f& image) {
            double low = 0, high = 0;
            minMaxIdx(image(line), &low, &high);
            return high - low;
        };
        return std::max(spreadOf(first), spreadOf(second)) > 3;
    };
    Rect area(Point(), first.size());
    const auto trim = [&](int& start, int& length, const auto& lineAt) {
        const int least = std::max(length / 4, 3), all = length;
        while (length > least && !varies(lineAt(start)))
            start++, length--;
        while (length > least && !varies(lineAt(start + length - 1)))
            length--;
        // The cells on a bar's edge go with it.
        if (length < all)
            start++, length -= 2;
    };
    trim(area.y, area.height, [&](int y) { return Rect(0, y, first.cols, 1); });
    trim(area.x, area.width, [&](int x) { return Rect(x, area.y, 1, area.height); });
    return area;
}

Mat1f localMean(const Mat1f& values)
{
    Mat1f means;
    blur(values, means, Size(5, 5), Point(-1, -1), BORDER_REFLECT_101 | BORDER_ISOLATED);
    return means;
}

//! A thumbnail, split by scale.
struct Scene
{
    //! `noise` is a variance that leaves the pattern faint.
    Scene(const Mat1f& thumbnail, float noise) : layout(localMean(thumbnail))
    {
        const Mat1f detail = thumbnail - layout;
        Mat1f spread;
        sqrt(localMean(detail.mul(detail)) + noise, spread);
        pattern = detail / spread;
        layout -= mean(layout);
        texture = pattern.dot(pattern) / pattern.size().area();
        isPicture = texture > FAINT && layout.dot(layout) > LEAST_LAYOUT * detail.dot(detail);
    }

    Mat1f layout;  //!< The large scales, less their mean.
    Mat1f pattern; //!< Each cell's difference from those round it, over their spread.
    double texture;
    bool isPicture;
};

double correlationAlong(const Mat1f& first, const Mat1f& second, const Mat2f& vectors, int cellSide)
{
    double products = 0, firstSquares = 0, secondSquares = 0;
    for (int y = 0; y < first.rows; y++)
    {
        for (int x = 0; x < first.cols; x++)
        {
            const Point2f to = Point2f(Point(x, y)) + Point2f(vectors(y, x)) / cellSide;
            if (!(to.x >= 0 && to.y >= 0 && to.x < first.cols - 1 && to.y < first.rows - 1))
                continue;
            const int left = cvFloor(to.x), top = cvFloor(to.y);
            const auto inRow = [&](int row) {
                return second(row, left) + (to.x - left) * (second(row, left + 1) - second(row, left));
            };
            const double value = inRow(top) + (to.y - top) * (inRow(top + 1) - inRow(top));
            products += first(y, x) * value;
            firstSquares += first(y, x) * first(y, x);
            secondSquares += value * value;
        }
    }
    return products / std::sqrt(firstSquares * secondSquares + 1);
}

bool matchesWhenShifted(const Mat1f& first, const Mat1f& second)
{
    // The shifts wrap round, so that one product of spectra has them all.
    Mat1f spectra[2], correlations;
    dft(first, spectra[0]);
    dft(second, spectra[1]);
    mulSpectrums(spectra[0], spectra[1], correlations, 0, true);
    idft(correlations, correlations, DFT_SCALE | DFT_REAL_OUTPUT);
    correlations /= norm(first) * norm(second);
    // Few cells match by chance more easily. A logo or subtitles match at rest.
    const double byChance = 8 / std::sqrt(first.total());
    for (int y = 0; y < first.rows; y++)
    {
        for (int x = 0; x < first.cols; x++)
        {
            const bool isNearRest = std::min(x, first.cols - x) <= 1 && std::min(y, first.rows - y) <= 1;
            if (correlations(y, x) > std::max(isNearRest ? NEAR_REST : SHIFTED, byChance))
                return true;
        }
    }
    return false;
}

} // namespace

Relation compareScenes(const Mat1f& first, const Mat1f& second, const Mat2f& vectors, const Cells& cells)
{
    const Rect area = pictureOf(first, second);
    const float noise = 1 + 32.f / (cells.side * cells.side);
    const Scene from(first(area), noise), to(second(area), noise);
    if (std::min(from.texture, to.texture) < BLANK)
        return Relation::UNFOLLOWED;
    if (!from.isPicture || !to.isPicture || std::min(area.width, area.height) < 8 ||
        correlationAlong(from.pattern, to.pattern, vectors(area), cells.side) >= ALONG_FLOW ||
        from.layout.dot(to.layout) > SAME_LAYOUT * norm(from.layout) * norm(to.layout))
        return Relation::FOLLOWED;
    return matchesWhenShifted(from.pattern, to.pattern) ? Relation::UNFOLLOWED : Relation::CUT;
}

} // namespace cv::xflow::camera
