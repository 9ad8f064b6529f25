// SPDX-License-Identifier: Apache-2.0
// The CPU stages that work on pixels.

#include "precomp.hpp"

#include "holes/stages.hpp"

#include "cpu/simd.hpp"

#include <algorithm>
#include <cstring>

namespace cv::xflow::holes {

namespace {

//! Calls `body(x, y)` for each pixel that is not valid.
template <typename Body>
void forEachHole(const char* stage, const Mat& valid, const Body& body)
{
    runStage(stage, valid.size(), 2, [&](Range rows) {
        for (int y = rows.start; y < rows.end; y++)
        {
            const uchar *start = valid.ptr(y), *end = start + valid.cols;
            for (const uchar* at = start; at < end; at++)
            {
                if (*at != 0)
                    at = static_cast<const uchar*>(std::memchr(at, 0, end - at));
                if (at == nullptr)
                    break;
                body(static_cast<int>(at - start), y);
            }
        }
    });
}

template <int CHANNELS>
void fillHoles(const Mat& grid, const Mat& mask, const Mat& image)
{
    using Value = Vec<float, CHANNELS>;
    const Plane<const Model> models(grid);
    const Plane<const uchar> valid(mask);
    const Plane<Value> values(image);
    forEachHole("fill holes", mask, [&](int x, int y) {
        Value sum;
        float count = 0;
        for (int j = std::max(y - 1, 0); j < std::min(y + 2, valid.rows); j++)
        {
            for (int i = std::max(x - 1, 0); i < std::min(x + 2, valid.cols); i++)
            {
                if (valid[j][i] == 0)
                    continue;
                sum += values[j][i];
                count++;
            }
        }
        if (count > 0)
        {
            values[y][x] = sum * (1 / count);
            return;
        }
        const Point after((x + CELL / 2) / CELL, (y + CELL / 2) / CELL);
        const Point2f share =
            Point2f(x + 0.5f, y + 0.5f) * (1.f / CELL) + Point2f(0.5f - after.x, 0.5f - after.y);
        const auto line = [&](int row) {
            const Value left(models[row][std::max(after.x - 1, 0)].terms[0]),
                right(models[row][std::min(after.x, models.cols - 1)].terms[0]);
            return left + (right - left) * share.x;
        };
        const Value above = line(std::max(after.y - 1, 0));
        values[y][x] = above + (line(std::min(after.y, models.rows - 1)) - above) * share.y;
    });
}

//! The pixel nearest to a position along one axis, or one just outside.
int nearest(float position, int length)
{
    return static_cast<int>(std::clamp(position + 1.5f, 0.f, length + 1.f)) - 1;
}

//! Of the four pixels round a position that is `t` past the second, by Catmull and Rom's spline.
v_float32x4 cubicWeights(float t)
{
    const v_float32x4 at = v_setall_f32(t), linear = v_fma(at, v_float32x4(-0.5f, 1.5f, -1.5f, 0.5f),
                                                           v_float32x4(1, -2.5f, 2, -0.5f));
    return v_fma(at, v_fma(at, linear, v_float32x4(-0.5f, 0, 0.5f, 0)), v_float32x4(0, 1, 0, 0));
}

float sampleCubic(const Plane<const float>& image, Point2f position)
{
    const float x = std::clamp(position.x, 0.f, image.cols - 1.f),
                y = std::clamp(position.y, 0.f, image.rows - 1.f);
    const int left = static_cast<int>(x), top = static_cast<int>(y), last = image.cols - 1;
    float down[4];
    v_store(down, cubicWeights(y - top));
    v_float32x4 columns = v_setzero_f32();
    for (int j = 0; j < 4; j++)
    {
        const float* row = image[std::clamp(top + j - 1, 0, image.rows - 1)];
        const v_float32x4 pixels =
            left > 0 && left + 2 <= last
                ? v_load(row + left - 1)
                : v_float32x4(row[std::max(left - 1, 0)], row[left], row[std::min(left + 1, last)],
                              row[std::min(left + 2, last)]);
        columns = v_fma(pixels, v_setall_f32(down[j]), columns);
    }
    return v_reduce_sum(columns * cubicWeights(x - left));
}

//! Whether a rectangle has no hole where it is inside the image.
bool isWhole(const Mat& valid, Rect area)
{
    area &= Rect(Point(), valid.size());
    for (int y = area.y; y < area.br().y; y++)
    {
        if (std::memchr(valid.ptr(y) + area.x, 0, area.width) != nullptr)
            return false;
    }
    return true;
}

//! Takes in the pixels nearest to the ends of a run of vectors, which starts at `start`.
Rect landingArea(const Point2f* vectors, Point start, int count, Size frame)
{
    v_float32x4 low(vectors->x, vectors->y, vectors[count - 1].x, vectors[count - 1].y), high = low;
    for (int i = 0; i + 1 < count; i += 2)
    {
        low = v_min(low, v_load(&vectors[i].x));
        high = v_max(high, v_load(&vectors[i].x));
    }
    float bounds[8];
    v_store(bounds, v_min(low, v_rotate_right<2>(low, low)));
    v_store(bounds + 4, v_max(high, v_rotate_right<2>(high, high)));
    return {Point(nearest(start.x + bounds[0], frame.width), nearest(start.y + bounds[1], frame.height)),
            Point(nearest(start.x + count - 1 + bounds[4], frame.width) + 1,
                  nearest(start.y + bounds[5], frame.height) + 1)};
}

} // namespace

void CpuStages::fill(const Mat& models, const Mat& valid, const Mat& values)
{
    (values.channels() == 1 ? fillHoles<1> : fillHoles<2>)(models, valid, values);
}

void CpuStages::trust(const Mat& flow, const Mat& validFrom, const Mat& validTo, Mat& trusted)
{
    constexpr int RUN = 64;
    validFrom.copyTo(trusted);
    const Plane<const uchar> to(validTo);
    const Rect frame(Point(), flow.size());
    runStage("trust flow", flow.size(), 2, [&](Range rows) {
        for (int y = rows.start; y < rows.end; y++)
        {
            const auto* vectors = flow.ptr<Point2f>(y);
            uchar* flags = trusted.ptr(y);
            for (int left = 0; left < frame.width; left += RUN)
            {
                const int count = std::min(RUN, frame.width - left);
                const Rect area = landingArea(vectors + left, Point(left, y), count, frame.size());
                if (area.height <= RUN / 4 && isWhole(validTo, area))
                    continue;
                for (int x = left; x < left + count; x++)
                {
                    const Point end(nearest(x + vectors[x].x, to.cols), nearest(y + vectors[x].y, to.rows));
                    flags[x] &= frame.contains(end) ? to[end.y][end.x] : 255;
                }
            }
        }
    });
}

void CpuStages::borrow(const Mat& other, const Mat& flow, bool isAgainst, const Mat& valid, const Mat& frame)
{
    const Plane<const Point2f> vectors(flow);
    const Plane<const float> source(other);
    const Plane<float> result(frame);
    forEachHole("borrow pixels", valid, [&](int x, int y) {
        Point2f vector = vectors[y][x];
        if (isAgainst)
            vector = -vectors[std::clamp(nearest(y - vector.y, vectors.rows), 0, vectors.rows - 1)]
                             [std::clamp(nearest(x - vector.x, vectors.cols), 0, vectors.cols - 1)];
        result[y][x] = sampleCubic(source, Point2f(x, y) + vector);
    });
}

} // namespace cv::xflow::holes
