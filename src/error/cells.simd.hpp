// SPDX-License-Identifier: Apache-2.0
// The three steps of estimateError(): the means over each cell, each cell's error, and that of each pixel.
#include "cpu/simd.hpp"
#include "error/model.hpp"
#include "opencv2/core/hal/hal.hpp"
#include "tools/flow_field.hpp"

#include <cstring>

namespace cv::xflow::expected {
CV_CPU_OPTIMIZATION_NAMESPACE_BEGIN

//! `rows` are those of the cells. Returns whether `forward` has an unknown vector there.
bool averageCells(const Mat& I0, const Mat& I1, const Mat& forward, const Mat& backward, const Planes& means,
                  Range rows);
//! `means` has a border of FAR_REACH.
void rateCells(const Planes& means, const Planes& errors, Range rows);
//! `errors` has a border of one.
void spreadErrors(const Planes& errors, const Mat& result, Range rows);

#ifndef CV_CPU_OPTIMIZATION_DECLARATIONS_ONLY
namespace {

//! The root of the distance by which the way there and back misses a pixel.
float rootOfMiss(const Plane<const float>& forward, const Plane<const float>& backward, int x, int y)
{
    const float u = forward[y][2 * x], v = forward[y][2 * x + 1];
    if (!isKnown(u) || !isKnown(v))
        return std::sqrt(UNKNOWN_MISS);
    const float endX = std::min(std::max(x + u, 0.f), backward.cols - 1.f),
                endY = std::min(std::max(y + v, 0.f), backward.rows - 1.f);
    const int left = static_cast<int>(endX), top = static_cast<int>(endY);
    const int right = std::min(left + 1, backward.cols - 1), bottom = std::min(top + 1, backward.rows - 1);
    float back[2];
    for (int i = 0; i < 2; i++)
    {
        const auto line = [&](const float* row) {
            return row[2 * left + i] + (row[2 * right + i] - row[2 * left + i]) * (endX - left);
        };
        const float upper = line(backward[top]);
        back[i] = upper + (line(backward[bottom]) - upper) * (endY - top);
    }
    if (!isKnown(back[0]) || !isKnown(back[1]))
        return std::sqrt(UNKNOWN_MISS);
    return std::sqrt(std::sqrt((u + back[0]) * (u + back[0]) + (v + back[1]) * (v + back[1])) +
                     OUTSIDE_SHARE * (std::abs(x + u - endX) + std::abs(y + v - endY)));
}

//! Works through one row of cells at a time.
class Averager
{
public:
    Averager(const Mat& first, const Mat& second, const Mat& flow)
        : I0(first), I1(second), forward(flow), cols(first.cols),
          scratch(cols + (CELL + 1) * MAX_LANES, SCRATCH_ROWS), vectors(2 * (cols + MAX_LANES), 1),
          indices(cols + MAX_LANES)
    {}

    //! Fills in all but ROOT_OF_MISS.
    void averageRow(int row, const Planes& means)
    {
        const int top = row * CELL, height = std::min(CELL, I0.rows - top);
        for (int i = 0; i < height + 2; i++)
            loadGrey(std::min(std::max(top + i - 1, 0), I0.rows - 1), scratch[GREY + i]);
        for (int i = 0; i < height; i++)
        {
            if (I1.depth() == CV_8U)
                warpRow<uchar>(top + i, i);
            else
                warpRow<float>(top + i, i);
        }
        sumColumns(height);
        for (int mean = 0; mean < MEANS; mean++)
        {
            for (int cell = 0; cell * CELL < cols; cell += LANES)
            {
                v_float32 a, b, c, d;
                v_load_deinterleave(scratch[SUMS + mean] + cell * CELL, a, b, c, d);
                const v_float32 width = clampLanes(
                    v_fma(laneIndices(), splat(-CELL), splat(cols - cell * CELL)), splat(1), splat(CELL));
                v_store(means.plane(mean)[row] + cell, ((a + b) + (c + d)) / (width * splat(height)));
            }
        }
        float* squares = means.plane(UNEXPLAINED)[row];
        for (int cell = 0; cell * CELL < cols; cell += LANES)
        {
            const v_float32 mean = vx_load(means.plane(T)[row] + cell);
            v_store(squares + cell, v_max(vx_load(squares + cell) - mean * mean, splat(0)));
        }
    }

    bool hasMetUnknown = false;

private:
    enum ScratchRow
    {
        GREY,
        WARPED = GREY + CELL + 2,
        KNOWN_U = WARPED + CELL,
        KNOWN_V = KNOWN_U + CELL,
        SHARE_X = KNOWN_V + CELL,
        SHARE_Y,
        TAPS,
        SUMS = TAPS + 4,
        SCRATCH_ROWS = SUMS + MEANS
    };

    void loadGrey(int y, float* grey) const
    {
        if (I0.depth() == CV_8U)
            std::copy_n(Plane<const uchar>(I0)[y], cols, grey);
        else
            std::copy_n(Plane<const float>(I0)[y], cols, grey);
        grey[-1] = grey[0];
        grey[cols] = grey[cols - 1];
    }

    template <typename Pixel>
    void warpRow(int y, int slot)
    {
        const Plane<const Pixel> image(I1);
        // The second tap each way is the next pixel, unless the frame has only one.
        const int right = std::min(cols - 1, 1), down = std::min(image.rows - 1, 1);
        std::memcpy(vectors[0], Plane<const float>(forward)[y], 2 * sizeof(float) * cols);
        for (int x = 0; x < cols; x += LANES)
        {
            v_float32 u, v;
            v_load_deinterleave(vectors[0] + 2 * x, u, v);
            const v_float32 known = (v_abs(u) <= splat(MAX_KNOWN)) & (v_abs(v) <= splat(MAX_KNOWN));
            hasMetUnknown |= !v_check_all(known);
            v_store(scratch[KNOWN_U + slot] + x, u & known);
            v_store(scratch[KNOWN_V + slot] + x, v & known);
            const v_float32 endX =
                                clampLanes(laneIndices() + splat(x) + (u & known), splat(0), splat(cols - 1)),
                            endY = clampLanes(splat(y) + (v & known), splat(0), splat(image.rows - 1));
            const v_int32 left = v_min(v_trunc(endX), vx_setall_s32(cols - 1 - right)),
                          upper = v_min(v_trunc(endY), vx_setall_s32(image.rows - 1 - down));
            v_store(scratch[SHARE_X] + x, endX - v_cvt_f32(left));
            v_store(scratch[SHARE_Y] + x, endY - v_cvt_f32(upper));
            v_store(indices.data() + x, v_shl<16>(upper) | left);
        }
        gather(image, right, down);
        for (int x = 0; x < cols; x += LANES)
        {
            v_float32 taps[4];
            loadTaps<Pixel>(x, taps);
            const v_float32 shareX = vx_load(scratch[SHARE_X] + x);
            v_store(scratch[WARPED + slot] + x,
                    lerp(lerp(taps[0], taps[1], shareX), lerp(taps[2], taps[3], shareX),
                         vx_load(scratch[SHARE_Y] + x)));
        }
    }

    //! Four bytes take the place of their position. Four floats each go to a row.
    template <typename Pixel>
    void gather(const Plane<const Pixel> image, int right, int down)
    {
        unsigned* const positions = reinterpret_cast<unsigned*>(indices.data());
        float* const taps[] = {scratch[TAPS], scratch[TAPS + 1], scratch[TAPS + 2], scratch[TAPS + 3]};
        for (int x = 0, end = cols; x < end; x++)
        {
            const Pixel *upper = image[static_cast<int>(positions[x] >> 16)] + (positions[x] & 0xffff),
                        *lower = upper + down * image.stride;
            if constexpr (std::is_same_v<Pixel, uchar>)
                positions[x] =
                    upper[0] | upper[right] << 8 | lower[0] << 16 | static_cast<unsigned>(lower[right]) << 24;
            else
            {
                taps[0][x] = upper[0];
                taps[1][x] = upper[right];
                taps[2][x] = lower[0];
                taps[3][x] = lower[right];
            }
        }
    }

    template <typename Pixel>
    void loadTaps(int x, v_float32 (&taps)[4]) const
    {
        const v_int32 bytes = vx_load(indices.data() + x), mask = vx_setall_s32(0xff);
        const v_int32 parts[] = {bytes, v_shr<8>(bytes), v_shr<16>(bytes), v_shr<24>(bytes)};
        XFLOW_UNROLL
        for (int i = 0; i < 4; i++)
            taps[i] =
                std::is_same_v<Pixel, uchar> ? v_cvt_f32(parts[i] & mask) : vx_load(scratch[TAPS + i] + x);
    }

    //! The columns beyond the frame get zeros.
    void sumColumns(int height) const
    {
        for (int x = 0; x < cols; x += LANES)
        {
            v_float32 sums[MEANS];
            std::fill_n(sums, MEANS, splat(0));
            for (int i = 0; i < height; i++)
            {
                const float* grey = scratch[GREY + i + 1] + x;
                const v_float32 gx = (vx_load(grey + 1) - vx_load(grey - 1)) * splat(0.5f),
                                gy = (vx_load(grey + scratch.step()) - vx_load(grey - scratch.step())) *
                                     splat(0.5f),
                                t = vx_load(scratch[WARPED + i] + x) - vx_load(grey);
                const v_float32 terms[MEANS] = {gx,
                                                gy,
                                                t,
                                                splat(0),
                                                gx * gx,
                                                gy * gy,
                                                gx * gy,
                                                gx * t,
                                                gy * t,
                                                vx_load(scratch[KNOWN_U + i] + x),
                                                vx_load(scratch[KNOWN_V + i] + x),
                                                t * t};
                XFLOW_UNROLL
                for (int mean = 0; mean < MEANS; mean++)
                    sums[mean] = sums[mean] + terms[mean];
            }
            XFLOW_UNROLL
            for (int mean = 0; mean < MEANS; mean++)
                v_store(scratch[SUMS + mean] + x, sums[mean] & (laneIndices() < splat(cols - x)));
        }
    }

    const Mat &I0, &I1, &forward;
    const int cols;
    const ScratchRows scratch, vectors;
    AutoBuffer<int> indices;
};

inline v_float32 weakestOf(const v_float32* means)
{
    return v_max((means[XX] + means[YY]) * splat(0.5f) -
                     v_sqrt(squaredLength((means[XX] - means[YY]) * splat(0.5f), means[XY])),
                 splat(0));
}

inline v_float32 stepLength(const v_float32* means)
{
    const v_float32 damping = v_fma(means[XX] + means[YY], splat(STEP_DAMPING), splat(STEP_FLOOR));
    const v_float32 xx = means[XX] + damping, yy = means[YY] + damping, xy = means[XY];
    const v_float32 xt = means[XT] - means[GX] * means[T], yt = means[YT] - means[GY] * means[T];
    return v_sqrt(squaredLength(yy * xt - xy * yt, xx * yt - xy * xt)) / (xx * yy - xy * xy);
}

//! Sums a window's rows, for columns from -REACH on.
template <int REACH>
void sumRows(const Planes& means, int mean, int y, float* sums)
{
    const Plane<const float> plane = means.plane<const float>(mean);
    for (int x = -REACH; x < plane.cols + REACH; x += LANES)
    {
        v_float32 sum = splat(0);
        XFLOW_UNROLL
        for (int i = -REACH; i <= REACH; i++)
            sum = sum + vx_load(plane[y + i] + x);
        v_store(sums + x + REACH, sum);
    }
}

template <int REACH>
v_float32 windowMean(const float* sums)
{
    v_float32 sum = splat(0);
    XFLOW_UNROLL
    for (int i = 0; i <= 2 * REACH; i++)
        sum = sum + vx_load(sums + i);
    return sum * splat(1.f / ((2 * REACH + 1) * (2 * REACH + 1)));
}

} // namespace

bool averageCells(const Mat& I0, const Mat& I1, const Mat& forward, const Mat& backward, const Planes& means,
                  Range rows)
{
    Averager averager(I0, I1, forward);
    const Plane<const float> there(forward), back(backward);
    for (int row = rows.start; row < rows.end; row++)
    {
        averager.averageRow(row, means);
        // The far window needs only one round trip from each cell.
        float* roots = means.plane(ROOT_OF_MISS)[row];
        for (int cell = 0; cell * CELL < I0.cols; cell++)
            roots[cell] = rootOfMiss(there, back, std::min(cell * CELL + CELL / 2, I0.cols - 1),
                                     std::min(row * CELL + CELL / 2, I0.rows - 1));
    }
    return averager.hasMetUnknown;
}

void rateCells(const Planes& means, const Planes& errors, Range rows)
{
    const int cols = means.size().width;
    const ScratchRows nearSums(cols + 3 * MAX_LANES, MEANS), farSums(cols + 3 * MAX_LANES, MEANS),
        features(cols + MAX_LANES, FEATURES);
    for (int y = rows.start; y < rows.end; y++)
    {
        for (int mean = 0; mean < MEANS; mean++)
        {
            sumRows<NEAR_REACH>(means, mean, y, nearSums[mean]);
            sumRows<FAR_REACH>(means, mean, y, farSums[mean]);
        }
        float* error = errors.plane()[y];
        for (int x = 0; x < cols; x += LANES)
        {
            v_float32 own[MEANS], nearby[MEANS], wide[MEANS];
            for (int mean = 0; mean < MEANS; mean++)
            {
                own[mean] = vx_load(means.plane(mean)[y] + x);
                nearby[mean] = windowMean<NEAR_REACH>(nearSums[mean] + x);
                wide[mean] = windowMean<FAR_REACH>(farSums[mean] + x);
            }
            const v_float32 mismatch =
                wide[UNEXPLAINED] * splat(MISMATCH_WEIGHT) / (wide[XX] + wide[YY] + splat(MISMATCH_FLOOR));
            const v_float32 values[FEATURES] = {
                squaredLength(wide[ROOT_OF_MISS],
                              mismatch * v_min(mismatch * splat(1 / MISMATCH_KNEE), splat(1))),
                stepLength(nearby), stepLength(wide),
                v_sqrt(squaredLength(own[U] - nearby[U], own[V] - nearby[V])),
                (own[UNEXPLAINED] + splat(VARIANCE_FLOOR)) / (weakestOf(own) + splat(GRADIENT_FLOOR))};
            for (int i = 0; i < FEATURES; i++)
                v_store(features[i] + x, values[i] + splat(FLOORS[i]));
            v_store(error + x, v_max(splat(1) - weakestOf(wide) * splat(1 / BLANK_GRADIENT), splat(0)));
        }
        for (int i = 0; i < FEATURES; i++)
            hal::log32f(features[i], features[i], cols);
        for (int x = 0; x < cols; x += LANES)
        {
            v_float32 sum = splat(WEIGHTS[FEATURES]);
            for (int i = 0; i < FEATURES; i++)
                sum = v_fma(vx_load(features[i] + x), splat(WEIGHTS[i]), sum);
            v_store(features[0] + x, sum);
        }
        hal::exp32f(features[0], features[1], cols);
        for (int x = 0; x < cols; x += LANES)
            v_store(error + x, vx_load(error + x) + vx_load(features[1] + x));
    }
}

void spreadErrors(const Planes& errors, const Mat& result, Range rows)
{
    const Plane<const float> cells = errors.plane<const float>();
    const ScratchRows line(CELL * (cells.cols + MAX_LANES), 1);
    for (int y = rows.start; y < rows.end; y++)
    {
        const int upper = (y + CELL / 2) / CELL - 1;
        const v_float32 share = splat((y + 0.5f) / CELL - 0.5f - upper);
        for (int x = 0; x < cells.cols; x += LANES)
        {
            const auto at = [&](int dx) {
                return lerp(vx_load(cells[upper] + x + dx), vx_load(cells[upper + 1] + x + dx), share);
            };
            const v_float32 before = at(-1), own = at(0), after = at(1);
            v_store_interleave(line[0] + CELL * x, lerp(own, before, splat(0.375f)),
                               lerp(own, before, splat(0.125f)), lerp(own, after, splat(0.125f)),
                               lerp(own, after, splat(0.375f)));
        }
        std::memcpy(Plane<float>(result)[y], line[0], sizeof(float) * result.cols);
    }
}

#endif

CV_CPU_OPTIMIZATION_NAMESPACE_END
} // namespace cv::xflow::expected
