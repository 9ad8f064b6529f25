// SPDX-License-Identifier: Apache-2.0
#include "reference/surf.hpp"

#ifdef OPENCV_ENABLE_NONFREE

#include "reference/sampling.hpp"

namespace cv::xflow::reference {

using namespace surf;

namespace {

double boxSum(const Mat1d& sums, Rect box)
{
    return sums(box.br()) - sums(box.br().y, box.x) - sums(box.y, box.br().x) + sums(box.tl());
}

bool fits(const Mat1d& sums, Rect box)
{
    return (box & Rect(0, 0, sums.cols - 1, sums.rows - 1)) == box;
}

//! The determinant and the trace of the Hessian at a pixel, or NaN where the filter does not fit.
Vec2d hessian(const Mat1d& sums, Point pixel, int size)
{
    const Point origin = pixel - Point(size / 2, size / 2);
    if (!fits(sums, Rect(origin, Size(size, size))))
        return Vec2d::all(NAN);
    const auto mean = [&](int left, int top, int right, int bottom) {
        const Rect box(Point(Point2d(left, top) * (size / 9.0)) + origin,
                       Point(Point2d(right, bottom) * (size / 9.0)) + origin);
        return boxSum(sums, box) / box.area();
    };
    const double dxx = mean(0, 2, 3, 7) - 2 * mean(3, 2, 6, 7) + mean(6, 2, 9, 7);
    const double dyy = mean(2, 0, 7, 3) - 2 * mean(2, 3, 7, 6) + mean(2, 6, 7, 9);
    const double dxy = mean(1, 1, 4, 4) - mean(5, 1, 8, 4) - mean(1, 5, 4, 8) + mean(5, 5, 8, 8);
    return {dxx * dyy - DXY_WEIGHT * dxy * dxy, dxx + dyy};
}

//! Appends the blob at a sample of `layer`, if there is one.
void testSample(const std::vector<Mat2d>& layers, int octave, int layer, Point at, float threshold,
                std::vector<Blob>& blobs)
{
    const auto near = [&](Vec3i d) { return layers[layer + d[2]](at.y + d[1], at.x + d[0])[0]; };
    const double value = near({});
    bool isPeak = value > threshold;
    for (int i = 0; i < 27 && isPeak; i++)
    {
        const double other = near({i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1});
        isPeak = i < 13 ? value > other : value >= other;
    }
    if (!isPeak)
        return;
    const Vec3i axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    Vec3d slope;
    Matx33d curvature;
    for (int i = 0; i < 3; i++)
    {
        const Vec3i a = axes[i];
        slope[i] = (near(a) - near(-a)) / 2;
        for (int j = 0; j < 3; j++)
        {
            const Vec3i b = axes[j];
            curvature(i, j) = i == j ? near(a) + near(-a) - 2 * value
                                     : (near(a + b) - near(a - b) - near(b - a) + near(-a - b)) / 4;
        }
    }
    const Vec3d offset = curvature.solve(-slope, DECOMP_LU);
    const int step = 1 << octave;
    const double shift = octave > 0 ? 0.5 : 0;
    if (norm(offset, NORM_INF) <= 1)
        blobs.push_back({static_cast<float>((at.x + offset[0]) * step - shift),
                         static_cast<float>((at.y + offset[1]) * step - shift),
                         static_cast<float>((9 + 6 * (layer + offset[2])) * step), static_cast<float>(value),
                         octave, layers[layer](at)[1] > 0 ? 1 : -1});
}

Vec2d haar(const Mat1d& sums, Point2d at, float reach)
{
    const int half = std::max(cvRound(reach), 1), x = cvFloor(at.x) + 1, y = cvFloor(at.y) + 1;
    if (!fits(sums, Rect(x - half, y - half, 2 * half, 2 * half)))
        return {};
    return {boxSum(sums, Rect(x, y - half, half, 2 * half)) -
                boxSum(sums, Rect(x - half, y - half, half, 2 * half)),
            boxSum(sums, Rect(x - half, y, 2 * half, half)) -
                boxSum(sums, Rect(x - half, y - half, 2 * half, half))};
}

double gaussian(Point2d offset, double sigma)
{
    return std::exp(-offset.dot(offset) / (2 * sigma * sigma));
}

} // namespace

Mat1d integrate(const Mat1b& grey)
{
    Mat1d sums = Mat1d::zeros(grey.size() + Size(1, 1));
    for (int y = 0; y < grey.rows; y++)
    {
        for (int x = 0; x < grey.cols; x++)
            sums(y + 1, x + 1) = grey(y, x) + sums(y, x + 1) + sums(y + 1, x) - sums(y, x);
    }
    return sums;
}

std::vector<Blob> detectBlobs(const Mat1d& sums, const Detection& detection)
{
    std::vector<Blob> blobs;
    for (int octave = 0; octave < detection.octaves; octave++)
    {
        const Size samples((sums.cols >> octave) + 1, (sums.rows >> octave) + 1);
        std::vector<Mat2d> layers(detection.layers + 2);
        for (int layer = 0; layer < detection.layers + 2; layer++)
            layers[layer] = generate<Vec2d>(samples, [&](int x, int y) {
                return hessian(sums, Point(x, y) * (1 << octave), (9 + 6 * layer) << octave);
            });
        for (int layer = 1; layer <= detection.layers; layer++)
        {
            for (int y = 1; y < samples.height - 1; y++)
            {
                for (int x = 1; x < samples.width - 1; x++)
                    testSample(layers, octave, layer, Point(x, y), detection.threshold, blobs);
            }
        }
    }
    return blobs;
}

float orient(const Mat1d& sums, const KeyPoint& point)
{
    const float scale = point.size * SCALE_PER_SIZE;
    std::vector<Vec2d> windows(WINDOWS);
    for (int y = -ORIENTATION_RADIUS; y <= ORIENTATION_RADIUS; y++)
    {
        for (int x = -ORIENTATION_RADIUS; x <= ORIENTATION_RADIUS; x++)
        {
            if (std::hypot(x, y) >= ORIENTATION_RADIUS)
                continue;
            const Vec2d response = haar(sums, Point2d(point.pt) + Point2d(x, y) * scale, 2 * scale) *
                                   gaussian(Point2d(x, y), ORIENTATION_SIGMA);
            for (int i = 0; i < WINDOWS; i++)
            {
                if (std::fmod(std::atan2(response[1], response[0]) - i * WINDOW_STEP + 4 * CV_PI, 2 * CV_PI) <
                    WINDOW)
                    windows[i] += response;
            }
        }
    }
    const Vec2d best =
        *std::max_element(windows.begin(), windows.end(), [](Vec2d a, Vec2d b) { return norm(a) < norm(b); });
    return static_cast<float>(std::fmod(std::atan2(best[1], best[0]) * 180 / CV_PI + 360, 360));
}

Mat1f describe(const Mat1d& sums, const KeyPoint& point, bool extended)
{
    const float scale = point.size * SCALE_PER_SIZE;
    const Vec2d along(std::cos(point.angle * CV_PI / 180), std::sin(point.angle * CV_PI / 180)),
        across(-along[1], along[0]);
    Mat1d cells = Mat1d::zeros(CELLS * CELLS, extended ? 8 : 4);
    for (int cell = 0; cell < CELLS * CELLS; cell++)
    {
        const Point2d centre = Point2d(Point(cell % CELLS, cell / CELLS)) - Point2d(1.5, 1.5);
        for (int i = 0; i < CELL_SIDE * CELL_SIDE; i++)
        {
            const Point2d inCell = Point(i % CELL_SIDE - 4, i / CELL_SIDE - 4),
                          grid = (centre * CELL_STEP + inCell) * scale;
            const Vec2d response =
                haar(sums, Point2d(point.pt) + Point2d(along * grid.x + across * grid.y), scale) *
                (gaussian(inCell, SAMPLE_SIGMA) * gaussian(centre, CELL_SIGMA));
            const Vec2d turned(response.dot(along), response.dot(across));
            for (int axis = 0; axis < 2; axis++)
            {
                const int first = axis + (extended && turned[1 - axis] < 0 ? 4 : 0);
                cells(cell, first) += turned[axis];
                cells(cell, first + 2) += std::abs(turned[axis]);
            }
        }
    }
    normalize(cells, cells);
    return Mat1f(cells.reshape(1, 1));
}

} // namespace cv::xflow::reference

#endif
